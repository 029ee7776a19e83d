use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use local::{Child, free_address};
use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use platform::{db, grpc::Upstream, identity::Caller};
use serde_json::{Value, json};
use sqlx::PgPool;
use tempfile::TempDir;
use tokio::sync::{OnceCell, Semaphore, SemaphorePermit};

use crate::{
    Client, SERVICE_SECRET, eventually,
    folder::{SweptFolder, copy_stack, never_wait_for_the_disk},
    passes,
    process::PASS_KEY,
};

pub const ADMIN_KEY: &str = "an-admin-key-that-only-tests-use";

/// Each stack is a Postgres and five processes, so a machine with many cores must not run one
/// for each.
static STACKS: Semaphore = Semaphore::const_new(6);

static UNUSED_STACK: OnceCell<SweptFolder> = OnceCell::const_new();

/// A real `remit up` in a folder of its own, with no schedule and no rate limit unless asked.
pub struct Stack {
    pub url: String,
    pub admin: Client,
    program: String,
    command: Command,
    supervisor: Child,
    home: TempDir,
    _permit: SemaphorePermit<'static>,
}

impl Stack {
    /// `program` is the `remit` binary; `args` and `env` are added to `remit up`'s. Returns once
    /// every program serves. It starts from a copy of an unused stack, which halves the work.
    pub async fn start(program: &str, args: &[&str], env: &[(&str, &str)]) -> Self {
        let unused = UNUSED_STACK.get_or_init(|| unused_stack(program)).await;
        Self::start_from(Some(&unused.path), program, args, env).await
    }

    /// As `start`, but from an empty folder, and with Postgres as durable as a user has it.
    pub async fn start_afresh(program: &str, args: &[&str], env: &[(&str, &str)]) -> Self {
        Self::start_from(None, program, args, env).await
    }

    async fn start_from(
        original: Option<&Path>,
        program: &str,
        args: &[&str],
        env: &[(&str, &str)],
    ) -> Self {
        let permit = STACKS.acquire().await.unwrap();
        let home = tempfile::Builder::new().prefix("remit-stack-").tempdir().unwrap();
        let output = File::create(home.path().join("up.log")).unwrap();
        // A known secret, so that signing keys in data from elsewhere can be used.
        fs::create_dir_all(home.path().join("data/secrets")).unwrap();
        fs::write(home.path().join("data/secrets/service"), SERVICE_SECRET).unwrap();
        fs::write(home.path().join("data/secrets/pass"), PASS_KEY).unwrap();
        if let Some(original) = original {
            copy_stack(original, &home.path().join("data"));
        }
        let mut command = isolated(program, &home);
        command
            .env("REMIT_PORT", free_address().unwrap().port().to_string())
            .args(["up", "--data-dir"])
            .arg(home.path().join("data"))
            .args(args)
            .env("REMIT_ADMIN_KEY", ADMIN_KEY)
            .env("REMIT_NO_SCHEDULE", "true")
            .env("REMIT_RATE_LIMIT", "0")
            .envs(env.iter().copied())
            .stdout(output.try_clone().unwrap())
            .stderr(output);
        let supervisor = Child::spawn(&mut command).unwrap();
        let (url, admin, program) = (String::new(), Client::new("", None), program.to_owned());
        let mut stack = Self { url, admin, program, command, supervisor, home, _permit: permit };
        stack.until_up().await;
        stack
    }

    async fn until_up(&mut self) {
        let stack_file = self.data_dir().join("stack.json");
        eventually("the stack to start", async || {
            assert!(self.supervisor.exited().is_none(), "remit up exited:\n{}", self.output());
            stack_file.exists().then_some(())
        })
        .await;
        self.url = self.stack_file()["url"].as_str().unwrap().to_owned();
        self.admin = self.with_key(ADMIN_KEY);
        let gateway = self.address("gateway");
        eventually("the gateway to listen", async || {
            assert!(self.supervisor.exited().is_none(), "remit up exited:\n{}", self.output());
            tokio::net::TcpStream::connect(&gateway).await.ok()
        })
        .await;
    }

    /// Waits until every service answers, as after `kill`.
    pub async fn until_ready(&self) {
        let ready = async || self.anonymous().request("GET", "/readyz").try_send().await;
        eventually("/readyz", async || ready().await.filter(|reply| reply.status == 200)).await;
    }

    pub fn anonymous(&self) -> Client {
        Client::new(&self.url, None)
    }

    /// A client that sends `Authorization: Bearer` with a key or a token.
    pub fn with_key(&self, key: &str) -> Client {
        Client::new(&self.url, Some(key))
    }

    /// Makes a key, and gives its secret.
    pub async fn new_key(&self, role: &str, subject: &str) -> String {
        let made = self.admin.post("/v1/api-keys", json!({"role": role, "subject": subject})).await;
        made.expect(201)["key"].as_str().unwrap().to_owned()
    }

    /// The `remit` command, set up so that this is the only stack that it can find.
    pub fn remit(&self) -> Command {
        isolated(&self.program, &self.home)
    }

    pub fn data_dir(&self) -> PathBuf {
        self.home.path().join("data")
    }

    pub fn stack_file(&self) -> Value {
        serde_json::from_slice(&fs::read(self.data_dir().join("stack.json")).unwrap()).unwrap()
    }

    /// `name` is as in stack.json: `gateway`, `payment-svc`, or with `--replicas 2`, `payment-svc-2`.
    pub fn address(&self, name: &str) -> String {
        self.stack_file()["services"][name]["address"].as_str().unwrap().to_owned()
    }

    pub fn database_url(&self, service: &str) -> String {
        self.stack_file()["services"][service]["database_url"].as_str().unwrap().to_owned()
    }

    pub fn database(&self, service: &str) -> PgPool {
        db::pool(&self.database_url(service), 4).unwrap()
    }

    /// A gRPC channel straight to a service.
    pub fn channel(&self, service: &str, caller: Caller) -> Upstream {
        Upstream::new("service", &self.address(service)).calling_as(caller, passes())
    }

    /// Also takes `postgres`.
    pub fn pid(&self, name: &str) -> i32 {
        let stack = self.stack_file();
        let entry = if name == "postgres" { &stack[name] } else { &stack["services"][name] };
        entry["pid"].as_i64().unwrap().try_into().unwrap()
    }

    /// SIGSTOP and SIGCONT keep a service from answering for as long as a test needs.
    pub fn signal(&self, name: &str, signal: Signal) {
        kill(Pid::from_raw(self.pid(name)), signal).unwrap();
    }

    /// `kill -9`. Returns once `remit up` has started it again, which may be before it serves.
    pub async fn kill(&self, name: &str) {
        let killed = self.pid(name);
        self.signal(name, Signal::SIGKILL);
        eventually("a restart", async || (self.pid(name) != killed).then_some(())).await;
    }

    /// SIGINT, and waits for the exit.
    pub async fn stop(&mut self) -> std::process::ExitStatus {
        self.supervisor.stop(Duration::from_secs(120)).await;
        self.supervisor.exited().unwrap()
    }

    /// `kill -9` of `remit up` itself.
    pub fn kill_supervisor(&mut self) {
        self.supervisor.kill();
        fs::remove_file(self.data_dir().join("stack.json")).unwrap();
    }

    /// Changes a setting, for the next start.
    pub fn set(&mut self, name: &str, value: &str) {
        self.command.env(name, value);
    }

    /// Starts a stopped stack again, on the same data and port.
    pub async fn start_again(&mut self) {
        self.supervisor = Child::spawn(&mut self.command).unwrap();
        self.until_up().await;
    }

    /// What `remit up` itself printed.
    pub fn output(&self) -> String {
        fs::read_to_string(self.home.path().join("up.log")).unwrap()
    }

    /// Every program's log, Postgres's included. A line may take a moment to be written.
    pub fn logs(&self) -> String {
        let files = fs::read_dir(self.data_dir().join("logs")).into_iter().flatten();
        files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect()
    }
}

/// The data of a stack that has been started once, and stopped.
async fn unused_stack(program: &str) -> SweptFolder {
    let mut stack = Stack::start_afresh(program, &[], &[]).await;
    assert!(stack.stop().await.success(), "{}", stack.output());
    let folder = SweptFolder::new();
    copy_stack(&stack.data_dir(), &folder.path);
    never_wait_for_the_disk(&folder.path.join("postgres"));
    folder
}

/// A command that sees none of the developer's own settings or stacks.
fn isolated(program: &str, home: &TempDir) -> Command {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars() {
        if name.starts_with("OTEL_") || name.starts_with("REMIT_") && name != "REMIT_POSTGRES_BIN" {
            command.env_remove(name);
        }
    }
    command.env("XDG_DATA_HOME", home.path());
    command
}

impl Drop for Stack {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let logs = self.logs();
            let wanted =
                |line: &&str| !line.contains(r#""level":"INFO""#) && !line.contains("LOG:");
            logs.lines().filter(wanted).take(30).for_each(|line| eprintln!("{line}"));
        }
        // The folder can go only once Postgres has left it.
        self.supervisor.signal(Signal::SIGINT);
        for _ in 0..3000 {
            if self.supervisor.exited().is_some() {
                break;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
    }
}
