//! A disbursement: one merchant's payout for one day.

pub mod list;
pub mod orders;
pub mod statement;

use jiff::civil::Date;
use money::Currency;
use platform::{
    Result,
    db::Sql,
    error::Refusal,
    identity::Caller,
    input::{self, quoted},
};
use proto::disbursement as wire;
use sqlx::{PgExecutor, PgPool};

use crate::{
    calendar,
    choice::choice,
    merchant,
    outbox::{Legs, Posting},
};

const MAX_REFERENCE_LENGTH: usize = 20;
const MAX_END_TO_END_ID_LENGTH: usize = 35;

choice!(Status for "status" {
    Pending = "pending", Sent = "sent", Paid = "paid", Returned = "returned"
});

/// It follows from merchant and date, so a day that is run again after a restore has the same one.
pub fn reference(merchant_code: &str, date: Date) -> String {
    format!("{merchant_code}{}", calendar::digits(date))
}

/// amount = gross - fees - refunds - minimum_fees - debt_in + debt_out.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, sqlx::FromRow)]
pub struct Figures {
    pub order_count: i64,
    pub gross: i64,
    pub fees: i64,
    pub refunds: i64,
    pub minimum_fees: i64,
    pub debt_in: i64,
    pub debt_out: i64,
    pub amount: i64,
}

impl Figures {
    /// What the ledger books for a disbursement with these figures.
    pub fn posting(&self, reference: &str, merchant_id: i32, currency: Currency) -> Posting {
        let legs = Legs {
            merchant: self.amount,
            clearing: self.refunds - self.gross,
            debt: self.debt_in - self.debt_out,
            revenue: self.fees + self.minimum_fees,
            bank: 0,
        };
        let (key, message) =
            (format!("disbursement:{reference}"), format!("Disbursement {reference}"));
        Posting { key, merchant_id, currency, message, legs }
    }
}

/// A row of `disbursements`, with its merchant's reference.
#[derive(Debug, Clone, sqlx::FromRow)]
pub struct Disbursement {
    pub reference: String,
    pub merchant_id: i32,
    pub merchant_reference: String,
    #[sqlx(try_from = "Sql<Date>")]
    pub date: Date,
    #[sqlx(try_from = "Sql<Currency>")]
    pub currency: Currency,
    #[sqlx(flatten)]
    pub figures: Figures,
    pub status: String,
    pub end_to_end_id: Option<String>,
}

/// The disbursement with this reference, or a refusal that there is none.
pub async fn get(database: impl PgExecutor<'_>, reference: &str) -> Result<Disbursement> {
    input::id("reference", reference, MAX_REFERENCE_LENGTH).map_err(|_| unknown(reference))?;
    let found = sqlx::query_as(
        "select d.*, m.reference merchant_reference
         from disbursements d join merchants m on m.id = d.merchant_id where d.reference = $1",
    )
    .bind(reference.to_ascii_uppercase())
    .fetch_optional(database)
    .await?;
    Ok(found.ok_or_else(|| unknown(reference))?)
}

/// The disbursement with this reference or end-to-end id, where the caller may know of it.
pub async fn get_visible(pool: &PgPool, caller: &Caller, id: &str) -> Result<Disbursement> {
    input::id("reference", id, MAX_END_TO_END_ID_LENGTH).map_err(|_| unknown(id))?;
    let mut reference = id.to_ascii_uppercase();
    if reference.len() > MAX_REFERENCE_LENGTH {
        let sent = "select disbursement from bank_payments where end_to_end_id = $1";
        let sent = sqlx::query_scalar(sent).bind(&reference).fetch_optional(pool).await?;
        reference = sent.ok_or_else(|| unknown(id))?;
    }
    let found = get(pool, &reference).await?;
    if !merchant::is_visible(caller, &found.merchant_reference) {
        return Err(unknown(&reference).into());
    }
    Ok(found)
}

pub fn unknown(reference: &str) -> Refusal {
    let detail = format!("there is no disbursement {}", quoted(reference));
    Refusal::not_found("unknown_disbursement", detail)
}

impl From<Disbursement> for wire::Disbursement {
    fn from(stored: Disbursement) -> Self {
        let Disbursement { currency, figures, .. } = stored;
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
            debt_in: currency.format(figures.debt_in),
            debt_out: currency.format(figures.debt_out),
            amount: currency.format(figures.amount),
            status: stored.status,
            end_to_end_id: stored.end_to_end_id,
        }
    }
}
