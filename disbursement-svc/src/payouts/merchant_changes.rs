//! Changing a merchant. It is here because lifting a hold frees the merchant's returned payouts.

use platform::{Result, approvals::Gate, audit, events::Events};
use proto::disbursement as wire;
use sqlx::PgPool;

use super::disbursements;
use crate::merchants::{
    self, Draft,
    holds::{self, HoldChange},
};

pub async fn update(
    pool: &PgPool,
    events: Events,
    gate: &Gate,
    draft: &Draft,
    hold: &HoldChange,
) -> Result<wire::Merchant> {
    let caller = gate.caller();
    let mut transaction = pool.begin().await?;
    let (before, audited) = merchants::change_terms(&mut transaction, caller, draft).await?;
    holds::change(&mut transaction, events, caller, &before, hold).await?;
    let after = merchants::get(&mut *transaction, &draft.reference).await?;
    if before.holds.return_hold.is_some() && after.holds.return_hold.is_none() {
        disbursements::store::release_returned(&mut transaction, &after.code).await?;
    }
    let mut unpaid_bank_files = Vec::new();
    let is_newly_held = after.holds.person_hold && !before.holds.person_hold;
    if is_newly_held || after.terms.bank != before.terms.bank {
        unpaid_bank_files = disbursements::store::unpaid_files(&mut transaction, after.id).await?;
    }
    audited.record(&mut transaction, caller).await?;
    if after.holds != before.holds {
        let (subject, detail) = (&after.terms.reference, after.holds.describe());
        audit::record(&mut transaction, caller, "hold.changed", subject, &detail).await?;
    }
    gate.commit(transaction, Some(merchants::proposal::of_change(&before, &after))).await?;
    Ok(wire::Merchant { unpaid_bank_files, ..after.into() })
}
