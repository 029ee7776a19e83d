//! Postings for the ledger: committed with the work, then delivered until payment-svc has them.
//! The ledger books a key once, so each is posted exactly once whichever side dies.

pub mod comparison;
mod delivery;
pub mod lock;
pub mod store;

use std::sync::Arc;

pub use delivery::deliver_forever;
use platform::grpc::Upstream;
use proto::payment::{
    self, closed_months_client::ClosedMonthsClient, postings_client::PostingsClient,
};
use rules::posting::{Leg, Posting};
use sqlx::PgPool;
pub use store::enqueue;
use tokio::sync::Notify;

/// This replica's way to the ledger. Cheap to clone.
#[derive(Clone)]
pub struct Journal {
    pool: PgPool,
    ledger: Upstream,
    queued: Arc<Notify>,
}

impl Journal {
    pub fn new(pool: PgPool, ledger: Upstream) -> Self {
        Self { pool, ledger, queued: Arc::default() }
    }

    /// payment-svc, called under this service's own identity.
    pub fn ledger(&self) -> PostingsClient<Upstream> {
        PostingsClient::new(self.ledger.clone())
    }

    pub fn upstream(&self) -> Upstream {
        self.ledger.clone()
    }

    pub fn closed_months(&self) -> ClosedMonthsClient<Upstream> {
        ClosedMonthsClient::new(self.ledger.clone())
    }

    /// Call it after a commit that queued postings. Delivery then starts without waiting for a poll.
    pub fn wake(&self) {
        self.queued.notify_one();
    }
}

/// The posting as the ledger takes it.
pub fn message(posting: Posting, merchant_reference: &str) -> payment::Posting {
    let leg = |leg: Leg| payment::Leg {
        account_id: leg.account.ledger_id(merchant_reference),
        category: leg.category,
        change: leg.change,
    };
    payment::Posting {
        key: posting.key,
        kind: posting.kind.to_string(),
        effective_date: posting.effective_date.to_string(),
        actor: posting.actor,
        currency: posting.currency.to_string(),
        message: posting.message,
        legs: posting.legs.into_iter().map(leg).collect(),
    }
}
