//! The SQL for adjustments.

use foldhash::HashMap;
use jiff::civil::Date;
use money::Currency;
use platform::{
    Result,
    copy::{Rows, column},
    db::Sql,
    page::Page,
};
use rules::item::Kind;
use serde_json::json;
use sha2::{Digest, Sha256};
use sqlx::{AssertSqlSafe, FromRow, PgConnection, PgPool, Row, postgres::PgRow};

use super::Origin;
use crate::{
    database::{Columns, cursor_date, direction},
    sales::filter::Filter,
};

#[derive(Debug, Clone)]
pub struct Adjustment {
    pub origin: Origin,
    pub key: String,
    pub written_id: String,
    pub kind: Kind,
    pub merchant_id: i32,
    pub order_key: Option<String>,
    /// Above zero in the merchant's favour, as is `commission_returned`.
    pub amount: i64,
    pub commission_returned: i64,
    pub day: Date,
    pub reason: String,
    pub author: String,
    pub line: Option<i32>,
    /// A run pays an adjustment only once this intake is visible to it.
    pub horizon: i64,
}

impl FromRow<'_, PgRow> for Adjustment {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        Ok(Self {
            origin: row.word("origin")?,
            key: row.try_get("key")?,
            written_id: row.try_get("written_id")?,
            kind: row.word("kind")?,
            merchant_id: row.try_get("merchant_id")?,
            order_key: row.try_get("order_key")?,
            amount: row.try_get("amount")?,
            commission_returned: row.try_get("commission_returned")?,
            day: row.date("day")?,
            reason: row.try_get("reason")?,
            author: row.try_get("author")?,
            line: row.try_get("line")?,
            horizon: row.try_get("horizon")?,
        })
    }
}

/// Of a refund or an adjustment. Each field is None while that is not reversed.
#[derive(FromRow)]
pub struct Reversal {
    pub reversed_on: Option<Sql<Date>>,
    pub reversal_reason: Option<String>,
    pub reversed_by: Option<String>,
    pub reversal_disbursement: Option<String>,
}

/// An adjustment that someone entered, with all that a person is shown of it.
#[derive(FromRow)]
pub struct Shown {
    #[sqlx(flatten)]
    pub adjustment: Adjustment,
    pub order_id: Option<String>,
    pub merchant_reference: String,
    pub currency: Sql<Currency>,
    pub disbursement: Option<String>,
    pub import_id: Option<String>,
    #[sqlx(flatten)]
    pub reversal: Reversal,
}

macro_rules! select_entered {
    ($condition:literal) => {
        concat!(
            "select a.origin, a.key, a.written_id, a.kind, a.merchant_id, a.order_key, a.amount,
                    a.commission_returned, a.day, a.reason, a.author, a.line, a.horizon,
                    a.disbursement, m.reference merchant_reference, m.currency,
                    (select import_id from intakes where id = a.intake_id),
                    (select coalesce(written_id, key) from orders where key = a.order_key) order_id,
                    back.day reversed_on, back.reason reversal_reason, back.author reversed_by,
                    back.disbursement reversal_disbursement
             from adjustments a
             join merchants m on m.id = a.merchant_id
             left join adjustments back on back.origin = 'reversal' and back.key = a.key
             where a.origin = 'entered' and ",
            $condition
        )
    };
}

pub async fn find(connection: &mut PgConnection, key: &str) -> Result<Option<Shown>> {
    Ok(sqlx::query_as(select_entered!("a.key = $1")).bind(key).fetch_optional(connection).await?)
}

/// In order of key.
pub async fn find_all(connection: &mut PgConnection, keys: &[&str]) -> Result<Vec<Shown>> {
    let query = sqlx::query_as(select_entered!("a.key = any($1) order by a.key"));
    Ok(query.bind(keys).fetch_all(connection).await?)
}

pub async fn entered_by_keys(
    connection: &mut PgConnection,
    keys: &[&str],
) -> Result<HashMap<String, Adjustment>> {
    let query = sqlx::query_as(
        "select origin, key, written_id, kind, merchant_id, order_key, amount, commission_returned,
                day, reason, author, line, horizon
         from adjustments where origin = 'entered' and key = any(array(select unnest($1)))",
    );
    let found: Vec<Adjustment> = query.bind(keys).fetch_all(connection).await?;
    Ok(found.into_iter().map(|adjustment| (adjustment.key.clone(), adjustment)).collect())
}

pub async fn page(
    pool: &PgPool,
    filter: &Filter,
    page: &Page<(Date, String)>,
) -> Result<Vec<Shown>> {
    let (beyond, order) = direction(filter.newest_first);
    let select = select_entered!("a.day between $4 and $5");
    let (day, key) = page.after.clone().unzip();
    Ok(sqlx::query_as(AssertSqlSafe(format!(
        "{select} and ($1 is null or (a.day, a.key) {beyond} ($1, $2))
           and ($6 is null or a.merchant_id = $6) and ($7 is null or a.order_key = $7)
           and ($8 is null or $8 = (a.disbursement is null))
         order by a.day {order}, a.key {order} limit $3"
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

/// One statement reads debts and adjustments, so a run that commits meanwhile is seen whole or not
/// at all.
pub async fn debts_left(connection: &mut PgConnection, ids: &[i32]) -> Result<HashMap<i32, i64>> {
    let debts: Vec<(i32, i64)> =
        sqlx::query_as("select merchant_id, debt from debts_left where merchant_id = any($1)")
            .bind(ids)
            .fetch_all(connection)
            .await?;
    Ok(debts.into_iter().collect())
}

/// Says how many were stored. One whose origin and key are taken is not.
pub async fn insert(transaction: &mut PgConnection, adjustments: &[Adjustment]) -> Result<usize> {
    let inserted = sqlx::query(
        "insert into adjustments (origin, key, written_id, kind, merchant_id, order_key, amount,
             commission_returned, day, reason, author, line, horizon, checksum)
         select origin, key, written_id, kind, merchant_id, order_key, amount, commission_returned,
                day, reason, author, line, horizon, checksum
         from unnest($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14) new (origin, key,
              written_id, kind, merchant_id, order_key, amount, commission_returned, day, reason,
              author, line, horizon, checksum)
         on conflict (origin, key) do nothing",
    )
    .bind(column(adjustments, |one| <&str>::from(one.origin)))
    .bind(column(adjustments, |one| one.key.as_str()))
    .bind(column(adjustments, |one| one.written_id.as_str()))
    .bind(column(adjustments, |one| <&str>::from(one.kind)))
    .bind(column(adjustments, |one| one.merchant_id))
    .bind(column(adjustments, |one| one.order_key.as_deref()))
    .bind(column(adjustments, |one| one.amount))
    .bind(column(adjustments, |one| one.commission_returned))
    .bind(column(adjustments, |one| Sql(one.day)))
    .bind(column(adjustments, |one| one.reason.as_str()))
    .bind(column(adjustments, |one| one.author.as_str()))
    .bind(column(adjustments, |one| one.line))
    .bind(column(adjustments, |one| one.horizon))
    .bind(column(adjustments, checksum))
    .execute(transaction)
    .await?;
    Ok(inserted.rows_affected() as usize)
}

/// The caller holds `Lock::Corrections` alone, so no key is taken meanwhile.
pub async fn insert_from_file(
    transaction: &mut PgConnection,
    adjustments: &[Adjustment],
    intake_id: i64,
) -> Result<()> {
    let mut rows = Rows::new(
        "copy adjustments (origin, key, written_id, kind, merchant_id, order_key, amount,
             commission_returned, day, reason, author, line, horizon, intake_id, checksum)
         from stdin binary",
    );
    for one in adjustments {
        rows.row()
            .add(<&str>::from(one.origin))
            .add(one.key.as_str())
            .add(one.written_id.as_str())
            .add(<&str>::from(one.kind))
            .add(one.merchant_id)
            .add(one.order_key.as_deref())
            .add(one.amount)
            .add(one.commission_returned)
            .add(one.day)
            .add(one.reason.as_str())
            .add(one.author.as_str())
            .add(one.line)
            .add(one.horizon.max(intake_id))
            .add(intake_id)
            .add(checksum(one).as_slice());
    }
    rows.insert(transaction).await
}

/// Of its fields as Postgres writes them in a `jsonb` array, which is how verify makes it again.
fn checksum(one: &Adjustment) -> Vec<u8> {
    let fields = [
        json!(<&str>::from(one.origin)),
        json!(one.key),
        json!(<&str>::from(one.kind)),
        json!(one.merchant_id),
        json!(one.order_key),
        json!(one.amount),
        json!(one.commission_returned),
        json!(one.day),
        json!(one.reason),
        json!(one.author),
    ];
    let written = fields.map(|field| field.to_string()).join(", ");
    Sha256::digest(format!("[{written}]")).to_vec()
}
