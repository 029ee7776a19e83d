//! Making a bank file, and previewing one.

use std::mem::take;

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
    Rejection, calendar,
    file::{self, BankFile, Content, Status},
    pain::{Initiation, Party},
    payment,
    selection::Selection,
    settle,
};
use crate::{app::App, verify::ledger};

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
pub async fn preview(app: &App, instruction: &Instruction) -> Result<BankFile> {
    let mut selection = Selection::new(instruction.range, ledger::merchants_in_doubt(app).await?);
    select(&mut *app.pool.acquire().await?, instruction.range, &mut selection).await?;
    Ok(instruction.draft(&mut selection, Status::Preview, Timestamp::now()))
}

pub async fn create(
    app: &App,
    caller: &Caller,
    request_id: &str,
    instruction: Instruction,
) -> Result<Receipt> {
    // A repeat is answered without the ledger, and looked for again once it is this one's turn.
    if let Some(first) = first_answer(&app.pool, request_id, &instruction).await? {
        return Ok(Receipt::Replayed(first));
    }
    let mut selection = Selection::new(instruction.range, ledger::merchants_in_doubt(app).await?);
    let mut transaction = super::begin(&app.pool).await?;
    if let Some(first) = first_answer(&mut *transaction, request_id, &instruction).await? {
        return Ok(Receipt::Replayed(first));
    }
    select(&mut transaction, instruction.range, &mut selection).await?;
    if selection.payments.is_empty() {
        return Err(Rejection::NothingToPay(selection.why_empty()).into());
    }

    // The database's clock, at the precision that it stores, so that a replay gives the same time.
    let now = sqlx::query_scalar("select clock_timestamp()").fetch_one(&mut *transaction);
    let Sql(now) = now.await?;
    let file = instruction.draft(&mut selection, Status::Sent, now);
    let initiation = Initiation {
        message_id: file.id.simple().to_string(),
        created_at: now,
        execution_date: *file.execution_date,
        debtor: instruction.debtor,
        transfers: selection.transfers,
    };
    let content = tokio::task::spawn_blocking(move || initiation.to_xml().map(Content::new));
    file::insert(&mut transaction, &file, Some((request_id, &content.await??))).await?;
    payment::send(&mut transaction, file.id, &selection.payments).await?;
    settle::announce(app, &mut transaction, caller, "bank_file.created", &file).await?;
    transaction.commit().await?;
    app.outbox.wake();
    Ok(Receipt::Made(file))
}

async fn first_answer(
    db: impl PgExecutor<'_>,
    request_id: &str,
    instruction: &Instruction,
) -> Result<Option<BankFile>> {
    let Some(file) = file::by_request_id(db, request_id).await? else { return Ok(None) };
    if file.request != Some(instruction.canonical()) {
        return Err(Rejection::KeyReused(file.id).into());
    }
    Ok(Some(BankFile { status: Status::Sent, downloaded_at: None, ..file }))
}

/// Those in the range come first, so that they are the ones listed where the list is cut short.
async fn select(db: &mut PgConnection, range: DateRange, selection: &mut Selection) -> Result<()> {
    let mut candidates = sqlx::query_as(
        "select d.reference, d.date, d.currency, d.amount, d.status = 'returned' returned,
                (select coalesce(max(attempt), 0) from bank_payments
                 where disbursement = d.reference) earlier_attempts,
                d.merchant_id, m.reference merchant_reference, m.name, m.iban, m.bic, m.on_hold,
                m.hold_reason
         from disbursements d join merchants m on m.id = d.merchant_id
         where d.amount > 0 and d.date <= $2 and d.status in ('pending', 'returned')
         order by d.date < $1, d.date, d.merchant_id",
    )
    .bind(Sql(range.from))
    .bind(Sql(range.to))
    .fetch(db);
    while let Some(candidate) = candidates.try_next().await? {
        selection.consider(candidate);
    }
    Ok(())
}
