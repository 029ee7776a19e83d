//! The SQL for reports and the overview.

use jiff::civil::Date;
use money::Currency;
use platform::{Result, db::Sql, input::DateRange, page::Page};
use rules::calendar;
use rust_decimal::Decimal;
use sqlx::{FromRow, PgConnection};

use super::reports::Grouping;
use crate::payouts::runs::MAX_DAYS_BEHIND;

#[derive(FromRow)]
pub struct ReportRow {
    pub year: i32,
    pub month: Option<Sql<Date>>,
    pub merchant_reference: Option<String>,
    pub currency: Sql<Currency>,
    pub disbursements: i64,
    pub amount_disbursed: Decimal,
    pub amount_unpaid: Decimal,
    pub order_fees: Decimal,
    pub monthly_fees: i64,
    pub monthly_fees_amount: Decimal,
}

/// The snapshot must read by index.
pub async fn report(
    snapshot: &mut PgConnection,
    grouping: Grouping,
    period: DateRange,
    merchant_id: Option<i32>,
    limit: i64,
) -> Result<Vec<ReportRow>> {
    Ok(sqlx::query_as(include_str!("store/report.sql"))
        .bind(grouping == Grouping::Month)
        .bind(grouping == Grouping::Merchant)
        .bind(Sql(period.from))
        .bind(Sql(period.to))
        .bind(merchant_id)
        .bind(limit)
        .fetch_all(snapshot)
        .await?)
}

/// In order of year and reference. The snapshot must read by index.
pub async fn merchant_report(
    snapshot: &mut PgConnection,
    period: DateRange,
    merchant_id: Option<i32>,
    page: &Page<(i32, String)>,
) -> Result<Vec<ReportRow>> {
    let (year, reference) = page.after.clone().unwrap_or_default();
    Ok(sqlx::query_as(include_str!("store/merchant_report.sql"))
        .bind(Sql(period.from))
        .bind(Sql(period.to))
        .bind(merchant_id)
        .bind(year)
        .bind(reference)
        .bind(page.fetch())
        .fetch_all(snapshot)
        .await?)
}

#[derive(FromRow)]
pub struct Counts {
    pub merchants: i64,
    pub behind: i64,
    pub on_hold: i64,
    pub without_iban: i64,
    pub returned: i64,
    pub open_bank_files: i64,
    pub pending_postings: i64,
    pub unmatched_entries: i64,
    pub open_alerts: i64,
}

/// None of these reads every merchant, or any disbursement that is paid.
pub async fn counts(connection: &mut PgConnection, today: Date) -> Result<Counts> {
    let query = sqlx::query_as(include_str!("store/counts.sql"));
    Ok(query.bind(Sql(calendar::add_days(today, -MAX_DAYS_BEHIND))).fetch_one(connection).await?)
}

/// The count and the sum of the pending and returned disbursements in each currency.
pub async fn owed(connection: &mut PgConnection) -> Result<Vec<(Sql<Currency>, i64, Decimal)>> {
    Ok(sqlx::query_as(
        "select currency, count(*), sum(unsent) from disbursements
         where status in ('pending', 'returned') group by currency order by currency",
    )
    .fetch_all(connection)
    .await?)
}
