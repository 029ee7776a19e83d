//! Postings: sets of entries that disbursement-svc books under keys of its own.

pub mod store;

use std::collections::BTreeMap;

use money::Currency;
use platform::{error::Refusal, input};
use proto::payment::Posting;

use crate::{
    account::AccountId,
    ledger::{Instruction, MAX_REQUEST_ID_CHARS, Note},
};

/// The most postings that may wait to be booked.
pub const QUEUE: u32 = 32_000;
const MAX_LEGS: usize = 16;
const MAX_MESSAGE_CHARS: usize = 500;

pub fn instruction(posting: Posting) -> Result<Instruction, Refusal> {
    let invalid = |detail: String| Refusal::invalid("invalid_posting", detail);
    input::id("key", &posting.key, MAX_REQUEST_ID_CHARS)?;
    input::text("message", &posting.message, MAX_MESSAGE_CHARS)?;
    // A payout that is owed must be booked even if its currency has since been withdrawn.
    let currency = Currency::from_stored(&posting.currency)
        .map_err(|error| Refusal::invalid("unknown_currency", format!("currency {error}")))?;
    if posting.legs.len() > MAX_LEGS {
        return Err(invalid(format!("a posting has at most {MAX_LEGS} legs")));
    }
    let mut legs = BTreeMap::new();
    for leg in posting.legs {
        let account = AccountId::internal("account_id", &leg.account_id)?;
        if leg.change == 0 {
            return Err(invalid(format!("the leg of account {account} is zero")));
        }
        if legs.insert(account, leg.change).is_some() {
            return Err(invalid(format!("account {:?} has two legs", leg.account_id)));
        }
    }
    let note = Note { request_id: posting.key, message: posting.message };
    Instruction::posting(note, currency, legs)
        .ok_or_else(|| invalid("the legs do not sum to zero, or are too large".into()))
}
