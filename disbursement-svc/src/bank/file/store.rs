//! The SQL for bank files.

use jiff::Timestamp;
use platform::{Result, db::Sql, page::Page};
use sha2::{Digest, Sha256};
use sqlx::{PgConnection, PgExecutor, PgPool};
use uuid::Uuid;

use super::{BankFile, Content, Format, Listed, Status, WHAT};
use crate::bank::rejection::found;

const CHUNK_BYTES: usize = 256 << 10;

/// `made` is the idempotency key and the content, which a recovered file lacks.
pub async fn insert(
    db: &mut PgConnection,
    file: &BankFile,
    made: Option<(&str, &Content)>,
) -> Result<()> {
    let (request_id, content) = made.unzip();
    sqlx::query(
        "insert into bank_files (id, request_id, request, message_id, digest, sha256, csv_sha256,
             from_date, to_date, count, total, currency, execution_date, paying_account_id,
             debtor_name, debtor_iban, debtor_bic, skipped, skipped_count, skipped_by_reason,
             warnings, created_at, downloaded_at)
         values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18,
                 $19, $20, $21, $22, $23)",
    )
    .bind(file.id)
    .bind(request_id)
    .bind(&file.request)
    .bind(&file.message_id)
    .bind(&file.digest)
    .bind(content.map(|content| Sha256::digest(&content.xml).to_vec()))
    .bind(content.map(|content| Sha256::digest(&content.csv).to_vec()))
    .bind(file.from_date)
    .bind(file.to_date)
    .bind(file.count)
    .bind(file.total)
    .bind(file.currency)
    .bind(file.execution_date)
    .bind(file.paying_account_id)
    .bind(&file.debtor_name)
    .bind(&file.debtor_iban)
    .bind(&file.debtor_bic)
    .bind(&file.skipped)
    .bind(file.skipped_count)
    .bind(&file.skipped_by_reason)
    .bind(&file.warnings)
    .bind(file.created_at)
    .bind(file.downloaded_at)
    .execute(&mut *db)
    .await?;
    if let Some(Content { xml, csv }) = content {
        insert_chunks(db, file.id, Format::Xml, xml).await?;
        insert_chunks(db, file.id, Format::Csv, csv).await?;
    }
    Ok(())
}

async fn insert_chunks(
    db: &mut PgConnection,
    file_id: Uuid,
    format: Format,
    bytes: &[u8],
) -> Result<()> {
    for (position, data) in (0_i32..).zip(bytes.chunks(CHUNK_BYTES)) {
        sqlx::query("insert into bank_file_chunks (file_id, format, position, data) values ($1, $2, $3, $4)")
            .bind(file_id)
            .bind(format)
            .bind(position)
            .bind(data)
            .execute(&mut *db)
            .await?;
    }
    Ok(())
}

/// All but the two long ones, which a list leaves out.
macro_rules! short_columns {
    () => {
        "id, request, message_id, digest, status, from_date, to_date, count, total, currency,
         execution_date, paying_account_id, debtor_name, debtor_iban, debtor_bic, skipped_count,
         skipped_by_reason, created_at, downloaded_at,
         (select a.id from approvals a
          where a.action = 'bank_file.download' and a.subject = bank_files.id::text) approval_id,
         (select a.status from approvals a
          where a.action = 'bank_file.download' and a.subject = bank_files.id::text) approval_status"
    };
}

macro_rules! select_files {
    ($rest:literal) => {
        concat!("select skipped, warnings, ", short_columns!(), " from bank_files ", $rest)
    };
}

pub async fn get(db: impl PgExecutor<'_>, id: Uuid) -> Result<BankFile> {
    let query = sqlx::query_as(select_files!("where id = $1"));
    found(WHAT, id, query.bind(id).fetch_optional(db).await?)
}

pub async fn by_request_id(db: &mut PgConnection, request_id: &str) -> Result<Option<BankFile>> {
    let query = sqlx::query_as(select_files!("where request_id = $1"));
    Ok(query.bind(request_id).fetch_optional(db).await?)
}

/// The file that a payment is in, if it is in one.
pub async fn of_payment(db: &mut PgConnection, end_to_end_id: &str) -> Result<Option<BankFile>> {
    let query =
        select_files!("where id = (select file_id from bank_payments where end_to_end_id = $1)");
    Ok(sqlx::query_as(query).bind(end_to_end_id).fetch_optional(db).await?)
}

pub async fn list(pool: &PgPool, page: &Page<i64>, newest_first: bool) -> Result<Vec<Listed>> {
    Ok(sqlx::query_as(concat!(
        "select sequence, ",
        short_columns!(),
        " from bank_files
          where $1::int8 is null or case when $2 then sequence < $1 else sequence > $1 end
          order by case when $2 then -sequence else sequence end limit $3"
    ))
    .bind(page.after)
    .bind(newest_first)
    .bind(page.fetch())
    .fetch_all(pool)
    .await?)
}

pub async fn chunk(
    pool: &PgPool,
    file_id: Uuid,
    format: Format,
    position: i32,
) -> Result<Option<Vec<u8>>> {
    let query = sqlx::query_scalar(
        "select data from bank_file_chunks where file_id = $1 and format = $2 and position = $3",
    );
    Ok(query.bind(file_id).bind(format).bind(position).fetch_optional(pool).await?)
}

/// Whether the bytes still have their hash. None where the file never had that format.
pub async fn is_intact(db: &mut PgConnection, id: Uuid, format: Format) -> Result<Option<bool>> {
    Ok(sqlx::query_scalar(
        "select case when $2 = 'xml' then sha256 else csv_sha256 end
                = (select sha256(coalesce(string_agg(data, '' order by position), ''))
                   from bank_file_chunks where file_id = $1 and format = $2)
         from bank_files where id = $1",
    )
    .bind(id)
    .bind(format)
    .fetch_one(db)
    .await?)
}

/// Whether the ledger has booked each of the file's payments.
pub async fn is_posted(pool: &PgPool, id: Uuid) -> Result<bool> {
    Ok(sqlx::query_scalar(
        "select not exists (
             select from postings
             where posted_at is null and key in (
                 select 'bank-out:' || a.disbursement || '-' || a.attempt
                 from bank_payments p join payment_attempts a on a.payment = p.end_to_end_id
                 where p.file_id = $1))",
    )
    .bind(id)
    .fetch_one(pool)
    .await?)
}

pub async fn note_download(db: &mut PgConnection, id: Uuid) -> Result<()> {
    let query =
        "update bank_files set downloaded_at = now() where id = $1 and downloaded_at is null";
    sqlx::query(query).bind(id).execute(db).await?;
    Ok(())
}

pub async fn set_status(db: &mut PgConnection, file: &mut BankFile, status: Status) -> Result<()> {
    file.status = status;
    let update = sqlx::query("update bank_files set status = $2 where id = $1");
    update.bind(file.id).bind(status).execute(db).await?;
    Ok(())
}

/// Those of the files with these message ids that are neither cancelled nor rejected.
pub async fn live_by_message_ids(db: &mut PgConnection, ids: &[String]) -> Result<Vec<BankFile>> {
    let query = select_files!("where message_id = any($1) and status in ('sent', 'paid')");
    Ok(sqlx::query_as(query).bind(ids).fetch_all(db).await?)
}

/// The sent files that have no payment left on its way, each with the status that follows.
pub async fn settled(db: &mut PgConnection) -> Result<Vec<(Uuid, Status)>> {
    Ok(sqlx::query_as(
        "select f.id, outcome.status
         from bank_files f,
         lateral (select case when bool_or(status = 'sent') then null
                              when bool_or(executed) then 'paid'
                              when bool_and(rejected) then 'rejected'
                              when bool_or(status = 'cancelled') then 'cancelled' end status
                  from bank_payments where file_id = f.id) outcome
         where f.status = 'sent' and outcome.status is not null",
    )
    .fetch_all(db)
    .await?)
}

/// The database's clock, at the precision that it stores, so that a replay gives the same time.
pub async fn now(db: &mut PgConnection) -> Result<Timestamp> {
    let Sql(now) = sqlx::query_scalar("select clock_timestamp()").fetch_one(db).await?;
    Ok(now)
}
