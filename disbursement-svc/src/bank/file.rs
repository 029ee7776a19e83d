//! A stored bank file and its frozen bytes.

use futures::Stream;
use jiff::{Timestamp, civil::Date};
use money::Currency;
use platform::{Error, Result, db::Sql, page::Page};
use proto::disbursement::{self as wire, SkippedDisbursement};
use sha2::{Digest, Sha256};
use sqlx::{PgConnection, PgExecutor, PgPool, types::Json};
use uuid::Uuid;

use super::Rejection;

const CHUNK_BYTES: usize = 256 << 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq, sqlx::Type)]
#[sqlx(type_name = "text", rename_all = "lowercase")]
pub enum Status {
    /// Of a dry run, and never stored.
    Preview,
    Sent,
    Paid,
    Cancelled,
}

impl Status {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Preview => "preview",
            Self::Sent => "sent",
            Self::Paid => "paid",
            Self::Cancelled => "cancelled",
        }
    }
}

#[derive(Debug, Clone, sqlx::FromRow)]
pub struct BankFile {
    pub id: Uuid,
    /// What was asked for. None in a recovered file.
    pub request: Option<String>,
    pub status: Status,
    pub from_date: Sql<Date>,
    pub to_date: Sql<Date>,
    pub count: i64,
    pub total: i64,
    pub execution_date: Sql<Date>,
    pub debtor_name: String,
    pub debtor_iban: String,
    pub debtor_bic: Option<String>,
    #[sqlx(default)]
    pub skipped: Json<Vec<SkippedDisbursement>>,
    pub skipped_count: i64,
    pub created_at: Sql<Timestamp>,
    pub downloaded_at: Option<Sql<Timestamp>>,
}

#[derive(sqlx::FromRow)]
pub struct Listed {
    pub sequence: i64,
    #[sqlx(flatten)]
    pub file: BankFile,
}

/// The XML of a file, with its checksum.
pub struct Content {
    xml: Vec<u8>,
    sha256: [u8; 32],
}

impl Content {
    pub fn new(xml: Vec<u8>) -> Self {
        Self { sha256: Sha256::digest(&xml).into(), xml }
    }
}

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
        let insert = sqlx::query("insert into bank_file_chunks values ($1, $2, $3)");
        insert.bind(file.id).bind(position).bind(data).execute(&mut *db).await?;
    }
    Ok(())
}

pub async fn get(pool: &PgPool, id: &str) -> Result<BankFile> {
    fetch(pool, "select * from bank_files where id = $1", id).await
}

/// A download and a cancellation both take this lock, so each sees what the other did.
pub async fn lock(db: &mut PgConnection, id: &str) -> Result<BankFile> {
    fetch(db, "select * from bank_files where id = $1 for no key update", id).await
}

async fn fetch(db: impl PgExecutor<'_>, sql: &'static str, id: &str) -> Result<BankFile> {
    let found = sqlx::query_as(sql).bind(id.parse::<Uuid>().ok()).fetch_optional(db).await?;
    Ok(found.ok_or_else(|| Rejection::UnknownFile(id.to_owned()))?)
}

pub async fn by_request_id(db: impl PgExecutor<'_>, request_id: &str) -> Result<Option<BankFile>> {
    let query = sqlx::query_as("select * from bank_files where request_id = $1");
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

/// The download is on record before its first byte leaves.
pub async fn download(
    pool: PgPool,
    id: &str,
) -> Result<impl Stream<Item = Result<Vec<u8>>> + use<>> {
    let mut transaction = pool.begin().await?;
    let BankFile { id, status, request, .. } = lock(&mut transaction, id).await?;
    if status == Status::Cancelled {
        return Err(Rejection::FileCancelled(id).into());
    }
    request.ok_or(Rejection::NoContent(id))?;
    sqlx::query(
        "update bank_files set downloaded_at = now() where id = $1 and downloaded_at is null",
    )
    .bind(id)
    .execute(&mut *transaction)
    .await?;
    transaction.commit().await?;

    // A query for each chunk, so that a slow reader holds no connection.
    Ok(futures::stream::try_unfold((pool, 0_i32), move |(pool, position)| async move {
        let query = "select data from bank_file_chunks where file_id = $1 and position = $2";
        let data = sqlx::query_scalar(query).bind(id).bind(position).fetch_optional(&pool).await?;
        Ok::<_, Error>(data.map(|data| (data, (pool, position + 1))))
    }))
}

impl From<BankFile> for wire::BankFile {
    fn from(file: BankFile) -> Self {
        Self {
            id: (file.status != Status::Preview).then(|| file.id.to_string()),
            status: file.status.as_str().to_owned(),
            from: file.from_date.to_string(),
            to: file.to_date.to_string(),
            count: file.count.unsigned_abs(),
            total: Currency::EUR.format(file.total),
            currency: Currency::EUR.to_string(),
            execution_date: file.execution_date.to_string(),
            debtor_name: file.debtor_name,
            debtor_iban: file.debtor_iban,
            debtor_bic: file.debtor_bic,
            created_at: file.created_at.to_string(),
            downloaded_at: file.downloaded_at.map(|at| at.to_string()),
            skipped: file.skipped.0,
            skipped_count: file.skipped_count.unsigned_abs(),
        }
    }
}
