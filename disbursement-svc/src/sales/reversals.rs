//! Reversing a refund or an adjustment. The reversal is a new adjustment with the opposite sign,
//! under the key of what it reverses, so a repeat adds nothing.

use jiff::civil::Date;
use platform::{Result, approvals::Gate, audit::Entry};
use proto::disbursement::{self as wire, CorrectionRequest};
use rules::{correction, item::Kind};
use serde_json::json;
use sqlx::{PgConnection, PgPool};

use super::{
    Origin,
    adjustments::{self, proposal, store::Adjustment},
    checks::Undoing,
    orders, refunds,
};
use crate::{
    locks::{self, Lock},
    rejection::Rejection,
};

/// Gives the amount back, and takes again the commission that the refund returned.
pub async fn reverse_refund(
    pool: &PgPool,
    gate: &Gate,
    request: &CorrectionRequest,
    today: Date,
) -> Result<wire::Refund> {
    let caller = gate.caller();
    let undoing = Undoing::parse(request, caller, today)?;
    let mut transaction = pool.begin().await?;
    locks::shared(&mut transaction, Lock::Corrections).await?;
    let shown = refunds::get(&mut transaction, caller, &request.id).await?;
    if shown.reversal.reversed_on.is_some() {
        return Ok(shown.into());
    }
    let refund = shown.refund;
    let amount = shown.currency.format(refund.amount);
    let detail =
        format!("refund {} of {amount} {}: {}", refund.written_id, shown.currency, undoing.reason);
    let reversal = Adjustment {
        origin: Origin::RefundReversal,
        key: refund.key,
        written_id: refund.written_id,
        kind: Kind::RefundReversal,
        merchant_id: refund.merchant_id,
        order_key: Some(refund.order_key),
        amount: refund.amount,
        commission_returned: -refund.commission_returned,
        day: undoing.date(*refund.day),
        reason: undoing.reason.to_owned(),
        author: undoing.author.to_owned(),
        line: None,
        horizon: refund.horizon,
    };
    let entry = entry("refund.reversed", &shown.merchant_reference, &reversal);
    let proposal =
        proposal::of_reversal("refund", &reversal, &shown.merchant_reference, *shown.currency);
    let is_new = store(&mut transaction, reversal, *refund.day).await?;
    if is_new {
        entry.detail(detail).record(&mut transaction, caller).await?;
    }
    let reversed = refunds::get(&mut transaction, caller, &request.id).await?;
    gate.commit(transaction, is_new.then_some(proposal)).await?;
    Ok(reversed.into())
}

pub async fn reverse_adjustment(
    pool: &PgPool,
    gate: &Gate,
    request: &CorrectionRequest,
    today: Date,
) -> Result<wire::Adjustment> {
    let caller = gate.caller();
    let undoing = Undoing::parse(request, caller, today)?;
    let mut transaction = pool.begin().await?;
    locks::shared(&mut transaction, Lock::Corrections).await?;
    let shown = adjustments::get(&mut transaction, caller, &request.id).await?;
    if shown.reversal.reversed_on.is_some() {
        return Ok(shown.into());
    }
    let detail = format!("{}: {}", shown.describe(), undoing.reason);
    let original = shown.adjustment;
    let original_day = original.day;
    let reversal = Adjustment {
        origin: Origin::Reversal,
        amount: -original.amount,
        day: undoing.date(original_day),
        reason: undoing.reason.to_owned(),
        author: undoing.author.to_owned(),
        line: None,
        ..original
    };
    let entry = entry("adjustment.reversed", &shown.merchant_reference, &reversal);
    let proposal =
        proposal::of_reversal("adjustment", &reversal, &shown.merchant_reference, *shown.currency);
    let is_new = store(&mut transaction, reversal, original_day).await?;
    if is_new {
        entry.detail(detail).record(&mut transaction, caller).await?;
    }
    let reversed = adjustments::get(&mut transaction, caller, &request.id).await?;
    gate.commit(transaction, is_new.then_some(proposal)).await?;
    Ok(reversed.into())
}

fn entry(action: &str, merchant_reference: &str, reversal: &Adjustment) -> Entry {
    let Adjustment { written_id: id, day, reason, .. } = reversal;
    Entry::new(action, merchant_reference)
        .before(&json!({"id": id, "reversed": false}))
        .after(&json!({"id": id, "reversed": true, "reversed_on": day, "reason": reason}))
}

/// False where another reversal of the same record came first.
async fn store(
    transaction: &mut PgConnection,
    reversal: Adjustment,
    original_day: Date,
) -> Result<bool> {
    correction::check_reversal(reversal.day, original_day).map_err(Rejection::from)?;
    // What a later refund gives back of the commission depends on this, so they take turns.
    orders::store::lock(transaction, reversal.order_key.as_deref().as_slice()).await?;
    Ok(adjustments::store::insert(transaction, &[reversal]).await? == 1)
}
