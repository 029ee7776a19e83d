//! Changing a merchant. It is here because lifting a hold frees the merchant's returned payouts.

use platform::{Result, events::Events, identity::Caller};
use sqlx::PgPool;

use super::disbursements;
use crate::merchants::{
    self, Draft, Merchant,
    holds::{self, HoldChange},
};

pub async fn update(
    pool: &PgPool,
    events: Events,
    caller: &Caller,
    draft: &Draft,
    hold: &HoldChange,
) -> Result<Merchant> {
    let mut transaction = pool.begin().await?;
    let (before, audited) = merchants::change_terms(&mut transaction, caller, draft).await?;
    holds::change(&mut transaction, events, &before, hold).await?;
    let after = merchants::get(&mut *transaction, &draft.reference).await?;
    if before.on_hold && !after.on_hold {
        disbursements::store::release_returned(&mut transaction, &after.code).await?;
    }
    audited.record(&mut transaction, caller).await?;
    transaction.commit().await?;
    Ok(after)
}
