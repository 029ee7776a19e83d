//! What the help and the docs tell people to type.

use super::Shell;

#[test]
fn every_command_has_an_example() {
    remit::command().debug_assert();
    let mut commands = vec![remit::command()];
    while let Some(command) = commands.pop() {
        let help = command.get_after_help().unwrap().to_string();
        assert!(help.contains("  remit "), "{} has no example", command.get_name());
        commands.extend(command.get_subcommands().cloned());
    }
}

#[tokio::test]
async fn every_example_parses() {
    let lines = remit::help::EXAMPLES.lines().filter_map(|line| line.split(" > ").next());
    let script: Vec<_> = lines.map(|line| format!("printf '%s\\t' {line}; echo")).collect();
    let words = Shell::alone().ok(&script.join("\n")).await.stdout;
    // A program on its own takes its database and secrets from the environment.
    for line in words.lines().filter(|line| !line.starts_with("remit\tserve")) {
        let parsed = remit::command().try_get_matches_from(line.split_terminator('\t'));
        parsed.unwrap_or_else(|error| panic!("{line}: {error}"));
    }
}

#[tokio::test]
async fn completions_load_in_bash() {
    let complete = "source <(remit completions bash); COMP_WORDS=(remit bank); COMP_CWORD=1
        _remit remit bank remit; echo \"${COMPREPLY[@]}\"";
    Shell::alone().ok(complete).await.prints("bank-file");
}

#[tokio::test]
async fn the_walk_from_files_to_a_bank_file_works_as_typed() {
    let blocks = include_str!("../../../../docs/cli.md").split("```sh\n").skip(1);
    let blocks: Vec<_> = blocks.filter_map(|rest| rest.split("```").next()).collect();
    assert_eq!(blocks[0], "remit up --data-dir trial\n");
    let stack = crate::stack(&[]).await;
    let shell = Shell::beside(&stack);
    let trap = r#"trap 'echo "$? $BASH_COMMAND" >> not-zero' ERR"#;
    let ran = shell.ok(&format!("{trap}\n{}", blocks[1..].concat())).await;
    let expected = "3 remit import orders more-orders.csv --rejected to-mend.csv\n";
    assert_eq!(shell.read("not-zero"), expected, "{}", ran.stderr);
    assert!(shell.read("payouts.xml").contains("pain.001.001.09"));
    ran.prints("1 row of orders: 1 accepted").says("The books agree");
}
