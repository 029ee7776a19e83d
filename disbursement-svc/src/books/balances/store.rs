//! The SQL for merchant balances. The keys of one merchant's postings start with its code, so they
//! are three ranges of the primary key.

use std::collections::BTreeMap;

use jiff::civil::Date;
use money::Currency;
use platform::{Result, db::Sql, input::DateRange};
use rust_decimal::Decimal;
use sqlx::{FromRow, PgConnection};

#[derive(FromRow)]
pub struct Owed {
    pub currency: Sql<Currency>,
    pub unsent: Decimal,
    pub reserves: Decimal,
    pub debts: Decimal,
}

/// Goes on from the latest close, and so reads nothing from before it.
pub async fn owed_to_all(connection: &mut PgConnection, day: Date) -> Result<Vec<Owed>> {
    let latest: Option<(i32, Sql<Date>)> = sqlx::query_as(
        "select id, (month + interval '1 month')::date from periods
         where reopened_at is null and month + interval '1 month - 1 day' <= $1
         order by month desc limit 1",
    )
    .bind(Sql(day))
    .fetch_optional(&mut *connection)
    .await?;
    let (period_id, first_day_after) = latest.unzip();
    Ok(sqlx::query_as(
        "select currency, sum(unsent) unsent, sum(reserves) reserves, sum(debts) debts
         from (select currency, unsent, reserves, debts from period_totals where period_id = $2
               union all
               select currency, coalesce(sum(change) filter (where account = 'merchant'), 0),
                      coalesce(sum(change) filter (where account = 'reserve'), 0),
                      coalesce(-sum(change) filter (where account = 'debt'), 0)
               from posting_legs
               where booked_on between coalesce($3, '-infinity') and $1 and merchant_id is not null
               group by currency) parts
         group by currency",
    )
    .bind(Sql(day))
    .bind(period_id)
    .bind(first_day_after)
    .fetch_all(connection)
    .await?)
}

pub async fn owed_to(connection: &mut PgConnection, day: Date, code: &str) -> Result<Vec<Owed>> {
    Ok(sqlx::query_as(
        "select currency, coalesce(sum(change) filter (where account = 'merchant'), 0) unsent,
                coalesce(sum(change) filter (where account = 'reserve'), 0) reserves,
                coalesce(-sum(change) filter (where account = 'debt'), 0) debts
         from posting_legs
         where booked_on <= $1
           and (key between 'disbursement:' || $2 and 'disbursement:' || $2 || '~'
                or key between 'bank-out:' || $2 and 'bank-out:' || $2 || '~'
                or key between 'bank-back:' || $2 and 'bank-back:' || $2 || '~')
         group by currency",
    )
    .bind(Sql(day))
    .bind(code)
    .fetch_all(connection)
    .await?)
}

#[derive(Debug, Clone, Copy, Default, FromRow)]
pub struct Movements {
    pub gross: Decimal,
    pub refunds: Decimal,
    pub fees: Decimal,
    pub minimum_fees: Decimal,
    pub vat: Decimal,
    pub adjustments: Decimal,
    pub paid_out: Decimal,
}

#[derive(FromRow)]
struct MovementsRow {
    currency: Sql<Currency>,
    #[sqlx(flatten)]
    movements: Movements,
}

/// Of the merchant with that code, or of all.
pub async fn movements(
    connection: &mut PgConnection,
    days: DateRange,
    code: Option<&str>,
) -> Result<BTreeMap<Currency, Movements>> {
    let query = sqlx::query_as(include_str!("store/movements.sql"));
    let rows: Vec<MovementsRow> =
        query.bind(Sql(days.from)).bind(Sql(days.to)).bind(code).fetch_all(connection).await?;
    Ok(rows.into_iter().map(|row| (*row.currency, row.movements)).collect())
}
