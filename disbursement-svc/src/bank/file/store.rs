//! The SQL for bank files.

use jiff::Timestamp;
use platform::{Result, db::Sql, page::Page};
use sqlx::{PgConnection, PgExecutor, PgPool};
use uuid::Uuid;

use super::{BankFile, Content, Listed, Status};
use crate::bank::Rejection;

const CHUNK_BYTES: usize = 256 << 10;

/// `made` is the idempotency key and the content, which a recovered file lacks.
pub async fn insert(
    db: &mut PgConnection,
    file: &BankFile,
    made: Option<(&str, &Content)>,
) -> Result<()> {
    let (request_id, content) = made.unzip();
    sqlx::query(
        "insert into bank_files (id, request_id, request, sha256, from_date, to_date, count, total,
                                 execution_date, debtor_name, debtor_iban, debtor_bic, skipped,
                                 skipped_count, created_at, downloaded_at)
         values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16)",
    )
    .bind(file.id)
    .bind(request_id)
    .bind(&file.request)
    .bind(content.map(|content| content.sha256))
    .bind(file.from_date)
    .bind(file.to_date)
    .bind(file.count)
    .bind(file.total)
    .bind(file.execution_date)
    .bind(&file.debtor_name)
    .bind(&file.debtor_iban)
    .bind(&file.debtor_bic)
    .bind(&file.skipped)
    .bind(file.skipped_count)
    .bind(file.created_at)
    .bind(file.downloaded_at)
    .execute(&mut *db)
    .await?;
    let xml = content.map_or(&[][..], |content| &content.xml);
    for (position, data) in (0_i32..).zip(xml.chunks(CHUNK_BYTES)) {
        let insert = sqlx::query(
            "insert into bank_file_chunks (file_id, position, data) values ($1, $2, $3)",
        );
        insert.bind(file.id).bind(position).bind(data).execute(&mut *db).await?;
    }
    Ok(())
}

macro_rules! select_files {
    ($rest:literal) => {
        concat!(
            "select id, request, status, from_date, to_date, count, total, execution_date,
                    debtor_name, debtor_iban, debtor_bic, skipped, skipped_count, created_at,
                    downloaded_at
             from bank_files ",
            $rest
        )
    };
}

pub async fn get(pool: &PgPool, id: &str) -> Result<BankFile> {
    fetch(pool, select_files!("where id = $1"), id).await
}

/// A download and a cancellation both take this lock, so each sees what the other did.
pub async fn lock(db: &mut PgConnection, id: &str) -> Result<BankFile> {
    fetch(db, select_files!("where id = $1 for no key update"), id).await
}

async fn fetch(db: impl PgExecutor<'_>, sql: &'static str, id: &str) -> Result<BankFile> {
    let found = sqlx::query_as(sql).bind(id.parse::<Uuid>().ok()).fetch_optional(db).await?;
    Ok(found.ok_or_else(|| Rejection::UnknownFile(id.to_owned()))?)
}

pub async fn by_request_id(db: impl PgExecutor<'_>, request_id: &str) -> Result<Option<BankFile>> {
    let query = sqlx::query_as(select_files!("where request_id = $1"));
    Ok(query.bind(request_id).fetch_optional(db).await?)
}

pub async fn list(pool: &PgPool, page: &Page<i64>, newest_first: bool) -> Result<Vec<Listed>> {
    Ok(sqlx::query_as(
        "select sequence, id, request, status, from_date, to_date, count, total, execution_date,
                debtor_name, debtor_iban, debtor_bic, skipped_count, created_at, downloaded_at
         from bank_files
         where $1::int8 is null or case when $2 then sequence < $1 else sequence > $1 end
         order by case when $2 then -sequence else sequence end limit $3",
    )
    .bind(page.after)
    .bind(newest_first)
    .bind(page.fetch())
    .fetch_all(pool)
    .await?)
}

pub async fn chunk(pool: &PgPool, file_id: Uuid, position: i32) -> Result<Option<Vec<u8>>> {
    let query = "select data from bank_file_chunks where file_id = $1 and position = $2";
    Ok(sqlx::query_scalar(query).bind(file_id).bind(position).fetch_optional(pool).await?)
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

/// Cancels the files of these payments that have no live payment left.
pub async fn close_emptied(db: &mut PgConnection, cancelled: &[String]) -> Result<()> {
    sqlx::query(
        "update bank_files f set status = 'cancelled'
         where id in (select file_id from bank_payments where end_to_end_id = any($1))
           and not exists (select from bank_payments where file_id = f.id and state = 'live')",
    )
    .bind(cancelled)
    .execute(db)
    .await?;
    Ok(())
}

/// The database's clock, at the precision that it stores, so that a replay gives the same time.
pub async fn now(db: &mut PgConnection) -> Result<Timestamp> {
    let Sql(now) = sqlx::query_scalar("select clock_timestamp()").fetch_one(db).await?;
    Ok(now)
}
