//! A stored bank file and its frozen bytes.

pub mod store;

use futures::Stream;
use jiff::{Timestamp, civil::Date};
use money::Currency;
use platform::{Error, Result, db::Sql};
use proto::disbursement::{self as wire, SkippedDisbursement};
use sha2::{Digest, Sha256};
use sqlx::{PgPool, types::Json};
use uuid::Uuid;

use super::Rejection;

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

/// The download is on record before its first byte leaves.
pub async fn download(
    pool: PgPool,
    id: &str,
) -> Result<impl Stream<Item = Result<Vec<u8>>> + use<>> {
    let mut transaction = pool.begin().await?;
    let BankFile { id, status, request, .. } = store::lock(&mut transaction, id).await?;
    if status == Status::Cancelled {
        return Err(Rejection::FileCancelled(id).into());
    }
    request.ok_or(Rejection::NoContent(id))?;
    store::note_download(&mut transaction, id).await?;
    transaction.commit().await?;

    // A query for each chunk, so that a slow reader holds no connection.
    Ok(futures::stream::try_unfold((pool, 0_i32), move |(pool, position)| async move {
        let data = store::chunk(&pool, id, position).await?;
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
