//! After a restore of this database: takes over the bank payments that only the ledger knows.

use std::collections::BTreeMap;

use jiff::{Timestamp, civil::Date};
use money::Currency;
use platform::{Result, db::Sql, identity::Caller};
use rules::{
    matching::{Share, names},
    payment_state::Method,
    posting::Account,
};
use sqlx::types::Json;
use uuid::Uuid;

use super::{
    Bank, Change,
    file::{self, BankFile, Status},
    payment::{
        self, Attempt, BACK_KEY, CANCELLED, Ending, NewPayment, OUT_KEY, Step, Via, store::Unsent,
    },
    settle,
};
use crate::journal::{self, comparison};

const LABEL: &str = "Recovered from the ledger";
/// The most keys that the ledger looks up at once.
const KEYS_AT_ONCE: usize = 1000;

/// The disbursement that a posting of a bank payment is for.
pub fn disbursement_of(key: &str) -> Option<&str> {
    let id = key.strip_prefix(OUT_KEY).or(key.strip_prefix(BACK_KEY))?;
    Some(id.rsplit_once('-')?.0)
}

/// Replays the ledger's steps for at most 1000 disbursements, and counts them. A disbursement that
/// has not been run again, or came to less than was paid, is left as it is.
pub async fn replay(bank: &Bank, caller: &Caller, references: &[&str]) -> Result<u64> {
    let mut steps = 0;
    loop {
        let mut change = Change::begin(bank, caller).await?;
        let taken = end_live(bank, &mut change, references).await?
            + send_next(bank, &mut change, references).await?;
        change.commit().await?;
        if taken == 0 {
            return Ok(steps);
        }
        steps += taken as u64;
    }
}

/// Ends the live payments that the ledger has credited back.
async fn end_live(bank: &Bank, change: &mut Change<'_>, references: &[&str]) -> Result<usize> {
    let mut live = payment::store::live_attempts(&mut change.db, references).await?;
    live.retain(|attempt| attempt.method == Method::Bank);
    let (mut cancelled, mut returned) = (Vec::new(), Vec::new());
    for attempts in live.chunks(KEYS_AT_ONCE) {
        let key = |attempt: &Attempt| attempt.posting(Step::Back, "").key;
        let booked = comparison::find(&bank.journal, attempts.iter().map(key).collect()).await?;
        for attempt in attempts {
            let id = attempt.end_to_end_id.clone();
            match booked.get(&key(attempt)) {
                None => {}
                Some(back) if back.message.starts_with(CANCELLED) => {
                    cancelled.push(Ending::cancelled(id, change.today))
                }
                Some(_) => {
                    returned.push(Ending::returned(id, change.today, "recovered from the ledger"))
                }
            }
        }
    }
    payment::take_back(change, &returned).await?;
    payment::cancel(change, &cancelled).await?;
    settle::close_settled_files(change).await?;
    Ok(cancelled.len() + returned.len())
}

/// Sends the next try of each disbursement for which the ledger has one.
async fn send_next(bank: &Bank, change: &mut Change<'_>, references: &[&str]) -> Result<usize> {
    let unsent = payment::store::unsent(&mut change.db, references).await?;
    let key = |one: &Unsent| next_attempt(one, one.unsent, change.today).posting(Step::Out, "").key;
    let booked = comparison::find(&bank.journal, unsent.iter().map(key).collect()).await?;

    let mut by_currency: BTreeMap<&str, Vec<(&Unsent, Attempt)>> = BTreeMap::new();
    for one in &unsent {
        let Some(booked) = booked.get(&key(one)) else { continue };
        let to_bank = booked.legs.iter().find(|leg| leg.account_id == Account::Bank.ledger_id(""));
        let attempt = next_attempt(one, to_bank.map_or(0, |leg| leg.change), change.today);
        let expected = journal::message(attempt.posting(Step::Out, ""), &one.merchant_reference);
        if (1..=one.unsent).contains(&attempt.share.amount) && comparison::agree(booked, &expected)
        {
            by_currency.entry(one.currency.code()).or_default().push((one, attempt));
        }
    }
    let mut count = 0;
    for sent in by_currency.into_values() {
        let dates = || sent.iter().map(|(one, _)| *one.date);
        let (Some(from), Some(to)) = (dates().min(), dates().max()) else { continue };
        let attempts: Vec<Attempt> = sent.into_iter().map(|(_, attempt)| attempt).collect();
        count += attempts.len();
        let file = stand_in(&attempts, attempts[0].currency, (from, to), change.today);
        file::store::insert(&mut change.db, &file, None).await?;
        let new = |Attempt { end_to_end_id, share, on, .. }| NewPayment {
            end_to_end_id,
            account: None,
            creditor_account: None,
            shares: vec![share],
            on,
        };
        payment::send(
            change,
            Via::File(file.id),
            &attempts.into_iter().map(new).collect::<Vec<_>>(),
        )
        .await?;
        file::announce(change, "bank_file.recovered", &file).await?;
    }
    Ok(count)
}

fn next_attempt(unsent: &Unsent, amount: i64, on: Date) -> Attempt {
    let attempt = unsent.attempts + 1;
    Attempt {
        end_to_end_id: names::single_id(&unsent.reference, attempt),
        share: Share { reference: unsent.reference.clone(), attempt, amount },
        method: Method::Bank,
        account: None,
        merchant_id: unsent.merchant_id,
        currency: *unsent.currency,
        on,
        return_reason: None,
    }
}

/// A file to hold the payments, so that they can be marked paid or cancelled like any others. It
/// counts as downloaded, since the bank may well have the real one.
fn stand_in(
    attempts: &[Attempt],
    currency: Currency,
    (from, to): (Date, Date),
    today: Date,
) -> BankFile {
    let now = Sql(Timestamp::now());
    BankFile {
        id: Uuid::now_v7(),
        request: None,
        message_id: None,
        digest: None,
        status: Status::Sent,
        from_date: Sql(from),
        to_date: Sql(to),
        count: attempts.len() as i64,
        total: attempts.iter().map(|attempt| attempt.share.amount).sum(),
        currency: Sql(currency),
        execution_date: Sql(today),
        paying_account_id: None,
        debtor_name: LABEL.to_owned(),
        debtor_iban: String::new(),
        debtor_bic: None,
        skipped: Json::default(),
        skipped_count: 0,
        skipped_by_reason: Json::default(),
        warnings: Json::default(),
        created_at: now,
        downloaded_at: Some(now),
        approval_id: None,
        approval_status: None,
    }
}
