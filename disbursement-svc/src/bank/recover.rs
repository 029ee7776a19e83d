//! After a restore of this database: takes over the bank payments that only the ledger knows.

use std::collections::HashMap;

use jiff::Timestamp;
use platform::{Result, db::Sql, identity::Caller, input::utc_date};
use proto::payment::Posting;
use rules::payment_state::Ending;
use sqlx::{PgConnection, types::Json};
use uuid::Uuid;

use super::{
    Bank,
    file::{self, BankFile, Status},
    payment::{self, BACK_KEY, CANCELLED, Cause, OUT_KEY, Step, store::Next},
    settle,
};
use crate::journal::{self, comparison};

const LABEL: &str = "Recovered from the ledger";

/// What the ledger would have booked for the payment's next step.
fn next_posting(next: &Next, cause: Cause) -> Posting {
    // A return and a cancellation have the same key and legs.
    let step = if next.live { Step::Back(Ending::Returned) } else { Step::Out };
    journal::message(next.payment.posting(step, cause), &next.merchant_reference)
}

/// The disbursement that a posting of a bank payment is for.
pub fn disbursement_of(key: &str) -> Option<&str> {
    let id = key.strip_prefix(OUT_KEY).or(key.strip_prefix(BACK_KEY))?;
    Some(id.rsplit_once('-')?.0)
}

/// Replays the ledger's steps for at most 1000 disbursements, and counts them. A disbursement that
/// has not been run again, or came to another amount, is left as it is.
pub async fn replay(bank: &Bank, caller: &Caller, references: &[&str]) -> Result<u64> {
    let mut steps = 0;
    loop {
        let mut transaction = super::begin(&bank.pool).await?;
        let taken = take_next_steps(bank, &mut transaction, caller, references).await?;
        transaction.commit().await?;
        if taken == 0 {
            return Ok(steps);
        }
        steps += taken as u64;
    }
}

async fn take_next_steps(
    bank: &Bank,
    db: &mut PgConnection,
    caller: &Caller,
    references: &[&str],
) -> Result<usize> {
    let next = payment::store::live_or_next(db, references).await?;
    let cause = Cause::today(caller);
    let keys = next.iter().map(|next| next_posting(next, cause).key).collect();
    let booked: HashMap<_, _> = comparison::find(&bank.journal, keys).await?;

    let (mut sent, mut cancelled, mut returned) = (Vec::new(), Vec::new(), Vec::new());
    for next in next {
        let expected = next_posting(&next, cause);
        match booked.get(&expected.key).filter(|booked| comparison::agree(booked, &expected)) {
            None => {}
            Some(_) if !next.live => sent.push(next),
            Some(booked) if booked.message.starts_with(CANCELLED) => {
                cancelled.push(next.payment.end_to_end_id());
            }
            Some(_) => returned.push(next.payment.end_to_end_id()),
        }
    }
    let taken = sent.len() + cancelled.len() + returned.len();
    payment::take_back(db, &returned, "recovered from the ledger", cause).await?;
    payment::cancel(db, &cancelled, cause).await?;
    file::store::close_emptied(db, &cancelled).await?;
    if let Some(file) = stand_in(&sent, Timestamp::now()) {
        let payments: Vec<_> = sent.into_iter().map(|next| next.payment).collect();
        file::store::insert(db, &file, None).await?;
        payment::send(db, file.id, &payments, cause).await?;
        settle::announce(bank, db, caller, "bank_file.recovered", &file).await?;
    }
    Ok(taken)
}

/// A file to hold the payments, so that they can be marked paid or cancelled like any others. It
/// counts as downloaded, since the bank may well have the real one.
fn stand_in(sent: &[Next], now: Timestamp) -> Option<BankFile> {
    let dates = || sent.iter().map(|next| next.date);
    Some(BankFile {
        id: Uuid::now_v7(),
        request: None,
        status: Status::Sent,
        from_date: dates().min()?,
        to_date: dates().max()?,
        count: sent.len() as i64,
        total: sent.iter().map(|next| next.payment.amount).sum(),
        execution_date: Sql(utc_date(now)),
        debtor_name: LABEL.to_owned(),
        debtor_iban: String::new(),
        debtor_bic: None,
        skipped: Json::default(),
        skipped_count: 0,
        created_at: Sql(now),
        downloaded_at: Some(Sql(now)),
    })
}
