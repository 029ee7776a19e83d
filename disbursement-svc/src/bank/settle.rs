//! What becomes of a file and its payments: paid, cancelled or returned. A repeat changes nothing.

use platform::{Result, audit, identity::Caller};
use proto::disbursement as wire;
use serde_json::json;
use sqlx::PgConnection;

use super::{
    Bank, Rejection,
    file::{self, BankFile, Status},
    payment::{self, Cause},
};
use crate::payouts::disbursements::{self, Disbursement};

pub async fn mark_paid(bank: &Bank, caller: &Caller, id: &str) -> Result<BankFile> {
    let mut transaction = super::begin(&bank.pool).await?;
    let mut file = file::store::lock(&mut transaction, id).await?;
    match file.status {
        Status::Paid => return Ok(file),
        Status::Cancelled => return Err(Rejection::FileCancelled(file.id).into()),
        Status::Sent | Status::Preview => {}
    }
    payment::store::mark_paid(&mut transaction, file.id).await?;
    file::store::set_status(&mut transaction, &mut file, Status::Paid).await?;
    announce(bank, &mut transaction, caller, "bank_file.paid", &file).await?;
    transaction.commit().await?;
    Ok(file)
}

/// `confirmed` is the admin's word that the bank does not have the file.
pub async fn cancel(bank: &Bank, caller: &Caller, id: &str, confirmed: bool) -> Result<BankFile> {
    let mut transaction = super::begin(&bank.pool).await?;
    let mut file = file::store::lock(&mut transaction, id).await?;
    match file.status {
        Status::Cancelled => return Ok(file),
        Status::Paid => return Err(Rejection::FilePaid(file.id).into()),
        _ if file.downloaded_at.is_some() && !confirmed => {
            return Err(Rejection::Unconfirmed(file.id).into());
        }
        Status::Sent | Status::Preview => {}
    }
    let ids = payment::store::ids_in_file(&mut transaction, file.id).await?;
    payment::cancel(&mut transaction, &ids, Cause::today(caller)).await?;
    file::store::set_status(&mut transaction, &mut file, Status::Cancelled).await?;
    announce(bank, &mut transaction, caller, "bank_file.cancelled", &file).await?;
    transaction.commit().await?;
    bank.journal.wake();
    Ok(file)
}

/// Answers with the disbursement as it now stands, also for a return that was counted before.
pub async fn report_return(
    bank: &Bank,
    caller: &Caller,
    reference: &str,
    end_to_end_id: &str,
    reason: &str,
) -> Result<Disbursement> {
    let mut transaction = super::begin(&bank.pool).await?;
    let before = disbursements::get(&mut *transaction, reference).await?;
    let id = end_to_end_id.trim().to_ascii_uppercase();
    let state = payment::store::state(&mut transaction, &id, &before.reference).await?;
    match state.as_deref() {
        None => return Err(Rejection::UnknownPayment { reference: before.reference, id }.into()),
        Some("cancelled") => return Err(Rejection::PaymentCancelled(id).into()),
        Some("returned") => return Ok(before),
        Some(_) => {}
    }
    payment::take_back(&mut transaction, std::slice::from_ref(&id), reason, Cause::today(caller))
        .await?;
    let after = disbursements::get(&mut *transaction, &before.reference).await?;
    let kind = "disbursement.returned";
    let mut event = json!(wire::Disbursement::from(after.clone()));
    event["reason"] = reason.into();
    bank.events.emit(&mut transaction, kind, &event).await?;
    let detail = format!("payment {id}, reason: {reason}");
    audit::record(&mut transaction, caller, kind, &after.reference, &detail).await?;
    transaction.commit().await?;
    bank.journal.wake();
    Ok(after)
}

/// Sends the event and writes the audit entry for a step of a file.
pub async fn announce(
    bank: &Bank,
    transaction: &mut PgConnection,
    caller: &Caller,
    kind: &str,
    file: &BankFile,
) -> Result<()> {
    let event = wire::BankFile { skipped: Vec::new(), ..file.clone().into() };
    bank.events.emit(transaction, kind, &event).await?;
    let detail = format!("{} payments, {} EUR", event.count, event.total);
    audit::record(transaction, caller, kind, &file.id.to_string(), &detail).await
}
