use std::{
    io,
    os::unix::process::CommandExt,
    process::{Command, ExitStatus, Stdio},
    time::Duration,
};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};

/// A process that never outlives this one, even if this one is killed. Dropping it ends it.
pub struct Child {
    process: std::process::Child,
    /// A shell that waits on a pipe from this process, and stops the child when the pipe closes.
    watchdog: std::process::Child,
}

impl Child {
    /// The child gets a process group of its own, so that Ctrl-C reaches only its parent, which
    /// then chooses the order of stopping.
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        let process = command.process_group(0).spawn()?;
        let watchdog = Command::new("sh")
            .args(["-c", r#"read -r _; kill -INT "$0""#, &process.id().to_string()])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        Ok(Self { process, watchdog })
    }

    pub fn id(&self) -> u32 {
        self.process.id()
    }

    pub fn exited(&mut self) -> Option<ExitStatus> {
        let status = self.process.try_wait().ok().flatten()?;
        // The child's id may now be given to another process.
        let _ = self.watchdog.kill();
        Some(status)
    }

    pub fn signal(&mut self, signal: Signal) {
        if self.exited().is_none() {
            // It fails only if the child has just exited.
            let _ = kill(Pid::from_raw(self.id().cast_signed()), signal);
        }
    }

    /// Sends SIGINT, which drains a service and is Postgres's fast shutdown, and waits for the exit.
    /// After `patience` the child is killed.
    pub async fn stop(&mut self, patience: Duration) {
        self.signal(Signal::SIGINT);
        let exit = async {
            while self.exited().is_none() {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
        };
        if tokio::time::timeout(patience, exit).await.is_err() {
            self.kill();
        }
    }

    /// `kill -9`, and waits for the exit.
    pub fn kill(&mut self) {
        for process in [&mut self.watchdog, &mut self.process] {
            // Both fail only for a process that is gone already.
            let _ = process.kill();
            let _ = process.wait();
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.kill();
    }
}
