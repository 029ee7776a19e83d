//! The gRPC services: wire types in, checked types out.

mod authored;
mod closed_months;
mod conversion;
mod journal;
mod ledger;
mod postings;
mod wire;

pub use authored::AuthoredApi;
pub use closed_months::ClosedMonthsApi;
pub use conversion::ConversionApi;
pub use journal::JournalApi;
pub use ledger::LedgerApi;
use money::Currency;
use platform::{error::Refusal, input};
pub use postings::PostingsApi;

/// The most transfers, postings, keys or codes in one call.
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

fn optional_currency(code: Option<&str>) -> Result<Option<Currency>, Refusal> {
    code.map(|code| input::currency("currency", code)).transpose()
}
