//! What becomes of a file and its payments: paid, cancelled or returned. A repeat changes nothing.

use platform::{Result, audit, identity::Caller};
use proto::disbursement as wire;
use serde_json::json;
use sqlx::PgConnection;

use super::{
    Rejection,
    file::{self, BankFile, Status},
    payment,
};
use crate::{
    app::App,
    disbursement::{self, Disbursement},
};

pub async fn mark_paid(app: &App, caller: &Caller, id: &str) -> Result<BankFile> {
    let mut transaction = super::begin(&app.pool).await?;
    let mut file = file::lock(&mut transaction, id).await?;
    match file.status {
        Status::Paid => return Ok(file),
        Status::Cancelled => return Err(Rejection::FileCancelled(file.id).into()),
        Status::Sent | Status::Preview => {}
    }
    sqlx::query(
        "update disbursements d set status = 'paid' from bank_payments p
         where p.file_id = $1 and p.state = 'live' and d.reference = p.disbursement",
    )
    .bind(file.id)
    .execute(&mut *transaction)
    .await?;
    set_status(&mut transaction, &mut file, Status::Paid).await?;
    announce(app, &mut transaction, caller, "bank_file.paid", &file).await?;
    transaction.commit().await?;
    Ok(file)
}

/// `confirmed` is the admin's word that the bank does not have the file.
pub async fn cancel(app: &App, caller: &Caller, id: &str, confirmed: bool) -> Result<BankFile> {
    let mut transaction = super::begin(&app.pool).await?;
    let mut file = file::lock(&mut transaction, id).await?;
    match file.status {
        Status::Cancelled => return Ok(file),
        Status::Paid => return Err(Rejection::FilePaid(file.id).into()),
        _ if file.downloaded_at.is_some() && !confirmed => {
            return Err(Rejection::Unconfirmed(file.id).into());
        }
        Status::Sent | Status::Preview => {}
    }
    let ids = sqlx::query_scalar("select end_to_end_id from bank_payments where file_id = $1");
    let ids = ids.bind(file.id).fetch_all(&mut *transaction).await?;
    payment::cancel(&mut transaction, &ids).await?;
    set_status(&mut transaction, &mut file, Status::Cancelled).await?;
    announce(app, &mut transaction, caller, "bank_file.cancelled", &file).await?;
    transaction.commit().await?;
    app.outbox.wake();
    Ok(file)
}

/// Answers with the disbursement as it now stands, also for a return that was counted before.
pub async fn report_return(
    app: &App,
    caller: &Caller,
    reference: &str,
    end_to_end_id: &str,
    reason: &str,
) -> Result<Disbursement> {
    let mut transaction = super::begin(&app.pool).await?;
    let before = disbursement::get(&mut *transaction, reference).await?;
    let id = end_to_end_id.trim().to_ascii_uppercase();
    let state: Option<String> = sqlx::query_scalar(
        "select state from bank_payments where end_to_end_id = $1 and disbursement = $2",
    )
    .bind(&id)
    .bind(&before.reference)
    .fetch_optional(&mut *transaction)
    .await?;
    match state.as_deref() {
        None => return Err(Rejection::UnknownPayment { reference: before.reference, id }.into()),
        Some("cancelled") => return Err(Rejection::PaymentCancelled(id).into()),
        Some("returned") => return Ok(before),
        Some(_) => {}
    }
    payment::take_back(&mut transaction, std::slice::from_ref(&id), reason).await?;
    let after = disbursement::get(&mut *transaction, &before.reference).await?;
    let (kind, mut event) =
        ("disbursement.returned", json!(wire::Disbursement::from(after.clone())));
    event["reason"] = reason.into();
    app.events.emit(&mut transaction, kind, &event).await?;
    let detail = format!("payment {id}, reason: {reason}");
    audit::record(&mut transaction, caller, kind, &after.reference, &detail).await?;
    transaction.commit().await?;
    app.outbox.wake();
    Ok(after)
}

async fn set_status(db: &mut PgConnection, file: &mut BankFile, status: Status) -> Result<()> {
    file.status = status;
    let update = sqlx::query("update bank_files set status = $2 where id = $1");
    update.bind(file.id).bind(status).execute(db).await?;
    Ok(())
}

/// Sends the event and writes the audit entry for a step of a file.
pub async fn announce(
    app: &App,
    transaction: &mut PgConnection,
    caller: &Caller,
    kind: &str,
    file: &BankFile,
) -> Result<()> {
    let event = wire::BankFile { skipped: Vec::new(), ..file.clone().into() };
    app.events.emit(transaction, kind, &event).await?;
    let detail = format!("{} payments, {} EUR", event.count, event.total);
    audit::record(transaction, caller, kind, &file.id.to_string(), &detail).await
}
