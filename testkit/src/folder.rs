//! Folders that all tests of a binary share.

use std::{
    fs::File,
    io::Write,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

/// A static is never dropped, so a shell removes this folder once the process has gone.
pub(crate) struct SweptFolder {
    pub path: PathBuf,
    _sweeper: Child,
}

impl SweptFolder {
    pub fn new() -> Self {
        let path = tempfile::Builder::new().prefix("remit-test-").tempdir().unwrap().keep();
        let sweeper = Command::new("sh")
            .args(["-c", r#"read -r _; sleep 3; rm -rf "$0""#])
            .arg(&path)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        Self { path, _sweeper: sweeper }
    }
}

/// A killed Postgres loses nothing by this. Only a crash of the machine would.
pub(crate) fn never_wait_for_the_disk(cluster: &Path) {
    let mut settings = File::options().append(true).open(cluster.join("postgresql.conf")).unwrap();
    writeln!(settings, "fsync = off").unwrap();
}

/// Copies a stopped stack's databases, with their owner, and its secrets.
pub(crate) fn copy_stack(from: &Path, to: &Path) {
    let parts = ["postgres", "secrets"].map(|part| from.join(part));
    assert!(Command::new("cp").arg("-pR").args(parts).arg(to).status().unwrap().success());
}
