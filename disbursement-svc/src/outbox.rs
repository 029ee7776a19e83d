//! Postings for the ledger: committed with the work, then delivered until payment-svc has them.
//! The ledger books a key once, so each is posted exactly once whichever side dies.

mod delivery;

use std::sync::Arc;

pub use delivery::deliver_forever;
use money::Currency;
use platform::{Result, copy::Rows, db::Sql, telemetry::trace};
use proto::payment;
use sqlx::PgConnection;
use tokio::sync::Notify;

/// What a posting adds to each account. The five sum to zero.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, sqlx::FromRow)]
pub struct Legs {
    pub merchant: i64,
    pub clearing: i64,
    pub debt: i64,
    pub revenue: i64,
    pub bank: i64,
}

#[derive(Debug, Clone, sqlx::FromRow)]
pub struct Posting {
    /// Must follow from the event alone, and not from a serial id that a restore could reassign.
    pub key: String,
    pub merchant_id: i32,
    #[sqlx(try_from = "Sql<Currency>")]
    pub currency: Currency,
    pub message: String,
    #[sqlx(flatten)]
    pub legs: Legs,
}

impl Posting {
    /// The posting as the ledger takes it.
    pub fn into_message(self, merchant_reference: &str) -> payment::Posting {
        let Legs { merchant, clearing, debt, revenue, bank } = self.legs;
        let accounts = [
            ("merchant", merchant_reference, merchant),
            ("system", "bank", bank),
            ("system", "clearing", clearing),
            ("system", "debt", debt),
            ("system", "revenue", revenue),
        ];
        let legs = accounts
            .into_iter()
            .filter(|&(_, _, change)| change != 0)
            .map(|(kind, name, change)| payment::Leg {
                account_id: format!("{kind}:{name}"),
                change,
                ..Default::default()
            })
            .collect();
        let currency = self.currency.to_string();
        payment::Posting {
            key: self.key,
            currency,
            message: self.message,
            legs,
            ..Default::default()
        }
    }
}

/// Call it in the transaction that does the work, and `Outbox::wake` after the commit.
pub async fn enqueue(
    transaction: &mut PgConnection,
    postings: impl IntoIterator<Item = Posting>,
) -> Result<()> {
    let traceparent = trace::traceparent();
    let mut rows = Rows::new(
        "copy postings (key, merchant_id, currency, message, merchant, clearing, debt, revenue,
                        bank, traceparent) from stdin binary",
    );
    for Posting { key, merchant_id, currency, message, legs } in postings {
        rows.row().add(key.as_str()).add(merchant_id).add(currency.code()).add(message.as_str());
        rows.add(legs.merchant).add(legs.clearing).add(legs.debt).add(legs.revenue).add(legs.bank);
        rows.add(traceparent.as_str());
    }
    rows.insert(transaction).await
}

/// A handle on this replica's delivery.
#[derive(Clone, Default)]
pub struct Outbox(Arc<Notify>);

impl Outbox {
    /// Starts delivery now, and not at the next poll.
    pub fn wake(&self) {
        self.0.notify_one();
    }
}
