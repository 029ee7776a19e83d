//! The SQL for the checklist.

use jiff::civil::Date;
use money::Currency;
use platform::{Result, db::Sql};
use rust_decimal::Decimal;
use sqlx::{FromRow, PgConnection};

#[derive(FromRow)]
pub struct Start {
    pub closed_through: Option<Sql<Date>>,
    pub first_order: Option<Sql<Date>>,
}

pub async fn start(connection: &mut PgConnection) -> Result<Start> {
    let query = sqlx::query_as(
        "select (select day from last_closed_day) closed_through,
                (select min(day) from lots) first_order",
    );
    Ok(query.fetch_one(connection).await?)
}

#[derive(FromRow)]
pub struct Progress {
    pub latest_order: Option<Sql<Date>>,
    pub is_run: bool,
    pub unsent: i64,
    pub sent: i64,
    pub statements_through: Option<Sql<Date>>,
    pub unmatched_entries: i64,
    pub missing_invoices: i64,
}

pub async fn progress(
    connection: &mut PgConnection,
    first_day: Date,
    last_day: Date,
    run_through: Date,
) -> Result<Progress> {
    let query = sqlx::query_as(include_str!("store/progress.sql"))
        .bind(Sql(first_day))
        .bind(Sql(last_day))
        .bind(Sql(run_through));
    Ok(query.fetch_one(connection).await?)
}

#[derive(FromRow)]
pub struct Cash {
    pub currency: Sql<Currency>,
    pub unsent: Decimal,
    pub in_transit: Decimal,
    pub bank_balance: Option<Decimal>,
    pub balance_date: Option<Sql<Date>>,
}

pub async fn cash(connection: &mut PgConnection) -> Result<Vec<Cash>> {
    Ok(sqlx::query_as(include_str!("store/cash.sql")).fetch_all(connection).await?)
}
