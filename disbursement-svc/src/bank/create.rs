//! Making a bank file, and previewing one.

mod content;

use bank_formats::pain001::{Order, Party};
use futures::TryStreamExt;
use jiff::civil::Date;
use platform::{
    Result,
    db::{Sql, turns},
    error::Refusal,
    identity::Caller,
    input::{DateRange, utc_date},
};
use proto::disbursement::{self as wire, BankFileReceipt};
use rules::matching::names;
use serde_json::json;
use sqlx::{PgConnection, types::Json};
use uuid::Uuid;

use super::{
    Bank, Change, Rejection,
    accounts::{self, debtor::Debtor},
    file::{self, BankFile, FIRST_PAYMENTS, Status},
    file_approval, matching,
    payment::{self, NewPayment, Via},
    restore,
    selection::{self, Criteria, Payment, Selection},
    warnings,
};
use crate::{
    database,
    journal::comparison::{self, Drift},
    locks::{self, Lock},
    merchants::{self, bank_details::mask},
};

/// What the operator asked for, checked.
pub struct Instruction {
    pub range: DateRange,
    pub payer: Payer,
    pub execution_date: Option<Date>,
    pub combine: bool,
    /// That of the preview which the operator saw.
    pub digest: Option<String>,
}

pub enum Payer {
    Account(Uuid),
    Debtor(Party),
}

impl Instruction {
    /// Equal for two requests that ask for the same file. A field at its default adds nothing, so
    /// that stored requests still compare equal.
    fn canonical(&self) -> String {
        let DateRange { from, to } = self.range;
        let mut fields = vec![json!(from), json!(to)];
        match &self.payer {
            Payer::Account(id) => fields.push(json!(id)),
            Payer::Debtor(Party { name, account, bic, .. }) => {
                fields.extend([json!(name.as_str()), json!(account.number()), json!(bic)]);
            }
        }
        fields.push(json!(self.execution_date));
        if self.combine || self.digest.is_some() {
            fields.extend([json!(self.combine), json!(self.digest)]);
        }
        json!(fields).to_string()
    }
}

/// A file that is not yet stored.
struct Draft {
    file: BankFile,
    order: Order,
    payments: Vec<Payment>,
    /// The debtor's, as payments call it.
    account: String,
    why_empty: String,
}

/// With nothing to pay it is no refusal, since the list of what is left out is then the point.
pub async fn preview(
    bank: &Bank,
    caller: &Caller,
    instruction: &Instruction,
) -> Result<wire::BankFile> {
    matching::settle_doubts(bank, caller).await?;
    let _turn = turns::long_work().await?;
    let drift = comparison::drift(&bank.journal).await?;
    let mut snapshot = database::begin_snapshot_by_index(&bank.pool).await?;
    let Draft { file, payments, .. } = draft(&mut snapshot, instruction, &drift).await?;
    let shown = |payment: Payment| wire::BankPayment {
        amount: file.currency.format(payment.transfer.amount()),
        currency: file.currency.to_string(),
        account: Some(mask(payment.creditor.account.number())),
        end_to_end_id: payment.transfer.end_to_end_id,
        merchant_reference: payment.merchant_reference,
        status: Status::Preview.to_string(),
        disbursements: payment.transfer.shares.into_iter().map(|share| share.reference).collect(),
        ..Default::default()
    };
    let payments = payments.into_iter().take(FIRST_PAYMENTS.limit).map(shown).collect();
    Ok(wire::BankFile { payments, ..BankFile { status: Status::Preview, ..file }.into() })
}

pub async fn create(
    bank: &Bank,
    caller: &Caller,
    request_id: &str,
    instruction: &Instruction,
) -> Result<BankFileReceipt> {
    // A repeat is answered without the ledger, and looked for again once it is this one's turn.
    if let Some(first) = replay(&mut *bank.connection().await?, request_id, instruction).await? {
        return Ok(first);
    }
    matching::settle_doubts(bank, caller).await?;
    let drift = comparison::drift(&bank.journal).await?;
    let mut change = Change::begin(bank, caller).await?;
    if let Some(first) = replay(&mut change.db, request_id, instruction).await? {
        return Ok(first);
    }
    restore::check(&mut change.db).await?;
    if drift.ledger_behind {
        return Err(Rejection::LedgerRestored.into());
    }
    // Until the commit, no run brings a new debt, and no file of merchants brings new bank details.
    merchants::store::lock_all(&mut change.db).await?;
    let Draft { mut file, order, payments, account, why_empty } =
        draft(&mut change.db, instruction, &drift).await?;
    if instruction.digest.is_some() && instruction.digest != file.digest {
        return Err(Rejection::PreviewChanged.into());
    }
    if payments.is_empty() {
        return Err(Rejection::NothingToPay(why_empty).into());
    }

    let content = tokio::task::spawn_blocking(move || content::write(&order)).await??;
    file::store::insert(&mut change.db, &file, Some((request_id, &content))).await?;
    drop(content);
    let payees: Vec<i32> = payments.iter().map(|payment| payment.merchant_id).collect();
    let new = |payment: Payment| NewPayment {
        end_to_end_id: payment.transfer.end_to_end_id,
        account: Some(account.clone()),
        creditor_account: Some(payment.creditor.account.number().to_owned()),
        shares: payment.transfer.shares,
        on: change.today,
    };
    let payments: Vec<NewPayment> = payments.into_iter().map(new).collect();
    payment::send(&mut change, Via::File(file.id), &payments).await?;
    file_approval::ask_if_needed(&mut change, &mut file).await?;
    file::announce(&mut change, "bank_file.created", &file).await?;
    let made = file::as_made(&mut change.db, file).await?;
    // Holds did not wait for this file. If one has come, the file is made again without its merchant.
    locks::exclusive(&mut change.db, Lock::Holds).await?;
    if merchants::store::any_held(&mut change.db, &payees).await? {
        return Err(Refusal::busy().into());
    }
    change.commit().await?;
    Ok(BankFileReceipt { file: Some(made), replayed: false })
}

async fn replay(
    db: &mut PgConnection,
    request_id: &str,
    instruction: &Instruction,
) -> Result<Option<BankFileReceipt>> {
    let Some(file) = file::store::by_request_id(db, request_id).await? else { return Ok(None) };
    if file.request != Some(instruction.canonical()) {
        return Err(Rejection::KeyReused(file::WHAT, file.id).into());
    }
    Ok(Some(BankFileReceipt { file: Some(file::as_made(db, file).await?), replayed: true }))
}

async fn draft(db: &mut PgConnection, instruction: &Instruction, drift: &Drift) -> Result<Draft> {
    let debtor = match &instruction.payer {
        Payer::Account(id) => Debtor::of(accounts::store::get(db, *id).await?)?,
        Payer::Debtor(party) => Debtor::sepa(party.clone()),
    };
    let (id, now) = (Uuid::now_v7(), file::store::now(db).await?);
    let (range, today) = (instruction.range, utc_date(now));
    let (combine, ledger_ahead) = (instruction.combine, &drift.ledger_ahead);
    let mut selection =
        Selection::new(Criteria { range, debtor: &debtor, combine, ledger_ahead, today });
    let mut candidates = selection::store::candidates(db, range);
    while let Some(candidate) = candidates.try_next().await? {
        selection.consider(candidate);
    }
    drop(candidates);
    let (payments, omissions) = selection.finish();

    let execution_date =
        debtor.calendar().business_day_from(instruction.execution_date.unwrap_or(today));
    let warnings = warnings::of_payments(db, &debtor, &payments, execution_date, today).await?;
    let days = || payments.iter().map(|payment| payment.transfer.days);
    let first_day = days().map(|(first, _)| first).min().unwrap_or(range.from);
    let last_day = days().map(|(_, last)| last).max().unwrap_or(range.to);
    let message_id = names::message_id(first_day, last_day, id.as_u128());
    let order = content::order(message_id.clone(), now, execution_date, &debtor, &payments);
    let why_empty = omissions.why_empty(range);
    let file = BankFile {
        id,
        request: Some(instruction.canonical()),
        message_id: Some(message_id),
        digest: Some(content::digest(&order)),
        status: Status::Sent,
        from_date: Sql(range.from),
        to_date: Sql(range.to),
        count: payments.len() as i64,
        total: payments.iter().map(|payment| payment.transfer.amount()).sum(),
        currency: Sql(debtor.currency),
        execution_date: Sql(execution_date),
        paying_account_id: debtor.paying_account_id,
        debtor_name: debtor.party.name.as_str().to_owned(),
        debtor_iban: debtor.party.account.number().to_owned(),
        debtor_bic: debtor.party.bic,
        skipped_count: omissions.count().cast_signed(),
        skipped_by_reason: Json(omissions.by_reason()),
        skipped: Json(omissions.listed),
        warnings: Json(warnings),
        created_at: Sql(now),
        downloaded_at: None,
        approval_id: None,
        approval_status: None,
    };
    Ok(Draft { file, order, payments, account: debtor.account, why_empty })
}
