//! What every use case works with.

use platform::{events::Events, grpc::Upstream};
use proto::payment::postings_client::PostingsClient;
use sqlx::PgPool;

use crate::outbox::Outbox;

/// Cheap to clone. The gRPC services are implemented on it.
#[derive(Clone)]
pub struct App {
    pub pool: PgPool,
    pub events: Events,
    pub outbox: Outbox,
    payment: Upstream,
}

impl App {
    pub fn new(pool: PgPool, payment: Upstream, events: Events) -> Self {
        Self { pool, events, outbox: Outbox::default(), payment }
    }

    /// payment-svc, called under this service's own identity.
    pub fn ledger(&self) -> PostingsClient<Upstream> {
        PostingsClient::new(self.payment.clone())
    }
}
