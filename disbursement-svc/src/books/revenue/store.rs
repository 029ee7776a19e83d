//! The SQL for revenue. In each query $1 and $2 are the year's first and last days.

use jiff::civil::Date;
use money::Currency;
use platform::{Result, db::Sql, input::DateRange};
use rust_decimal::Decimal;
use sqlx::{PgConnection, PgPool};

/// Each is a month, a currency, a category and an amount. Orders in no payout are not in it.
pub async fn by_order_date(
    connection: &mut PgConnection,
    year: DateRange,
) -> Result<Vec<(Sql<Date>, Sql<Currency>, String, Decimal)>> {
    let query = sqlx::query_as(
        "with parts (merchant_id, day, commission, minimum_fee, other_fee) as (
             select merchant_id, month, commission, fee, 0::int8 from merchant_months
             union all
             select merchant_id, day, -commission_returned, 0, 0 from refunds
             where commission_returned <> 0
             union all
             select merchant_id, day, -commission_returned, 0,
                    case when kind = 'fee' then -amount else 0 end
             from adjustments
         )
         select date_trunc('month', day::timestamp)::date, m.currency, category, sum(amount)
         from parts join merchants m on m.id = merchant_id,
         lateral (values ('commission', commission), ('minimum_fee', minimum_fee),
                         ('other_fee', other_fee)) categories (category, amount)
         where day between $1 and $2 and amount <> 0
         group by 1, 2, 3",
    );
    Ok(query.bind(Sql(year.from)).bind(Sql(year.to)).fetch_all(connection).await?)
}

/// Each is a currency, a field of the bridge, and its amount.
pub async fn bridge(
    pool: &PgPool,
    year: DateRange,
) -> Result<Vec<(Sql<Currency>, String, Decimal)>> {
    let query = sqlx::query_as(include_str!("store/bridge.sql"));
    Ok(query.bind(Sql(year.from)).bind(Sql(year.to)).fetch_all(pool).await?)
}
