//! Puts examples under each command's `--help`.

/// One command a line. A command's help shows those that start with its name.
pub const EXAMPLES: &str = include_str!("examples.txt");

const OVERVIEW: &str = "Examples:
  remit demo                       a stack with sample data, to look around in
  remit up                         an empty stack, for your own files
  remit import orders orders.csv
  remit run
  remit report

Exit codes: 0 success, 1 failure, 2 wrong usage, 3 done, but some rows were rejected";

pub fn with_examples(remit: clap::Command) -> clap::Command {
    remit.after_help(OVERVIEW).mut_subcommands(|command| add_examples("remit", command))
}

fn add_examples(parent: &str, command: clap::Command) -> clap::Command {
    let path = format!("{parent} {}", command.get_name());
    let is_own = |line: &&str| {
        line.strip_prefix(&path).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
    };
    let examples: Vec<_> = EXAMPLES.lines().filter(is_own).collect();
    let command = command.after_help(format!("Examples:\n  {}", examples.join("\n  ")));
    command.mut_subcommands(|inner| add_examples(&path, inner))
}
