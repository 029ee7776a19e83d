//! A checked request to move money, with the two hashes that make it safe to send again.

use std::collections::BTreeMap;

use jiff::Timestamp;
use money::{Currency, Money};
use platform::{error::Refusal, input};
use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::{Exchange, Kind, Leg, Movement, Transaction};
use crate::{account::AccountId, quote::Quote, rejection::Rejection};

pub const MAX_REQUEST_ID_CHARS: usize = 255;
const MAX_MESSAGE_CHARS: usize = 128;

/// What the caller writes on any request.
#[derive(Debug, Clone)]
pub struct Note {
    pub request_id: String,
    pub message: String,
}

impl Note {
    pub fn new(request_id: impl Into<String>, message: Option<String>) -> Result<Self, Refusal> {
        let note = Self { request_id: request_id.into(), message: message.unwrap_or_default() };
        input::id("request_id", &note.request_id, MAX_REQUEST_ID_CHARS)?;
        input::text("message", &note.message, MAX_MESSAGE_CHARS)?;
        Ok(note)
    }

    fn moving(self, kind: Kind, parties: [AccountId; 2], minor: i64, of: Currency) -> Movement {
        let (Self { request_id, message }, [sender, recipient]) = (self, parties);
        Movement {
            kind,
            request_id,
            sender,
            recipient,
            amount: minor,
            currency: of,
            message,
            settles: None,
            exchange: None,
        }
    }
}

/// Owns the request ids that belong to no account. The number is its advisory lock.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Route {
    Reversals = 1,
    Postings = 2,
}

#[derive(Debug, Clone)]
pub struct Instruction {
    /// The transaction's id, which follows from the request id and its owner.
    pub id: Uuid,
    /// Equal for requests that ask for the same thing.
    pub fingerprint: Uuid,
    pub movement: Movement,
    pub expires_at: Option<Timestamp>,
    posting_legs: BTreeMap<AccountId, i64>,
}

impl Instruction {
    pub fn transfer(
        note: Note,
        sender: AccountId,
        recipient: AccountId,
        amount: Money,
    ) -> Result<Self, Rejection> {
        if sender == recipient {
            return Err(Rejection::SelfPayment);
        }
        Ok(Self::plain(Kind::Transfer, note, [sender, recipient], amount))
    }

    pub fn deposit(note: Note, account: AccountId, amount: Money) -> Self {
        Self::plain(Kind::Deposit, note, [AccountId::FUNDING.clone(), account], amount)
    }

    pub fn withdrawal(note: Note, account: AccountId, amount: Money) -> Self {
        Self::plain(Kind::Withdrawal, note, [account, AccountId::FUNDING.clone()], amount)
    }

    pub fn conversion(note: Note, quote: Quote) -> Self {
        let (parties, source) = ([quote.sender, quote.recipient], quote.source);
        let movement = Movement {
            settles: Some(quote.id),
            exchange: Some(quote.target),
            ..note.moving(Kind::Conversion, parties, source.minor(), source.currency())
        };
        Self { expires_at: Some(quote.expires_at), ..Self::new(movement, BTreeMap::new()) }
    }

    /// Moves the original amounts back.
    pub fn reversal(note: Note, original: Transaction) -> Result<Self, Rejection> {
        let Movement { kind, sender, recipient, amount, currency, exchange, .. } =
            original.movement;
        if matches!(kind, Kind::Reversal | Kind::Posting) {
            return Err(Rejection::NotReversible(kind.as_str()));
        }
        let received = exchange.map_or((amount, currency), |to| (to.amount, to.currency));
        let movement = Movement {
            settles: Some(original.id),
            exchange: exchange.map(|exchange| Exchange { amount, currency, ..exchange }),
            ..note.moving(Kind::Reversal, [recipient, sender], received.0, received.1)
        };
        Ok(Self::new(movement, BTreeMap::new()))
    }

    /// None unless the legs sum to zero, each side to an amount that can be stored.
    pub fn posting(note: Note, currency: Currency, legs: BTreeMap<AccountId, i64>) -> Option<Self> {
        let changes = || legs.values().copied().map(i128::from);
        let amount = changes().filter(|change| *change > 0).sum::<i128>().try_into().ok()?;
        if changes().sum::<i128>() != 0 {
            return None;
        }
        let parties = [legs.iter().min_by_key(|leg| leg.1), legs.iter().max_by_key(|leg| leg.1)]
            .map(|leg| leg.map_or(AccountId::NOBODY, |(account, _)| account).clone());
        Some(Self::new(note.moving(Kind::Posting, parties, amount, currency), legs))
    }

    /// The id of the transaction that books the posting with this key.
    pub fn posting_id(key: &str) -> Uuid {
        transaction_id("route", Kind::Posting.as_str(), key)
    }

    pub fn legs(&self) -> Vec<Leg<'_>> {
        if self.movement.kind != Kind::Posting {
            return self.movement.legs();
        }
        let currency = self.movement.currency;
        let legs = self.posting_legs.iter();
        legs.map(|(account, &change)| Leg { account, currency, change }).collect()
    }

    /// None where the request id belongs to one of the accounts that this moves.
    pub fn route(&self) -> Option<Route> {
        match self.movement.kind {
            Kind::Reversal => Some(Route::Reversals),
            Kind::Posting => Some(Route::Postings),
            _ => None,
        }
    }

    fn plain(kind: Kind, note: Note, parties: [AccountId; 2], amount: Money) -> Self {
        Self::new(note.moving(kind, parties, amount.minor(), amount.currency()), BTreeMap::new())
    }

    fn new(movement: Movement, posting_legs: BTreeMap<AccountId, i64>) -> Self {
        let (realm, owner) = match movement.kind {
            Kind::Reversal | Kind::Posting => ("route", movement.kind.as_str()),
            Kind::Deposit => ("account", movement.recipient.as_str()),
            _ => ("account", movement.sender.as_str()),
        };
        let id = transaction_id(realm, owner, &movement.request_id);
        let fingerprint = fingerprint(&movement, &posting_legs);
        Self { id, fingerprint, movement, expires_at: None, posting_legs }
    }
}

fn transaction_id(realm: &str, owner: &str, request_id: &str) -> Uuid {
    Hash::default().with(realm).with(owner).with(request_id).finish()
}

fn fingerprint(movement: &Movement, posting_legs: &BTreeMap<AccountId, i64>) -> Uuid {
    let hash = Hash::default().with(movement.kind.as_str()).with(movement.currency.code());
    if movement.kind == Kind::Posting {
        let with_leg = |hash: Hash, (account, change): (&AccountId, &i64)| {
            hash.with(account.as_str()).with(change.to_be_bytes())
        };
        return posting_legs.iter().fold(hash, with_leg).finish();
    }
    hash.with(movement.sender.as_str())
        .with(movement.recipient.as_str())
        .with(movement.amount.to_be_bytes())
        .with(&movement.message)
        .with(movement.settles.unwrap_or_default())
        .finish()
}

/// A name-based UUID (version 8, from SHA-256). These are stored, so what goes into one must never
/// change: every earlier request id would be forgotten.
#[derive(Default)]
struct Hash(Sha256);

impl Hash {
    /// Each part has its length before it, so that no two lists of parts read the same.
    fn with(self, part: impl AsRef<[u8]>) -> Self {
        let part = part.as_ref();
        Self(self.0.chain_update((part.len() as u32).to_be_bytes()).chain_update(part))
    }

    fn finish(self) -> Uuid {
        let digest = self.0.finalize();
        uuid::Builder::from_custom_bytes(std::array::from_fn(|i| digest[i])).into_uuid()
    }
}
