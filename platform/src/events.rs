//! Events: each is committed with the work that it tells of, and kept for 30 days.
//! `proto::events::TYPES` lists their types.

mod grpc;
mod outbox;
mod store;
pub mod webhook;

use std::time::Duration;

pub(crate) use grpc::Log;
pub use grpc::await_new;
use jiff::{SignedDuration, Timestamp};
pub use outbox::WebhookSettings;
use proto::common::Event;
use serde::Serialize;
use sqlx::{PgConnection, PgPool};
use uuid::Uuid;

use crate::{
    Error, Result,
    commit_order::{self, Table},
    service::Service,
};

pub const KEPT_FOR: SignedDuration = SignedDuration::from_hours(30 * 24);
const TIDY_EVERY: Duration = Duration::from_secs(60);

/// Call it in the transaction that does the work. `kind` is dotted, as in `invoice.issued`.
pub async fn emit(
    transaction: &mut PgConnection,
    kind: &str,
    data: &(impl Serialize + Sync),
) -> Result<()> {
    Events::default().emit(transaction, kind, data).await
}

/// As `emit`, in one statement for an event about each of `data`.
pub async fn emit_all(
    transaction: &mut PgConnection,
    kind: &str,
    data: &[impl Serialize + Sync],
) -> Result<()> {
    Events::default().emit_all(transaction, kind, data).await
}

/// Stores events, and also queues those of the types that `REMIT_WEBHOOK_URL` gets. The default one
/// only stores them, as when no URL is set.
#[derive(Debug, Clone, Copy, Default)]
pub struct Events {
    has_url: bool,
}

impl Events {
    /// Starts delivery to the URL, if one is set.
    pub fn start(service: &Service, settings: &WebhookSettings) -> Result<Self> {
        let Some(sender) = outbox::Sender::new(service.pool.clone(), settings)? else {
            return Ok(Self::default());
        };
        service.spawn(sender.deliver_forever());
        Ok(Self { has_url: true })
    }

    /// Call it in the transaction that does the work. `kind` is dotted, as in `import.completed`.
    pub async fn emit(
        self,
        transaction: &mut PgConnection,
        kind: &str,
        data: &(impl Serialize + Sync),
    ) -> Result<()> {
        self.emit_all(transaction, kind, std::slice::from_ref(data)).await
    }

    pub async fn emit_all(
        self,
        transaction: &mut PgConnection,
        kind: &str,
        data: &[impl Serialize + Sync],
    ) -> Result<()> {
        debug_assert!(proto::events::find(kind).is_some(), "proto::events::TYPES lacks {kind}");
        if data.is_empty() {
            return Ok(());
        }
        let data = data.iter().map(serde_json::to_string).collect::<Result<_, _>>();
        let new = store::New::of(kind, data.map_err(Error::internal)?);
        if self.has_url && outbox::TYPES.contains(&kind) {
            store::queue(transaction, &new).await?;
        }
        store::insert(transaction, &new).await
    }
}

/// An event as the API lists it. `data` is JSON.
pub fn event(id: Uuid, kind: &str, at: Timestamp, data: String) -> Event {
    Event { id: public_id(id), r#type: kind.to_owned(), timestamp: at.to_string(), data }
}

/// It is also the `webhook-id`.
fn public_id(id: Uuid) -> String {
    format!("msg_{}", id.simple())
}

/// Deletes old events, and numbers what nobody has read yet so that no reader has much to number.
pub(crate) async fn tidy_forever(pool: PgPool) {
    loop {
        tokio::time::sleep(TIDY_EVERY).await;
        if let Err(error) = tidy(&pool).await {
            tracing::warn!(%error, "old events could not be deleted");
        }
    }
}

pub async fn tidy(pool: &PgPool) -> Result<()> {
    commit_order::number(pool, Table::AuditLog).await?;
    commit_order::number(pool, Table::Events).await?;
    store::delete_before(pool, Timestamp::now() - KEPT_FOR).await
}
