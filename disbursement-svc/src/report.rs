//! Reports and monthly fees, read from the totals that runs keep for each merchant and month.

use jiff::civil::Date;
use money::Currency;
use platform::{
    Result,
    db::Sql,
    error::Refusal,
    input::{self, DateRange, FIRST_DATE, LAST_DATE, quoted},
    page::Page,
};
use proto::disbursement as wire;
use rust_decimal::Decimal;
use sqlx::PgPool;

use crate::{calendar, merchant::terms::FeeMode};

/// A report has no pages, and must fit in one message.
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
        let first = input::date("month", &format!("{month}-01")).map_err(|_| {
            Refusal::invalid("invalid_date", format!("month {} is not YYYY-MM", quoted(month)))
        })?;
        period = DateRange { from: period.from.max(first), to: period.to.min(first) };
    }
    Ok(period)
}

#[derive(sqlx::FromRow)]
struct Row {
    year: i32,
    month: Option<Sql<Date>>,
    merchant_reference: Option<String>,
    currency: Sql<Currency>,
    disbursements: i64,
    amount_disbursed: Decimal,
    order_fees: Decimal,
    monthly_fees: i64,
    monthly_fees_amount: Decimal,
}

pub async fn totals(
    pool: &PgPool,
    grouping: Grouping,
    period: DateRange,
    merchant_id: Option<i32>,
) -> Result<wire::Report> {
    let rows: Vec<Row> = sqlx::query_as(
        r#"select date_part('year', t.month)::int4 as year, case when $1 then t.month end as month,
                  case when $2 then m.reference end collate "C" merchant_reference,
                  m.currency collate "C" currency,
                  sum(disbursements)::int8 disbursements, sum(amount_disbursed) amount_disbursed,
                  sum(order_fees) order_fees, count(*) filter (where fee > 0) monthly_fees,
                  sum(fee) monthly_fees_amount
           from merchant_months t join merchants m on m.id = t.merchant_id
           where (disbursements > 0 or fee > 0) and t.month between $3 and $4
             and ($5 is null or m.id = $5)
           group by 1, 2, 3, 4 order by 1, 2, 3, 4 limit $6"#,
    )
    .bind(grouping == Grouping::Month)
    .bind(grouping == Grouping::Merchant)
    .bind(Sql(period.from))
    .bind(Sql(period.to))
    .bind(merchant_id)
    .bind(MAX_ROWS as i64 + 1)
    .fetch_all(pool)
    .await?;
    if rows.len() > MAX_ROWS {
        let detail = format!("the report has over {MAX_ROWS} rows; ask for one year or merchant");
        return Err(Refusal::too_large("report_too_large", detail).into());
    }
    let show = |row: Row| wire::ReportRow {
        year: row.year,
        month: row.month.map(|month| calendar::month_name(*month)),
        merchant_reference: row.merchant_reference,
        currency: row.currency.to_string(),
        disbursements: row.disbursements.unsigned_abs(),
        amount_disbursed: format_sum(*row.currency, row.amount_disbursed),
        order_fees: format_sum(*row.currency, row.order_fees),
        monthly_fees: row.monthly_fees.unsigned_abs(),
        monthly_fees_amount: format_sum(*row.currency, row.monthly_fees_amount),
    };
    Ok(wire::Report { data: rows.into_iter().map(show).collect() })
}

/// Postgres sums minor units as a `numeric`, which does not overflow.
pub fn format_sum(currency: Currency, sum: Decimal) -> String {
    currency.format(sum.trunc().mantissa())
}

#[derive(sqlx::FromRow)]
struct MonthlyFee {
    merchant_id: i32,
    reference: String,
    month: Sql<Date>,
    currency: Sql<Currency>,
    commission: i64,
    minimum: i64,
    fee: i64,
    mode: FeeMode,
}

pub async fn monthly_fees(
    pool: &PgPool,
    merchant_id: Option<i32>,
    page: Page<(Date, i32)>,
) -> Result<wire::MonthlyFeeList> {
    let (month, after_merchant) = page.after.unwrap_or((FIRST_DATE, 0));
    let mut rows: Vec<MonthlyFee> = sqlx::query_as(
        "select t.*, m.reference, m.currency
         from merchant_months t join merchants m on m.id = t.merchant_id
         where fee > 0 and (month, merchant_id) > ($1, $2) and ($3 is null or merchant_id = $3)
         order by month, merchant_id limit $4",
    )
    .bind(Sql(calendar::bounded(month)))
    .bind(after_merchant)
    .bind(merchant_id)
    .bind(page.fetch())
    .fetch_all(pool)
    .await?;
    let next_cursor = page.finish(&mut rows, |row| (*row.month, row.merchant_id));
    let show = |row: MonthlyFee| wire::MonthlyFee {
        merchant_reference: row.reference,
        month: calendar::month_name(*row.month),
        currency: row.currency.to_string(),
        commission: row.currency.format(row.commission),
        minimum: row.currency.format(row.minimum),
        amount: row.currency.format(row.fee),
        mode: row.mode.as_str().to_owned(),
    };
    Ok(wire::MonthlyFeeList { data: rows.into_iter().map(show).collect(), next_cursor })
}
