//! Both ends of a gRPC call.

mod door;
mod replay;
mod upstream;

use std::time::Duration;

pub(crate) use door::Door;
pub use upstream::Upstream;

use crate::identity::{AUTH_SVC, DISBURSEMENT_SVC, IMPORT_SVC, PAYMENT_SVC};

/// Pings find a peer that was cut off, which sends no reset.
pub(crate) const PING_EVERY: Duration = Duration::from_secs(2);
pub(crate) const PING_TIMEOUT: Duration = Duration::from_secs(8);
pub(crate) const MAX_STREAMS: u32 = 4096;
/// Many streams' worth, so that a stalled upload or download does not block the other calls.
pub(crate) const CONNECTION_WINDOW: u32 = 64 << 20;

/// The gRPC services that a program serves, for reflection to list.
pub(crate) fn served_by(program: &str) -> impl Iterator<Item = &'static str> {
    use proto::{auth as a, disbursement as d, imports as i, payment as p};
    let own: &[&str] = match program {
        AUTH_SVC => &[a::authentication_server::SERVICE_NAME, a::keys_server::SERVICE_NAME],
        PAYMENT_SVC => &[
            p::ledger_server::SERVICE_NAME,
            p::conversion_server::SERVICE_NAME,
            p::postings_server::SERVICE_NAME,
        ],
        DISBURSEMENT_SVC => &[
            d::merchants_server::SERVICE_NAME,
            d::orders_server::SERVICE_NAME,
            d::intake_server::SERVICE_NAME,
            d::runs_server::SERVICE_NAME,
            d::disbursements_server::SERVICE_NAME,
            d::reports_server::SERVICE_NAME,
            d::bank_files_server::SERVICE_NAME,
            d::books_server::SERVICE_NAME,
        ],
        IMPORT_SVC => &[i::imports_server::SERVICE_NAME, i::collections_server::SERVICE_NAME],
        _ => &[],
    };
    let shared = [proto::common::audit_log_server::SERVICE_NAME, "grpc.health.v1.Health"];
    own.iter().copied().chain(shared)
}
