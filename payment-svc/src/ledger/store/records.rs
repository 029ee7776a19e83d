//! The hashes of a group's transactions, which are sealed with the statement that writes them.

use platform::seals::Records;
use uuid::Uuid;

use crate::ledger::{Kind, rules::Books};

/// The fields are those that `sealed::TABLES` lists for `transactions`, in that order.
pub fn of_transactions(books: &Books<'_>) -> Records {
    let mut records = Records::default();
    for &(instruction, at) in &books.transactions {
        let (movement, exchange) = (&instruction.movement, instruction.movement.exchange);
        if movement.kind == Kind::Posting && instruction.posting_kind().is_empty() {
            continue;
        }
        records
            .field(instruction.id)
            .field(instruction.fingerprint)
            .field(at)
            .field(books.closed.date(instruction, at))
            .field(movement.kind.as_str())
            .field(instruction.posting_kind())
            .field(movement.request_id.as_str())
            .field(movement.sender.as_str())
            .field(movement.recipient.as_str())
            .field(movement.amount)
            .field(movement.currency.code())
            .field(&*books.closed.message(instruction, at))
            .field(movement.actor.as_str())
            .field(movement.settles)
            .field(movement.expires_in)
            .field(exchange.map(|to| to.rate.to_string()).as_deref())
            .field(exchange.map(|to| to.amount))
            .field(exchange.map(|to| to.currency.code()))
            .field(exchange.map(|to| to.spread))
            .end_row(instruction.id.hyphenated().encode_lower(&mut Uuid::encode_buffer()));
    }
    records
}
