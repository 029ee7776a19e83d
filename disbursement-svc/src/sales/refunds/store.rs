//! The SQL for refunds.

use foldhash::HashMap;
use jiff::civil::Date;
use money::Currency;
use platform::{Result, copy::Rows, db::Sql, page::Page};
use sqlx::{AssertSqlSafe, FromRow, PgConnection, PgPool};

use crate::{
    database::{cursor_date, direction},
    sales::{adjustments::store::Reversal, filter::Filter},
};

#[derive(Debug, Clone, FromRow)]
pub struct Refund {
    pub key: String,
    pub written_id: String,
    pub order_key: String,
    pub merchant_id: i32,
    pub amount: i64,
    pub commission_returned: i64,
    pub day: Sql<Date>,
    pub line: Option<i32>,
    /// A run pays a refund only once this intake is visible to it.
    pub horizon: i64,
}

/// A refund, with all that a person is shown of it.
#[derive(FromRow)]
pub struct Shown {
    #[sqlx(flatten)]
    pub refund: Refund,
    pub order_id: String,
    pub merchant_reference: String,
    pub currency: Sql<Currency>,
    pub disbursement: Option<String>,
    pub import_id: Option<String>,
    #[sqlx(flatten)]
    pub reversal: Reversal,
}

macro_rules! select_shown {
    ($rest:literal) => {
        concat!(
            "select r.key, r.written_id, r.order_key, r.merchant_id, r.amount, r.commission_returned,
                    r.day, r.line, r.horizon, r.disbursement, m.reference merchant_reference,
                    m.currency, (select import_id from intakes where id = r.intake_id),
                    (select coalesce(written_id, key) from orders where key = r.order_key) order_id,
                    back.day reversed_on, back.reason reversal_reason, back.author reversed_by,
                    back.disbursement reversal_disbursement
             from refunds r
             join merchants m on m.id = r.merchant_id
             left join adjustments back on back.origin = 'refund_reversal' and back.key = r.key ",
            $rest
        )
    };
}

pub async fn find(connection: &mut PgConnection, key: &str) -> Result<Option<Shown>> {
    let query = sqlx::query_as(select_shown!("where r.key = $1"));
    Ok(query.bind(key).fetch_optional(connection).await?)
}

pub async fn page(
    pool: &PgPool,
    filter: &Filter,
    page: &Page<(Date, String)>,
) -> Result<Vec<Shown>> {
    let (beyond, order) = direction(filter.newest_first);
    let select = select_shown!("where r.day between $4 and $5");
    let (day, key) = page.after.clone().unzip();
    Ok(sqlx::query_as(AssertSqlSafe(format!(
        "{select} and ($1 is null or (r.day, r.key) {beyond} ($1, $2))
           and ($6 is null or r.merchant_id = $6) and ($7 is null or r.order_key = $7)
           and ($8 is null or $8 = (r.disbursement is null))
         order by r.day {order}, r.key {order} limit $3"
    )))
    .bind(day.map(cursor_date))
    .bind(key)
    .bind(page.fetch())
    .bind(Sql(filter.dates.from))
    .bind(Sql(filter.dates.to))
    .bind(filter.merchant_id)
    .bind(&filter.order_key)
    .bind(filter.unpaid)
    .fetch_all(pool)
    .await?)
}

pub async fn by_keys(
    connection: &mut PgConnection,
    keys: &[&str],
) -> Result<HashMap<String, Refund>> {
    let found: Vec<Refund> = sqlx::query_as(
        "select key, written_id, order_key, merchant_id, amount, commission_returned, day, line,
                horizon
         from refunds where key = any(array(select unnest($1)))",
    )
    .bind(keys)
    .fetch_all(connection)
    .await?;
    Ok(found.into_iter().map(|refund| (refund.key.clone(), refund)).collect())
}

/// False where its key is taken.
pub async fn insert(transaction: &mut PgConnection, refund: &Refund, author: &str) -> Result<bool> {
    let inserted = sqlx::query(
        "insert into refunds (key, written_id, order_key, merchant_id, amount, commission_returned,
                              day, horizon, author, entered_at)
         values ($1, $2, $3, $4, $5, $6, $7, $8, $9, clock_timestamp()) on conflict do nothing",
    )
    .bind(&refund.key)
    .bind(&refund.written_id)
    .bind(&refund.order_key)
    .bind(refund.merchant_id)
    .bind(refund.amount)
    .bind(refund.commission_returned)
    .bind(refund.day)
    .bind(refund.horizon)
    .bind(author)
    .execute(transaction)
    .await?;
    Ok(inserted.rows_affected() == 1)
}

/// The caller holds `Lock::Corrections` alone, so no key is taken meanwhile.
pub async fn insert_from_file(
    transaction: &mut PgConnection,
    refunds: &[Refund],
    intake_id: i64,
) -> Result<()> {
    let mut rows = Rows::new(
        "copy refunds (key, written_id, order_key, merchant_id, amount, commission_returned, day,
                       line, horizon, intake_id) from stdin binary",
    );
    for refund in refunds {
        rows.row()
            .add(refund.key.as_str())
            .add(refund.written_id.as_str())
            .add(refund.order_key.as_str())
            .add(refund.merchant_id)
            .add(refund.amount)
            .add(refund.commission_returned)
            .add(*refund.day)
            .add(refund.line)
            .add(refund.horizon.max(intake_id))
            .add(intake_id);
    }
    rows.insert(transaction).await
}
