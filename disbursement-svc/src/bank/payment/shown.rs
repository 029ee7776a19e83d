//! Payments as people see them.

mod store;

use jiff::civil::Date;
use money::Currency;
use platform::{Result, db::Sql, page::Page};
use proto::disbursement::{BankPayment, BankPaymentList};
use sqlx::PgConnection;
use uuid::Uuid;

use crate::merchants::bank_details::mask;

pub enum Scope<'a> {
    File(Uuid),
    ReturnsOfFile(Uuid),
    Disbursement(&'a str),
}

#[derive(sqlx::FromRow)]
struct Shown {
    sequence: i64,
    end_to_end_id: String,
    merchant_reference: String,
    creditor_account: Option<String>,
    amount: i64,
    currency: Sql<Currency>,
    status: String,
    disbursements: Vec<String>,
    paid_on: Option<Sql<Date>>,
    return_reason: Option<String>,
    bank_status: Option<String>,
    file_id: Option<Uuid>,
    external_id: Option<Uuid>,
}

pub async fn list(
    db: &mut PgConnection,
    scope: Scope<'_>,
    page: &Page<i64>,
) -> Result<BankPaymentList> {
    let mut rows = store::page(db, scope, page).await?;
    let next_cursor = page.finish(&mut rows, |row| row.sequence);
    Ok(BankPaymentList { data: rows.into_iter().map(Into::into).collect(), next_cursor })
}

impl From<Shown> for BankPayment {
    fn from(shown: Shown) -> Self {
        Self {
            end_to_end_id: shown.end_to_end_id,
            merchant_reference: shown.merchant_reference,
            account: shown.creditor_account.as_deref().map(mask),
            amount: shown.currency.format(shown.amount),
            currency: shown.currency.to_string(),
            status: shown.status,
            disbursements: shown.disbursements,
            paid_on: shown.paid_on.map(|day| day.to_string()),
            return_reason: shown.return_reason,
            bank_status: shown.bank_status,
            bank_file_id: shown.file_id.map(|id| id.to_string()),
            external_payment_id: shown.external_id.map(|id| id.to_string()),
        }
    }
}
