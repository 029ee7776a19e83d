//! Disbursements that were paid without a bank file.

mod proposal;
pub mod store;

use std::collections::HashMap;

use jiff::{Timestamp, civil::Date};
use money::Currency;
use platform::{
    Result,
    approvals::{self, Gate},
    audit,
    db::Sql,
    input::DateRange,
};
use proto::disbursement::{self as wire, ExternalPaymentReceipt, ExternalTotal};
use rules::{
    item::Kind,
    matching::{Share, names},
    payment_state::Method,
};
use serde_json::json;
use sqlx::types::Json;
use uuid::Uuid;

use super::{
    BATCH, Bank, Change, Rejection, accounts, file, matching,
    payment::{self, Attempt, Ending, NewPayment, Via, store::Unsent},
};
use crate::{
    database::minor_units,
    merchants,
    payouts::disbursements,
    sales::{
        Origin,
        adjustments::{self, store::Adjustment},
    },
};

pub const WHAT: &str = "external payment";

pub struct Instruction {
    pub method: Method,
    pub paid_on: Date,
    pub note: String,
    pub range: DateRange,
    pub currency: Option<Currency>,
    pub merchant_reference: Option<String>,
    /// In upper case and in order. Empty where the range alone says which.
    pub references: Vec<String>,
    pub paying_account_id: Option<Uuid>,
}

impl Instruction {
    /// Equal for two requests that ask for the same.
    fn canonical(&self) -> String {
        let Self {
            method,
            paid_on,
            note,
            range,
            currency,
            merchant_reference,
            references,
            paying_account_id,
        } = self;
        let which = json!([
            range.from,
            range.to,
            currency.map(Currency::code),
            merchant_reference,
            references
        ]);
        json!([method.to_string(), paid_on, note, which, paying_account_id]).to_string()
    }
}

#[derive(Clone, sqlx::FromRow)]
pub struct ExternalPayment {
    pub id: Uuid,
    pub sequence: i64,
    request: String,
    method: String,
    paid_on: Sql<Date>,
    note: String,
    count: i64,
    totals: Json<Vec<ExternalTotal>>,
    created_by: String,
    created_at: Sql<Timestamp>,
    reversed_at: Option<Sql<Timestamp>>,
}

/// Without a `request_id` it is a dry run.
pub async fn create(
    bank: &Bank,
    gate: &Gate,
    request_id: Option<&str>,
    instruction: &Instruction,
) -> Result<ExternalPaymentReceipt> {
    let caller = gate.caller();
    let mut change = Change::begin(bank, caller).await?;
    if let Some(first) = store::by_request_id(&mut change.db, request_id).await? {
        if first.request != instruction.canonical() {
            return Err(Rejection::KeyReused(WHAT, first.id).into());
        }
        let first = ExternalPayment { reversed_at: None, ..first };
        return Ok(ExternalPaymentReceipt { payment: Some(first.into()), replayed: true });
    }
    let references = pending(&mut change, instruction).await?;
    let sums = store::totals(&mut change.db, &references).await?;
    let total = |(Sql(currency), sum): &(Sql<Currency>, _)| ExternalTotal {
        currency: currency.to_string(),
        amount: currency.format(minor_units(*sum)),
    };
    let external = ExternalPayment {
        id: Uuid::now_v7(),
        sequence: 0,
        request: instruction.canonical(),
        method: instruction.method.to_string(),
        paid_on: Sql(instruction.paid_on),
        note: instruction.note.clone(),
        count: references.len() as i64,
        totals: Json(sums.iter().map(total).collect()),
        created_by: caller.subject.clone(),
        created_at: Sql(file::store::now(&mut change.db).await?),
        reversed_at: None,
    };
    let mut accounts = HashMap::new();
    for (Sql(currency), _) in sums {
        accounts.insert(currency.code(), account_for(&mut change, instruction, currency).await?);
    }
    let Some(request_id) = request_id else {
        let preview = wire::ExternalPayment { id: None, ..external.into() };
        return Ok(ExternalPaymentReceipt { payment: Some(preview), replayed: false });
    };
    if references.is_empty() {
        return Err(Rejection::NothingToPay("no such disbursement is pending".to_owned()).into());
    }

    let mut proposal = None;
    if gate.watches(approvals::Kind::ExternalPayments) || gate.watches(approvals::Kind::Adjustments)
    {
        let accounts = accounts.values().flatten().collect();
        let db = &mut change.db;
        let made = proposal::of_new(db, request_id, instruction, &external, &references, accounts);
        proposal = Some(made.await?);
    }
    store::insert(&mut change.db, request_id, &external).await?;
    for batch in references.chunks(BATCH) {
        let batch: Vec<&str> = batch.iter().map(String::as_str).collect();
        let unsent = payment::store::unsent(&mut change.db, &batch).await?;
        let new =
            |one: Unsent| new_payment(instruction, accounts[one.currency.code()].clone(), one);
        let payments: Vec<NewPayment> = unsent.into_iter().map(new).collect();
        let via = Via::External(external.id, instruction.method);
        let attempts = payment::send(&mut change, via, &payments).await?;
        adjust_for_offsets(&mut change, &attempts, Origin::Offset, &external.note).await?;
    }
    matching::match_open_entries(&mut change).await?;
    announce(&mut change, "external_payment.created", &external).await?;
    change.commit_through(gate, proposal).await?;
    Ok(ExternalPaymentReceipt { payment: Some(external.into()), replayed: false })
}

pub async fn reverse(bank: &Bank, gate: &Gate, id: Uuid) -> Result<ExternalPayment> {
    let mut change = Change::begin(bank, gate.caller()).await?;
    let external = store::get(&mut change.db, id).await?;
    if external.reversed_at.is_some() {
        return Ok(external);
    }
    let payments = payment::store::group(&mut change.db, id).await?;
    if payments.has_debit {
        return Err(Rejection::PaymentExecuted(id).into());
    }
    for batch in payments.live.chunks(BATCH) {
        let ending = |id: &String| Ending::cancelled(id.clone(), change.today);
        let endings: Vec<Ending> = batch.iter().map(ending).collect();
        let attempts = payment::cancel(&mut change, &endings).await?;
        adjust_for_offsets(&mut change, &attempts, Origin::OffsetReversal, &external.note).await?;
    }
    store::mark_reversed(&mut change.db, id).await?;
    let reversed = store::get(&mut change.db, id).await?;
    announce(&mut change, "external_payment.reversed", &reversed).await?;
    change.commit_through(gate, Some(proposal::of_reversal(&external, payments.live))).await?;
    Ok(reversed)
}

/// The references of the disbursements that are meant. One that is named must be pending.
async fn pending(change: &mut Change<'_>, instruction: &Instruction) -> Result<Vec<String>> {
    let merchant_id = match &instruction.merchant_reference {
        Some(reference) => Some(merchants::get(&mut *change.db, reference).await?.id),
        None => None,
    };
    let pending = store::pending(&mut change.db, instruction, merchant_id).await?;
    let is_missing = |named: &&String| pending.binary_search(named).is_err();
    if let Some(missing) = instruction.references.iter().find(is_missing) {
        let stored = disbursements::get(&mut *change.db, missing).await?;
        return Err(Rejection::NotPending(stored.reference).into());
    }
    Ok(pending)
}

/// The account that money of this currency left, where there is one and it is known.
async fn account_for(
    change: &mut Change<'_>,
    instruction: &Instruction,
    currency: Currency,
) -> Result<Option<String>> {
    if instruction.method != Method::Bank {
        return Ok(None);
    }
    let account = match instruction.paying_account_id {
        Some(id) => Some(accounts::store::get(&mut change.db, id).await?),
        None => accounts::store::only(&mut change.db, Some(currency.code())).await?,
    };
    if account.as_ref().is_some_and(|account| *account.currency != currency) {
        let detail = "a disbursement is not in the paying account's currency; give currency too";
        return Err(Rejection::Missing(detail).into());
    }
    Ok(account.map(|account| account.account))
}

fn new_payment(instruction: &Instruction, account: Option<String>, unsent: Unsent) -> NewPayment {
    let attempt = unsent.attempts + 1;
    let id = names::single_id(&unsent.reference, attempt);
    NewPayment {
        // Only a payment by bank has an id that a statement could name.
        end_to_end_id: match instruction.method {
            Method::Bank => id,
            Method::Processor | Method::Offset => {
                format!("{id}-{}", instruction.method).to_uppercase()
            }
        },
        account,
        creditor_account: None,
        shares: vec![Share { reference: unsent.reference, attempt, amount: unsent.unsent }],
        on: instruction.paid_on,
    }
}

/// What is kept against a debt is credited in the merchant's next payout, where it meets that debt.
async fn adjust_for_offsets(
    change: &mut Change<'_>,
    attempts: &[Attempt],
    origin: Origin,
    note: &str,
) -> Result<()> {
    let adjustment = |attempt: &Attempt| Adjustment {
        origin,
        key: attempt.end_to_end_id.clone(),
        written_id: attempt.share.reference.clone(),
        kind: Kind::Offset,
        merchant_id: attempt.merchant_id,
        order_key: None,
        amount: if origin == Origin::Offset { attempt.share.amount } else { -attempt.share.amount },
        commission_returned: 0,
        day: attempt.on,
        reason: note.to_owned(),
        author: change.caller.subject.clone(),
        line: None,
        horizon: 0,
    };
    let offsets = attempts.iter().filter(|attempt| attempt.method == Method::Offset);
    let offsets: Vec<Adjustment> = offsets.map(adjustment).collect();
    adjustments::store::insert(&mut change.db, &offsets).await?;
    Ok(())
}

async fn announce(
    change: &mut Change<'_>,
    kind: &'static str,
    external: &ExternalPayment,
) -> Result<()> {
    let shown = wire::ExternalPayment::from(external.clone());
    change.emit(kind, &shown).await?;
    let ExternalPayment { count, method, note, .. } = external;
    let totals = external.totals.iter().map(|total| format!("{} {}", total.amount, total.currency));
    let totals = totals.collect::<Vec<_>>().join(", ");
    let detail = format!("{count} disbursements by {method}, {totals}: {note}");
    let mut entry = audit::Entry::new(kind, external.id).detail(detail).after(&shown);
    if shown.reversed_at.is_some() {
        entry = entry.before(&wire::ExternalPayment { reversed_at: None, ..shown });
    }
    change.record(entry);
    Ok(())
}

impl From<ExternalPayment> for wire::ExternalPayment {
    fn from(external: ExternalPayment) -> Self {
        Self {
            id: Some(external.id.to_string()),
            method: external.method,
            paid_on: external.paid_on.to_string(),
            note: external.note,
            count: external.count.unsigned_abs(),
            totals: external.totals.0,
            created_by: external.created_by,
            created_at: external.created_at.to_string(),
            reversed_at: external.reversed_at.map(|at| at.to_string()),
        }
    }
}
