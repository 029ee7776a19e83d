//! Transactions, shown as entries of the audit log. They name their own authors.

mod store;

use jiff::{Timestamp, civil::Date};
use platform::{Result, audit::Filter, identity::PAYMENT_SVC, page::Page};
use proto::common::{AuditEntry, AuditPage, PlacedAuditEntry};
use serde_json::json;
use sqlx::PgPool;
use strum::VariantArray;
use uuid::Uuid;

use self::store::Row;
use crate::ledger::Kind;

/// The journal's order. Transfers have no index by author, since each would pay for it.
pub type Position = (Date, Timestamp, Uuid);

/// None where the audit log tells of it elsewhere.
fn action(kind: Kind) -> Option<&'static str> {
    match kind {
        Kind::Transfer => Some("transfer.created"),
        Kind::Conversion => Some("quote.paid"),
        Kind::Deposit => Some("deposit.created"),
        Kind::Withdrawal => Some("withdrawal.created"),
        Kind::Reversal => Some("transfer.reversed"),
        Kind::Journal => Some("journal_entry.posted"),
        Kind::Pending => Some("pending_transfer.created"),
        Kind::Capture => Some("pending_transfer.captured"),
        Kind::Release => Some("pending_transfer.released"),
        Kind::Expiry => Some("pending_transfer.expired"),
        Kind::Posting => None,
    }
}

pub async fn list(pool: &PgPool, filter: &Filter, page: &Page<Position>) -> Result<AuditPage> {
    let is_wanted = |kind: &Kind| action(*kind).is_some_and(|action| filter.admits_action(action));
    let kinds = Kind::VARIANTS.iter().copied().filter(is_wanted);
    let kinds: Vec<&str> = kinds.map(Kind::as_str).collect();
    let Ok(id) = filter.subject.as_deref().map(str::parse).transpose() else {
        return Ok(AuditPage::default());
    };
    if kinds.is_empty() {
        return Ok(AuditPage::default());
    }
    let mut rows = store::page(pool, filter, &kinds, id, page).await?;
    let has_more = rows.len() > page.limit;
    rows.truncate(page.limit);
    Ok(AuditPage { entries: rows.into_iter().map(as_entry).collect(), has_more })
}

fn as_entry(row: Row) -> PlacedAuditEntry {
    let Row { currency, sender_id, recipient_id, .. } = &row;
    let amount = currency.format(row.amount);
    let values = json!({
        "request_id": row.request_id,
        "sender_id": sender_id,
        "recipient_id": recipient_id,
        "amount": amount,
        "currency": currency.code(),
        "message": row.message,
        "settles": row.settles,
    });
    let entry = AuditEntry {
        service: PAYMENT_SVC.to_owned(),
        at: row.created_at.to_string(),
        action: row.kind.parse().ok().and_then(action).unwrap_or_default().to_owned(),
        subject: row.id.to_string(),
        detail: format!("{amount} {currency} from {sender_id} to {recipient_id}"),
        after: Some(values.to_string()),
        actor: row.actor,
        ..AuditEntry::default()
    };
    let position = json!([*row.effective_date, *row.created_at, row.id]).to_string();
    PlacedAuditEntry { entry: Some(entry), position }
}
