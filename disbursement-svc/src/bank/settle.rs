//! A person's word on a file or a payment: paid, cancelled or returned. What the bank has shown
//! outranks it, and a repeat changes nothing.

use platform::{Result, approvals, identity::Caller};
use proto::disbursement as wire;
use rules::{
    matching::{Alert, AlertKind},
    payment_state::PaymentStatus,
};
use uuid::Uuid;

use super::{
    Bank, Change, Rejection, alerts,
    file::{self, BankFile, Status},
    file_approval, matching,
    payment::{self, Ending},
    restore,
};
use crate::payouts::disbursements::{self, Disbursement};

pub async fn mark_paid(bank: &Bank, caller: &Caller, id: Uuid) -> Result<wire::BankFile> {
    let mut change = Change::begin(bank, caller).await?;
    let mut file = file::store::get(&mut *change.db, id).await?;
    match file.status {
        Status::Cancelled | Status::Rejected => return Err(Rejection::FileCancelled(id).into()),
        Status::Paid | Status::Preview => {}
        Status::Sent => {
            file_approval::check_approved(&file)?;
            let paid_on = change.today.min(*file.execution_date);
            let paid = payment::store::set_paid(&mut change.db, id, Some(paid_on)).await?;
            payment::follow_statuses(&mut change, &paid).await?;
            set_status(&mut change, &mut file, Status::Paid).await?;
        }
    }
    finish(change, id).await
}

pub async fn mark_unpaid(bank: &Bank, caller: &Caller, id: Uuid) -> Result<wire::BankFile> {
    let mut change = Change::begin(bank, caller).await?;
    let mut file = file::store::get(&mut *change.db, id).await?;
    if payment::store::group(&mut change.db, id).await?.has_debit {
        return Err(Rejection::FileExecuted(id).into());
    }
    match file.status {
        Status::Cancelled | Status::Rejected => return Err(Rejection::FileCancelled(id).into()),
        Status::Sent | Status::Preview => {}
        Status::Paid => {
            let sent = payment::store::set_paid(&mut change.db, id, None).await?;
            payment::follow_statuses(&mut change, &sent).await?;
            set_status(&mut change, &mut file, Status::Sent).await?;
        }
    }
    finish(change, id).await
}

/// `confirmed` is the admin's word that the bank does not have the file.
pub async fn cancel(
    bank: &Bank,
    caller: &Caller,
    id: Uuid,
    confirmed: bool,
) -> Result<wire::BankFile> {
    let mut change = Change::begin(bank, caller).await?;
    cancel_in(&mut change, id, confirmed).await?;
    finish(change, id).await
}

pub async fn cancel_in(change: &mut Change<'_>, id: Uuid, confirmed: bool) -> Result<()> {
    let mut file = file::store::get(&mut *change.db, id).await?;
    let payments = payment::store::group(&mut change.db, id).await?;
    // A backup does not know of a download that came after it.
    let may_have_left =
        file.downloaded_at.is_some() || restore::is_unconfirmed(&mut change.db).await?;
    match file.status {
        Status::Cancelled | Status::Rejected if !payments.has_debit => return Ok(()),
        _ if payments.has_debit || payments.has_return => {
            return Err(Rejection::FileExecuted(id).into());
        }
        Status::Paid => return Err(Rejection::FilePaid(id).into()),
        _ if may_have_left && !confirmed => return Err(Rejection::Unconfirmed(id).into()),
        _ => {}
    }
    let today = change.today;
    let endings: Vec<Ending> =
        payments.live.into_iter().map(|id| Ending::cancelled(id, today)).collect();
    payment::cancel(change, &endings).await?;
    set_status(change, &mut file, Status::Cancelled).await?;
    // A debit of an earlier try may have been waiting for these disbursements to be free.
    matching::match_open_entries(change).await
}

/// Answers with the disbursement as it now stands, also for a return that was counted before.
pub async fn report_return(
    bank: &Bank,
    caller: &Caller,
    reference: &str,
    end_to_end_id: &str,
    reason: &str,
) -> Result<Disbursement> {
    let mut change = Change::begin(bank, caller).await?;
    let reference = disbursements::get(&mut *change.db, reference).await?.reference;
    let id = end_to_end_id.trim().to_ascii_uppercase();
    let Some(standing) = payment::store::standing(&mut change.db, &id, &reference).await? else {
        return Err(Rejection::UnknownPayment { reference, id }.into());
    };
    let file = match standing.file_id {
        Some(file_id) => Some(file::store::get(&mut *change.db, file_id).await?),
        None => None,
    };
    let unsent_file =
        file.as_ref().filter(|file| file.downloaded_at.is_none() && !standing.executed);
    match (standing.status, unsent_file) {
        (PaymentStatus::Returned, _) => {}
        (PaymentStatus::Cancelled, Some(_)) => return Err(Rejection::PaymentCancelled(id).into()),
        (PaymentStatus::Cancelled, None) => {
            // So the bank had the file after all, and may have made its other payments.
            if let Some(subject) = file.and_then(|file| file.message_id) {
                let kind = AlertKind::CancelledFileExecuted;
                alerts::raise(&mut change, &[Alert { kind, file: Some(subject.clone()), subject }])
                    .await?;
                change.commit().await?;
            }
            return Err(Rejection::PaymentCancelled(id).into());
        }
        (PaymentStatus::Sent | PaymentStatus::Paid, Some(file)) => {
            return Err(Rejection::FileNotSent(file.id).into());
        }
        (PaymentStatus::Sent | PaymentStatus::Paid, None) => {
            let returned = Ending::returned(id, change.today, reason);
            payment::take_back(&mut change, &[returned]).await?;
            // The debit of its file may have been waiting for this to add up.
            matching::match_open_entries(&mut change).await?;
        }
    }
    let after = disbursements::get(&mut *change.db, &reference).await?;
    change.commit().await?;
    Ok(after)
}

/// Gives each file that has no payment left on its way the status that follows from that.
pub async fn close_settled_files(change: &mut Change<'_>) -> Result<()> {
    for (id, status) in file::store::settled(&mut change.db).await? {
        let mut file = file::store::get(&mut *change.db, id).await?;
        set_status(change, &mut file, status).await?;
    }
    Ok(())
}

pub async fn set_status(
    change: &mut Change<'_>,
    file: &mut BankFile,
    status: Status,
) -> Result<()> {
    let kind = match status {
        Status::Paid => "bank_file.paid",
        Status::Cancelled => "bank_file.cancelled",
        Status::Rejected => "bank_file.rejected",
        Status::Sent | Status::Preview => "bank_file.unpaid",
    };
    let before = file.status;
    file::store::set_status(&mut change.db, file, status).await?;
    if let (Some(id), Status::Cancelled | Status::Rejected) = (file.approval_id, status) {
        approvals::outdate(&mut change.db, id, &format!("the file is {status}")).await?;
    }
    file::announce_status(change, kind, file, before).await
}

async fn finish(mut change: Change<'_>, id: Uuid) -> Result<wire::BankFile> {
    let file = file::store::get(&mut *change.db, id).await?;
    let shown = file::as_it_stands(&mut change.db, file).await?;
    change.commit().await?;
    Ok(shown)
}
