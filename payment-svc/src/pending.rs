//! Pending transfers: money set aside until it is captured, is released or expires.

pub mod store;

use std::time::Duration;

use jiff::Timestamp;
use platform::{
    Result,
    error::Refusal,
    identity::Caller,
    input::{self, quoted},
};
use proto::payment::{CaptureRequest, ReleaseRequest};
use sqlx::PgPool;
use uuid::Uuid;

use crate::{
    account,
    ledger::{self, Instruction, Kind, Mode, Note, Receipt, Transaction, Writer, now},
    rejection::Rejection,
};

const DEFAULT_SECONDS: u32 = 7 * 24 * 3600;
const MAX_SECONDS: u32 = 365 * 24 * 3600;
const LOOK_FOR_EXPIRED_EVERY: Duration = Duration::from_millis(500);
/// A connection that hangs must not end expiry for good.
const LOOK_TIMEOUT: Duration = Duration::from_secs(10);
/// Half of the smallest queue that a writer can have.
const EXPIRED_AT_ONCE: usize = 500;

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    Pending,
    Captured,
    Released,
    Expired,
}

impl Status {
    pub fn as_str(self) -> &'static str {
        self.into()
    }

    pub fn from_input(text: &str) -> Result<Self, Refusal> {
        text.parse().map_err(|_| {
            let detail =
                format!("status {} is not pending, captured, released or expired", quoted(text));
            Refusal::invalid("invalid_status", detail)
        })
    }

    /// None for a kind that ends no pending transfer.
    pub fn after(end: Kind) -> Option<Self> {
        match end {
            Kind::Capture => Some(Self::Captured),
            Kind::Release => Some(Self::Released),
            Kind::Expiry => Some(Self::Expired),
            Kind::Transfer | Kind::Conversion | Kind::Deposit | Kind::Withdrawal => None,
            Kind::Reversal | Kind::Posting | Kind::Journal | Kind::Pending => None,
        }
    }
}

pub struct PendingTransfer {
    pub transaction: Transaction,
    pub status: Status,
    pub end: Option<End>,
}

/// The capture, release or expiry.
pub struct End {
    pub id: Uuid,
    pub at: Timestamp,
    pub actor: String,
    pub amount: i64,
}

/// The seconds that a transfer stays pending. None for one that is paid at once.
pub fn lifetime(pending: bool, expires_in: Option<u32>) -> Result<Option<i32>, Refusal> {
    let invalid = |detail: String| Err(Refusal::invalid("invalid_expiry", detail));
    match expires_in {
        None if !pending => Ok(None),
        Some(_) if !pending => invalid("expires_in needs pending to be true".into()),
        None => Ok(Some(DEFAULT_SECONDS.cast_signed())),
        Some(seconds @ 1..=MAX_SECONDS) => Ok(Some(seconds.cast_signed())),
        Some(seconds) => {
            invalid(format!("expires_in must be from 1 to {MAX_SECONDS} seconds, and is {seconds}"))
        }
    }
}

/// For its sender, its recipient, an admin or a viewer.
pub async fn get(pool: &PgPool, caller: &Caller, id: &str) -> Result<PendingTransfer> {
    let found = store::find(pool, id).await?;
    let pending = found.ok_or_else(|| Rejection::UnknownPendingTransfer(id.to_owned()))?;
    let movement = &pending.transaction.movement;
    account::check_reader(caller, movement.sender.as_str())
        .or_else(|_| account::check_owner(caller, movement.recipient.as_str()))?;
    Ok(pending)
}

pub async fn capture(
    pool: &PgPool,
    writer: &Writer,
    caller: &Caller,
    request: CaptureRequest,
) -> Result<Receipt> {
    let note = Note::new(caller, request.request_id, None)?;
    let pending = find_for_recipient(pool, caller, request.transaction_id).await?;
    let amount = match request.amount {
        Some(text) => input::positive_amount("amount", &text, pending.movement.currency)?.minor(),
        None => pending.movement.amount,
    };
    end(writer, &pending, Instruction::capture(note, &pending, amount)?).await
}

pub async fn release(
    pool: &PgPool,
    writer: &Writer,
    caller: &Caller,
    request: ReleaseRequest,
) -> Result<Receipt> {
    let note = Note::new(caller, request.request_id, None)?;
    let pending = find_for_recipient(pool, caller, request.transaction_id).await?;
    end(writer, &pending, Instruction::release(note, &pending)).await
}

async fn find_for_recipient(pool: &PgPool, caller: &Caller, id: String) -> Result<Transaction> {
    let found = ledger::store::find(pool, &id).await?;
    let pending = found.filter(|found| found.movement.kind == Kind::Pending);
    let pending = pending.ok_or(Rejection::UnknownPendingTransfer(id))?;
    account::check_owner(caller, pending.movement.recipient.as_str())
        .map_err(|_| Rejection::NotRecipient)?;
    Ok(pending)
}

/// A request that comes too late books the expiry ahead of itself. So whoever is told "expired" is
/// told a stored fact, which no replica with a slower clock can undo.
async fn end(writer: &Writer, pending: &Transaction, asked: Instruction) -> Result<Receipt> {
    let expires_at = pending.movement.expires_at(pending.created_at);
    let mut instructions = Vec::new();
    if expires_at.is_some_and(|expires_at| now() >= expires_at) {
        instructions.push(Instruction::expiry(pending));
    }
    instructions.push(asked);
    let mut outcomes = writer.book_all(instructions, Mode::Separate).await?;
    Ok(outcomes.pop().ok_or(Rejection::Unfinished)??)
}

/// Every replica runs this. It works from stored rows alone, so a restart loses nothing.
pub async fn expire_forever(pool: PgPool, writer: Writer) {
    loop {
        match expire_some(&pool, &writer).await {
            Ok(EXPIRED_AT_ONCE) => continue,
            Ok(_) => {}
            Err(error) => {
                tracing::warn!(%error, "pending transfers were not expired; trying again")
            }
        }
        tokio::time::sleep(LOOK_FOR_EXPIRED_EVERY).await;
    }
}

/// Counts those that expired. One that was captured or released meanwhile is refused, and left out.
async fn expire_some(pool: &PgPool, writer: &Writer) -> Result<usize> {
    let look = tokio::time::timeout(LOOK_TIMEOUT, store::due(pool, now(), EXPIRED_AT_ONCE));
    let due = look.await.map_err(std::io::Error::from)??;
    let expiries = due.iter().map(Instruction::expiry).collect();
    let outcomes = writer.book_all(expiries, Mode::Separate).await?;
    Ok(outcomes.iter().filter(|outcome| outcome.is_ok()).count())
}
