//! The ledger's records as messages.

use jiff::Timestamp;
use platform::error::Refusal;
use proto::payment as message;

use crate::{
    account::Account,
    history::Line,
    ledger::{Kind, Receipt, Transaction},
    quote::Quote,
};

/// Always with six decimals, so that times also sort as text.
fn time(at: Timestamp) -> String {
    format!("{at:.6}")
}

impl From<Account> for message::Account {
    fn from(account: Account) -> Self {
        Self {
            id: account.id.into(),
            currency: account.currency.code().to_owned(),
            balance: account.currency.format(account.balance),
            created_at: time(account.created_at),
        }
    }
}

impl From<Transaction> for message::Transaction {
    fn from(Transaction { id, movement, created_at }: Transaction) -> Self {
        let reverses = movement.settles.filter(|_| movement.kind == Kind::Reversal);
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
        Err(Refusal { kind, code, detail, replayed }) => {
            let (grpc_code, code) = (kind.into(), code.into());
            let refusal = message::Refusal { grpc_code, code, detail, replayed };
            message::TransferResult { receipt: None, refusal: Some(refusal) }
        }
    }
}

/// A posting shows as this account's part in it.
pub fn history_line(account: &Account, mut line: Line) -> message::Transaction {
    let movement = &mut line.transaction.movement;
    if movement.kind == Kind::Posting {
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
