//! A stored bank file, and how it is shown.

pub mod store;

use jiff::{Timestamp, civil::Date};
use money::Currency;
use platform::{
    Result, approvals,
    audit::Entry,
    db::Sql,
    page::{MAX_LIMIT, Page},
};
use proto::disbursement::{
    self as wire, BankPayment, BankWarning, SkippedCount, SkippedDisbursement,
};
use serde_json::{Value, json};
use sqlx::{PgConnection, types::Json};
use uuid::Uuid;

use super::{
    Change, alerts,
    payment::shown::{self, Scope},
    warnings,
};
use crate::merchants::bank_details;

pub const WHAT: &str = "bank file";
/// The payments that come with a file. The rest are on further pages of its list.
pub const FIRST_PAYMENTS: Page<i64> = Page { after: None, limit: MAX_LIMIT as usize };

#[derive(Debug, Clone, Copy, PartialEq, Eq, sqlx::Type, strum::Display)]
#[sqlx(type_name = "text", rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Status {
    /// Of a dry run, and never stored.
    Preview,
    Sent,
    Paid,
    Cancelled,
    /// By the bank, whole.
    Rejected,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, sqlx::Type)]
#[sqlx(type_name = "text", rename_all = "lowercase")]
pub enum Format {
    Xml,
    Csv,
}

#[derive(Debug, Clone, sqlx::FromRow)]
pub struct BankFile {
    pub id: Uuid,
    /// What was asked for. None in a recovered file, as are `message_id` and `digest`.
    pub request: Option<String>,
    pub message_id: Option<String>,
    pub digest: Option<String>,
    pub status: Status,
    pub from_date: Sql<Date>,
    pub to_date: Sql<Date>,
    pub count: i64,
    pub total: i64,
    pub currency: Sql<Currency>,
    pub execution_date: Sql<Date>,
    pub paying_account_id: Option<Uuid>,
    pub debtor_name: String,
    pub debtor_iban: String,
    pub debtor_bic: Option<String>,
    #[sqlx(default)]
    pub skipped: Json<Vec<SkippedDisbursement>>,
    pub skipped_count: i64,
    pub skipped_by_reason: Json<Vec<SkippedCount>>,
    /// Those that it was made with.
    #[sqlx(default)]
    pub warnings: Json<Vec<BankWarning>>,
    pub created_at: Sql<Timestamp>,
    pub downloaded_at: Option<Sql<Timestamp>>,
    /// Both are None for a file that needs no second person.
    pub approval_id: Option<Uuid>,
    pub approval_status: Option<approvals::Status>,
}

#[derive(sqlx::FromRow)]
pub struct Listed {
    pub sequence: i64,
    #[sqlx(flatten)]
    pub file: BankFile,
}

/// The bytes that a file is frozen as.
pub struct Content {
    pub xml: Vec<u8>,
    pub csv: Vec<u8>,
}

/// The file as it stands, with its payments, its returns and all of its warnings.
pub async fn as_it_stands(db: &mut PgConnection, file: BankFile) -> Result<wire::BankFile> {
    let id = file.id;
    let mut file = wire::BankFile::from(file);
    file.payments = shown::list(db, Scope::File(id), &FIRST_PAYMENTS).await?.data;
    file.returns = shown::list(db, Scope::ReturnsOfFile(id), &FIRST_PAYMENTS).await?.data;
    file.warnings.extend(warnings::changed_since(db, id).await?);
    file.warnings.extend(alerts::warnings_of_file(db, id).await?);
    Ok(file)
}

/// The answer to the request that made the file, however much later that is repeated.
pub async fn as_made(db: &mut PgConnection, file: BankFile) -> Result<wire::BankFile> {
    let payments = shown::list(db, Scope::File(file.id), &FIRST_PAYMENTS).await?.data;
    let as_sent = |payment| BankPayment {
        status: Status::Sent.to_string(),
        paid_on: None,
        return_reason: None,
        bank_status: None,
        ..payment
    };
    let approval_status = file.approval_id.map(|_| approvals::Status::Pending);
    let file = BankFile { status: Status::Sent, downloaded_at: None, approval_status, ..file };
    Ok(wire::BankFile { payments: payments.into_iter().map(as_sent).collect(), ..file.into() })
}

/// Sends the event and writes the audit entry for a new file.
pub async fn announce(change: &mut Change<'_>, kind: &'static str, file: &BankFile) -> Result<()> {
    let entry = step(change, kind, file).await?;
    change.record(entry.after(&audited_values(file)));
    Ok(())
}

/// The same for a file whose status was `before`.
pub async fn announce_status(
    change: &mut Change<'_>,
    kind: &'static str,
    file: &BankFile,
    before: Status,
) -> Result<()> {
    let status = |status: Status| json!({"status": status.to_string()});
    let entry = step(change, kind, file).await?;
    change.record(entry.before(&status(before)).after(&status(file.status)));
    Ok(())
}

/// Sends the event, and gives an audit entry without values.
async fn step(change: &mut Change<'_>, kind: &'static str, file: &BankFile) -> Result<Entry> {
    let event = wire::BankFile { skipped: Vec::new(), ..file.clone().into() };
    change.emit(kind, &event).await?;
    Ok(Entry::new(kind, file.id).detail(file.describe()))
}

fn audited_values(file: &BankFile) -> Value {
    json!({
        "status": file.status.to_string(),
        "from": *file.from_date,
        "to": *file.to_date,
        "execution_date": *file.execution_date,
        "count": file.count,
        "total": file.currency.format(file.total),
        "currency": file.currency.code(),
        "debtor_name": file.debtor_name,
        "debtor_iban": bank_details::mask(&file.debtor_iban),
        "digest": file.digest,
    })
}

impl BankFile {
    /// For the audit log.
    pub fn describe(&self) -> String {
        format!("{} payments, {} {}", self.count, self.currency.format(self.total), self.currency)
    }
}

impl From<BankFile> for wire::BankFile {
    fn from(file: BankFile) -> Self {
        let is_stored = file.status != Status::Preview;
        Self {
            id: is_stored.then(|| file.id.to_string()),
            message_id: file.message_id.filter(|_| is_stored),
            digest: file.digest,
            status: file.status.to_string(),
            from: file.from_date.to_string(),
            to: file.to_date.to_string(),
            count: file.count.unsigned_abs(),
            total: file.currency.format(file.total),
            currency: file.currency.to_string(),
            execution_date: file.execution_date.to_string(),
            paying_account_id: file.paying_account_id.map(|id| id.to_string()),
            debtor_name: file.debtor_name,
            debtor_iban: file.debtor_iban,
            debtor_bic: file.debtor_bic,
            created_at: file.created_at.to_string(),
            downloaded_at: file.downloaded_at.map(|at| at.to_string()),
            approval_id: file.approval_id.map(|id| id.to_string()),
            approval_status: file.approval_status.map(|status| status.to_string()),
            skipped: file.skipped.0,
            skipped_count: file.skipped_count.unsigned_abs(),
            skipped_by_reason: file.skipped_by_reason.0,
            warnings: file.warnings.0,
            payments: Vec::new(),
            returns: Vec::new(),
        }
    }
}
