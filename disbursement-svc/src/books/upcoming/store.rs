//! The SQL for what is upcoming. In each query $1 is the day, $2 a merchant's id or null, and $3
//! that merchant's code.

use futures::stream::BoxStream;
use jiff::civil::Date;
use money::Currency;
use platform::{Result, db::Sql};
use rust_decimal::Decimal;
use sqlx::{
    FromRow, PgConnection, Postgres,
    postgres::{PgArguments, PgRow},
    query::QueryAs,
};

use crate::merchants::Merchant;

fn query<T: for<'r> FromRow<'r, PgRow>>(
    sql: &'static str,
    day: Date,
    merchant: Option<&Merchant>,
) -> QueryAs<'static, Postgres, T, PgArguments> {
    let code = merchant.map(|merchant| merchant.code.clone());
    sqlx::query_as(sql).bind(Sql(day)).bind(merchant.map(|merchant| merchant.id)).bind(code)
}

#[derive(FromRow)]
pub struct Orders {
    pub merchant_id: i32,
    pub currency: Sql<Currency>,
    pub latest_day: Sql<Date>,
    pub is_unpaid: bool,
    /// Their plan, if it charges on the whole payout.
    pub plan_on_total: Option<i32>,
    pub gross: Decimal,
    pub fees: Decimal,
}

pub fn orders<'a>(
    connection: &'a mut PgConnection,
    day: Date,
    merchant: Option<&Merchant>,
) -> BoxStream<'a, sqlx::Result<Orders>> {
    let sql = concat!(include_str!("store/later.sql"), include_str!("store/orders.sql"));
    query(sql, day, merchant).fetch(connection)
}

#[derive(FromRow)]
pub struct Corrections {
    pub currency: Sql<Currency>,
    pub sales: Decimal,
    pub commission: Decimal,
    pub others: Decimal,
}

pub async fn corrections(
    connection: &mut PgConnection,
    day: Date,
    merchant: Option<&Merchant>,
) -> Result<Vec<Corrections>> {
    let sql = concat!(include_str!("store/later.sql"), include_str!("store/corrections.sql"));
    Ok(query(sql, day, merchant).fetch_all(connection).await?)
}

/// The plans that charge on the whole payout.
pub async fn plans_on_totals(
    connection: &mut PgConnection,
    merchant: Option<&Merchant>,
) -> Result<Vec<i32>> {
    let query = sqlx::query_scalar(
        "select id from plans
         where basis = 'payout' and ($1 is null or merchant_id is null or merchant_id = $1)",
    );
    Ok(query.bind(merchant.map(|merchant| merchant.id)).fetch_all(connection).await?)
}
