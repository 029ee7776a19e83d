//! The ways in which a step of paying or reconciling is turned down.

use platform::{Error, approvals, error::Refusal, input::quoted};
use rules::matching::Unfit;
use uuid::Uuid;

#[derive(Debug, thiserror::Error)]
pub enum Rejection {
    /// The kind of record, as in `bank file`, and the id that was asked for.
    #[error("there is no {} {}", .0, quoted(.1))]
    Unknown(&'static str, String),
    #[error("disbursement {reference} was never sent under the end-to-end id {}", quoted(.id))]
    UnknownPayment { reference: String, id: String },
    #[error("{0}")]
    Missing(&'static str),
    #[error("{0} has no letter or digit that a bank file can hold")]
    UnwritableName(&'static str),
    #[error("this idempotency key made {0} {1}, from a request with other content")]
    KeyReused(&'static str, Uuid),
    #[error("paying account {0} has this number and currency already")]
    AccountExists(Uuid),

    #[error("{0}")]
    NothingToPay(String),
    #[error("the file would differ from the preview with that digest; look at a new preview")]
    PreviewChanged,
    #[error(
        "the databases were restored from a backup, so payments made since may be missing here; \
         import the bank's statements since then, and have an admin confirm the restore"
    )]
    Restored,
    #[error("the ledger was restored from a backup and lacks postings; have an admin repost them")]
    LedgerRestored,
    #[error("bank file {0} is cancelled or rejected, and its disbursements belong in a new one")]
    FileCancelled(Uuid),
    #[error("bank file {0} is marked paid; report a payment that came back as a return")]
    FilePaid(Uuid),
    #[error("the bank has shown a debit or a return of bank file {0}, so it had that file")]
    FileExecuted(Uuid),
    #[error("bank file {0} was never downloaded, so the bank cannot have returned a payment of it")]
    FileNotSent(Uuid),
    #[error("{0}; cancel the file and make another, or download it with `confirm`")]
    FileOutdated(String),
    #[error(
        "bank file {file} needs a second person's approval, and request {approval} is {status}"
    )]
    ApprovalNeeded { file: Uuid, approval: Uuid, status: approvals::Status },
    #[error("{0}; reject the request, which cancels the file, and make another")]
    ChangedBeforeApproval(String),
    #[error("each repayment needs a second person, so no rule can be saved for them")]
    RuleNeedsApproval,
    #[error("bank file {0} is no longer as it was made; cancel it and make another")]
    FileDamaged(Uuid),
    #[error("the ledger has not yet booked the payments of bank file {0}; try again")]
    NotPosted(Uuid),
    #[error("bank file {0} was recovered from the ledger, which does not hold its XML")]
    NoContent(Uuid),
    #[error("bank file {0} was made before files came as CSV")]
    NoCsv(Uuid),
    #[error(
        "bank file {0} has been downloaded; cancel it with `confirm` only if the bank does not \
         have it, or its merchants may be paid twice"
    )]
    Unconfirmed(Uuid),
    #[error(
        "payment {0} was in a file that was cancelled, which has credited the merchant already"
    )]
    PaymentCancelled(String),
    #[error("disbursement {0} is not pending")]
    NotPending(String),
    #[error("the bank has shown the debit of a payment in external payment {0}")]
    PaymentExecuted(Uuid),

    #[error("entry {0} is {1}, and only an unmatched one can be matched or explained")]
    EntryNotOpen(Uuid, String),
    #[error("entry {0} is of an account that is not yours; add it as a paying account first")]
    ForeignEntry(Uuid),
    #[error("{0}")]
    NoMatch(#[from] Unfit),
    #[error("{0}")]
    BadExplanation(String),
}

impl From<Rejection> for Error {
    fn from(rejection: Rejection) -> Self {
        use Rejection::*;
        let detail = rejection.to_string();
        Self::Refused(match rejection {
            Unknown(what, _) => {
                let code = format!("unknown_{}", what.replace(' ', "_")).into();
                Refusal { code, ..Refusal::not_found("", detail) }
            }
            UnknownPayment { .. } => Refusal::not_found("unknown_payment", detail),
            Missing(_) => Refusal::invalid("missing_value", detail),
            UnwritableName(_) => Refusal::invalid("invalid_name", detail),
            KeyReused(..) => Refusal::by_rule("idempotency_conflict", detail),
            AccountExists(_) => Refusal::conflict("paying_account_exists", detail),
            NothingToPay(_) => Refusal::by_rule("nothing_to_pay", detail),
            PreviewChanged => Refusal::conflict("preview_changed", detail),
            Restored | LedgerRestored => Refusal::conflict("restored", detail),
            FileCancelled(_) => Refusal::conflict("bank_file_cancelled", detail),
            FilePaid(_) => Refusal::conflict("bank_file_paid", detail),
            FileExecuted(_) => Refusal::conflict("file_executed", detail),
            FileNotSent(_) => Refusal::conflict("file_not_sent", detail),
            FileOutdated(_) | ChangedBeforeApproval(_) => {
                Refusal::conflict("file_outdated", detail)
            }
            ApprovalNeeded { .. } | RuleNeedsApproval => {
                Refusal::conflict("approval_needed", detail)
            }
            FileDamaged(_) => Refusal::conflict("file_damaged", detail),
            NotPosted(_) => Refusal::unavailable("postings_pending", detail),
            NoContent(_) => Refusal::conflict("bank_file_recovered", detail),
            NoCsv(_) => Refusal::conflict("no_csv", detail),
            Unconfirmed(_) => Refusal::conflict("confirmation_needed", detail),
            PaymentCancelled(_) => Refusal::conflict("payment_cancelled", detail),
            NotPending(_) => Refusal::conflict("not_pending", detail),
            PaymentExecuted(_) => Refusal::conflict("payment_executed", detail),
            EntryNotOpen(..) => Refusal::conflict("entry_not_open", detail),
            ForeignEntry(_) => Refusal::by_rule("foreign_account", detail),
            NoMatch(_) => Refusal::by_rule("no_match", detail),
            BadExplanation(_) => Refusal::by_rule("bad_explanation", detail),
        })
    }
}

/// `what` is the kind of record. A text that is no id names none.
pub fn parse_id(what: &'static str, text: &str) -> Result<Uuid, Error> {
    text.trim().parse().map_err(|_| Rejection::Unknown(what, text.to_owned()).into())
}

pub fn found<T>(what: &'static str, id: Uuid, record: Option<T>) -> Result<T, Error> {
    Ok(record.ok_or_else(|| Rejection::Unknown(what, id.to_string()))?)
}
