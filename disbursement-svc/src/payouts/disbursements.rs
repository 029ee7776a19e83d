//! A disbursement: one merchant's payout for one day, as it is stored.

pub mod store;

use jiff::civil::Date;
use money::Currency;
use platform::{Result, db::Sql, events, identity::Caller, input, page::Page};
use proto::disbursement as wire;
use rules::{
    calendar,
    payment_state::Status,
    payout::{Figures, Payout},
    posting::{Posting, PostingKind},
};
use sqlx::{PgConnection, PgExecutor, PgPool};
use uuid::Uuid;

use self::store::Filter;
use crate::{
    merchants::{self, Merchant},
    rejection::Rejection,
};

const MAX_REFERENCE_LENGTH: usize = 20;
const MAX_END_TO_END_ID_LENGTH: usize = 35;
const ANNOUNCED_AT_ONCE: usize = 2000;

#[derive(Debug, Clone)]
pub struct Disbursement {
    pub reference: String,
    pub merchant_id: i32,
    pub merchant_reference: String,
    pub date: Date,
    pub currency: Currency,
    pub figures: Figures,
    pub status: Status,
    pub payment: LatestPayment,
}

/// What a disbursement shows of the latest try at paying it.
#[derive(Debug, Clone, sqlx::FromRow)]
pub struct LatestPayment {
    pub end_to_end_id: Option<String>,
    pub paid_on: Option<Sql<Date>>,
    pub bank_file_id: Option<Uuid>,
    pub return_reason: Option<String>,
}

/// It follows from merchant and date, so a day that is run again after a restore has the same one.
pub fn reference(merchant_code: &str, date: Date) -> String {
    format!("{merchant_code}{}", calendar::digits(date))
}

/// What the ledger books for a payout.
pub fn posting(merchant: &Merchant, payout: &Payout, actor: &str) -> Posting {
    let reference = reference(&merchant.code, payout.date);
    Posting {
        key: format!("disbursement:{reference}"),
        kind: PostingKind::Disbursement,
        effective_date: payout.date,
        actor: actor.to_owned(),
        message: format!("Disbursement {reference}"),
        merchant_id: Some(merchant.id),
        currency: merchant.terms.currency,
        legs: payout.legs(),
    }
}

/// Emits an event with each of these disbursements, as it now stands.
pub async fn announce(
    transaction: &mut PgConnection,
    kind: &str,
    references: &[String],
) -> Result<()> {
    for batch in references.chunks(ANNOUNCED_AT_ONCE) {
        let found = store::by_references(transaction, batch).await?;
        let data: Vec<wire::Disbursement> = found.into_iter().map(Into::into).collect();
        events::emit_all(transaction, kind, &data).await?;
    }
    Ok(())
}

/// The disbursement with this reference, or a refusal that there is none.
pub async fn get(database: impl PgExecutor<'_>, reference: &str) -> Result<Disbursement> {
    let unknown = || Rejection::UnknownDisbursement(reference.to_owned());
    input::id("reference", reference, MAX_REFERENCE_LENGTH).map_err(|_| unknown())?;
    Ok(store::find(database, &reference.to_ascii_uppercase()).await?.ok_or_else(unknown)?)
}

/// The disbursement with this reference or end-to-end id, where the caller may know of it.
pub async fn get_visible(pool: &PgPool, caller: &Caller, id: &str) -> Result<Disbursement> {
    let unknown = || Rejection::UnknownDisbursement(id.to_owned());
    input::id("reference", id, MAX_END_TO_END_ID_LENGTH).map_err(|_| unknown())?;
    let id = id.to_ascii_uppercase();
    // An end-to-end id starts with a reference and a hyphen.
    let reference = id.split('-').next().unwrap_or_default();
    let found = store::find(pool, reference).await?.ok_or_else(unknown)?;
    let is_known = reference == id || store::was_sent_under(pool, &id).await?;
    if !is_known || !merchants::is_visible(caller, &found.merchant_reference) {
        return Err(unknown().into());
    }
    Ok(found)
}

pub async fn list(
    pool: &PgPool,
    filter: Filter,
    page: Page<(Date, i32)>,
) -> Result<wire::DisbursementList> {
    let mut rows = match filter.run_id {
        Some(run_id) => {
            let found = store::page_of_run(pool, run_id, &filter, &page).await?;
            found.ok_or_else(|| Rejection::UnknownRun(run_id.to_string()))?
        }
        None => store::page(pool, filter, &page).await?,
    };
    let next_cursor = page.finish(&mut rows, |row| (row.date, row.merchant_id));
    Ok(wire::DisbursementList { data: rows.into_iter().map(Into::into).collect(), next_cursor })
}

impl From<Disbursement> for wire::Disbursement {
    fn from(stored: Disbursement) -> Self {
        let Disbursement { currency, figures, payment, .. } = stored;
        Self {
            reference: stored.reference,
            merchant_reference: stored.merchant_reference,
            date: stored.date.to_string(),
            currency: currency.to_string(),
            order_count: figures.order_count.unsigned_abs(),
            gross: currency.format(figures.gross),
            fees: currency.format(figures.fees),
            refunds: currency.format(figures.refunds),
            minimum_fees: currency.format(figures.minimum_fees),
            adjustments: currency.format(figures.adjustments),
            vat: currency.format(figures.vat),
            reserve_held: currency.format(figures.reserve_held),
            reserve_released: currency.format(figures.reserve_released),
            debt_in: currency.format(figures.debt_in),
            debt_out: currency.format(figures.debt_out),
            amount: currency.format(figures.amount),
            status: stored.status.to_string(),
            end_to_end_id: payment.end_to_end_id,
            paid_on: payment.paid_on.map(|day| day.to_string()),
            bank_file_id: payment.bank_file_id.map(|id| id.to_string()),
            return_reason: payment.return_reason,
        }
    }
}
