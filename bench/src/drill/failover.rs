//! The Patroni primary is killed under load, and nobody steps in.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use tokio::time::{sleep, timeout};

use crate::{
    api::Retries,
    bank,
    load::Load,
    stack::{Stack, docker},
};

const FILES: &str = "docker-compose.yml:deploy/compose/patroni.yml";
const NODES: usize = 3;
const STEADY_LOAD: Duration = Duration::from_secs(10);
const PATIENCE: Duration = Duration::from_secs(120);
const POLL_EVERY: Duration = Duration::from_secs(2);

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Member {
    member: String,
    role: String,
    state: String,
}

pub async fn run() -> Result<()> {
    let stack = Stack::start(&[("COMPOSE_FILE", FILES)]).await?;
    let old = primary(&stack).await?;
    let victim = stack.containers(&old).await?.concat();
    let load = Load::prepare(stack.api(Retries::UntilAnswered).await?, 1).await?;

    load.during(async {
        sleep(STEADY_LOAD).await;
        docker(&["kill", &victim]).await?;
        let killed = Instant::now();
        println!("Killed {old} after {} transfers", load.transfers.count());
        load.transfers.send_one(&load.api).await?;
        println!("Transfers resumed after {:.1?}", killed.elapsed());
        sleep(STEADY_LOAD).await;

        docker(&["start", &victim]).await?;
        let new = primary(&stack).await?;
        ensure!(new != old, "{old} is the primary again");
        println!("{new} is the primary, and {old} has rejoined as a standby");
        Ok(())
    })
    .await?;
    load.settle().await?;
    // It would be refused if the failover were taken for a restore.
    bank::make_file(&load.api).await.map(drop)
}

/// The primary's name, once all nodes are up and one is a synchronous standby.
async fn primary(stack: &Stack) -> Result<String> {
    let observer = stack.containers("haproxy").await?.concat();
    let watch = async {
        loop {
            let list = docker(&["exec", &observer, "patronictl", "list", "--format=json"]).await?;
            let mut members: Vec<Member> = serde_json::from_str(&list)?;
            members.retain(|member| ["running", "streaming"].contains(&member.state.as_str()));
            let with_role = |role| members.iter().find(|member| member.role == role);
            if let Some((leader, _)) = with_role("Leader").zip(with_role("Sync Standby"))
                && members.len() == NODES
            {
                return Ok(leader.member.clone());
            }
            sleep(POLL_EVERY).await;
        }
    };
    timeout(PATIENCE, watch).await.context("the cluster did not become whole")?
}
