//! Every replica of the four services is replaced under load. One failed request fails the drill.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use tokio::time::sleep;

use crate::{
    api::Retries,
    load::Load,
    stack::{SERVICES, Stack, TWO_REPLICAS, docker},
};

/// Long enough for the last service's new replicas to have been sent several calls.
const LOAD_AFTERWARDS: Duration = Duration::from_secs(10);
const COUNT_CALLS: &str = "exec 3<>/dev/tcp/127.0.0.1/9100; \
    printf 'GET /metrics HTTP/1.0\\r\\n\\r\\n' >&3; \
    awk '/^remit_requests_total/ { calls += $NF } END { print calls + 0 }' <&3";

pub async fn run() -> Result<()> {
    let stack = Stack::start(&TWO_REPLICAS).await?;
    let before = stack.run(&[&["containers"], &SERVICES[..]].concat()).await?;
    let load = Load::prepare(stack.api(Retries::Never).await?, 1).await?;

    let started = Instant::now();
    load.during(async {
        stack.run(&["roll"]).await?;
        sleep(LOAD_AFTERWARDS).await;
        Ok(())
    })
    .await?;
    let (took, slowest) = (started.elapsed(), load.transfers.longest_wait.get());
    println!("No failed request in {took:.0?}; slowest transfer {slowest:.0?}");

    for service in SERVICES {
        let mut calls = Vec::new();
        for replica in stack.containers(service).await? {
            ensure!(!before.contains(&replica), "a replica of {service} was not replaced");
            calls.push(docker(&["exec", &replica, "bash", "-c", COUNT_CALLS]).await?.parse()?);
        }
        println!("The new replicas of {service} answered {calls:?} calls");
        ensure!(calls.len() == 2 && !calls.contains(&0_u64), "a new replica got no traffic");
    }
    load.settle().await
}
