//! The SQL for the totals that spare a reader one row for each merchant.

use money::Currency;
use platform::{Result, db::Sql};
use sqlx::{PgConnection, Row, postgres::PgRow};
use uuid::Uuid;

use crate::{database::minor_units, payouts::runs::summary::Sum};

macro_rules! totals_columns {
    () => {
        "run_id, currency, disbursements, orders, gross, fees, refunds, adjustments, vat,
         reserve_held, reserve_released, amount, monthly_fees, monthly_fees_amount"
    };
}

/// For a run that has no task left.
pub async fn keep(transaction: &mut PgConnection, run_id: Uuid) -> Result<()> {
    let query = sqlx::query(concat!(
        "insert into run_totals (",
        totals_columns!(),
        ") select ",
        totals_columns!(),
        " from task_totals where run_id = $1"
    ));
    query.bind(run_id).execute(transaction).await?;
    Ok(())
}

/// Leaves one row for each month and currency, but for those that another run's end is folding.
pub async fn fold_months(transaction: &mut PgConnection) -> Result<()> {
    sqlx::query(
        "with parts as (
             delete from month_totals where ctid = any(array(
                 select ctid from month_totals
                 where month = any(array(select month from month_totals
                                         group by month, currency having count(*) > 1))
                 for update skip locked))
             returning month, currency, disbursements, amount_disbursed, order_fees, monthly_fees,
                       monthly_fees_amount)
         insert into month_totals (month, currency, disbursements, amount_disbursed, order_fees,
                                   monthly_fees, monthly_fees_amount)
         select month, currency, sum(disbursements), sum(amount_disbursed), sum(order_fees),
                sum(monthly_fees), sum(monthly_fees_amount)
         from parts group by month, currency",
    )
    .execute(transaction)
    .await?;
    Ok(())
}

/// By run and currency, of the tasks that made a disbursement or charged a monthly fee. Only a run
/// that is under way is summed anew.
pub async fn sums(
    connection: &mut PgConnection,
    run_ids: &[Uuid],
) -> Result<Vec<(Uuid, Currency, Sum)>> {
    let query = sqlx::query(concat!(
        "select ",
        totals_columns!(),
        " from run_totals where run_id = any($1) union all select ",
        totals_columns!(),
        " from task_totals
         where run_id = any(array(select id from runs where id = any($1) and status = 'running'))"
    ));
    let read = |row: PgRow| {
        let count = |column: &str| row.try_get(column).map(i64::unsigned_abs);
        let amount = |column: &str| row.try_get(column).map(minor_units);
        let sum = Sum {
            disbursements: count("disbursements")?,
            orders: count("orders")?,
            gross: amount("gross")?,
            fees: amount("fees")?,
            refunds: amount("refunds")?,
            adjustments: amount("adjustments")?,
            vat: amount("vat")?,
            reserve_held: amount("reserve_held")?,
            reserve_released: amount("reserve_released")?,
            amount: amount("amount")?,
            monthly_fees: count("monthly_fees")?,
            monthly_fees_amount: amount("monthly_fees_amount")?,
        };
        Ok((row.try_get::<Uuid, _>("run_id")?, row.try_get::<Sql<Currency>, _>("currency")?.0, sum))
    };
    Ok(query.bind(run_ids).try_map(read).fetch_all(connection).await?)
}
