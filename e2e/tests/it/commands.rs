//! The `remit` binary, as a person or a script runs it.

mod approvals;
mod bank;
mod books;
mod connection;
mod contracts;
mod control;
mod demo;
mod exports;
mod invoices;
mod ledger;
mod manual;
mod payouts;
mod samples;

use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;
use testkit::Stack;

use crate::REMIT;

struct Ran {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Ran {
    #[track_caller]
    fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("not JSON: {}", self.stdout))
    }

    #[track_caller]
    fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "{text:?} is not in:\n{}", self.stdout);
        self
    }

    #[track_caller]
    fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "{text:?} is not in:\n{}", self.stderr);
        self
    }
}

/// A bash in an empty folder, with `remit` on its path and at most one stack to find.
struct Shell {
    folder: TempDir,
    /// Holds the program under test, by the name `remit`.
    programs: TempDir,
    stacks: std::path::PathBuf,
}

impl Shell {
    fn alone() -> Self {
        let (folder, programs) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        std::os::unix::fs::symlink(REMIT, programs.path().join("remit")).unwrap();
        Self { stacks: folder.path().to_owned(), folder, programs }
    }

    fn beside(stack: &Stack) -> Self {
        Self { stacks: stack.data_dir().parent().unwrap().to_owned(), ..Self::alone() }
    }

    fn command(&self, script: &str) -> Command {
        let programs = self.programs.path().display();
        let mut bash = Command::new("bash");
        bash.args(["-o", "pipefail", "-c", script]).current_dir(&self.folder).env_clear();
        bash.envs(std::env::vars().filter(|(name, _)| name == "REMIT_POSTGRES_BIN"));
        bash.env("PATH", format!("{programs}:{}", std::env::var("PATH").unwrap()));
        bash.env("XDG_DATA_HOME", &self.stacks);
        bash
    }

    async fn run(&self, script: &str) -> Ran {
        let ended = tokio::process::Command::from(self.command(script)).output().await.unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran { code: ended.status.code(), stdout: text(ended.stdout), stderr: text(ended.stderr) }
    }

    /// Runs a command that must succeed.
    async fn ok(&self, script: &str) -> Ran {
        self.run(script).await.exits(0)
    }

    async fn json(&self, command: &str) -> Value {
        self.ok(&format!("{command} --json")).await.json()
    }

    /// One field of a command's answer.
    async fn field(&self, command: &str, field: &str) -> String {
        self.json(command).await[field].as_str().unwrap().to_owned()
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.folder.path().join(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.folder.path().join(name)).unwrap()
    }
}
