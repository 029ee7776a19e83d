//! Postings: sets of legs that disbursement-svc books under keys of its own.

pub mod store;

use money::Currency;
use platform::{Result, error::Refusal, input};
use proto::payment as message;
use sqlx::PgPool;

use crate::{
    account::AccountId,
    ledger::{Instruction, MAX_REQUEST_ID_CHARS, Note, Posting, PostingLeg, Writer},
};

/// The most postings that may wait to be booked.
pub const QUEUE: u32 = 32_000;
pub const MAX_MESSAGE_CHARS: usize = 500;
pub const MAX_CATEGORY_CHARS: usize = 64;
const MAX_KIND_CHARS: usize = 64;
const MAX_ACTOR_CHARS: usize = 255;

/// Books each posting whose key is new, and gives those that were refused.
pub async fn post(
    pool: &PgPool,
    writer: &Writer,
    postings: Vec<message::Posting>,
) -> Result<Vec<message::RefusedPosting>> {
    let checked = postings.iter().map(instruction).collect();
    let outcomes = writer.book_valid(checked).await?;
    let mut refused = Vec::new();
    let mut repeats = Vec::new();
    for (posting, outcome) in postings.into_iter().zip(outcomes) {
        match outcome {
            Ok(receipt) if receipt.replayed && !posting.kind.is_empty() => repeats.push(posting),
            Ok(_) => {}
            Err(Refusal { code, detail, .. }) => {
                refused.push(message::RefusedPosting {
                    key: posting.key,
                    code: code.into(),
                    detail,
                });
            }
        }
    }
    store::describe_once(pool, repeats).await?;
    Ok(refused)
}

fn instruction(posting: &message::Posting) -> Result<Instruction, Refusal> {
    let note = Note {
        request_id: input::id("key", &posting.key, MAX_REQUEST_ID_CHARS)?.to_owned(),
        message: input::text("message", &posting.message, MAX_MESSAGE_CHARS)?.to_owned(),
        actor: input::text("actor", &posting.actor, MAX_ACTOR_CHARS)?.to_owned(),
    };
    // A payout that is owed must be booked even if its currency has since been withdrawn.
    let currency = Currency::from_stored(&posting.currency)
        .map_err(|error| Refusal::invalid("unknown_currency", format!("currency {error}")))?;
    let kind = input::text("kind", &posting.kind, MAX_KIND_CHARS)?.to_owned();
    let effective_date = match posting.effective_date.as_str() {
        "" => None,
        date => Some(input::date("effective_date", date)?),
    };
    let legs = posting.legs.iter().map(leg).collect::<Result<_, _>>()?;
    Ok(Instruction::posting(note, currency, Posting::new(kind, effective_date, legs)?))
}

fn leg(leg: &message::Leg) -> Result<PostingLeg, Refusal> {
    Ok(PostingLeg {
        account: AccountId::internal("account_id", &leg.account_id)?,
        category: input::text("category", &leg.category, MAX_CATEGORY_CHARS)?.to_owned(),
        change: leg.change,
    })
}
