//! Holds, which keep a merchant's disbursements out of bank files.

use platform::{Result, events::Events, input};
use sqlx::PgConnection;

use super::{Merchant, store};
use crate::rejection::Rejection;

const MAX_REASON_CHARS: usize = 500;

/// What it leaves out stays as it is.
#[derive(Debug, Clone, Default)]
pub struct HoldChange {
    pub on_hold: Option<bool>,
    pub reason: Option<String>,
}

/// The caller holds the merchant's lock.
pub async fn change(
    transaction: &mut PgConnection,
    events: Events,
    stored: &Merchant,
    change: &HoldChange,
) -> Result<()> {
    let on_hold = change.on_hold.unwrap_or(stored.on_hold);
    let reason = match &change.reason {
        Some(given) => input::text("hold_reason", given, MAX_REASON_CHARS)?,
        None => stored.hold_reason.as_deref().unwrap_or_default(),
    };
    if !reason.is_empty() && !on_hold && change.on_hold.is_none() {
        return Err(Rejection::ReasonWithoutHold.into());
    }
    let reason = (on_hold && !reason.is_empty()).then_some(reason);
    store::set_hold(transaction, stored.id, on_hold, reason).await?;
    if on_hold == stored.on_hold {
        return Ok(());
    }
    let kind = if on_hold { "merchant.hold_placed" } else { "merchant.hold_lifted" };
    let data = serde_json::json!({"merchant_reference": stored.terms.reference, "reason": reason});
    events.emit(transaction, kind, &data).await
}
