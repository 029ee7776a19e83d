//! After a restore of this database: takes over the bank payments that only the ledger knows.

use std::collections::HashMap;

use jiff::{Timestamp, civil::Date};
use platform::{Result, db::Sql, identity::Caller, input::utc_date};
use proto::payment::Posting;
use sqlx::{PgConnection, types::Json};
use uuid::Uuid;

use super::{
    file::{self, BankFile, Status},
    payment::{self, CANCELLED, Payment, Step},
    settle,
};
use crate::{app::App, verify::ledger};

const LABEL: &str = "Recovered from the ledger";

/// A disbursement's live payment, or else the one that it would get next.
#[derive(sqlx::FromRow)]
struct Next {
    #[sqlx(flatten)]
    payment: Payment,
    live: bool,
    date: Sql<Date>,
    merchant_reference: String,
}

impl Next {
    fn posting(&self) -> Posting {
        let step = if self.live { Step::Back } else { Step::Out };
        self.payment.posting(step, "").into_message(&self.merchant_reference)
    }
}

/// The disbursement that a posting of a bank payment is for.
pub fn disbursement_of(key: &str) -> Option<&str> {
    let id = [Step::Out, Step::Back].iter().find_map(|step| key.strip_prefix(step.key_prefix()))?;
    Some(id.rsplit_once('-')?.0)
}

/// Replays the ledger's steps for at most 1000 disbursements, and counts them. A disbursement that
/// has not been run again, or came to another amount, is left as it is.
pub async fn replay(app: &App, caller: &Caller, references: &[&str]) -> Result<u64> {
    let mut steps = 0;
    loop {
        let mut transaction = super::begin(&app.pool).await?;
        let taken = take_next_steps(app, &mut transaction, caller, references).await?;
        transaction.commit().await?;
        if taken == 0 {
            return Ok(steps);
        }
        steps += taken as u64;
    }
}

async fn take_next_steps(
    app: &App,
    db: &mut PgConnection,
    caller: &Caller,
    references: &[&str],
) -> Result<usize> {
    let next: Vec<Next> = sqlx::query_as(
        "select d.reference disbursement, d.merchant_id, d.amount, d.date,
                m.reference merchant_reference, p.live, p.attempts + (not p.live)::int4 attempt
         from disbursements d
         join merchants m on m.id = d.merchant_id,
         lateral (select coalesce(max(attempt), 0) attempts,
                         coalesce(bool_or(state = 'live'), false) live
                  from bank_payments where disbursement = d.reference) p
         where d.reference = any($1)",
    )
    .bind(references)
    .fetch_all(&mut *db)
    .await?;
    let keys = next.iter().map(|next| next.posting().key).collect();
    let booked: HashMap<_, _> = ledger::find(app, keys).await?;

    let (mut sent, mut cancelled, mut returned) = (Vec::new(), Vec::new(), Vec::new());
    for next in next {
        let expected = next.posting();
        match booked.get(&expected.key).filter(|booked| ledger::agree(booked, &expected)) {
            None => {}
            Some(_) if !next.live => sent.push(next),
            Some(booked) if booked.message.starts_with(CANCELLED) => {
                cancelled.push(next.payment.end_to_end_id());
            }
            Some(_) => returned.push(next.payment.end_to_end_id()),
        }
    }
    let taken = sent.len() + cancelled.len() + returned.len();
    payment::take_back(db, &returned, "recovered from the ledger").await?;
    payment::cancel(db, &cancelled).await?;
    close_emptied_files(db, &cancelled).await?;
    if let Some(file) = stand_in(&sent, Timestamp::now()) {
        let payments: Vec<_> = sent.into_iter().map(|next| next.payment).collect();
        file::insert(db, &file, None).await?;
        payment::send(db, file.id, &payments).await?;
        settle::announce(app, db, caller, "bank_file.recovered", &file).await?;
    }
    Ok(taken)
}

async fn close_emptied_files(db: &mut PgConnection, cancelled: &[String]) -> Result<()> {
    sqlx::query(
        "update bank_files f set status = 'cancelled'
         where id in (select file_id from bank_payments where end_to_end_id = any($1))
           and not exists (select from bank_payments where file_id = f.id and state = 'live')",
    )
    .bind(cancelled)
    .execute(db)
    .await?;
    Ok(())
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
