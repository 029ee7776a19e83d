//! Every way in which the ledger says no to a well-formed request.

use jiff::Timestamp;
use money::{Currency, Money};
use platform::{error::Refusal, input::quoted};
use tonic::Code;

use crate::account::AccountId;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Rejection {
    #[error("there is no account {}", quoted(.0))]
    UnknownAccount(String),
    #[error("there is no transaction {}", quoted(.0))]
    UnknownTransaction(String),
    #[error("there is no quote {}", quoted(.0))]
    UnknownQuote(String),
    #[error("there is no pending transfer {}", quoted(.0))]
    UnknownPendingTransfer(String),
    #[error("account {0} exists already")]
    AccountExists(AccountId),
    #[error("account {0} is kept in several currencies, so currency must name one")]
    CurrencyNeeded(AccountId),
    #[error("a user may use only their own account")]
    NotOwnAccount,
    #[error("{} is one of the ledger's own accounts, which only the ledger moves", quoted(.0))]
    ReservedAccount(String),
    #[error("sender_id and recipient_id are the same account")]
    SelfPayment,
    #[error("account {account} holds {held}, not {stated}; a quote pays across currencies")]
    CurrencyMismatch { account: AccountId, held: Currency, stated: Currency },
    #[error("insufficient funds: account {account} held less than {} {currency}", .currency.format(*.needed))]
    InsufficientFunds { account: AccountId, needed: i64, currency: Currency, replayed: bool },
    #[error("the balance of account {0} would be too large to store")]
    BalanceOverflow(AccountId),
    #[error("request id {} was used before with other content", quoted(.0))]
    IdempotencyConflict(String),
    #[error("the transaction is reversed already")]
    AlreadyReversed,
    #[error("{0} cannot be reversed")]
    NotReversible(&'static str),
    #[error("only the recipient or an admin may capture or release a pending transfer")]
    NotRecipient,
    #[error("amount is more than the {} {currency} that is pending", .currency.format(*.held))]
    CaptureTooLarge { held: i64, currency: Currency },
    #[error("the pending transfer is captured already")]
    AlreadyCaptured,
    #[error("the pending transfer is released already")]
    AlreadyReleased,
    #[error("the pending transfer has expired")]
    AlreadyExpired,
    #[error("nothing was booked, since transfers[{index}] (request_id {}) was refused: {cause}", quoted(.request_id))]
    BatchFailed { index: usize, request_id: String, cause: Box<Refusal> },
    #[error("{0}")]
    InvalidPosting(String),
    #[error("the quote is paid already")]
    QuoteUsed,
    #[error("the quote expired at {0}; ask for a new one")]
    QuoteExpired(Timestamp),
    #[error("both accounts hold {0}, so a transfer needs no quote")]
    SameCurrency(Currency),
    #[error("there is no rate from {0} to {1}")]
    MissingRate(Currency, Currency),
    #[error("the latest rate from {0} to {1} is dated {2}, which is too old")]
    StaleRate(Currency, Currency, Timestamp),
    #[error("the rates are dated {0}, which is in the future")]
    FutureRate(Timestamp),
    #[error("{0} is worth less than the smallest amount of {1}")]
    TargetZero(Money, Currency),
    #[error("{0} is worth more than the largest amount of {1}")]
    TargetTooLarge(Money, Currency),
    #[error("the ledger has more waiting than it can take; try again shortly")]
    Overloaded,
    #[error("the ledger did not finish in time; try again under the same request id")]
    Unfinished,
}

impl Rejection {
    /// An atomic batch fails for its transfer at `index`, counted from 0.
    pub fn batch_failed(index: usize, request_id: &str, cause: Refusal) -> Self {
        Self::BatchFailed { index, request_id: request_id.to_owned(), cause: Box::new(cause) }
    }
}

impl From<Rejection> for Refusal {
    fn from(rejection: Rejection) -> Self {
        use Rejection::*;
        let detail = rejection.to_string();
        match rejection {
            CurrencyNeeded(_) => Self::invalid("currency_needed", detail),
            SelfPayment => Self::invalid("self_payment", detail),
            InvalidPosting(_) => Self::invalid("invalid_posting", detail),
            NotOwnAccount | NotRecipient => Self::forbidden("forbidden", detail),
            UnknownAccount(_) => Self::not_found("unknown_account", detail),
            UnknownTransaction(_) => Self::not_found("unknown_transaction", detail),
            UnknownQuote(_) => Self::not_found("unknown_quote", detail),
            UnknownPendingTransfer(_) => Self::not_found("unknown_pending_transfer", detail),
            AccountExists(_) => Self::conflict("account_exists", detail),
            AlreadyReversed => Self::conflict("already_reversed", detail),
            QuoteUsed => Self::conflict("quote_used", detail),
            AlreadyCaptured => Self::conflict("already_captured", detail),
            AlreadyReleased => Self::conflict("already_released", detail),
            AlreadyExpired => Self::conflict("already_expired", detail),
            CaptureTooLarge { .. } => Self::by_rule("capture_too_large", detail),
            BatchFailed { cause, .. } if cause.kind == Code::PermissionDenied => {
                Self::forbidden("forbidden", detail)
            }
            BatchFailed { cause, .. } => Self { code: cause.code, ..Self::by_rule("", detail) },
            ReservedAccount(_) => Self::by_rule("reserved_account", detail),
            CurrencyMismatch { .. } => Self::by_rule("currency_mismatch", detail),
            InsufficientFunds { replayed, .. } => {
                Self { replayed, ..Self::by_rule("insufficient_funds", detail) }
            }
            BalanceOverflow(_) => Self::by_rule("balance_overflow", detail),
            IdempotencyConflict(_) => Self::by_rule("idempotency_conflict", detail),
            NotReversible(_) => Self::by_rule("not_reversible", detail),
            QuoteExpired(_) => Self::by_rule("quote_expired", detail),
            SameCurrency(_) => Self::by_rule("same_currency", detail),
            MissingRate(..) => Self::by_rule("missing_rate", detail),
            StaleRate(..) => Self::by_rule("stale_rate", detail),
            FutureRate(_) => Self::by_rule("future_rate", detail),
            TargetZero(..) => Self::by_rule("target_zero", detail),
            TargetTooLarge(..) => Self::by_rule("target_too_large", detail),
            Overloaded => Self::unavailable("overloaded", detail),
            Unfinished => Self::unavailable("unavailable", detail),
        }
    }
}

impl From<Rejection> for platform::Error {
    fn from(rejection: Rejection) -> Self {
        Refusal::from(rejection).into()
    }
}

impl From<Rejection> for tonic::Status {
    fn from(rejection: Rejection) -> Self {
        Refusal::from(rejection).into()
    }
}
