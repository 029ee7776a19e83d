//! Transfers between users: alone, in batches, and undone.

use platform::{Result, error::Refusal, identity::Caller, input};
use proto::payment::{ReverseRequest, TransferRequest};
use sqlx::PgPool;

use crate::{
    account::AccountId,
    ledger::{self, Instruction, Kind, Mode, Note, Receipt, Transaction, Writer},
    pending,
    rejection::Rejection,
};

pub fn instruction(caller: &Caller, request: TransferRequest) -> Result<Instruction, Refusal> {
    let sender = AccountId::owned_by(caller, "sender_id", &request.sender_id)?;
    let recipient = AccountId::user("recipient_id", &request.recipient_id)?;
    let note = Note::new(caller, request.request_id, request.message)?;
    let currency = input::currency("currency", &request.currency)?;
    let amount = input::positive_amount("amount", &request.amount, currency)?;
    let expires_in = pending::lifetime(request.pending == Some(true), request.expires_in)?;
    Ok(Instruction::transfer(note, [sender, recipient], amount, expires_in)?)
}

/// Each transfer succeeds or fails alone.
pub async fn book_batch(
    writer: &Writer,
    caller: &Caller,
    transfers: Vec<TransferRequest>,
) -> Result<Vec<Result<Receipt, Refusal>>, Refusal> {
    let checked = transfers.into_iter().map(|request| instruction(caller, request));
    writer.book_valid(checked.collect()).await
}

/// Books every transfer, or none. The refusal names the first one at fault.
pub async fn book_atomic_batch(
    writer: &Writer,
    caller: &Caller,
    transfers: Vec<TransferRequest>,
) -> Result<Vec<Receipt>, Refusal> {
    let mut instructions = Vec::with_capacity(transfers.len());
    for (index, request) in transfers.into_iter().enumerate() {
        let request_id = request.request_id.clone();
        let failed = |cause| Rejection::batch_failed(index, &request_id, cause);
        instructions.push(instruction(caller, request).map_err(failed)?);
    }
    writer.book_all(instructions, Mode::Atomic).await?.into_iter().collect()
}

pub async fn reverse(
    pool: &PgPool,
    writer: &Writer,
    caller: &Caller,
    request: ReverseRequest,
) -> Result<Receipt> {
    let note = Note::new(caller, request.request_id, request.message)?;
    let named = ledger::store::find(pool, &request.transaction_id).await?;
    let named = named.ok_or(Rejection::UnknownTransaction(request.transaction_id))?;
    let original = what_moved_the_money(pool, named).await?;
    Ok(writer.book(Instruction::reversal(note, original)?).await?)
}

/// A pending transfer that has ended stands for its end, so either id can undo a capture.
async fn what_moved_the_money(pool: &PgPool, named: Transaction) -> Result<Transaction> {
    if named.movement.kind != Kind::Pending {
        return Ok(named);
    }
    Ok(ledger::store::find_settlement(pool, named.id).await?.unwrap_or(named))
}
