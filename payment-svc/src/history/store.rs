use platform::{Result, db::Sql};
use sqlx::PgPool;

use super::{Line, Window};
use crate::ledger::store::{begin_read_by_index, transaction_columns};

macro_rules! lines_in_order {
    ($direction:literal) => {
        concat!(
            "select e.at, e.change, e.balance_after, ",
            transaction_columns!(),
            " from entries e join transactions t on t.id = e.transaction_id
             where e.account = $1 and e.at > $2 and e.at < $3 order by e.at ",
            $direction,
            " limit $4"
        )
    };
}

pub(super) async fn lines(
    pool: &PgPool,
    account: i64,
    window: Window,
    limit: i64,
    newest_first: bool,
) -> Result<Vec<Line>> {
    let select = if newest_first { lines_in_order!("desc") } else { lines_in_order!("asc") };
    let mut read = begin_read_by_index(pool).await?;
    let lines = sqlx::query_as(select)
        .bind(account)
        .bind(Sql(window.after))
        .bind(Sql(window.before))
        .bind(limit)
        .fetch_all(&mut *read)
        .await?;
    read.commit().await?;
    Ok(lines)
}
