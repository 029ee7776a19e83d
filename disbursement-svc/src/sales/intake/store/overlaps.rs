//! The SQL for which earlier files a file relies on, because it counted their rows as duplicates.

use platform::Result;
use sqlx::PgConnection;

/// The stored records that a file's rows turned out to be.
pub enum Duplicates<'a> {
    OrdersInLots(&'a [i64]),
    /// By their keys, as are the others.
    Refunds(&'a [&'a str]),
    Adjustments(&'a [&'a str]),
    /// A running total counts every refund of its order.
    RefundsOfOrders(&'a [&'a str]),
}

macro_rules! insert_from {
    ($records:literal) => {
        sqlx::query(concat!(
            "insert into intake_overlaps (earlier_id, later_id) select distinct intake_id, $1 from ",
            $records,
            " and intake_id < $1 on conflict do nothing"
        ))
    };
}

pub async fn record(
    transaction: &mut PgConnection,
    intake_id: i64,
    duplicates: Duplicates<'_>,
) -> Result<()> {
    let query = match duplicates {
        Duplicates::OrdersInLots([])
        | Duplicates::Refunds([])
        | Duplicates::Adjustments([])
        | Duplicates::RefundsOfOrders([]) => return Ok(()),
        Duplicates::OrdersInLots(ids) => {
            insert_from!("lots where id = any($2)").bind(intake_id).bind(ids)
        }
        Duplicates::Refunds(keys) => {
            insert_from!("refunds where key = any($2)").bind(intake_id).bind(keys)
        }
        Duplicates::Adjustments(keys) => {
            insert_from!("adjustments where origin = 'entered' and key = any($2)")
                .bind(intake_id)
                .bind(keys)
        }
        Duplicates::RefundsOfOrders(keys) => {
            insert_from!("refunds where order_key = any($2)").bind(intake_id).bind(keys)
        }
    };
    query.execute(transaction).await?;
    Ok(())
}

/// The id of the first import that relies on this intake, and is not voided itself.
pub async fn first_dependent(transaction: &mut PgConnection, id: i64) -> Result<Option<String>> {
    let query = sqlx::query_scalar(
        "select later.import_id from intake_overlaps o join intakes later on later.id = o.later_id
         where o.earlier_id = $1 and later.voided_at is null order by o.later_id limit 1",
    );
    Ok(query.bind(id).fetch_optional(transaction).await?)
}
