//! Adjustments: chargebacks, fees, goodwill and the like. One by API and a file of them take the
//! same path.

mod batch;
pub mod proposal;
pub mod store;

pub use batch::take;
use jiff::civil::Date;
use money::Currency;
use platform::{
    Result, approvals::Gate, audit::Entry, events, identity::Caller, input, page::Page,
};
use proto::disbursement::{self as wire, AdjustmentRow};
use sqlx::{PgConnection, PgPool};
use strum::{EnumString, IntoStaticStr};

use self::store::Shown;
use super::{Outcome, filter::Filter};
use crate::{
    ids::Id,
    locks::{self, Lock},
    merchants,
    rejection::Rejection,
};

/// How an adjustment came about. A reversal or a cancellation has the key of what it undoes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Origin {
    Entered,
    Reversal,
    RefundReversal,
    /// Of an order that was paid.
    Cancellation,
    /// Its key is that of the payment that was kept against a debt.
    Offset,
    OffsetReversal,
}

pub async fn create(
    pool: &PgPool,
    gate: &Gate,
    request: wire::CreateAdjustmentRequest,
    today: Date,
) -> Result<wire::AdjustmentReceipt> {
    let caller = gate.caller();
    let currency = request.currency.map(|code| input::currency("currency", &code)).transpose()?;
    let rows = [AdjustmentRow {
        line: 0,
        id: request.id,
        merchant_reference: request.merchant_reference,
        kind: request.kind,
        amount: request.amount,
        reason: request.reason,
        date: request.date.unwrap_or_default(),
        order_id: request.order_id.unwrap_or_default(),
        currencies: currency.map_or("", Currency::code).to_owned(),
    }];
    let mut transaction = pool.begin().await?;
    // The merchant's currency stays as it is until the commit.
    locks::shared(&mut transaction, Lock::Contracts).await?;
    locks::shared(&mut transaction, Lock::Corrections).await?;
    let outcome = take(&mut transaction, &rows, None, &caller.subject, today).await?.remove(0)?;
    let shown = get(&mut transaction, caller, &rows[0].id).await?;
    let detail = format!("{}: {}", shown.describe(), shown.adjustment.reason);
    let proposal = proposal::of_new(&shown);
    let adjustment = wire::Adjustment::from(shown);
    if outcome == Outcome::Accepted {
        let entry = Entry::new("adjustment.created", &adjustment.merchant_reference);
        entry.detail(detail).after(&adjustment).record(&mut transaction, caller).await?;
    }
    let repeated = outcome == Outcome::Duplicate;
    gate.commit(transaction, (!repeated).then_some(proposal)).await?;
    Ok(wire::AdjustmentReceipt { adjustment: Some(adjustment), repeated })
}

/// Emits an event for each of these new adjustments.
pub async fn announce(transaction: &mut PgConnection, keys: &[&str]) -> Result<()> {
    if keys.is_empty() {
        return Ok(());
    }
    let found = store::find_all(transaction, keys).await?;
    let data: Vec<wire::Adjustment> = found.into_iter().map(Into::into).collect();
    events::emit_all(transaction, "adjustment.created", &data).await
}

/// The adjustment, where the caller may know of it.
pub async fn get(connection: &mut PgConnection, caller: &Caller, id: &str) -> Result<Shown> {
    let unknown = || Rejection::UnknownAdjustment(id.to_owned());
    let found = store::find(connection, Id::parse("id", id).map_err(|_| unknown())?.key).await?;
    let visible = found.filter(|found| merchants::is_visible(caller, &found.merchant_reference));
    Ok(visible.ok_or_else(unknown)?)
}

pub async fn list(
    pool: &PgPool,
    filter: Filter,
    page: Page<(Date, String)>,
) -> Result<wire::AdjustmentList> {
    let mut rows = store::page(pool, &filter, &page).await?;
    let next_cursor =
        page.finish(&mut rows, |row| (row.adjustment.day, row.adjustment.key.clone()));
    Ok(wire::AdjustmentList { data: rows.into_iter().map(Into::into).collect(), next_cursor })
}

impl Shown {
    /// For the audit log.
    pub fn describe(&self) -> String {
        let Self { adjustment, currency, .. } = self;
        let amount = currency.format(adjustment.amount);
        format!("{} {} of {amount} {currency}", adjustment.kind, adjustment.written_id)
    }
}

impl From<Shown> for wire::Adjustment {
    fn from(shown: Shown) -> Self {
        let Shown { adjustment, currency, reversal, .. } = shown;
        Self {
            id: adjustment.written_id,
            merchant_reference: shown.merchant_reference,
            kind: adjustment.kind.to_string(),
            amount: currency.format(adjustment.amount),
            currency: currency.to_string(),
            date: adjustment.day.to_string(),
            reason: adjustment.reason,
            order_id: shown.order_id,
            author: adjustment.author,
            disbursement_reference: shown.disbursement,
            import_id: shown.import_id,
            line: adjustment.line.map(i32::cast_unsigned),
            reversed: reversal.reversed_on.is_some(),
            reversed_on: reversal.reversed_on.map(|day| day.to_string()),
            reversal_reason: reversal.reversal_reason,
            reversed_by: reversal.reversed_by,
            reversal_disbursement_reference: reversal.reversal_disbursement,
        }
    }
}
