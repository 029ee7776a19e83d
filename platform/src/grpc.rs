//! Calling another service, and the HTTP/2 settings that both ends share.

mod replay;
mod upstream;

use std::time::Duration;

pub use upstream::Upstream;

/// Pings find a peer that was cut off, which sends no reset.
pub(crate) const PING_EVERY: Duration = Duration::from_secs(2);
pub(crate) const PING_TIMEOUT: Duration = Duration::from_secs(8);
/// Many streams' worth, so that a stalled upload or download does not block the other calls.
pub(crate) const CONNECTION_WINDOW: u32 = 64 << 20;
