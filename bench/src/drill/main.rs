//! Fault drills. Each starts a throwaway stack in containers, harms it, and checks the books.

mod api;
mod back_office;
mod bank;
mod batches;
mod chaos;
mod failover;
mod load;
mod payouts;
mod pending;
mod restore;
mod rolling;
mod stack;
mod transfers;

use clap::Parser;

/// Run these through deploy/scratch, as the make targets do.
#[derive(Parser)]
enum Drill {
    /// Kills and cuts off services and databases under load
    Chaos(chaos::Settings),
    /// Kills the Patroni primary under load
    Failover,
    /// Replaces every replica of the four services under load, with no retries
    Rolling,
    /// Restores a backup, and then single databases to an older point
    Restore,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    platform::process::use_ring_for_tls();
    match Drill::parse() {
        Drill::Chaos(settings) => chaos::run(settings).await?,
        Drill::Failover => failover::run().await?,
        Drill::Rolling => rolling::run().await?,
        Drill::Restore => restore::run().await?,
    }
    println!("The drill passed.");
    Ok(())
}
