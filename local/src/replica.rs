//! One supervised process of the gateway or of a service.

use std::{
    env,
    fs::{self, File},
    net::SocketAddr,
    path::PathBuf,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Context, bail};
use platform::{grpc::Upstream, secret::Secret};
use serde_json::{Value, json};

use crate::{Child, data_dir::DataDir, free_address};

pub(super) const GATEWAY: &str = "gateway";
/// Keeps a program that cannot start from spinning.
const MIN_TIME_BETWEEN_STARTS: Duration = Duration::from_secs(1);
/// Each program is given only those of these that it needs.
const NOT_INHERITED: [&str; 10] = [
    "REMIT_ADMIN_KEY",
    "REMIT_KEY",
    "REMIT_SERVICE_SECRET",
    "REMIT_PASS_PRIVATE_KEY",
    "REMIT_OIDC_CLIENT_SECRET",
    "REMIT_SMTP_URL",
    "REMIT_AUTH_DATABASE_URL",
    "REMIT_PAYMENT_DATABASE_URL",
    "REMIT_DISBURSEMENT_DATABASE_URL",
    "REMIT_IMPORT_DATABASE_URL",
];

pub(super) struct Replica {
    /// The program's name, and from the second replica on its number: `payment-svc-2`.
    pub name: String,
    pub address: SocketAddr,
    pub child: Option<Child>,
    metrics_address: SocketAddr,
    database_url: Option<Secret>,
    command: Command,
    log: PathBuf,
    started: Instant,
}

impl Replica {
    pub fn new(
        program: &str,
        number: u8,
        address: SocketAddr,
        folder: &DataDir,
    ) -> anyhow::Result<Self> {
        let name = if number == 1 { program.to_owned() } else { format!("{program}-{number}") };
        let (log, metrics_address) = (folder.log(&name), free_address()?);
        let output = File::options().create(true).append(true).open(&log)?;
        let mut command = Command::new(env::current_exe()?);
        command.args(["serve", program]).stdin(Stdio::null());
        command.stdout(output.try_clone()?).stderr(output);
        for secret in NOT_INHERITED {
            command.env_remove(secret);
        }
        command.env("REMIT_LISTEN", address.to_string());
        command.env("REMIT_METRICS_LISTEN", metrics_address.to_string());
        let (child, database_url, started) = (None, None, Instant::now());
        Ok(Self { name, address, child, metrics_address, database_url, command, log, started })
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.command.env(name, value);
    }

    pub fn use_database(&mut self, url: &Secret, service_secret: &Secret) {
        self.set("REMIT_DATABASE_URL", url.expose());
        self.set("REMIT_SERVICE_SECRET", service_secret.expose());
        self.database_url = Some(url.clone());
    }

    pub fn spawn(&mut self) -> anyhow::Result<()> {
        self.started = Instant::now();
        let child = Child::spawn(&mut self.command);
        self.child = Some(child.with_context(|| format!("{} could not be started", self.name))?);
        Ok(())
    }

    /// Fails with the program's own words if it exits first.
    pub async fn until_serving(&mut self) -> anyhow::Result<()> {
        let service =
            (self.name != GATEWAY).then(|| Upstream::new("service", &self.address.to_string()));
        loop {
            let serving = match &service {
                Some(service) => service.is_healthy().await,
                None => tokio::net::TcpStream::connect(self.address).await.is_ok(),
            };
            if self.child.as_mut().and_then(Child::exited).is_some() {
                bail!("{} did not start:\n{}", self.name, self.last_words());
            }
            if serving {
                return Ok(());
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }

    /// The message that ends the log.
    fn last_words(&self) -> String {
        let log = fs::read_to_string(&self.log).unwrap_or_default();
        let start = ["Error: ", "error: "].map(|word| log.rfind(&format!("\n{word}")));
        let words = &log[start.into_iter().flatten().max().unwrap_or(0)..];
        let words = words.split("Stack backtrace:").next().unwrap_or(words);
        let lines: Vec<&str> = words.lines().filter(|line| !line.starts_with('{')).collect();
        format!("{}\nIts log is {}", lines.join("\n").trim(), self.log.display())
    }

    /// Starts the program again if it has ended, and says whether it did.
    pub fn revive(&mut self) -> bool {
        let ended = self.child.as_mut().and_then(Child::exited);
        let Some(status) = ended.filter(|_| self.started.elapsed() > MIN_TIME_BETWEEN_STARTS)
        else {
            return false;
        };
        eprintln!("{} ended ({status}); starting it again", self.name);
        self.spawn().inspect_err(|error| eprintln!("{error:#}")).is_ok()
    }

    /// Its entry in stack.json.
    pub fn describe(&self) -> Value {
        let mut entry = json!({
            "pid": self.child.as_ref().map(Child::id),
            "address": self.address,
            "metrics_address": self.metrics_address,
        });
        if let Some(url) = &self.database_url {
            entry["database_url"] = url.expose().into();
        }
        entry
    }
}
