//! Wire types in, checked types out.

mod accounts;
mod approved;
mod external;
mod files;
mod intake;
mod statements;

use platform::{error::Refusal, input};

const MAX_REQUEST_ID_CHARS: usize = 255;
const MAX_END_TO_END_ID_CHARS: usize = 35;
const MAX_REFERENCES: usize = 10_000;

fn idempotency_key(request_id: &str) -> Result<&str, Refusal> {
    input::id("Idempotency-Key", request_id, MAX_REQUEST_ID_CHARS)
}

/// In upper case, in order, and each once.
fn references(given: &[String]) -> Result<Vec<String>, Refusal> {
    if given.len() > MAX_REFERENCES {
        let detail = format!("references may name at most {MAX_REFERENCES} disbursements");
        return Err(Refusal::too_large("too_many_references", detail));
    }
    let mut references = Vec::new();
    for text in given {
        references.push(
            input::id("references", text.trim(), MAX_END_TO_END_ID_CHARS)?.to_ascii_uppercase(),
        );
    }
    references.sort();
    references.dedup();
    Ok(references)
}
