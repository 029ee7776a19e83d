//! Where a merchant's money is, and releasing its reserve ahead of time.

mod store;

use platform::{
    Result,
    approvals::{self, Gate, Proposal, differences},
    audit::Entry,
    identity::{Caller, Role},
    input::FIRST_DATE,
};
use proto::disbursement as wire;
use rules::{
    item::{self, Kind},
    payout::TooLarge,
    settlement::{self, Position},
};
use serde_json::json;
use sqlx::PgPool;

use super::positions::{self, Cutoff};
use crate::{
    database::{self, minor_units},
    merchants::{self, Merchant},
    rejection::Rejection,
};

pub async fn get(pool: &PgPool, caller: &Caller, reference: &str) -> Result<wire::MerchantBalance> {
    let mut snapshot = database::begin_snapshot(pool).await?;
    let merchant = merchants::get_visible(&mut *snapshot, caller, reference).await?;
    let disbursed = store::disbursed(&mut snapshot, &merchant.code).await?;
    let loaded = positions::load(&mut snapshot, std::slice::from_ref(&merchant), Cutoff::NONE);
    let position = loaded.await?.remove(0);

    let currency = merchant.terms.currency;
    let Position { contract, progress, waiting, .. } = &position;
    let next_payout_date = progress.first_open_payout_from(contract, FIRST_DATE);
    let upcoming = waiting.upcoming(next_payout_date);
    let upcoming =
        upcoming.map_err(|TooLarge { date }| Rejection::PayoutTooLarge { date, currency })?;
    let in_reserve = item::sum(waiting.items().filter(|item| item.kind == Kind::ReserveReleased));
    Ok(wire::MerchantBalance {
        merchant_reference: merchant.terms.reference,
        currency: currency.to_string(),
        upcoming: currency.format(upcoming),
        in_reserve: currency.format(in_reserve),
        pending: currency.format(minor_units(disbursed.pending)),
        in_transit: currency.format(minor_units(disbursed.in_transit)),
        paid: currency.format(minor_units(disbursed.paid)),
        debt: currency.format(progress.debt),
        next_payout_date: next_payout_date.to_string(),
        next_disbursement_date: position.next_disbursement_day().map(|day| day.to_string()),
        next_disbursement_amount: next_amount(position).map(|amount| currency.format(amount)),
    })
}

/// What a run would pay next, if nothing more arrives.
fn next_amount(position: Position) -> Option<i64> {
    let day = position.next_disbursement_day()?;
    let settlement = settlement::settle(position, day).ok()?;
    Some(settlement.payouts.first()?.figures.amount)
}

/// All that is held now becomes due on the merchant's next payout day.
pub async fn release_reserve(pool: &PgPool, gate: &Gate, reference: &str) -> Result<()> {
    let caller = gate.caller();
    let mut transaction = pool.begin().await?;
    let merchant = merchants::lock(&mut transaction, reference).await?;
    let released = minor_units(store::release_reserves(&mut transaction, merchant.id).await?);
    if released > 0 {
        let currency = merchant.terms.currency;
        let amount = currency.format(released);
        Entry::new("reserve.released", &merchant.terms.reference)
            .detail(format!("{amount} {currency}"))
            .after(&serde_json::json!({"released": amount, "currency": currency.code()}))
            .record(&mut transaction, caller)
            .await?;
    }
    gate.commit(transaction, (released > 0).then(|| release_proposal(&merchant, released))).await
}

fn release_proposal(merchant: &Merchant, released: i128) -> Proposal {
    let (reference, currency) = (&merchant.terms.reference, merchant.terms.currency);
    let money = |amount: i128| format!("{} {currency}", currency.format(amount));
    let held = |amount| json!({"held_in_reserve": money(amount)});
    Proposal {
        summary: format!("Release {} of the reserve of {reference} early", money(released)),
        changes: differences(reference, Some(&held(released)), Some(&held(0))),
        basis: merchant.terms.values(),
        outdates_rivals: true,
        ..Proposal::new("reserve.release", approvals::Kind::Releases, Role::Admin, reference)
    }
}
