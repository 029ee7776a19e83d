//! A merchant asks for new bank details. They take effect only when an admin approves them.

use jiff::{SignedDuration, Timestamp};
use money::Currency;
use platform::{
    Error, Result,
    approvals::{self, Approvals, Gate, Kind, Proposal, Status},
    error::Refusal,
    identity::{Caller, Role},
};
use proto::{
    common::Approval,
    disbursement::{BankDetailsRequest, NewBankDetails},
};
use sqlx::PgPool;

use super::{Draft, draft, notices, proposal, terms::Terms};
use crate::{asked::Asked, outbox};

const ACTION: &str = "merchant.request_bank_details";
const LISTED: i64 = 10;
/// Each one calls for an admin's attention.
const MAX_IN_A_DAY: usize = 5;

/// A new request takes the place of one that still waits.
pub async fn ask(
    pool: &PgPool,
    approvals: &Approvals,
    caller: &Caller,
    details: NewBankDetails,
) -> Result<BankDetailsRequest> {
    let mut transaction = pool.begin().await?;
    let before = super::get_visible(&mut *transaction, caller, &details.reference).await?.terms;
    let after = draft::apply(&as_draft(&details), Some(&before), Currency::EUR)?;
    check(&before, &after)?;

    let (asked, proposal) = (Asked::NewBankDetails(details), describe(&before, &after));
    let filed =
        approvals.file(&mut transaction, caller, &asked, Kind::BankDetails, &proposal).await?;
    let latest = approvals.latest(&mut transaction, ACTION, &before.reference, LISTED).await?;
    if !filed.repeated && latest.iter().filter(|it| is_within_a_day(it)).count() > MAX_IN_A_DAY {
        let detail = format!("new bank details can be asked for {MAX_IN_A_DAY} times in a day");
        return Err(Refusal::by_rule("too_many_requests", detail).into());
    }
    if !filed.repeated {
        outbox::queue(&mut transaction, &[notices::bank_details_asked_for(&before, &after)])
            .await?;
    }
    let mut own = None;
    for request in latest {
        let id = request.id.parse().map_err(Error::internal)?;
        if id == filed.id {
            own = Some(request);
        } else if request.status == Status::Pending.to_string() {
            approvals::outdate(&mut transaction, id, "other details were asked for since").await?;
        }
    }
    transaction.commit().await?;
    own.map(as_shown).ok_or_else(|| Error::internal("a request that was just stored is missing"))
}

pub async fn list(
    pool: &PgPool,
    approvals: &Approvals,
    caller: &Caller,
    reference: &str,
) -> Result<Vec<BankDetailsRequest>> {
    let mut connection = pool.acquire().await?;
    let merchant = super::get_visible(&mut *connection, caller, reference).await?;
    let latest = approvals.latest(&mut connection, ACTION, &merchant.terms.reference, LISTED);
    Ok(latest.await?.into_iter().map(as_shown).collect())
}

/// On approval. Only an admin changes bank details, so the change is the approver's.
pub async fn apply(pool: &PgPool, gate: &Gate, details: &NewBankDetails) -> Result<()> {
    let admin = gate.approver().ok_or_else(|| Error::internal("nobody has approved this"))?;
    let mut transaction = pool.begin().await?;
    let (before, audited) =
        super::change_terms(&mut transaction, admin, &as_draft(details), false).await?;
    audited.record(&mut transaction, admin).await?;
    let after = super::get(&mut *transaction, &details.reference).await?;
    gate.commit(transaction, Some(describe(&before.terms, &after.terms))).await
}

/// What is left out is cleared, so that nothing of the old account stays with the new one.
fn as_draft(details: &NewBankDetails) -> Draft {
    let whole = |given: &str| Some(given.to_owned());
    Draft {
        reference: details.reference.clone(),
        name: whole(&details.name),
        iban: whole(details.iban()),
        bic: whole(details.bic()),
        account_number: whole(details.account_number()),
        bank_code: whole(details.bank_code()),
        ..Draft::default()
    }
}

fn check(before: &Terms, after: &Terms) -> Result<(), Refusal> {
    let bank = &after.bank;
    if bank.name.is_none() {
        return Err(Refusal::invalid("missing_value", "name is empty"));
    }
    if bank.iban.is_some() == bank.account_number.is_some() {
        return Err(Refusal::invalid("missing_value", "give either iban or account_number"));
    }
    if *bank == before.bank {
        return Err(Refusal::by_rule("same_bank_details", "these are the bank details in force"));
    }
    Ok(())
}

fn describe(before: &Terms, after: &Terms) -> Proposal {
    let reference = &before.reference;
    Proposal {
        summary: format!("Pay {reference} to new bank details"),
        changes: proposal::changes(Some(before), after),
        basis: before.values(),
        ..Proposal::new(ACTION, Kind::BankDetails, Role::Admin, reference)
    }
}

fn is_within_a_day(request: &Approval) -> bool {
    let a_day_ago = Timestamp::now() - SignedDuration::from_hours(24);
    request.requested_at.parse::<Timestamp>().is_ok_and(|asked| asked > a_day_ago)
}

/// Without the names and notes of staff.
fn as_shown(request: Approval) -> BankDetailsRequest {
    let Approval { id, status, requested_at, decided_at, changes, .. } = request;
    BankDetailsRequest { approval_id: id, status, requested_at, decided_at, changes }
}
