//! What every store shares: kinds of transaction, and the stored forms of the rules' types.

use std::str::FromStr;

use jiff::civil::Date;
use money::Rate;
use platform::{
    Result,
    db::Sql,
    input::{FIRST_DATE, LAST_DATE},
};
use rust_decimal::Decimal;
use sqlx::{
    Encode, PgPool, PgTransaction, Postgres, Row,
    postgres::{PgArgumentBuffer, PgRow},
};

/// One import can make a table a million times larger, so a plan made before must not be kept.
pub fn plan_every_statement_anew(pool: &PgPool) {
    let options = (*pool.connect_options()).clone();
    pool.set_connect_options(options.options([("plan_cache_mode", "force_custom_plan")]));
}

/// A transaction whose cost must follow its own rows. Given thousands of keys, the planner would
/// rather scan a whole table, once for each batch.
pub async fn begin_by_index(pool: &PgPool) -> Result<PgTransaction<'static>> {
    Ok(pool.begin_with("begin; set local enable_seqscan = off").await?)
}

/// Several reads that must agree with each other.
pub async fn begin_snapshot(pool: &PgPool) -> Result<PgTransaction<'static>> {
    Ok(pool.begin_with("begin isolation level repeatable read read only").await?)
}

/// Both of the above.
pub async fn begin_snapshot_by_index(pool: &PgPool) -> Result<PgTransaction<'static>> {
    // Unlike a bitmap scan, an index scan marks dead entries, so that it need not visit them again.
    let begin = "begin isolation level repeatable read read only;
                 set local enable_seqscan = off; set local enable_bitmapscan = off";
    Ok(pool.begin_with(begin).await?)
}

/// A date from a caller's cursor, brought within what Postgres takes.
pub fn cursor_date(date: Date) -> Sql<Date> {
    Sql(date.clamp(FIRST_DATE, LAST_DATE))
}

/// How a keyset query runs: the comparison with its cursor, and the direction of its sort.
pub fn direction(newest_first: bool) -> (&'static str, &'static str) {
    if newest_first { ("<", "desc") } else { (">", "asc") }
}

/// A rate as binary COPY takes a `numeric`.
pub fn numeric_bytes(rate: Rate) -> Result<Vec<u8>> {
    let mut buffer = PgArgumentBuffer::default();
    let encoded = Encode::<Postgres>::encode(Decimal::from(rate), &mut buffer);
    encoded.map(|_| buffer.to_vec()).map_err(|error| sqlx::Error::Encode(error).into())
}

/// Postgres sums minor units as a `numeric`, which does not overflow.
pub fn minor_units(sum: Decimal) -> i128 {
    sum.trunc().mantissa()
}

/// A word that only a later release knows is an error, so that no work is done without its meaning.
pub fn parse_word<T: FromStr>(text: &str) -> sqlx::Result<T> {
    text.parse().map_err(|_| sqlx::Error::decode(format!("this release does not know {text:?}")))
}

/// Reads columns into types that know nothing of the database.
pub trait Columns {
    fn word<T: FromStr>(&self, column: &str) -> sqlx::Result<T>;
    fn rate(&self, column: &str) -> sqlx::Result<Rate>;
    fn date(&self, column: &str) -> sqlx::Result<Date>;
    fn optional_date(&self, column: &str) -> sqlx::Result<Option<Date>>;
}

impl Columns for PgRow {
    fn word<T: FromStr>(&self, column: &str) -> sqlx::Result<T> {
        parse_word(self.try_get(column)?)
    }

    fn rate(&self, column: &str) -> sqlx::Result<Rate> {
        self.try_get::<Decimal, _>(column)?.try_into().map_err(sqlx::Error::decode)
    }

    fn date(&self, column: &str) -> sqlx::Result<Date> {
        Ok(self.try_get::<Sql<Date>, _>(column)?.0)
    }

    fn optional_date(&self, column: &str) -> sqlx::Result<Option<Date>> {
        Ok(self.try_get::<Option<Sql<Date>>, _>(column)?.map(Date::from))
    }
}
