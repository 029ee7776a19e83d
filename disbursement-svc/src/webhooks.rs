//! Webhook endpoints. This service collects the events of all four into a queue for each endpoint,
//! and delivers them from there.

pub mod address;
mod collector;
mod deliveries;
mod endpoints;
mod grpc;
mod sender;

use platform::{Result, grpc::Upstream, secret::Secret, service::Service};
use sqlx::PgPool;

use self::address::Reach;
pub(crate) use self::collector::Source;

/// Cheap to clone.
#[derive(Clone)]
pub struct Webhooks {
    pool: PgPool,
    /// The endpoints' secrets follow from it.
    service_secret: Secret,
    reach: Reach,
}

impl Webhooks {
    /// `others` are the services to collect events from, each with its name.
    pub fn start(
        service: &Service,
        service_secret: Secret,
        reach: Reach,
        others: Vec<(&'static str, Upstream)>,
    ) -> Result<Self> {
        let webhooks = Self { pool: service.pool.clone(), service_secret, reach };
        let others = others.into_iter().map(|(name, upstream)| Source::Other(name, upstream));
        for source in others.chain([Source::Own]) {
            service.spawn(collector::collect_forever(service.pool.clone(), source));
        }
        service.spawn(sender::Sender::new(webhooks.clone())?.send_forever());
        service.spawn(deliveries::tidy_forever(service.pool.clone()));
        Ok(webhooks)
    }
}
