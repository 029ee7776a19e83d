//! A bank file that needs a second person. It is made as usual, and only its way out waits.

use platform::{
    Result,
    approvals::{self, Gate, Kind, Proposal, Rejecting, change},
    identity::Role,
};
use serde_json::json;
use uuid::Uuid;

use super::{
    Bank, Change, Rejection, accounts,
    file::{self, BankFile, Status},
    settle, warnings,
};
use crate::asked::{Asked, BankStep};

/// Stores the request for a new file, if it needs one.
pub(super) async fn ask_if_needed(change: &mut Change<'_>, file: &mut BankFile) -> Result<()> {
    let Some(kind) = needed(change, file).await? else { return Ok(()) };
    let asked = Asked::from(BankStep::DownloadFile { id: file.id });
    let (approvals, proposal) = (change.approvals(), proposal(file));
    let filed = approvals.file(&mut change.db, change.caller, &asked, kind, &proposal).await?;
    file.approval_id = Some(filed.id);
    file.approval_status = Some(approvals::Status::Pending);
    Ok(())
}

async fn needed(change: &mut Change<'_>, file: &BankFile) -> Result<Option<Kind>> {
    if change.approvals().requires(Kind::BankFiles) {
        return Ok(Some(Kind::BankFiles));
    }
    if !change.approvals().requires(Kind::BankDetails) || file.paying_account_id.is_some() {
        return Ok(None);
    }
    // A debtor that is given with the file is a paying account that nobody else has seen.
    let stored = accounts::store::spelled(&mut change.db, &file.debtor_iban, file.currency.code());
    let is_known = stored.await?.is_some_and(|account| account == file.debtor_iban);
    Ok((!is_known).then_some(Kind::BankDetails))
}

/// Refuses a file that needs an approval which it does not have.
pub(super) fn check_approved(file: &BankFile) -> Result<(), Rejection> {
    match file.approval_id.zip(file.approval_status) {
        None | Some((_, approvals::Status::Approved)) => Ok(()),
        Some((approval, status)) => {
            Err(Rejection::ApprovalNeeded { file: file.id, approval, status })
        }
    }
}

pub(super) async fn approve(bank: &Bank, gate: &Gate, id: Uuid) -> Result<()> {
    let mut change = Change::begin(bank, gate.caller()).await?;
    let file = file::store::get(&mut *change.db, id).await?;
    if matches!(file.status, Status::Cancelled | Status::Rejected) {
        return Err(Rejection::FileCancelled(id).into());
    }
    if let Some(warning) = warnings::changed_since(&mut change.db, id).await? {
        let what = format!("{} ({})", warning.detail, warning.merchant_references.join(", "));
        return Err(Rejection::ChangedBeforeApproval(what).into());
    }
    change.commit_through(gate, Some(proposal(&file))).await
}

/// The file can never go out now, so it is cancelled, and its disbursements are pending again.
pub async fn reject(bank: &Bank, rejecting: &Rejecting, id: Uuid) -> Result<()> {
    let mut change = Change::begin(bank, rejecting.rejecter()).await?;
    rejecting.record(&mut change.db).await?;
    settle::cancel_in(&mut change, id, false).await?;
    change.commit().await
}

/// The payments themselves are in the file's own list, which never changes. `digest` covers them.
fn proposal(file: &BankFile) -> Proposal {
    let total = format!("{} {}", file.currency.format(file.total), file.currency);
    let mut changes = vec![
        change(file::WHAT, "total", &total),
        change(file::WHAT, "payments", file.count),
        change(file::WHAT, "paid_by", &file.debtor_name),
        change(file::WHAT, "paid_from", &file.debtor_iban),
    ];
    changes.extend(file.debtor_bic.iter().map(|bic| change(file::WHAT, "bic", bic)));
    changes.push(change(file::WHAT, "execution_date", file.execution_date));
    for warning in &file.warnings.0 {
        let text = match warning.merchant_references.as_slice() {
            [] => warning.detail.clone(),
            merchants => format!("{}: {}", warning.detail, merchants.join(", ")),
        };
        changes.push(change(file::WHAT, "warning", text));
    }
    Proposal {
        summary: format!("Send a bank file of {total}, for {} to {}", file.from_date, file.to_date),
        changes,
        basis: json!([file.id, file.digest]),
        ..Proposal::new("bank_file.download", Kind::BankFiles, Role::Operator, file.id)
    }
}
