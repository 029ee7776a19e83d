//! The SQL that reads merchants' positions. Each query gives its rows with their merchants' ids.

use futures::TryStreamExt;
use jiff::civil::Date;
use platform::{Result, db::Sql};
use rules::{
    item::{Item, Source},
    minimum_fee::{MinimumFee, Month},
    vat::MonthSoFar,
    waiting::{Correction, HeldReserve, Lot},
};
use sqlx::{
    PgConnection, Postgres, Row,
    postgres::{PgArguments, PgRow},
    query::Query,
};

use super::Cutoff;
use crate::database::Columns;

async fn fetch<T>(
    connection: &mut PgConnection,
    query: Query<'_, Postgres, PgArguments>,
    read: fn(&PgRow) -> sqlx::Result<T>,
) -> Result<Vec<(i32, T)>> {
    let mut rows = query.fetch(connection);
    let mut found = Vec::new();
    while let Some(row) = rows.try_next().await? {
        found.push((row.try_get("merchant_id")?, read(&row)?));
    }
    Ok(found)
}

/// Refunds and adjustments that are in no disbursement.
pub async fn corrections(
    connection: &mut PgConnection,
    ids: &[i32],
    cutoff: Cutoff,
) -> Result<Vec<(i32, Correction)>> {
    let query = sqlx::query(
        "select merchant_id, refund_key, adjustment_id, kind, amount, commission_returned, day,
                (select o.day from orders o
                 where o.key = c.order_key
                   and not exists (select from paid_lots where lot_id = o.lot_id)) unpaid_order
         from (select merchant_id, key refund_key, null::int8 adjustment_id, 'refund' kind,
                      -amount amount, commission_returned, day, order_key, horizon
               from refunds where merchant_id = any($1) and disbursement is null
               union all
               select merchant_id, null, id, kind, amount, commission_returned, day, order_key,
                      horizon
               from adjustments where merchant_id = any($1) and disbursement is null) c
         where day < $2 and horizon <= $3",
    );
    let query = query.bind(ids).bind(Sql(cutoff.through)).bind(cutoff.horizon);
    fetch(connection, query, |row| {
        let source = match row.try_get::<Option<&str>, _>("refund_key")? {
            Some(key) => Source::Refund { key: key.into() },
            None => Source::Adjustment { id: row.try_get("adjustment_id")? },
        };
        let item = Item {
            kind: row.word("kind")?,
            date: row.date("day")?,
            amount: row.try_get("amount")?,
            source,
        };
        Ok(Correction {
            item,
            commission_returned: row.try_get("commission_returned")?,
            unpaid_order: row.optional_date("unpaid_order")?,
        })
    })
    .await
}

pub struct UnpaidLot {
    pub lot: Lot,
    pub plan_id: i32,
}

pub async fn unpaid_lots(
    connection: &mut PgConnection,
    ids: &[i32],
    cutoff: Cutoff,
) -> Result<Vec<(i32, UnpaidLot)>> {
    // `offset 0` keeps the planner from reading paid lots too, however stale its statistics.
    let query = sqlx::query(
        "select u.merchant_id, l.id, l.day, l.plan_id, l.order_count, l.gross, l.fees
         from unpaid_lots u,
              lateral (select id, intake_id, day, plan_id, order_count, gross, fees
                       from payable_lots where id = u.lot_id offset 0) l
         where u.merchant_id = any($1) and l.day < $2 and coalesce(l.intake_id, 0) <= $3",
    );
    let query = query.bind(ids).bind(Sql(cutoff.through)).bind(cutoff.horizon);
    fetch(connection, query, |row| {
        let lot = Lot {
            id: row.try_get("id")?,
            day: row.date("day")?,
            order_count: row.try_get("order_count")?,
            gross: row.try_get("gross")?,
            fees: row.try_get("fees")?,
        };
        Ok(UnpaidLot { lot, plan_id: row.try_get("plan_id")? })
    })
    .await
}

pub async fn held_reserves(
    connection: &mut PgConnection,
    ids: &[i32],
) -> Result<Vec<(i32, HeldReserve)>> {
    let query = sqlx::query(
        "select merchant_id, held_on, due_on, amount, released_early from reserves
         where merchant_id = any($1) and disbursement is null",
    );
    fetch(connection, query.bind(ids), |row| {
        Ok(HeldReserve {
            held_on: row.date("held_on")?,
            due_on: row.date("due_on")?,
            amount: row.try_get("amount")?,
            released_early: row.try_get("released_early")?,
        })
    })
    .await
}

pub async fn waiting_minimum_fees(
    connection: &mut PgConnection,
    ids: &[i32],
) -> Result<Vec<(i32, Item)>> {
    let query = sqlx::query(
        "select merchant_id, month, day, amount from fee_entries
         where disbursement is null and billed_in is null and merchant_id = any($1)",
    );
    fetch(connection, query.bind(ids), |row| {
        Ok(Item::minimum_fee(row.date("month")?, row.date("day")?, row.try_get("amount")?))
    })
    .await
}

/// Each month with its first day.
pub async fn months(
    connection: &mut PgConnection,
    ids: &[i32],
) -> Result<Vec<(i32, (Date, Month))>> {
    let query = sqlx::query(
        "select merchant_id, month, commission, minimum, mode from merchant_months
         where merchant_id = any($1)",
    );
    fetch(connection, query.bind(ids), |row| {
        let assessed = match row.try_get("minimum")? {
            Some(minimum) => Some(MinimumFee { minimum, mode: row.word("mode")? }),
            None => None,
        };
        Ok((row.date("month")?, Month { commission: row.try_get("commission")?, assessed }))
    })
    .await
}

/// In the month that runs have got to, at the merchant's present rate.
pub async fn vat_so_far(
    connection: &mut PgConnection,
    ids: &[i32],
) -> Result<Vec<(i32, MonthSoFar)>> {
    // A merchant's references of one month are a range of the key.
    let query = sqlx::query(
        "select m.id merchant_id, m.run_through, d.charges, d.vat
         from merchants m, lateral (
             select sum(charges)::int8 charges, sum(vat)::int8 vat from disbursements
             where reference between m.code || to_char(m.run_through, 'YYYYMM') || '01'
                                 and m.code || to_char(m.run_through, 'YYYYMM') || '31'
               and vat_rate = m.vat_rate) d
         where m.id = any($1) and m.vat_rate > 0 and d.charges is not null",
    );
    fetch(connection, query.bind(ids), |row| {
        Ok(MonthSoFar {
            month: row.date("run_through")?.first_of_month(),
            charges: row.try_get("charges")?,
            vat: row.try_get("vat")?,
        })
    })
    .await
}
