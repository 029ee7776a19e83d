//! Running Postgres and services on this machine, for `remit up` and for tests.

mod child;
mod postgres;

use std::net::{Ipv4Addr, SocketAddr, TcpListener};

use anyhow::Context;
pub use child::Child;
use parking_lot::Mutex;
pub use postgres::{Cluster, postgres_binaries};

/// A loopback address that nothing listens on. It lies below the ports that outgoing connections
/// get, so it stays free while its service restarts.
pub fn free_address() -> anyhow::Result<SocketAddr> {
    static GIVEN: Mutex<Vec<SocketAddr>> = Mutex::new(Vec::new());
    let mut given = GIVEN.lock();
    let address = (0..1000)
        .map(|_| SocketAddr::from((Ipv4Addr::LOCALHOST, rand::random_range(12_000..32_000))))
        .find(|address| !given.contains(address) && TcpListener::bind(address).is_ok())
        .context("no free port on 127.0.0.1")?;
    given.push(address);
    Ok(address)
}
