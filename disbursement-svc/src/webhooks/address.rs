//! Where an endpoint may be. Whoever can add one must not be able to reach the private network.

use std::{
    io,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    time::Duration,
};

use platform::{Error, Result, error::Refusal, events::webhook, input};
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

const MAX_URL_CHARS: usize = 2000;
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(2);
/// These top-level domains never exist (RFC 6761), so they are not looked up.
const RESERVED_DOMAINS: [&str; 2] = [".example", ".invalid"];
const NOT_PUBLIC: &str = "the URL leads to a private or loopback address, which needs \
                          REMIT_WEBHOOK_ALLOW_PRIVATE=true";

/// Each is a first address and the length of its prefix.
const PRIVATE_V4: [(Ipv4Addr, u32); 11] = [
    (Ipv4Addr::UNSPECIFIED, 8),
    (Ipv4Addr::new(10, 0, 0, 0), 8),
    // Shared by a carrier, or within a cloud.
    (Ipv4Addr::new(100, 64, 0, 0), 10),
    (Ipv4Addr::new(127, 0, 0, 0), 8),
    // Where Azure serves a machine its own settings.
    (Ipv4Addr::new(168, 63, 129, 16), 32),
    // Link-local, where other clouds do.
    (Ipv4Addr::new(169, 254, 0, 0), 16),
    (Ipv4Addr::new(172, 16, 0, 0), 12),
    (Ipv4Addr::new(192, 0, 0, 0), 24),
    (Ipv4Addr::new(192, 168, 0, 0), 16),
    (Ipv4Addr::new(198, 18, 0, 0), 15),
    // Multicast, reserved and broadcast.
    (Ipv4Addr::new(224, 0, 0, 0), 3),
];

pub fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => !PRIVATE_V4
            .iter()
            .any(|(first, prefix)| (address.to_bits() ^ first.to_bits()) >> (32 - prefix) == 0),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    let carried = |high: u16, low: u16| Ipv4Addr::from(u32::from(high) << 16 | u32::from(low));
    match address.segments() {
        // NAT64 and 6to4 lead to the IPv4 address within them.
        [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            is_public(carried(high, low).into())
        }
        // Teredo and other protocols.
        [0x2001, 0..=0x1ff, ..] => false,
        [first, ..] => (0x2000..=0x3fff).contains(&first),
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    PublicOnly,
    Anywhere,
}

impl Reach {
    fn allows(self, address: IpAddr) -> bool {
        self == Self::Anywhere || is_public(address)
    }

    /// The URL for an endpoint. A name that cannot be looked up yet passes: what counts is the
    /// check of each connection, and this one only tells of a mistake early.
    pub(super) async fn checked_url(self, text: &str) -> Result<Url, Refusal> {
        let invalid = |detail| Refusal::invalid("invalid_url", detail);
        let url = Url::parse(input::id("url", text, MAX_URL_CHARS)?).ok();
        let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or_else(|| invalid("url must be a whole https:// or http:// address"))?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err(invalid(
                "url may not hold a name or password; check the signature instead",
            ));
        }
        self.check_written_address(&url)?;
        if let (Self::PublicOnly, Some(name)) = (self, url.domain())
            && let Ok(Ok(found)) = tokio::time::timeout(LOOKUP_TIMEOUT, look_up(name)).await
            && !found.iter().all(|address| is_public(address.ip()))
        {
            return Err(not_public());
        }
        Ok(url)
    }

    /// A client asks its resolver only for names, so an address in the URL is checked here.
    pub(super) fn check_written_address(self, url: &Url) -> Result<(), Refusal> {
        let address = match url.host() {
            Some(Host::Ipv4(address)) => address.into(),
            Some(Host::Ipv6(address)) => address.into(),
            Some(Host::Domain(_)) | None => return Ok(()),
        };
        if self.allows(address) { Ok(()) } else { Err(not_public()) }
    }

    pub(super) fn client(self) -> Result<reqwest::Client> {
        let client = webhook::client().dns_resolver(self);
        // A proxy would look the name up for itself.
        let client = if self == Self::PublicOnly { client.no_proxy() } else { client };
        client.build().map_err(Error::internal)
    }
}

/// The client connects to just the addresses that are checked here, so it does not help that a
/// name led elsewhere when its endpoint was added.
impl Resolve for Reach {
    fn resolve(&self, name: Name) -> Resolving {
        let reach = *self;
        Box::pin(async move {
            let found = look_up(name.as_str()).await?;
            if !found.iter().all(|address| reach.allows(address.ip())) {
                return Err(NOT_PUBLIC.into());
            }
            let addresses: Addrs = Box::new(found.into_iter());
            Ok(addresses)
        })
    }
}

async fn look_up(name: &str) -> io::Result<Vec<SocketAddr>> {
    if RESERVED_DOMAINS.iter().any(|domain| name.trim_end_matches('.').ends_with(domain)) {
        return Err(io::Error::other("the name is reserved, and has no address"));
    }
    Ok(tokio::net::lookup_host((name, 0)).await?.collect())
}

fn not_public() -> Refusal {
    Refusal::by_rule("private_address", NOT_PUBLIC)
}
