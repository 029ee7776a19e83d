//! The SQL for lots.

use platform::{Result, copy::Rows, db::Sql};
use rules::pricing::Plan;
use sqlx::{AssertSqlSafe, PgConnection};

use super::{MAX_ORDERS, Packed, Place, lines::Line, packer::Lot};
use crate::{
    database::{cursor_date, direction},
    sales::filter::Filter,
};

const COPY_BYTES: usize = 4 << 20;

/// Gives the first id of each block.
pub async fn reserve_id_blocks(connection: &mut PgConnection, blocks: i64) -> Result<Vec<i64>> {
    let query = sqlx::query_scalar("select nextval('lot_id_blocks') from generate_series(1, $1)");
    Ok(query.bind(blocks).fetch_all(connection).await?)
}

pub async fn insert(transaction: &mut PgConnection, intake_id: i64, lots: Vec<Lot>) -> Result<()> {
    let mut lots = lots.into_iter().peekable();
    while lots.peek().is_some() {
        let mut sums = Rows::new(
            "copy lots (id, intake_id, merchant_id, day, plan_id, order_count, gross, fees)
             from stdin binary",
        );
        let mut lines = Rows::new("copy lot_lines (lot_id, lines) from stdin binary");
        let mut unpaid = Rows::new("copy unpaid_lots (merchant_id, lot_id) from stdin binary");
        while let Some(lot) = lots.next_if(|_| lines.bytes() + sums.bytes() < COPY_BYTES) {
            sums.row().add(lot.id).add(intake_id).add(lot.merchant_id).add(lot.day);
            sums.add(lot.plan.id).add(lot.order_count).add(lot.gross).add(lot.fees);
            lines.row().add(lot.id).add(lot.lines.as_slice());
            unpaid.row().add(lot.merchant_id).add(lot.id);
        }
        for rows in [sums, lines, unpaid] {
            rows.insert(transaction).await?;
        }
    }
    Ok(())
}

/// Enough lots to hold the `count` orders that follow `after`. Cancelled orders are listed only
/// where the filter asks for neither paid nor unpaid ones.
pub async fn page(
    connection: &mut PgConnection,
    filter: &Filter,
    after: Option<Place>,
    count: i64,
) -> Result<Vec<Packed>> {
    let (beyond, order) = direction(filter.newest_first);
    // The running count stops lines from being fetched for lots beyond the page. It allows for the
    // first lot, all of whose orders may come before `after`.
    Ok(sqlx::query_as(AssertSqlSafe(format!(
        "select id, day, plan_id, (select lines from lot_lines where lot_id = counted.id),
                array(select order_key from cancellations
                      where lot_id = counted.id and before_payout and $8 is not null) left_out
         from (select id, day, plan_id,
                      sum(order_count) over (order by day {order}, id {order}) - order_count as before
               from (select id, day, plan_id, order_count from payable_lots l
                     where ($1 is null or (day, id) {beyond}= ($1, $2)) and day between $5 and $6
                       and ($7 is null or merchant_id = $7)
                       and ($8 is null or order_count > 0
                            and $8 <> exists (select from paid_lots where lot_id = l.id))
                     order by day {order}, id {order} limit $4 + 1) first_lots
              ) counted
         where before < $3 + $4 order by day {order}, id {order}"
    )))
    .bind(after.map(|Place(day, ..)| cursor_date(day)))
    .bind(after.map(|Place(_, lot_id, _)| lot_id))
    .bind(MAX_ORDERS)
    .bind(count)
    .bind(Sql(filter.dates.from))
    .bind(Sql(filter.dates.to))
    .bind(filter.merchant_id)
    .bind(filter.unpaid)
    .fetch_all(connection)
    .await?)
}

/// The latest first.
pub async fn by_ids(connection: &mut PgConnection, ids: &[i64]) -> Result<Vec<Packed>> {
    Ok(sqlx::query_as(
        "select id, day, plan_id, (select lines from lot_lines where lot_id = l.id),
                array(select order_key from cancellations where lot_id = l.id and before_payout)
                    left_out
         from lots l where id = any($1) order by day desc, id desc",
    )
    .bind(ids)
    .fetch_all(connection)
    .await?)
}

/// The lots of the days on which a new plan would be in force, the latest first.
pub async fn ids_under(connection: &mut PgConnection, plan: &Plan) -> Result<Vec<i64>> {
    Ok(sqlx::query_scalar(
        "select l.id
         from merchants m, lateral (
             select id, day from lots
             where merchant_id = m.id and day >= $3 and day < (
                 -- Up to the next plan of the same owner. A default also ends at a merchant's own.
                 select coalesce(min(effective_from), 'infinity') from plans p
                 where p.currency = $2
                   and (p.merchant_id is not distinct from $1 and p.effective_from > $3
                        or $1 is null and p.merchant_id = m.id))
             offset 0) l
         where ($1 is null or m.id = $1) and m.currency = $2
         order by l.day desc, l.id desc",
    )
    .bind(plan.merchant_id)
    .bind(Sql(plan.currency))
    .bind(Sql(plan.effective_from))
    .fetch_all(connection)
    .await?)
}

pub async fn merchant_reference(connection: &mut PgConnection, lot_id: i64) -> Result<String> {
    Ok(sqlx::query_scalar(
        "select m.reference from lots l join merchants m on m.id = l.merchant_id where l.id = $1",
    )
    .bind(lot_id)
    .fetch_one(connection)
    .await?)
}

pub async fn any_priced_by(connection: &mut PgConnection, plan_id: i32) -> Result<bool> {
    let query = sqlx::query_scalar("select exists (select from lots where plan_id = $1)");
    Ok(query.bind(plan_id).fetch_one(connection).await?)
}

pub async fn is_paid(connection: &mut PgConnection, lot_id: i64) -> Result<bool> {
    let query = sqlx::query_scalar("select exists (select from paid_lots where lot_id = $1)");
    Ok(query.bind(lot_id).fetch_one(connection).await?)
}

/// A lot whose every order is cancelled waits for no run.
pub async fn dequeue_if_empty(transaction: &mut PgConnection, lot_id: i64) -> Result<()> {
    sqlx::query(
        "delete from unpaid_lots u using payable_lots l
         where l.id = $1 and l.order_count = 0 and (u.merchant_id, u.lot_id) = (l.merchant_id, l.id)",
    )
    .bind(lot_id)
    .execute(transaction)
    .await?;
    Ok(())
}

/// Moves a cancelled order into a lot of its own, which belongs to no import. Its old lot must be
/// removed in the same transaction.
pub async fn set_apart(transaction: &mut PgConnection, key: &str, line: Line<'_>) -> Result<()> {
    let mut lines = Vec::new();
    line.append_to(&mut lines);
    sqlx::query(
        "with lot as (
             insert into lots (id, merchant_id, day, plan_id, order_count, gross, fees)
             select nextval('lot_id_blocks'), l.merchant_id, l.day, l.plan_id, 1, c.amount, c.fee
             from cancellations c join lots l on l.id = c.lot_id where c.order_key = $1
             returning id
         ), lines as (
             insert into lot_lines (lot_id, lines) select id, $2 from lot
         ), moved as (
             update orders set lot_id = lot.id, line = null from lot where key = $1
         )
         update cancellations set lot_id = lot.id from lot where order_key = $1",
    )
    .bind(key)
    .bind(lines)
    .execute(transaction)
    .await?;
    Ok(())
}

/// Their orders must be removed too.
pub async fn delete(transaction: &mut PgConnection, ids: &[i64]) -> Result<()> {
    sqlx::query(
        "with gone as (delete from lots where id = any($1) returning id, merchant_id),
         dequeued as (delete from unpaid_lots u using gone
                      where (u.merchant_id, u.lot_id) = (gone.merchant_id, gone.id))
         delete from lot_lines where lot_id = any($1)",
    )
    .bind(ids)
    .execute(transaction)
    .await?;
    Ok(())
}
