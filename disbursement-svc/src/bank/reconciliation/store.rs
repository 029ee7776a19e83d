//! The SQL of the reconciliation. In each query, $1 to $4 are the fields of `Scope`.

use jiff::civil::Date;
use money::Currency;
use platform::{Result, db::Sql};
use rust_decimal::Decimal;
use sqlx::{
    FromRow, PgConnection, Postgres,
    postgres::{PgArguments, PgRow},
    query::QueryAs,
};

pub struct Scope<'a> {
    pub account: &'a str,
    pub currency: Currency,
    pub as_of: Date,
    /// Then money of its currency that names no account went through this one.
    pub is_only_account: bool,
}

impl<'a> Scope<'a> {
    fn query<T: for<'r> FromRow<'r, PgRow>>(
        &self,
        sql: &'static str,
    ) -> QueryAs<'a, Postgres, T, PgArguments> {
        let query = sqlx::query_as(sql).bind(self.account).bind(Sql(self.currency));
        query.bind(Sql(self.as_of)).bind(self.is_only_account)
    }
}

#[derive(FromRow)]
pub struct EntrySums {
    pub all: Decimal,
    /// Of those that the last closing balance does not include.
    pub since_closing: Decimal,
    /// The balance before the first entry.
    pub opening: Decimal,
    pub opened_on: Option<Sql<Date>>,
}

pub async fn entry_sums(
    db: &mut PgConnection,
    scope: &Scope<'_>,
    closing_on: Option<Date>,
) -> Result<EntrySums> {
    let query = scope.query(include_str!("store/entry_sums.sql"));
    Ok(query.bind(closing_on.map(Sql)).fetch_one(db).await?)
}

pub async fn book_balance(db: &mut PgConnection, scope: &Scope<'_>) -> Result<Decimal> {
    let query =
        scope.query(concat!(include_str!("store/own.sql"), include_str!("store/books.sql")));
    let (balance,) = query.fetch_one(db).await?;
    Ok(balance)
}

#[derive(FromRow)]
pub struct Item {
    pub kind: String,
    pub reference: String,
    pub day: Sql<Date>,
    pub amount: Decimal,
    pub detail: String,
}

pub async fn items(
    db: &mut PgConnection,
    scope: &Scope<'_>,
    opened_on: Option<Sql<Date>>,
) -> Result<Vec<Item>> {
    let query =
        scope.query(concat!(include_str!("store/own.sql"), include_str!("store/items.sql")));
    Ok(query.bind(opened_on).fetch_all(db).await?)
}
