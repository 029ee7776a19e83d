//! A checked request to move money, or to set it aside.

use jiff::{Timestamp, civil::Date};
use money::{Currency, Money};
use platform::{
    error::Refusal,
    identity::{Caller, PAYMENT_SVC},
    input,
};
use uuid::Uuid;

use super::{Exchange, Kind, Leg, Movement, Posting, Transaction, fingerprint};
use crate::{account::AccountId, quote::Quote, rejection::Rejection};

pub const MAX_REQUEST_ID_CHARS: usize = 255;
const MAX_MESSAGE_CHARS: usize = 128;

/// What comes with any request.
#[derive(Debug, Clone)]
pub struct Note {
    pub request_id: String,
    pub message: String,
    pub actor: String,
}

impl Note {
    pub fn new(
        caller: &Caller,
        request_id: String,
        message: Option<String>,
    ) -> Result<Self, Refusal> {
        let message = message.unwrap_or_default();
        input::id("request_id", &request_id, MAX_REQUEST_ID_CHARS)?;
        input::text("message", &message, MAX_MESSAGE_CHARS)?;
        Ok(Self { request_id, message, actor: caller.subject.clone() })
    }

    fn movement(
        self,
        kind: Kind,
        [sender, recipient]: [AccountId; 2],
        amount: i64,
        currency: Currency,
    ) -> Movement {
        Movement {
            kind,
            request_id: self.request_id,
            sender,
            recipient,
            amount,
            currency,
            message: self.message,
            actor: self.actor,
            settles: None,
            exchange: None,
            expires_in: None,
        }
    }
}

/// Owns the request ids that belong to no account. The number is its advisory lock.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Route {
    Reversals = 1,
    Postings = 2,
    Journal = 3,
}

#[derive(Debug, Clone)]
pub struct Instruction {
    /// The transaction's id, which follows from the request id and its owner.
    pub id: Uuid,
    /// Equal for requests that ask for the same thing.
    pub fingerprint: Uuid,
    pub movement: Movement,
    /// The legs of a posting or a journal entry.
    pub posting: Option<Box<Posting>>,
    pub(super) quote_expires_at: Option<Timestamp>,
    /// What the pending transfer that this ends had set aside.
    frees: i64,
}

impl Instruction {
    /// With `expires_in`, in seconds, it is a pending transfer.
    pub fn transfer(
        note: Note,
        [sender, recipient]: [AccountId; 2],
        amount: Money,
        expires_in: Option<i32>,
    ) -> Result<Self, Rejection> {
        if sender == recipient {
            return Err(Rejection::SelfPayment);
        }
        let kind = if expires_in.is_some() { Kind::Pending } else { Kind::Transfer };
        let movement = note.movement(kind, [sender, recipient], amount.minor(), amount.currency());
        Ok(Self::new(Movement { expires_in, ..movement }))
    }

    pub fn deposit(note: Note, account: AccountId, amount: Money) -> Self {
        let parties = [AccountId::FUNDING.clone(), account];
        Self::new(note.movement(Kind::Deposit, parties, amount.minor(), amount.currency()))
    }

    pub fn withdrawal(note: Note, account: AccountId, amount: Money) -> Self {
        let parties = [account, AccountId::FUNDING.clone()];
        Self::new(note.movement(Kind::Withdrawal, parties, amount.minor(), amount.currency()))
    }

    pub fn conversion(note: Note, quote: Quote) -> Self {
        let parties = [quote.sender, quote.recipient];
        let movement = Movement {
            settles: Some(quote.id),
            exchange: Some(quote.target),
            ..note.movement(
                Kind::Conversion,
                parties,
                quote.source.minor(),
                quote.source.currency(),
            )
        };
        Self { quote_expires_at: Some(quote.expires_at), ..Self::new(movement) }
    }

    /// Moves the original amounts back.
    pub fn reversal(note: Note, original: Transaction) -> Result<Self, Rejection> {
        let Movement { kind, sender, recipient, amount, currency, exchange, .. } =
            original.movement;
        check_reversible(kind)?;
        let (received, received_in) = match exchange {
            Some(target) => (target.amount, target.currency),
            None => (amount, currency),
        };
        Ok(Self::new(Movement {
            settles: Some(original.id),
            exchange: exchange.map(|exchange| Exchange { amount, currency, ..exchange }),
            ..note.movement(Kind::Reversal, [recipient, sender], received, received_in)
        }))
    }

    /// Pays `amount` minor units of a pending transfer, and frees the rest.
    pub fn capture(note: Note, pending: &Transaction, amount: i64) -> Result<Self, Rejection> {
        let Movement { amount: held, currency, .. } = pending.movement;
        if amount > held {
            return Err(Rejection::CaptureTooLarge { held, currency });
        }
        Ok(Self::ending(Kind::Capture, note, pending, amount))
    }

    pub fn release(note: Note, pending: &Transaction) -> Self {
        Self::ending(Kind::Release, note, pending, pending.movement.amount)
    }

    /// The same instruction on every replica, so a second one is a repeat of the first.
    pub fn expiry(pending: &Transaction) -> Self {
        let note = Note {
            request_id: pending.id.to_string(),
            message: String::new(),
            actor: PAYMENT_SVC.to_owned(),
        };
        Self::ending(Kind::Expiry, note, pending, pending.movement.amount)
    }

    pub fn posting(note: Note, currency: Currency, posting: Posting) -> Self {
        let movement = note.movement(Kind::Posting, posting.parties(), posting.amount, currency);
        let fingerprint = fingerprint::of_posting(&movement, &posting);
        Self { fingerprint, posting: Some(Box::new(posting)), ..Self::new(movement) }
    }

    pub fn journal_entry(note: Note, currency: Currency, posting: Posting) -> Self {
        let movement = note.movement(Kind::Journal, posting.parties(), posting.amount, currency);
        let fingerprint = fingerprint::of_journal_entry(&movement, &posting);
        Self { fingerprint, posting: Some(Box::new(posting)), ..Self::new(movement) }
    }

    /// The end of a pending transfer keeps its parties and its message.
    fn ending(kind: Kind, note: Note, pending: &Transaction, amount: i64) -> Self {
        let Movement { sender, recipient, currency, message, .. } = pending.movement.clone();
        let movement = Movement {
            settles: Some(pending.id),
            message,
            ..note.movement(kind, [sender, recipient], amount, currency)
        };
        Self { frees: pending.movement.amount, ..Self::new(movement) }
    }

    fn new(movement: Movement) -> Self {
        Self {
            id: fingerprint::transaction_id(&movement),
            fingerprint: fingerprint::of_movement(&movement),
            movement,
            posting: None,
            quote_expires_at: None,
            frees: 0,
        }
    }

    /// One leg for each account that it needs.
    pub(super) fn legs(&self) -> Vec<Leg<'_>> {
        let movement = &self.movement;
        match movement.kind {
            Kind::Transfer
            | Kind::Conversion
            | Kind::Deposit
            | Kind::Withdrawal
            | Kind::Reversal => movement.payment_legs(),
            Kind::Pending => movement.party_legs(0, movement.amount),
            Kind::Capture => movement.party_legs(movement.amount, -self.frees),
            Kind::Release | Kind::Expiry => movement.party_legs(0, -self.frees),
            Kind::Posting | Kind::Journal => {
                let totals = self.posting.iter().flat_map(|posting| &posting.totals);
                totals.map(|(id, &total)| Leg::new(id, movement.currency, total)).collect()
            }
        }
    }

    /// Its legs on `system:` and `merchant:` accounts, one for each category.
    pub(super) fn internal_legs(&self) -> Vec<Leg<'_>> {
        let movement = &self.movement;
        match movement.kind {
            Kind::Transfer | Kind::Pending | Kind::Capture | Kind::Release | Kind::Expiry => vec![],
            Kind::Conversion | Kind::Deposit | Kind::Withdrawal | Kind::Reversal => {
                let legs = movement.payment_legs().into_iter();
                legs.filter(|leg| leg.account.is_internal()).collect()
            }
            Kind::Posting | Kind::Journal => {
                let listed = self.posting.iter().flat_map(|posting| posting.legs());
                let legs = listed.map(|leg| Leg {
                    category: &leg.category,
                    ..Leg::new(&leg.account, movement.currency, leg.change)
                });
                legs.collect()
            }
        }
    }

    /// Empty unless it is a posting whose sender has said what it is for.
    pub fn posting_kind(&self) -> &str {
        self.posting.as_ref().map_or("", |posting| &posting.kind)
    }

    /// The day that it counts for in the books.
    pub(super) fn effective_date(&self, booked_at: Timestamp) -> Date {
        let stated = self.posting.as_ref().and_then(|posting| posting.effective_date);
        stated.unwrap_or_else(|| input::utc_date(booked_at))
    }

    /// None where a lock on its accounts already keeps others from using its request id.
    pub(super) fn route(&self) -> Option<Route> {
        match self.movement.kind {
            Kind::Reversal => Some(Route::Reversals),
            Kind::Posting => Some(Route::Postings),
            Kind::Journal => Some(Route::Journal),
            Kind::Transfer | Kind::Conversion | Kind::Deposit | Kind::Withdrawal => None,
            Kind::Pending | Kind::Capture | Kind::Release | Kind::Expiry => None,
        }
    }
}

fn check_reversible(kind: Kind) -> Result<(), Rejection> {
    let what = match kind {
        Kind::Transfer | Kind::Conversion | Kind::Deposit | Kind::Withdrawal | Kind::Capture => {
            return Ok(());
        }
        Kind::Reversal => "a reversal",
        Kind::Posting => "a posting",
        Kind::Journal => "a journal entry",
        Kind::Pending | Kind::Release | Kind::Expiry => "a pending transfer that was not captured",
    };
    Err(Rejection::NotReversible(what))
}
