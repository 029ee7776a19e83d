//! The throwaway stack, driven through `deploy/stack` and `docker`.

use std::{env, path::PathBuf, process::Stdio};

use anyhow::{Context, Result, ensure};
use tokio::process::Command;

use crate::api::{Api, Retries};

pub const NOT_SCRATCH: &str = "a drill harms its stack, so run it through deploy/scratch";
pub const SERVICES: [&str; 4] = ["auth-svc", "payment-svc", "disbursement-svc", "import-svc"];

/// The drills start their own runs, and send everything under one key.
const ALWAYS: [(&str, &str); 2] = [("REMIT_NO_SCHEDULE", "true"), ("REMIT_RATE_LIMIT", "0")];

pub const TWO_REPLICAS: [(&str, &str); 4] = [
    ("REMIT_AUTH_REPLICAS", "2"),
    ("REMIT_PAYMENT_REPLICAS", "2"),
    ("REMIT_DISBURSEMENT_REPLICAS", "2"),
    ("REMIT_IMPORT_REPLICAS", "2"),
];

pub struct Stack {
    pub project: String,
    /// A folder that is removed with the stack.
    pub scratch: PathBuf,
    settings: Vec<(String, String)>,
}

impl Stack {
    pub async fn start(settings: &[(&str, &str)]) -> Result<Self> {
        let project = env::var("COMPOSE_PROJECT_NAME").unwrap_or_default();
        ensure!(project.starts_with("remit-scratch-"), NOT_SCRATCH);
        let settings = ALWAYS.iter().chain(settings);
        let stack = Self {
            project,
            scratch: env::var("SCRATCH")?.into(),
            settings: settings.map(|&(name, value)| (name.into(), value.into())).collect(),
        };
        stack.run(&["up"]).await?;
        Ok(stack)
    }

    /// Runs `deploy/stack`.
    pub async fn run(&self, arguments: &[&str]) -> Result<String> {
        let mut command = Command::new("deploy/stack");
        output(command.args(arguments).envs(self.settings.clone()).stderr(Stdio::inherit())).await
    }

    pub async fn api(&self, retries: Retries) -> Result<Api> {
        Api::new(lines(&self.run(&["url"]).await?), self.run(&["key"]).await?, retries)
    }

    pub async fn containers(&self, service: &str) -> Result<Vec<String>> {
        Ok(lines(&self.run(&["containers", service]).await?))
    }
}

pub async fn docker(arguments: &[&str]) -> Result<String> {
    output(Command::new("docker").args(arguments).stderr(Stdio::piped())).await
}

async fn output(command: &mut Command) -> Result<String> {
    let standard = command.as_std();
    let name = format!("{:?} {:?}", standard.get_program(), standard.get_args());
    let child = command.stdout(Stdio::piped()).kill_on_drop(true).spawn();
    let output = child.with_context(|| name.clone())?.wait_with_output().await?;
    ensure!(output.status.success(), "{name} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}

fn lines(text: &str) -> Vec<String> {
    text.lines().map(str::to_owned).collect()
}
