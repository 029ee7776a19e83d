//! The SQL for the VAT report.

use jiff::civil::Date;
use money::Currency;
use platform::{Result, db::Sql, input::DateRange};
use rust_decimal::Decimal;
use sqlx::{FromRow, PgPool};

#[derive(FromRow)]
pub struct Row {
    pub month: Sql<Date>,
    pub place: String,
    pub currency: Sql<Currency>,
    pub vat_category: String,
    pub vat_rate: Decimal,
    pub vat_id: Option<String>,
    pub net: Decimal,
    pub vat: Decimal,
    pub closed: bool,
}

/// The first days of those of the months that lie between the first booking and the last.
pub async fn months_with_data(pool: &PgPool, months: DateRange) -> Result<Vec<Date>> {
    let query = sqlx::query_scalar(
        "select month::date
         from (select min(first) as first, max(last) as last
               from (select min(booked_on) as first, max(booked_on) as last from postings
                     union all
                     select min(booked_on), max(booked_on) from recorded_fees) ends) booked,
              generate_series(date_trunc('month', first::timestamp), last::timestamp,
                              interval '1 month') months (month)
         where month between $1 and $2 order by 1",
    );
    let query = query.bind(Sql(months.from)).bind(Sql(months.to));
    let months: Vec<Sql<Date>> = query.fetch_all(pool).await?;
    Ok(months.into_iter().map(Date::from).collect())
}

pub async fn rows(pool: &PgPool, month: Date, after: &str, limit: i64) -> Result<Vec<Row>> {
    let query = sqlx::query_as(include_str!("store/month.sql"));
    Ok(query.bind(Sql(month)).bind(after).bind(limit).fetch_all(pool).await?)
}
