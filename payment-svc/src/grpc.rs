//! The three gRPC services: wire types in, checked types out.

mod conversion;
mod ledger;
mod postings;
mod wire;

pub use conversion::ConversionApi;
pub use ledger::LedgerApi;
use platform::error::Refusal;
pub use postings::PostingsApi;

use crate::{
    ledger::{Instruction, Receipt, Writer},
    rejection::Rejection,
};

/// The most transfers, postings or keys in one call.
const MAX_BATCH: usize = 1000;

type Reply<T> = Result<tonic::Response<T>, tonic::Status>;

fn reply<T>(message: impl Into<T>) -> Reply<T> {
    Ok(tonic::Response::new(message.into()))
}

fn check_batch_size(field: &str, count: usize) -> Result<(), Refusal> {
    if count > MAX_BATCH {
        let detail = format!("{field} holds {count} items, and the limit is {MAX_BATCH}");
        return Err(Refusal::invalid("batch_too_large", detail));
    }
    Ok(())
}

/// Books the items that passed their checks, and gives an outcome for every item, in order.
async fn book_valid(
    writer: &Writer,
    items: impl Iterator<Item = Result<Instruction, Refusal>>,
) -> Result<impl Iterator<Item = Result<Receipt, Refusal>>, Refusal> {
    let mut valid = Vec::with_capacity(items.size_hint().0);
    let checks: Vec<_> = items.map(|item| item.map(|checked| valid.push(checked))).collect();
    let mut booked = writer.book_all(valid).await?.into_iter();
    Ok(checks.into_iter().map(move |check| {
        check?;
        booked.next().ok_or(Rejection::Unfinished)?
    }))
}
