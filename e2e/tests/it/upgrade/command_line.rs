//! The release's commands, flags and settings.

use clap::{Arg, Command, error::ErrorKind};

use super::{assert_no_differences, recorded_text};

/// `name` is `--long`, `-s` or an environment variable.
fn answers_to(argument: &Arg, name: &str) -> bool {
    let aliases = argument.get_all_aliases().unwrap_or_default();
    let mut longs = argument.get_long().into_iter().chain(aliases);
    longs.any(|long| name == format!("--{long}"))
        || argument.get_short().is_some_and(|short| name == format!("-{short}"))
        || argument.get_env().is_some_and(|variable| variable == name)
}

fn find<'a>(remit: &'a Command, path: &str) -> Option<&'a Command> {
    path.split(' ').skip(1).try_fold(remit, |command, word| command.find_subcommand(word))
}

#[test]
fn every_command_flag_and_variable_is_still_offered() {
    let mut remit = remit::command();
    remit.build();
    let mut differences = Vec::new();
    for line in recorded_text("flags.txt").lines() {
        let (path, names) = line.split_once(':').unwrap();
        let Some(command) = find(&remit, path) else {
            differences.push(format!("{path} is gone"));
            continue;
        };
        for name in names.split_whitespace() {
            if !command.get_arguments().any(|argument| answers_to(argument, name)) {
                differences.push(format!("{path} no longer takes {name}"));
            }
        }
    }
    assert_no_differences(&differences);
}

/// The examples quote only with `'`.
fn words(line: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for (index, part) in line.split('\'').enumerate() {
        if index % 2 == 0 {
            words.extend(part.split_whitespace());
        } else {
            words.push(part);
        }
    }
    words
}

#[test]
fn every_example_still_parses() {
    let mut differences = Vec::new();
    for line in recorded_text("examples.txt").lines() {
        let Err(error) = remit::command().try_get_matches_from(words(line)) else { continue };
        // A program on its own takes its database and secrets from the environment.
        let lacks_settings =
            line.starts_with("remit serve") && error.kind() == ErrorKind::MissingRequiredArgument;
        if !lacks_settings {
            differences.push(format!("{line}: {error}"));
        }
    }
    assert_no_differences(&differences);
}
