//! What a second person is shown where a word on an entry amounts to an adjustment or to an
//! external payment.

use platform::{
    approvals::{Kind, Proposal, change},
    identity::Role,
};
use serde_json::json;

use super::Entry;

/// `entry` is as it was before, in each of these.
pub fn of_repayment(entry: &Entry, merchant_reference: &str) -> Proposal {
    let mut proposal = about("bank_entry.explain", Kind::Adjustments, entry);
    let amount = money(entry, entry.open_amount);
    proposal.summary = format!("Credit {merchant_reference} with a repayment of {amount}");
    proposal.changes.insert(0, change(merchant_reference, "repayment", format!("+{amount}")));
    proposal
}

pub fn of_undone_repayment(entry: &Entry, amount: i64) -> Proposal {
    let mut proposal = about("bank_entry.unexplain", Kind::Adjustments, entry);
    let (merchant, amount) =
        (entry.merchant_reference.clone().unwrap_or_default(), money(entry, amount));
    proposal.summary = format!("Take back a repayment of {amount} from {merchant}");
    proposal.changes.insert(0, change(&merchant, "repayment", format!("-{amount}")));
    proposal.basis = json!(entry.adjustment_id);
    proposal
}

pub fn of_payouts_paid(entry: &Entry, references: &[String]) -> Proposal {
    let mut proposal = about("bank_entry.match", Kind::ExternalPayments, entry);
    let amount = money(entry, entry.open_amount.abs());
    proposal.summary = format!("Mark payouts as paid by a debit of {amount}");
    proposal.changes.extend(references.iter().map(|it| change(it, "payout", "paid by this entry")));
    proposal
}

fn about(action: &'static str, kind: Kind, entry: &Entry) -> Proposal {
    const RECORD: &str = "bank entry";
    Proposal {
        changes: vec![
            change(RECORD, "id", entry.id),
            change(RECORD, "amount", money(entry, entry.amount)),
            change(RECORD, "booked_on", entry.booked_on),
            change(RECORD, "counterparty", &entry.counterparty),
            change(RECORD, "text", &entry.text),
        ],
        basis: json!(entry.open_amount),
        day: *entry.booked_on,
        ..Proposal::new(action, kind, Role::Operator, entry.id)
    }
}

fn money(entry: &Entry, amount: i64) -> String {
    format!("{} {}", bank_formats::amounts_like(&entry.currency).format(amount), entry.currency)
}
