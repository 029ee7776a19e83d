//! The `collection_totals` table.

use jiff::{Timestamp, civil::Date};
use money::Currency;
use platform::{Result, db::Sql, input::DateRange};
use sqlx::{PgConnection, PgPool};

/// Quarter hours, merchants, currencies, amounts and counts. Amounts go as text, since a sum can be
/// beyond 64 bits.
type Columns = (Vec<i64>, Vec<String>, Vec<&'static str>, Vec<String>, Vec<i64>);

pub async fn add_to_totals(transaction: &mut PgConnection, columns: Columns) -> Result<()> {
    let (quarters, merchants, currencies, amounts, counts) = columns;
    sqlx::query(
        "insert into collection_totals as total (quarter, merchant, currency, amount, count)
         select to_timestamp(quarter), merchant, currency, amount::numeric, count
         from unnest($1::int8[], $2::text[], $3::text[], $4::text[], $5::int8[])
              as added (quarter, merchant, currency, amount, count)
         on conflict (quarter, merchant, currency) do update
         set amount = total.amount + excluded.amount, count = total.count + excluded.count",
    )
    .bind(quarters)
    .bind(merchants)
    .bind(currencies)
    .bind(amounts)
    .bind(counts)
    .execute(transaction)
    .await?;
    Ok(())
}

/// The time to sum over, and how to cut it into days.
pub struct Window {
    pub start: Timestamp,
    pub end: Timestamp,
    /// When the clocks change.
    pub changes: Vec<Sql<Timestamp>>,
    /// The seconds that take a time to its day: from the start, and then from each change.
    pub shifts: Vec<i64>,
    pub days: DateRange,
    pub max_rows: i64,
}

#[derive(sqlx::FromRow)]
pub struct DaySum {
    pub day: Sql<Date>,
    /// The merchant's, as is the name.
    pub id: String,
    pub name: String,
    pub currency: Sql<Currency>,
    pub amount: String,
    pub count: i64,
}

pub async fn day_sums(pool: &PgPool, window: Window) -> Result<Vec<DaySum>> {
    let Window { start, end, changes, shifts, days, max_rows } = window;
    let sums: Vec<DaySum> = sqlx::query_as(
        "select day, id, name, currency, amount::text, count from (
             select (quarter + ($4::int8[])[width_bucket(quarter, $3) + 1] * interval '1 second')::date
                        as day,
                    merchant, currency, sum(amount) as amount, sum(count)::int8 as count
             from collection_totals where quarter between $1 and $2 group by 1, 2, 3
         ) sums join merchants on identity = merchant
         where day between $5 and $6 order by day, name, id, currency limit $7",
    )
    .bind(Sql(start))
    .bind(Sql(end))
    .bind(changes)
    .bind(shifts)
    .bind(Sql(days.from))
    .bind(Sql(days.to))
    .bind(max_rows)
    .fetch_all(pool)
    .await?;
    Ok(sums)
}
