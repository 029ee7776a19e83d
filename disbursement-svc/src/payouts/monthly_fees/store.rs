//! The SQL for monthly fees.

use jiff::civil::Date;
use money::Currency;
use platform::{Result, db::Sql, input::FIRST_DATE, page::Page};
use sqlx::{FromRow, PgPool};

use crate::database::cursor_date;

#[derive(FromRow)]
pub struct MonthlyFee {
    pub merchant_id: i32,
    pub merchant_reference: String,
    pub month: Sql<Date>,
    pub currency: Sql<Currency>,
    pub commission: i64,
    pub minimum: i64,
    pub fee: i64,
    pub mode: String,
    pub status: String,
}

pub async fn page(
    pool: &PgPool,
    merchant_id: Option<i32>,
    page: &Page<(Date, i32)>,
) -> Result<Vec<MonthlyFee>> {
    let (month, after_merchant) = page.after.unwrap_or((FIRST_DATE, 0));
    Ok(sqlx::query_as(include_str!("store/page.sql"))
        .bind(cursor_date(month))
        .bind(after_merchant)
        .bind(merchant_id)
        .bind(page.fetch())
        .fetch_all(pool)
        .await?)
}
