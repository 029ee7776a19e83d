//! The SQL for which merchants a run must look at, and which it moves along untouched.
//!
//! A merchant follows the common run day while it is idle. So whoever moves that day must first stop
//! each merchant that has been woken, and holds `Lock::RunDay` alone for both.

use jiff::civil::Date;
use platform::{Result, copy::column, db::Sql};
use rules::calendar;
use sqlx::PgConnection;

use crate::payouts::{
    positions::Cutoff,
    runs::{MAX_DAYS_BEHIND, Request},
};

/// Where the common day is before this, idle merchants are too far behind to follow it.
fn oldest_day_to_follow(request: &Request) -> Option<Sql<Date>> {
    (!request.backfill).then(|| Sql(calendar::add_days(request.through, -MAX_DAYS_BEHIND)))
}

/// The merchants that have days to run and are not idle through them, each with the last day that
/// needs no run. A run of one merchant always looks at it.
pub async fn merchants_to_run(
    connection: &mut PgConnection,
    request: &Request,
) -> Result<Vec<(i32, Sql<Date>)>> {
    Ok(sqlx::query_as(
        "select merchant_id, covered
         from (select merchant_id from idle_merchants where $2 is null and idle_through < $1
               union
               select merchant_id from wake_calls where $2 is null
               union
               select merchant_id from idle_merchants
               where $2 is null and (select through from common_run_day where only_row) < $3
               union
               select $2) awake,
              lateral (select covered from merchant_progress
                       where merchant_id = awake.merchant_id offset 0) progress
         where covered < $1 order by merchant_id",
    )
    .bind(Sql(request.through))
    .bind(request.merchant_id())
    .bind(oldest_day_to_follow(request))
    .fetch_all(connection)
    .await?)
}

/// Stops the merchants that were woken where they are, and all that are too far behind.
pub async fn stop_woken(transaction: &mut PgConnection, request: &Request) -> Result<()> {
    sqlx::query(
        "with calls as (delete from wake_calls returning merchant_id),
              common as (select through from common_run_day where only_row)
         update idle_merchants set idle_through = (select through from common)
         where idle_through > (select through from common) and merchant_id = any(array(
             select merchant_id from calls
             union
             select merchant_id from idle_merchants where (select through from common) < $1))",
    )
    .bind(oldest_day_to_follow(request))
    .execute(transaction)
    .await?;
    Ok(())
}

/// Runs every idle merchant through that day.
pub async fn advance(transaction: &mut PgConnection, through: Date) -> Result<()> {
    sqlx::query("update common_run_day set through = $1 where only_row and through < $1")
        .bind(Sql(through))
        .execute(transaction)
        .await?;
    Ok(())
}

/// Each is a merchant whose settlement is stored, and the next day on which that leaves it something
/// to do. One that is still short of the common day stays where it is. None sleeps past the date of
/// anything that the cutoff hid from the settlement.
pub async fn rest_until(
    transaction: &mut PgConnection,
    busy_days: &[(i32, Date)],
    cutoff: Cutoff,
) -> Result<()> {
    sqlx::query(
        "update idle_merchants i
         set idle_through = (
             select case when run_through >= (select through from common_run_day where only_row)
                         then least(next.busy_on - 1, (
                             select min(day) from (
                                 select l.day, coalesce(l.intake_id, 0) horizon
                                 from unpaid_lots u, lateral (
                                     select day, intake_id from lots where id = u.lot_id offset 0) l
                                 where u.merchant_id = next.id
                                 union all
                                 select day, horizon from refunds
                                 where merchant_id = next.id and disbursement is null
                                 union all
                                 select day, horizon from adjustments
                                 where merchant_id = next.id and disbursement is null) waiting
                             where day >= $3 or horizon > $4))
                         else coalesce(run_through, '-infinity') end
             from merchants where id = next.id)
         from unnest($1, $2) next (id, busy_on)
         where i.merchant_id = any($1) and i.merchant_id = next.id",
    )
    .bind(column(busy_days, |&(id, _)| id))
    .bind(column(busy_days, |&(_, day)| Sql(day)))
    .bind(Sql(cutoff.through))
    .bind(cutoff.horizon)
    .execute(transaction)
    .await?;
    Ok(())
}
