//! Making a bank file, and previewing one.

use std::mem::take;

use bank_formats::{
    calendar,
    pain::{Initiation, Party},
};
use futures::TryStreamExt;
use jiff::{Timestamp, civil::Date};
use platform::{
    Result,
    db::Sql,
    identity::Caller,
    input::{DateRange, utc_date},
};
use sqlx::{PgConnection, PgExecutor, types::Json};
use uuid::Uuid;

use super::{
    Bank, Rejection,
    file::{self, BankFile, Content, Status},
    payment::{self, Cause},
    selection::Selection,
    settle,
};
use crate::journal::comparison;

/// What the operator asked for, checked.
pub struct Instruction {
    pub range: DateRange,
    pub debtor: Party,
    pub execution_date: Option<Date>,
}

impl Instruction {
    /// Equal for two requests that ask for the same file.
    fn canonical(&self) -> String {
        let (DateRange { from, to }, Party { name, iban, bic }) = (self.range, &self.debtor);
        serde_json::json!([from, to, name.as_str(), iban, bic, self.execution_date]).to_string()
    }

    fn draft(&self, selection: &mut Selection, status: Status, now: Timestamp) -> BankFile {
        let execution_date = self.execution_date.unwrap_or(utc_date(now));
        BankFile {
            id: Uuid::now_v7(),
            request: Some(self.canonical()),
            status,
            from_date: Sql(self.range.from),
            to_date: Sql(self.range.to),
            count: selection.payments.len() as i64,
            total: selection.total(),
            execution_date: Sql(calendar::business_day_from(execution_date)),
            debtor_name: self.debtor.name.as_str().to_owned(),
            debtor_iban: self.debtor.iban.clone(),
            debtor_bic: self.debtor.bic.clone(),
            skipped: Json(take(&mut selection.skipped)),
            skipped_count: selection.skipped_count(),
            created_at: Sql(now),
            downloaded_at: None,
        }
    }
}

pub enum Receipt {
    Made(BankFile),
    Replayed(BankFile),
}

/// With nothing to pay it is no refusal, since the list of what is left out is then the point.
pub async fn preview(bank: &Bank, instruction: &Instruction) -> Result<BankFile> {
    let mut selection =
        Selection::new(instruction.range, comparison::merchants_in_doubt(&bank.journal).await?);
    select(&mut *bank.pool.acquire().await?, instruction.range, &mut selection).await?;
    Ok(instruction.draft(&mut selection, Status::Preview, Timestamp::now()))
}

pub async fn create(
    bank: &Bank,
    caller: &Caller,
    request_id: &str,
    instruction: Instruction,
) -> Result<Receipt> {
    // A repeat is answered without the ledger, and looked for again once it is this one's turn.
    if let Some(first) = first_answer(&bank.pool, request_id, &instruction).await? {
        return Ok(Receipt::Replayed(first));
    }
    let mut selection =
        Selection::new(instruction.range, comparison::merchants_in_doubt(&bank.journal).await?);
    let mut transaction = super::begin(&bank.pool).await?;
    if let Some(first) = first_answer(&mut *transaction, request_id, &instruction).await? {
        return Ok(Receipt::Replayed(first));
    }
    select(&mut transaction, instruction.range, &mut selection).await?;
    if selection.payments.is_empty() {
        return Err(Rejection::NothingToPay(selection.why_empty()).into());
    }

    let now = file::store::now(&mut transaction).await?;
    let file = instruction.draft(&mut selection, Status::Sent, now);
    let initiation = Initiation {
        message_id: file.id.simple().to_string(),
        created_at: now,
        execution_date: *file.execution_date,
        debtor: instruction.debtor,
        transfers: selection.transfers,
    };
    let content = tokio::task::spawn_blocking(move || initiation.to_xml().map(Content::new));
    file::store::insert(&mut transaction, &file, Some((request_id, &content.await??))).await?;
    payment::send(&mut transaction, file.id, &selection.payments, Cause::today(caller)).await?;
    settle::announce(bank, &mut transaction, caller, "bank_file.created", &file).await?;
    transaction.commit().await?;
    bank.journal.wake();
    Ok(Receipt::Made(file))
}

async fn first_answer(
    db: impl PgExecutor<'_>,
    request_id: &str,
    instruction: &Instruction,
) -> Result<Option<BankFile>> {
    let Some(file) = file::store::by_request_id(db, request_id).await? else { return Ok(None) };
    if file.request != Some(instruction.canonical()) {
        return Err(Rejection::KeyReused(file.id).into());
    }
    Ok(Some(BankFile { status: Status::Sent, downloaded_at: None, ..file }))
}

async fn select(db: &mut PgConnection, range: DateRange, selection: &mut Selection) -> Result<()> {
    let mut candidates = payment::store::candidates(db, range);
    while let Some(candidate) = candidates.try_next().await? {
        selection.consider(candidate);
    }
    Ok(())
}
