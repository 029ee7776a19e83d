//! The SQL for the receivables report.

use jiff::civil::Date;
use money::Currency;
use platform::{Result, db::Sql, input::FIRST_DATE, page::Page};
use rust_decimal::Decimal;
use sqlx::{FromRow, PgPool};

use super::Place;
use crate::database::{begin_by_index, cursor_date};

#[derive(FromRow)]
pub struct Sum {
    pub kind: String,
    pub age: String,
    pub currency: Sql<Currency>,
    pub amount: Decimal,
}

#[derive(FromRow)]
pub struct Item {
    pub merchant_id: i32,
    pub merchant_reference: String,
    pub place: Sql<Date>,
    pub number: Option<String>,
    pub month: Option<Sql<Date>>,
    pub due_on: Option<Sql<Date>>,
    pub days_overdue: i32,
    #[sqlx(flatten)]
    pub sum: Sum,
}

pub async fn page(
    pool: &PgPool,
    as_of: Date,
    merchant_id: Option<i32>,
    page: &Page<Place>,
) -> Result<Vec<Item>> {
    let (after_merchant, after_place) = page.after.unwrap_or((0, FIRST_DATE));
    let mut transaction = begin_by_index(pool).await?;
    Ok(sqlx::query_as(concat!(
        include_str!("store/items.sql"),
        "select merchant_id, merchant_reference, place, number, month, due_on, days_overdue, kind,
                age, currency, amount
         from items where merchant_id >= $3 and (merchant_id, place) > ($3, $4)
         order by merchant_id, place limit $5"
    ))
    .bind(Sql(as_of))
    .bind(merchant_id)
    .bind(after_merchant)
    .bind(cursor_date(after_place))
    .bind(page.fetch())
    .fetch_all(&mut *transaction)
    .await?)
}

pub async fn sums(pool: &PgPool, as_of: Date, merchant_id: Option<i32>) -> Result<Vec<Sum>> {
    let mut transaction = begin_by_index(pool).await?;
    let query = sqlx::query_as(concat!(
        include_str!("store/items.sql"),
        "select kind, age, currency, sum(amount) amount from items
         group by currency, kind, age order by currency, kind, min(days_overdue)"
    ));
    Ok(query.bind(Sql(as_of)).bind(merchant_id).fetch_all(&mut *transaction).await?)
}
