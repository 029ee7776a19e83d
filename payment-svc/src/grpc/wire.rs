//! The ledger's records as messages.

use jiff::Timestamp;
use money::Currency;
use platform::error::Refusal;
use proto::payment as message;
use rust_decimal::Decimal;

use crate::{
    account::Account,
    history::Line,
    journal::{self, DatedBalance, codes::Chart},
    ledger::{Kind, Receipt, Transaction},
    pending::{PendingTransfer, Status},
    quote::Quote,
};

/// Always with six decimals, so that times also sort as text.
fn time(at: Timestamp) -> String {
    format!("{at:.6}")
}

/// A sum of minor units that Postgres made.
fn sum(currency: Currency, minor: Decimal) -> String {
    currency.format(minor.normalize().mantissa())
}

fn unless_empty(text: String) -> Option<String> {
    Some(text).filter(|text| !text.is_empty())
}

impl From<Account> for message::Account {
    fn from(account: Account) -> Self {
        Self {
            id: account.id.into(),
            currency: account.currency.code().to_owned(),
            balance: account.currency.format(account.balance),
            available: Some(account.currency.format(account.balance - account.held)),
            created_at: time(account.created_at),
        }
    }
}

impl From<Transaction> for message::Transaction {
    fn from(Transaction { id, movement, created_at }: Transaction) -> Self {
        let reverses = movement.settles.filter(|_| movement.kind == Kind::Reversal);
        let pending_id = movement.settles.filter(|_| movement.kind.ends_a_pending_transfer());
        let expires_at = movement.expires_at(created_at);
        Self {
            transaction_id: id.to_string(),
            request_id: movement.request_id,
            kind: movement.kind.as_str().to_owned(),
            sender_id: movement.sender.into(),
            recipient_id: movement.recipient.into(),
            amount: movement.currency.format(movement.amount),
            currency: movement.currency.code().to_owned(),
            message: movement.message,
            created_at: time(created_at),
            rate: movement.exchange.map(|to| to.rate.normalize().to_string()),
            target_amount: movement.exchange.map(|to| to.currency.format(to.amount)),
            target_currency: movement.exchange.map(|to| to.currency.code().to_owned()),
            reverses: reverses.map(|id| id.to_string()),
            pending_id: pending_id.map(|id| id.to_string()),
            expires_at: expires_at.map(time),
            change: None,
            balance_after: None,
        }
    }
}

impl From<Receipt> for message::Receipt {
    fn from(receipt: Receipt) -> Self {
        Self { transaction: Some(receipt.transaction.into()), replayed: receipt.replayed }
    }
}

pub fn transfer_result(outcome: Result<Receipt, Refusal>) -> message::TransferResult {
    match outcome {
        Ok(receipt) => message::TransferResult { receipt: Some(receipt.into()), refusal: None },
        Err(Refusal { kind, code, detail, replayed, .. }) => {
            let (grpc_code, code) = (kind.into(), code.into());
            let refusal = message::Refusal { grpc_code, code, detail, replayed };
            message::TransferResult { receipt: None, refusal: Some(refusal) }
        }
    }
}

/// A posting shows as this account's part in it.
pub fn history_line(account: &Account, mut line: Line) -> message::Transaction {
    let movement = &mut line.transaction.movement;
    if movement.kind.lists_its_legs() {
        movement.amount = line.change.saturating_abs();
        let side = if line.change < 0 { &mut movement.sender } else { &mut movement.recipient };
        *side = account.id.clone();
    }
    message::Transaction {
        change: Some(account.currency.format(line.change)),
        balance_after: Some(account.currency.format(line.balance_after)),
        ..line.transaction.into()
    }
}

impl From<Quote> for message::Quote {
    fn from(Quote { id, sender, recipient, source, target, expires_at }: Quote) -> Self {
        Self {
            id: id.to_string(),
            sender_id: sender.into(),
            recipient_id: recipient.into(),
            source_amount: source.decimal(),
            source_currency: source.currency().code().to_owned(),
            target_amount: target.currency.format(target.amount),
            target_currency: target.currency.code().to_owned(),
            rate: target.rate.to_string(),
            expires_at: time(expires_at),
        }
    }
}

impl From<PendingTransfer> for message::PendingTransfer {
    fn from(PendingTransfer { transaction, status, end }: PendingTransfer) -> Self {
        let Transaction { id, movement, created_at } = transaction;
        let expires_at = movement.expires_at(created_at).unwrap_or(created_at);
        let capture = end.as_ref().filter(|_| status == Status::Captured);
        Self {
            transaction_id: id.to_string(),
            request_id: movement.request_id,
            status: status.as_str().to_owned(),
            sender_id: movement.sender.into(),
            recipient_id: movement.recipient.into(),
            amount: movement.currency.format(movement.amount),
            currency: movement.currency.code().to_owned(),
            message: movement.message,
            created_at: time(created_at),
            created_by: movement.actor,
            expires_at: time(expires_at),
            captured_amount: capture.map(|capture| movement.currency.format(capture.amount)),
            capture_id: capture.map(|capture| capture.id.to_string()),
            ended_at: end.as_ref().map(|end| time(end.at)),
            ended_by: end.map(|end| end.actor),
        }
    }
}

impl From<DatedBalance> for message::AccountBalance {
    fn from(DatedBalance { account, currency, balance }: DatedBalance) -> Self {
        Self { account, currency: currency.to_string(), balance: sum(*currency, balance) }
    }
}

pub fn journal_line(chart: &Chart, line: journal::Line) -> message::JournalLine {
    message::JournalLine {
        date: line.date.to_string(),
        transaction_id: line.transaction_id.map(|id| id.to_string()),
        kind: line.kind,
        code: chart.code_for(&line.account, &line.category).map(str::to_owned),
        account: line.account.into(),
        category: unless_empty(line.category),
        currency: line.currency.to_string(),
        debit: sum(*line.currency, line.debit),
        credit: sum(*line.currency, line.credit),
        message: line.message,
        actor: unless_empty(line.actor),
    }
}

impl From<Chart> for message::AccountCodes {
    fn from(Chart(codes): Chart) -> Self {
        let codes = codes.into_iter().map(|each| message::AccountCode {
            account: each.account,
            category: unless_empty(each.category),
            code: each.code,
        });
        Self { codes: codes.collect() }
    }
}
