//! Changing a merchant. It is here because lifting a hold frees the merchant's returned payouts.

use platform::{Result, approvals::Gate, audit::Entry, error::Refusal, events::Events};
use proto::disbursement as wire;
use sqlx::PgPool;

use super::disbursements;
use crate::merchants::{
    self, Draft, Merchant,
    holds::{self, Hold, HoldChange},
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
    let mut before = merchants::get(&mut *transaction, &draft.reference).await?;
    let frees_returns = |of: &Merchant| hold.lifts(Hold::Return) && of.holds.return_hold.is_some();
    let may_free_returns = frees_returns(&before);
    let names_terms = *draft != Draft { reference: draft.reference.clone(), ..Draft::default() };
    // A hold alone leaves the merchant's row to whichever file or run has it.
    let mut audited = None;
    let mut after = before.clone();
    if names_terms || may_free_returns {
        let changed = merchants::change_terms(&mut transaction, caller, draft, may_free_returns);
        let (stored, entries) = changed.await?;
        (before, audited) = (stored, Some(entries));
        after = merchants::get(&mut *transaction, &draft.reference).await?;
    }
    before.holds = holds::lock(&mut transaction, &before).await?;
    if frees_returns(&before) && !may_free_returns {
        // A payment has just come back, so the next try needs more locks.
        return Err(Refusal::busy().into());
    }
    after.holds = holds::change(&mut transaction, events, caller, &before, hold).await?;
    if before.holds.return_hold.is_some() && after.holds.return_hold.is_none() {
        disbursements::store::release_returned(&mut transaction, &after.code).await?;
    }
    let mut unpaid_bank_files = Vec::new();
    let is_newly_held = after.holds.person_hold && !before.holds.person_hold;
    if is_newly_held || after.terms.bank != before.terms.bank {
        unpaid_bank_files = disbursements::store::unpaid_files(&mut transaction, after.id).await?;
    }
    if let Some(audited) = audited {
        audited.record(&mut transaction, caller).await?;
    }
    if after.holds != before.holds {
        Entry::new("hold.changed", &after.terms.reference)
            .detail(after.holds.describe())
            .before(&before.holds.audited_values())
            .after(&after.holds.audited_values())
            .record(&mut transaction, caller)
            .await?;
    }
    gate.commit(transaction, Some(merchants::proposal::of_change(&before, &after))).await?;
    Ok(wire::Merchant { unpaid_bank_files, ..after.into() })
}
