//! What merchants owe at a date, by age. What is due for closed months adds up to
//! `system:receivable`, and the debts to `system:debt`.

mod store;

use jiff::civil::Date;
use platform::{Result, page::Page};
use proto::disbursement::{Receivable, Receivables};
use rules::calendar;
use sqlx::PgPool;

use crate::database::minor_units;

/// A merchant's id, and then a row's month. Its debt has the last date.
type Place = (i32, Date);

pub async fn list(
    pool: &PgPool,
    as_of: Date,
    merchant_id: Option<i32>,
    page: Page<Place>,
) -> Result<Receivables> {
    let mut rows = store::page(pool, as_of, merchant_id, &page).await?;
    let next_cursor = page.finish(&mut rows, |row| (row.merchant_id, *row.place));
    let show = |row: store::Item| Receivable {
        merchant_reference: Some(row.merchant_reference),
        number: row.number,
        month: row.month.map(|month| calendar::month_name(*month)),
        due_on: row.due_on.map(|day| day.to_string()),
        days_overdue: Some(row.days_overdue.unsigned_abs()),
        ..row.sum.into()
    };
    Ok(Receivables { data: rows.into_iter().map(show).collect(), next_cursor })
}

pub async fn summary(pool: &PgPool, as_of: Date, merchant_id: Option<i32>) -> Result<Receivables> {
    let sums = store::sums(pool, as_of, merchant_id).await?;
    Ok(Receivables { data: sums.into_iter().map(Into::into).collect(), next_cursor: None })
}

impl From<store::Sum> for Receivable {
    fn from(sum: store::Sum) -> Self {
        Self {
            kind: sum.kind,
            age: sum.age,
            currency: sum.currency.to_string(),
            amount: sum.currency.format(minor_units(sum.amount)),
            ..Self::default()
        }
    }
}
