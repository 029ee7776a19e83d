//! The audit log. Each service keeps its own entries, and the gateway lists them together.

mod filter;
mod grpc;
mod store;

pub use filter::Filter;
pub(crate) use grpc::Log;
use serde::Serialize;
use serde_json::Value;
use sqlx::PgConnection;

use crate::{Result, identity::Caller};

/// What the log is told of one change. It must hold no secret.
#[derive(Debug)]
#[must_use]
pub struct Entry {
    action: String,
    subject: String,
    detail: String,
    before: Option<serde_json::Result<Value>>,
    after: Option<serde_json::Result<Value>>,
}

impl Entry {
    /// `action` is a noun and what was done to it, as in `plan.withdrawn`. `subject` names the
    /// record.
    pub fn new(action: &str, subject: impl ToString) -> Self {
        Self {
            action: action.to_owned(),
            subject: subject.to_string(),
            detail: String::new(),
            before: None,
            after: None,
        }
    }

    /// One line for a person to read.
    pub fn detail(self, detail: impl Into<String>) -> Self {
        Self { detail: detail.into(), ..self }
    }

    /// The values as they were, as a JSON object. A new record has none.
    pub fn before(self, values: &impl Serialize) -> Self {
        Self { before: Some(serde_json::to_value(values)), ..self }
    }

    /// The values as they now are, as a JSON object. A removed record has none.
    pub fn after(self, values: &impl Serialize) -> Self {
        Self { after: Some(serde_json::to_value(values)), ..self }
    }

    /// Call it in the transaction that makes the change.
    pub async fn record(self, transaction: &mut PgConnection, actor: &Caller) -> Result<()> {
        record_all(transaction, actor, vec![self]).await
    }
}

/// As `Entry::record`, in one statement for any number of entries.
pub async fn record_all(
    transaction: &mut PgConnection,
    actor: &Caller,
    entries: Vec<Entry>,
) -> Result<()> {
    if entries.is_empty() {
        return Ok(());
    }
    store::insert(transaction, actor, entries).await
}

/// An entry without values, for an action that changes none.
pub async fn record(
    transaction: &mut PgConnection,
    actor: &Caller,
    action: &str,
    subject: &str,
    detail: &str,
) -> Result<()> {
    Entry::new(action, subject).detail(detail).record(transaction, actor).await
}
