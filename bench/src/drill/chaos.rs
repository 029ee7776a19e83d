//! Random faults against two replicas of each program. The seed fixes the faults and their order.

use std::{
    cell::Cell,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use futures::future::try_join_all;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::SliceRandom};
use tokio::time::sleep;

use crate::{
    api::Retries,
    back_office::{self, BackOffice},
    load::{Load, repeat},
    stack::{NOT_SCRATCH, SERVICES, Stack, TWO_REPLICAS, docker},
};

const DATABASES: [&str; 4] = ["auth-db", "payment-db", "disbursement-db", "import-db"];
const FAULTS_AT_ONCE: usize = 2;
/// Every so many cuts, one outlasts the timeouts after which its peers give the container up.
const LONG_CUT_EVERY: usize = 8;
const LONG_CUT: Duration = Duration::from_secs(18);
/// The next faults wait for this many transfers, so that they hit a stack that is at work again.
const TRANSFERS_BETWEEN_FAULTS: usize = 100;
const BETWEEN_ROUNDS: Duration = Duration::from_millis(500);
/// Imported before the faults begin, so that even a short drill closes a month.
const HEAD_START_DAYS: usize = 31;
const POLL_EVERY: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub struct Settings {
    /// Chooses the faults and the transfers
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many faults to cause
    #[arg(long, default_value_t = 60, value_parser = clap::value_parser!(u16).range(1..=500))]
    faults: u16,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Harm {
    Kill,
    Cut,
}

#[derive(Clone)]
struct Target {
    service: &'static str,
    container: String,
}

struct Fault {
    target: Target,
    harm: Harm,
    lasts: Duration,
}

pub async fn run(Settings { seed, faults }: Settings) -> Result<()> {
    let port: u16 = std::env::var("REMIT_PORT").context(NOT_SCRATCH)?.parse()?;
    let ports = format!("{port}-{}", port + 1);
    let gateways = [("REMIT_GATEWAY_REPLICAS", "2"), ("REMIT_PORT", &ports)];
    let stack =
        Stack::start(&[&TWO_REPLICAS[..], &gateways, &back_office::SETTINGS].concat()).await?;
    let mut targets = Vec::new();
    for service in ["gateway"].into_iter().chain(SERVICES).chain(DATABASES) {
        let containers = stack.containers(service).await?;
        targets.extend(containers.into_iter().map(|container| Target { service, container }));
    }
    let plan = plan(targets, faults.into(), seed);

    let load = Load::prepare(stack.api(Retries::UntilAnswered).await?, seed).await?;
    let office = BackOffice::prepare(&load.api).await?;
    for _ in 0..HEAD_START_DAYS {
        load.payouts.import_next_day(&load.api).await?;
    }
    let (network, started) = (format!("{}_private", stack.project), Instant::now());
    let over = Cell::new(false);
    let faults = async {
        for together in plan.chunks(FAULTS_AT_ONCE) {
            let goal = load.transfers.count() + TRANSFERS_BETWEEN_FAULTS;
            while load.transfers.count() < goal {
                sleep(POLL_EVERY).await;
            }
            for Fault { target, harm, lasts } in together {
                let (second, service) = (started.elapsed().as_secs(), target.service);
                let transfers = load.transfers.count();
                println!("{second:4} s {transfers:6} transfers  {harm:?} {service} for {lasts:?}");
            }
            try_join_all(together.iter().map(|fault| fault.cause(&network))).await?;
        }
        stack.run(&["wait"]).await.inspect(|_| over.set(true))
    };
    let work = repeat(&over, BETWEEN_ROUNDS, || office.work_one_round(&load.api, &load.payouts));
    load.during(async { tokio::try_join!(faults, work) }).await?;

    let kills = plan.iter().filter(|fault| fault.harm == Harm::Kill).count();
    let (cuts, seconds) = (plan.len() - kills, started.elapsed().as_secs());
    println!("Seed {seed}: {kills} kills and {cuts} cuts in {seconds} s");
    load.settle().await?;
    office.check(&load.api, &load.payouts).await
}

/// Each round takes every container once, in a new order.
fn plan(mut targets: Vec<Target>, faults: usize, seed: u64) -> Vec<Fault> {
    let mut random = StdRng::seed_from_u64(seed);
    let (mut plan, mut cuts) = (Vec::new(), 0);
    while plan.len() < faults {
        targets.shuffle(&mut random);
        for target in targets.iter().take(faults - plan.len()).cloned() {
            let harm = if random.random() { Harm::Kill } else { Harm::Cut };
            let mut lasts = Duration::from_millis(random.random_range(200..3000));
            if harm == Harm::Cut {
                cuts += 1;
                if cuts % LONG_CUT_EVERY == 0 {
                    lasts = LONG_CUT;
                }
            }
            plan.push(Fault { target, harm, lasts });
        }
    }
    plan
}

impl Fault {
    async fn cause(&self, network: &str) -> Result<String> {
        let Target { service, container } = &self.target;
        let (harm, heal): (&[&str], &[&str]) = match self.harm {
            Harm::Kill => (&["kill", container], &["start", container]),
            Harm::Cut => (
                &["network", "disconnect", network, container],
                &["network", "connect", "--alias", service, network, container],
            ),
        };
        docker(harm).await?;
        sleep(self.lasts).await;
        docker(heal).await
    }
}
