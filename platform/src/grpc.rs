//! Calling another service, and the HTTP/2 settings that both ends share.

mod replay;
mod upstream;

use std::time::Duration;

pub use upstream::Upstream;

/// Pings find a peer that was cut off, which sends no reset.
pub(crate) const PING_EVERY: Duration = Duration::from_secs(2);
pub(crate) const PING_TIMEOUT: Duration = Duration::from_secs(8);
/// How much of an answer may arrive before it is read.
const STREAM_WINDOW: u32 = 256 << 10;
/// A stream's window for as many calls as a connection carries. So however many answers are left
/// unread, they never block the other calls.
pub(crate) const CONNECTION_WINDOW: u32 = MAX_STREAMS * STREAM_WINDOW;
pub(crate) const MAX_STREAMS: u32 = 4096;
