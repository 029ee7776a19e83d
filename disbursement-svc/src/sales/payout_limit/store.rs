//! The SQL for what merchants' unpaid orders come to.

use jiff::civil::Date;
use money::MAX_MINOR_UNITS;
use platform::{Result, db::Sql};
use rust_decimal::Decimal;
use sqlx::{AssertSqlSafe, PgConnection};

use super::LARGE;
use crate::database::minor_units;

/// Those of the merchants that have a large lot which is unpaid.
pub async fn with_large_lots(connection: &mut PgConnection, ids: &[i32]) -> Result<Vec<i32>> {
    let query = sqlx::query_scalar(AssertSqlSafe(format!(
        "select distinct l.merchant_id
         from lots l join unpaid_lots u on (u.merchant_id, u.lot_id) = (l.merchant_id, l.id)
         where l.merchant_id = any($1) and l.gross >= {LARGE}"
    )));
    Ok(query.bind(ids).fetch_all(connection).await?)
}

/// The references of those whose unpaid orders, with what is `incoming`, would not fit one payout.
pub async fn near_limit(
    connection: &mut PgConnection,
    ids: &[i32],
    incoming: &[i64],
) -> Result<Vec<String>> {
    let query = sqlx::query_scalar(
        "select m.reference
         from unnest($1, $2) wanted (id, incoming) join merchants m on m.id = wanted.id
         where $3 < incoming + (select coalesce(sum(l.gross), 0)
                                from unpaid_lots u join lots l on l.id = u.lot_id
                                where u.merchant_id = wanted.id)",
    );
    Ok(query.bind(ids).bind(incoming).bind(MAX_MINOR_UNITS).fetch_all(connection).await?)
}

pub async fn unpaid_by_day(connection: &mut PgConnection, id: i32) -> Result<Vec<(Date, i128)>> {
    let query = sqlx::query_as(
        "select l.day, sum(l.gross) from unpaid_lots u join payable_lots l on l.id = u.lot_id
         where u.merchant_id = $1 group by l.day",
    );
    let days: Vec<(Sql<Date>, Decimal)> = query.bind(id).fetch_all(connection).await?;
    Ok(days.into_iter().map(|(day, gross)| (day.0, minor_units(gross))).collect())
}
