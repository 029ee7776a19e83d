use std::{fs, process::Command, sync::LazyLock, time::Duration};

use local::{Child, free_address};
use platform::{
    grpc::Upstream,
    identity::{Caller, Passes, PrivatePassKey, Role},
};
use tempfile::NamedTempFile;

use crate::{Database, eventually};

pub const SERVICE_SECRET: &str = "a secret that only the tests' services share";

/// The tests' REMIT_PASS_PRIVATE_KEY: the key whose 32 bytes are zero.
pub(crate) const PASS_KEY: &str =
    "MC4CAQAwBQYDK2VwBCIEIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA";

fn pass_key() -> PrivatePassKey {
    PrivatePassKey::parse(&PASS_KEY.to_owned().into()).unwrap()
}

/// Signs passes as auth-svc does.
pub fn passes() -> Passes {
    static PASSES: LazyLock<Passes> = LazyLock::new(|| {
        Passes::with_private_key(&SERVICE_SECRET.to_owned().into(), &pass_key()).unwrap()
    });
    PASSES.clone()
}

/// One replica of a gRPC service. Its warnings are printed if the test fails.
pub struct ServiceProcess {
    pub address: String,
    command: Command,
    child: Child,
    log: NamedTempFile,
    upstream: Upstream,
}

impl ServiceProcess {
    /// `program` is a binary and its arguments. Returns once the service is healthy.
    pub async fn start(program: &[&str], database: &Database, env: &[(&str, &str)]) -> Self {
        let (address, log) = (free_address().unwrap().to_string(), NamedTempFile::new().unwrap());
        let output = || log.as_file().try_clone().unwrap();
        let mut command = Command::new(program[0]);
        command
            .args(&program[1..])
            .env_clear()
            .env("REMIT_LISTEN", &address)
            .env("REMIT_DATABASE_URL", &database.url)
            .env("REMIT_SERVICE_SECRET", SERVICE_SECRET)
            .env("REMIT_PASS_PRIVATE_KEY", PASS_KEY)
            .env("REMIT_PASS_PUBLIC_KEY", pass_key().public().to_setting())
            .envs(env.iter().copied())
            .stdout(output())
            .stderr(output());
        let child = Child::spawn(&mut command).unwrap();
        let upstream = Upstream::new("service", &address);
        let mut process = Self { address, command, child, log, upstream };
        process.until_healthy().await;
        process
    }

    /// A channel with no identity.
    pub fn anonymous(&self) -> Upstream {
        self.upstream.clone()
    }

    /// A channel for a caller. With `Role::Service`, the subject is the service's name.
    pub fn as_caller(&self, role: Role, subject: &str) -> Upstream {
        let key_id = if role == Role::Service { "" } else { "test-key" };
        self.upstream.calling_as(Caller::new(key_id, role, subject), passes())
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.log.path()).unwrap()
    }

    /// `kill -9`.
    pub fn kill(&mut self) {
        self.child.kill();
    }

    /// Lets it drain and exit.
    pub async fn stop(&mut self) {
        self.child.stop(Duration::from_secs(60)).await;
    }

    /// Kills it if it is running, and starts it again on the same address.
    pub async fn restart(&mut self) {
        self.kill();
        self.child = Child::spawn(&mut self.command).unwrap();
        self.until_healthy().await;
    }

    async fn until_healthy(&mut self) {
        eventually("the service to be healthy", async || {
            assert!(self.child.exited().is_none(), "the service exited");
            self.upstream.is_healthy().await.then_some(())
        })
        .await;
    }
}

impl Drop for ServiceProcess {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let log = self.log();
            let warnings = log.lines().filter(|line| !line.contains(r#""level":"INFO""#));
            warnings.take(30).for_each(|line| eprintln!("{line}"));
        }
    }
}
