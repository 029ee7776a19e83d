//! Free ports on loopback.

use std::net::{Ipv4Addr, SocketAddr, TcpListener, UdpSocket};

use anyhow::Context;
use parking_lot::Mutex;

/// A loopback address that nothing listens on. It lies below the ports that outgoing connections
/// get, so it stays free while its service starts or restarts.
///
/// This process keeps the UDP port of the same number, as its claim against other stacks.
pub fn free_address() -> anyhow::Result<SocketAddr> {
    static CLAIMS: Mutex<Vec<UdpSocket>> = Mutex::new(Vec::new());
    let (address, claim) = (0..1000)
        .map(|_| SocketAddr::from((Ipv4Addr::LOCALHOST, rand::random_range(12_000..32_000))))
        .filter_map(|address| Some((address, UdpSocket::bind(address).ok()?)))
        .find(|(address, _)| TcpListener::bind(address).is_ok())
        .context("no free port on 127.0.0.1")?;
    CLAIMS.lock().push(claim);
    Ok(address)
}
