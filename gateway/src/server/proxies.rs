//! Finds a client's address behind the proxies that the operator trusts.

use std::net::{IpAddr, SocketAddr};

use anyhow::Context;
use http::HeaderMap;
use ipnet::IpNet;

pub(super) struct Proxies(Vec<IpNet>);

impl Proxies {
    pub fn parse(list: &str) -> anyhow::Result<Self> {
        let network = |text: &str| {
            let network = text.parse::<IpNet>().or(text.parse::<IpAddr>().map(IpNet::from));
            network.with_context(|| {
                format!("REMIT_TRUSTED_PROXIES: {text:?} is no address or network like 10.0.0.0/8")
            })
        };
        let entries = list.split(',').map(str::trim).filter(|text| !text.is_empty());
        entries.map(network).collect::<anyhow::Result<_>>().map(Self)
    }

    /// Each proxy adds whom it heard from to the end of `X-Forwarded-For`. What stands before the
    /// last stranger is that stranger's own word.
    pub fn client(&self, peer: IpAddr, headers: &HeaderMap) -> IpAddr {
        let mut client = peer.to_canonical();
        if !self.trusts(client) {
            return client;
        }
        let lines = headers.get_all("x-forwarded-for").iter().rev();
        for entry in lines.flat_map(|line| line.as_bytes().rsplit(|&byte| byte == b',')) {
            match address(entry) {
                Some(address) if self.trusts(client) => client = address.to_canonical(),
                _ => break,
            }
        }
        client
    }

    fn trusts(&self, address: IpAddr) -> bool {
        self.0.iter().any(|network| network.contains(&address))
    }
}

/// Some proxies add the port.
fn address(entry: &[u8]) -> Option<IpAddr> {
    let text = str::from_utf8(entry).ok()?.trim();
    text.parse().ok().or_else(|| Some(text.parse::<SocketAddr>().ok()?.ip()))
}
