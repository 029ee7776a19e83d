//! The drills need Docker, and `make drills` runs them. This tests what keeps them from real stacks.

#![allow(clippy::unwrap_used)]

use std::process::Command;

#[test]
fn a_drill_refuses_a_stack_that_is_not_a_throwaway_one() {
    for drill in ["chaos", "failover", "rolling", "restore"] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_remit-drill"));
        command
            .arg(drill)
            .env_clear()
            .env("COMPOSE_PROJECT_NAME", "remit")
            .env("REMIT_PORT", "9000");
        let ended = command.output().unwrap();
        let message = String::from_utf8_lossy(&ended.stderr);
        assert!(
            !ended.status.success() && message.contains("deploy/scratch"),
            "{drill}: {message}"
        );
    }
}
