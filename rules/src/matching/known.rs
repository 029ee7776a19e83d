//! The payments and disbursements that the bank names, and the changes that its word makes to them.

use std::collections::{BTreeMap, HashMap};

use jiff::civil::Date;

use super::{Alert, AlertKind, Entry, Findings, Match, Share, Step, names};
use crate::payment_state::PaymentStatus;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Payment {
    pub id: String,
    /// The message id of its file. None for one made by hand or recovered, whose id the bank may
    /// never have seen.
    pub file: Option<String>,
    /// None where nobody knows which account it was paid from.
    pub account: Option<String>,
    pub currency: String,
    pub amount: i64,
    pub status: PaymentStatus,
    /// Each disbursement that it pays, and how much of it.
    pub payouts: Vec<(String, i64)>,
    /// False while its file has not been downloaded.
    pub has_left: bool,
    /// A status report rejected it.
    pub rejected: bool,
    /// The bank has shown its debit, or reported it settled.
    pub executed: bool,
    /// The entries in which it left the account and came back.
    pub debit: Option<String>,
    pub credit: Option<String>,
}

impl Payment {
    pub(super) fn is_from_account_of(&self, entry: &Entry) -> bool {
        self.currency == entry.currency
            && self.account.as_ref().is_none_or(|account| *account == entry.account)
    }

    /// The entry that it already has in the direction of `entry`.
    pub(super) fn entry_like(&self, entry: &Entry) -> Option<&str> {
        if entry.is_debit() { self.debit.as_deref() } else { self.credit.as_deref() }
    }

    pub(super) fn alert(&self, kind: AlertKind) -> Alert {
        Alert { kind, subject: self.id.clone(), file: self.file.clone() }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Payout {
    pub reference: String,
    pub date: Date,
    pub currency: String,
    /// What no live payment covers.
    pub unsent: i64,
    /// The number of its latest try, or 0.
    pub attempts: i32,
    /// Its merchant has an account and no hold.
    pub is_payable: bool,
}

/// Payments that one entry may stand for together.
#[derive(Debug, Clone)]
pub(super) struct Batch {
    pub total: i64,
    pub payments: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Known {
    pub(super) payments: HashMap<String, Payment>,
    pub(super) payouts: BTreeMap<String, Payout>,
    /// The ids of each disbursement's payments, oldest first.
    payments_by_payout: HashMap<String, Vec<String>>,
    /// The ids of each file's payments, for the files that were loaded whole.
    pub(super) files: HashMap<String, Vec<String>>,
    /// What a debit, and a credit, that names a file can be. Summed once, and not for each entry.
    pub(super) batches: HashMap<(String, bool), Vec<Batch>>,
    pub(super) findings: Findings,
}

impl Known {
    /// `payments` come oldest first, and hold all those of `payouts` and of `whole_files`.
    pub fn new(payments: Vec<Payment>, payouts: Vec<Payout>, whole_files: Vec<String>) -> Self {
        let mut known = Self {
            payouts: payouts.into_iter().map(|payout| (payout.reference.clone(), payout)).collect(),
            files: whole_files.into_iter().map(|file| (file, Vec::new())).collect(),
            ..Self::default()
        };
        payments.into_iter().for_each(|payment| known.add(payment));
        known
    }

    pub fn into_findings(self) -> Findings {
        self.findings
    }

    fn add(&mut self, payment: Payment) {
        for (reference, _) in &payment.payouts {
            self.payments_by_payout.entry(reference.clone()).or_default().push(payment.id.clone());
        }
        if let Some(file) = payment.file.as_ref().and_then(|file| self.files.get_mut(file)) {
            file.push(payment.id.clone());
        }
        self.payments.insert(payment.id.clone(), payment);
    }

    pub(super) fn payments_of(&self, reference: &str) -> impl DoubleEndedIterator<Item = &Payment> {
        self.payments_by_payout.get(reference).into_iter().flatten().map(|id| &self.payments[id])
    }

    /// Takes the bank's word that it made a payment. False, with no change, if the payment was
    /// cancelled and its disbursements have been sent again.
    pub(super) fn execute(&mut self, id: &str, on: Date) -> bool {
        let payment = &self.payments[id];
        if payment.status == PaymentStatus::Cancelled {
            let Some(shares) = self.next_shares(&payment.payouts) else { return false };
            self.findings.alerts.extend(cancelled_file_executed(payment));
            let account = payment.account.clone().unwrap_or_default();
            self.send(id, account, shares, on);
        } else {
            self.findings.steps.push(Step::Pay { payment: id.to_owned(), on });
        }
        self.change(id, |payment| {
            payment.status = payment.status.once_executed();
            payment.executed = true;
            payment.has_left = true;
        });
        true
    }

    /// A new try for each of these amounts, if that much of each disbursement is unsent.
    pub(super) fn next_shares(&self, amounts: &[(String, i64)]) -> Option<Vec<Share>> {
        let share = |(reference, amount): &(String, i64)| {
            let payout = self.payouts.get(reference).filter(|payout| payout.unsent >= *amount)?;
            Some(Share {
                reference: reference.clone(),
                attempt: payout.attempts + 1,
                amount: *amount,
            })
        };
        amounts.iter().map(share).collect()
    }

    /// Makes up the payment that a debit shows, of disbursements that are unsent here.
    pub(super) fn recover(&mut self, entry: &mut Entry, id: &str, shares: Vec<Share>) {
        let amount = shares.iter().map(|share| share.amount).sum();
        self.add(Payment {
            id: id.to_owned(),
            file: None,
            account: Some(entry.account.clone()),
            currency: entry.currency.clone(),
            amount,
            status: PaymentStatus::Paid,
            payouts: shares.iter().map(|share| (share.reference.clone(), share.amount)).collect(),
            has_left: true,
            rejected: false,
            executed: true,
            debit: None,
            credit: None,
        });
        self.send(id, entry.account.clone(), shares, entry.booked_on);
        self.link(entry, id, amount);
    }

    /// Makes up a payment for each of these amounts of unsent disbursements.
    pub(super) fn recover_each(&mut self, entry: &mut Entry, amounts: &[(String, i64)]) {
        for share in self.next_shares(amounts).unwrap_or_default() {
            self.recover(entry, &names::single_id(&share.reference, share.attempt), vec![share]);
        }
    }

    fn send(&mut self, id: &str, account: String, shares: Vec<Share>, on: Date) {
        for share in &shares {
            if let Some(payout) = self.payouts.get_mut(&share.reference) {
                payout.unsent -= share.amount;
                payout.attempts = share.attempt;
            }
        }
        self.findings.steps.push(Step::Recover { payment: id.to_owned(), account, shares, on });
    }

    /// Ends a live payment, which leaves its disbursements unsent.
    pub(super) fn end(&mut self, id: &str, status: PaymentStatus, step: Step) {
        for (reference, amount) in &self.payments[id].payouts {
            if let Some(payout) = self.payouts.get_mut(reference) {
                payout.unsent += amount;
            }
        }
        self.change(id, |payment| payment.status = status);
        self.findings.steps.push(step);
    }

    /// Takes a credit of `amount` as the payment coming back. One that has ended is credited already.
    pub(super) fn take_back(&mut self, entry: &mut Entry, id: &str, amount: i64, reason: &str) {
        let payment = &self.payments[id];
        match payment.status {
            PaymentStatus::Sent | PaymentStatus::Paid => {
                let reason = if reason.is_empty() { "the bank gave no reason" } else { reason };
                let step = Step::Return {
                    payment: id.to_owned(),
                    reason: reason.to_owned(),
                    rejected: false,
                    on: entry.booked_on,
                };
                self.end(id, PaymentStatus::Returned, step);
            }
            PaymentStatus::Cancelled => {
                self.findings.alerts.extend(cancelled_file_executed(payment))
            }
            PaymentStatus::Returned => {}
        }
        self.link(entry, id, amount);
    }

    /// Books `amount`, which has no sign, of the entry to the payment.
    pub(super) fn link(&mut self, entry: &mut Entry, id: &str, amount: i64) {
        let charge = self.payments[id].amount - amount;
        let amount = amount * entry.amount.signum();
        entry.open_amount -= amount;
        let (entry_id, is_debit) = (entry.id.clone(), entry.is_debit());
        self.change(id, |payment| {
            let side = if is_debit { &mut payment.debit } else { &mut payment.credit };
            *side = Some(entry_id.clone());
        });
        self.findings.matches.push(Match { entry: entry_id, payment: id.into(), amount, charge });
    }

    pub(super) fn change(&mut self, id: &str, change: impl FnOnce(&mut Payment)) {
        if let Some(payment) = self.payments.get_mut(id) {
            change(payment);
        }
    }
}

fn cancelled_file_executed(payment: &Payment) -> Option<Alert> {
    let file = payment.file.clone()?;
    Some(Alert { kind: AlertKind::CancelledFileExecuted, subject: file.clone(), file: Some(file) })
}
