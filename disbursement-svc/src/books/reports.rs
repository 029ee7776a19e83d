//! Reports, read from the totals that runs keep for each month, and from what is still unpaid.

use jiff::civil::Date;
use platform::{
    Result,
    error::Refusal,
    input::{self, DateRange, FIRST_DATE, LAST_DATE, quoted},
    page::Page,
};
use proto::disbursement as wire;
use rules::calendar;
use sqlx::PgPool;

use super::store;
use crate::database::{self, minor_units};

/// For a report without pages, which must fit in one message.
const MAX_ROWS: usize = 20_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Grouping {
    Year,
    Month,
    Merchant,
}

/// The months that `year` and `month` leave, by their first days.
pub fn period(year: Option<i32>, month: Option<&str>) -> Result<DateRange, Refusal> {
    let mut period = DateRange { from: FIRST_DATE, to: LAST_DATE };
    if let Some(year) = year {
        let from = input::date("year", &format!("{year}-01-01")).map_err(|_| {
            let (first, last) = (FIRST_DATE.year(), LAST_DATE.year());
            Refusal::invalid("invalid_date", format!("year {year} is not from {first} to {last}"))
        })?;
        period = DateRange { from, to: from.last_of_year() };
    }
    if let Some(month) = month.filter(|month| !month.is_empty()) {
        let first = self::month("month", month)?;
        period = DateRange { from: period.from.max(first), to: period.to.min(first) };
    }
    Ok(period)
}

/// The first day of the month `YYYY-MM`.
pub fn month(field: &str, text: &str) -> Result<Date, Refusal> {
    input::date(field, &format!("{text}-01")).map_err(|_| {
        Refusal::invalid("invalid_date", format!("{field} {} is not YYYY-MM", quoted(text)))
    })
}

pub async fn totals(
    pool: &PgPool,
    grouping: Grouping,
    period: DateRange,
    merchant_id: Option<i32>,
) -> Result<wire::Report> {
    let mut snapshot = database::begin_snapshot_by_index(pool).await?;
    let limit = MAX_ROWS as i64 + 1;
    let rows = store::report(&mut snapshot, grouping, period, merchant_id, limit).await?;
    if rows.len() > MAX_ROWS {
        let detail = format!("the report has over {MAX_ROWS} rows; ask for one year or merchant");
        return Err(Refusal::too_large("report_too_large", detail).into());
    }
    Ok(wire::Report { data: rows.into_iter().map(show).collect() })
}

pub async fn by_merchant(
    pool: &PgPool,
    period: DateRange,
    merchant_id: Option<i32>,
    page: Page<(i32, String)>,
) -> Result<wire::MerchantReport> {
    let mut snapshot = database::begin_snapshot_by_index(pool).await?;
    let mut rows = store::merchant_report(&mut snapshot, period, merchant_id, &page).await?;
    let next_cursor = page
        .finish(&mut rows, |row| (row.year, row.merchant_reference.clone().unwrap_or_default()));
    Ok(wire::MerchantReport { data: rows.into_iter().map(show).collect(), next_cursor })
}

fn show(row: store::ReportRow) -> wire::ReportRow {
    let (disbursed, unpaid) = (minor_units(row.amount_disbursed), minor_units(row.amount_unpaid));
    wire::ReportRow {
        year: row.year,
        month: row.month.map(|month| calendar::month_name(*month)),
        merchant_reference: row.merchant_reference,
        currency: row.currency.to_string(),
        disbursements: row.disbursements.unsigned_abs(),
        amount_disbursed: row.currency.format(disbursed),
        amount_paid: row.currency.format(disbursed - unpaid),
        amount_unpaid: row.currency.format(unpaid),
        order_fees: row.currency.format(minor_units(row.order_fees)),
        monthly_fees: row.monthly_fees.unsigned_abs(),
        monthly_fees_amount: row.currency.format(minor_units(row.monthly_fees_amount)),
    }
}
