//! What the bank has said that a person must decide on.

pub mod store;

use jiff::Timestamp;
use platform::{Result, audit::Entry, db::Sql, identity::Caller};
use proto::disbursement::{BankAlert, BankWarning};
use rules::matching::{Alert, AlertKind};
use serde_json::json;
use sqlx::PgConnection;
use uuid::Uuid;

use super::{Bank, Change, warnings};

pub const WHAT: &str = "bank alert";

pub struct Stored {
    pub id: Uuid,
    pub sequence: i64,
    kind: AlertKind,
    subject: String,
    file_id: Option<Uuid>,
    raised_at: Sql<Timestamp>,
    resolved_at: Option<Sql<Timestamp>>,
    resolved_by: Option<String>,
    note: Option<String>,
}

impl Stored {
    fn detail(&self) -> String {
        let subject = &self.subject;
        match self.kind {
            AlertKind::DoublePayment => format!(
                "the bank has paid {subject}, and its disbursements are in another payment too; \
                 stop that one, or get the money back"
            ),
            AlertKind::RejectedAsDuplicate => format!(
                "the bank rejected {subject} as a duplicate, so an earlier upload may have been \
                 paid; nothing was freed"
            ),
            AlertKind::RejectedAfterDebit => format!(
                "the bank rejected {subject} after it showed the debit; nothing is freed until the \
                 money is back"
            ),
            AlertKind::CancelledFileExecuted => format!(
                "the bank had file {subject}, which is cancelled here; its disbursements stay out \
                 of files until this is resolved"
            ),
        }
    }
}

/// Each is raised once, however often the bank says it.
pub async fn raise(change: &mut Change<'_>, alerts: &[Alert]) -> Result<()> {
    if alerts.is_empty() {
        return Ok(());
    }
    for new in store::insert(&mut change.db, alerts).await? {
        let (kind, alert) = ("bank_alert.raised", BankAlert::from(new));
        change.emit(kind, &alert).await?;
        change.record(Entry::new(kind, &alert.id).detail(&alert.detail).after(&alert));
        change.raised.push(alert);
    }
    Ok(())
}

pub async fn resolve(bank: &Bank, caller: &Caller, id: Uuid, note: &str) -> Result<Stored> {
    let mut change = Change::begin(bank, caller).await?;
    if store::resolve(&mut change.db, id, &caller.subject, note).await? {
        let entry = Entry::new("bank_alert.resolved", id).detail(note);
        let entry = entry.before(&json!({"resolved": false}));
        change.record(entry.after(&json!({"resolved": true, "note": note})));
    }
    let alert = store::get(&mut change.db, id).await?;
    change.commit().await?;
    Ok(alert)
}

/// The first open alert of each kind.
pub async fn warnings_of_file(db: &mut PgConnection, file_id: Uuid) -> Result<Vec<BankWarning>> {
    let open = store::open_of_file(db, file_id).await?;
    Ok(open.iter().map(|alert| warnings::about_file(alert.kind.into(), alert.detail())).collect())
}

impl From<Stored> for BankAlert {
    fn from(alert: Stored) -> Self {
        Self {
            id: alert.id.to_string(),
            code: alert.kind.to_string(),
            detail: alert.detail(),
            bank_file_id: alert.file_id.map(|id| id.to_string()),
            raised_at: alert.raised_at.to_string(),
            resolved_at: alert.resolved_at.map(|at| at.to_string()),
            resolved_by: alert.resolved_by,
            note: alert.note,
        }
    }
}
