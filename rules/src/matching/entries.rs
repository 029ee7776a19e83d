//! Finds the payments that an entry is: by their ids, by references in its text, or by their
//! file's id and total. Anything less only suggests.

use std::collections::BTreeSet;

use jiff::civil::Date;

use super::{
    AlertKind, Choice, Detail, Doubt, Entry, Known, Payment, Payout, Suggestion, Unsettled,
    known::Batch, names::Name,
};
use crate::payment_state::PaymentStatus;

const MAX_SUGGESTIONS: usize = 5;

/// One entry on its way through the rules.
struct Matcher<'a> {
    known: &'a mut Known,
    entry: Entry,
    unsettled: Unsettled,
}

impl Known {
    /// Matches as much of the entry as it can. None if that is all of it.
    pub fn match_entry(&mut self, mut entry: Entry) -> Option<Unsettled> {
        let mut details = std::mem::take(&mut entry.details);
        // Details only say whose the money is. How much it is, the entry says.
        if let [only] = &mut details[..] {
            only.amount = Some(entry.amount.abs());
        }
        let mut matcher = Matcher { known: self, entry, unsettled: Unsettled::default() };
        for detail in &details {
            matcher.match_detail(detail);
        }
        let names: BTreeSet<&Name> = details.iter().flat_map(|detail| &detail.names).collect();
        let reason = details.iter().find_map(|detail| detail.return_reason.as_deref());
        for name in names {
            if let Name::File { id, days } = name {
                matcher.match_file(id, *days, reason.unwrap_or_default());
            }
        }
        let Matcher { entry, mut unsettled, .. } = matcher;
        unsettled.doubts.sort();
        unsettled.doubts.dedup();
        (entry.open_amount != 0).then_some(unsettled)
    }

    /// The likeliest first. A bank debits a file whole, or less the payments that it rejected.
    pub(super) fn batches_of(&mut self, file: &str, is_debit: bool) -> &[Batch] {
        let is_returned = |payment: &Payment| payment.status == PaymentStatus::Returned;
        let members: &[&dyn Fn(&Payment) -> bool] = if is_debit {
            &[
                &|payment| !payment.rejected,
                &|_| true,
                &|payment| !is_returned(payment) || payment.credit.is_some(),
                &|payment| !payment.rejected && payment.debit.is_none(),
            ]
        } else {
            &[
                &|payment| payment.credit.is_none() && payment.rejected,
                &|payment| payment.credit.is_none() && is_returned(payment),
                &|payment| payment.credit.is_none(),
            ]
        };
        let ids = self.files.get(file).into_iter().flatten();
        let payments = ids.map(|id| &self.payments[id]);
        self.batches.entry((file.to_owned(), is_debit)).or_insert_with(|| {
            members.iter().map(|is_in| batch(payments.clone().filter(|p| is_in(p)))).collect()
        })
    }
}

fn batch<'a>(payments: impl Iterator<Item = &'a Payment>) -> Batch {
    let mut batch = Batch { total: 0, payments: Vec::new() };
    for payment in payments {
        batch.total = batch.total.saturating_add(payment.amount);
        batch.payments.push(payment.id.clone());
    }
    batch
}

impl Matcher<'_> {
    fn match_detail(&mut self, detail: &Detail) {
        let mut references = Vec::new();
        for name in &detail.names {
            match name {
                Name::Payment { id, .. } if self.known.payments.contains_key(id) => {
                    return self.match_payment(id, detail, true);
                }
                Name::Payment { id, first, last, attempt } => {
                    return self.match_lost_payment(id, (first, last), *attempt, detail);
                }
                Name::Payout(reference) => references.push(reference.as_str()),
                Name::File { .. } => {}
            }
        }
        self.match_references(&references, detail);
    }

    fn match_payment(&mut self, id: &str, detail: &Detail, is_named_by_id: bool) {
        let payment = &self.known.payments[id];
        let amount = detail.amount.unwrap_or(payment.amount);
        // Banks take charges from a return. A credit that falls short by half or more, or that only
        // quotes a reference, is taken for one only if it is marked so.
        let is_short_return = !self.entry.is_debit()
            && (1..payment.amount).contains(&amount)
            && (detail.return_reason.is_some() || is_named_by_id && amount > payment.amount / 2);
        if amount == payment.amount || is_short_return {
            self.book(id, amount, detail.return_reason.as_deref().unwrap_or_default());
        } else {
            self.leave(id, "the entry names it, with another amount");
        }
    }

    fn book(&mut self, id: &str, amount: i64, return_reason: &str) {
        let payment = &self.known.payments[id];
        let double_payment = payment.alert(AlertKind::DoublePayment);
        if payment.entry_like(&self.entry) == Some(&self.entry.id) {
            return;
        }
        if !payment.is_from_account_of(&self.entry) {
            return self.leave(id, "the entry names it, and it was paid from another account");
        }
        if payment.entry_like(&self.entry).is_some() {
            self.unsettled.alerts.extend(self.entry.is_debit().then_some(double_payment));
            return self.leave(id, "the entry names it, and so does an earlier one");
        }
        if amount > self.entry.open_amount.abs() {
            return self.leave(id, "the entry names it, and is less than its details");
        }
        if !self.entry.is_debit() {
            if !payment.has_left {
                return self.leave(id, "the entry names it, and its file was never downloaded");
            }
            return self.known.take_back(&mut self.entry, id, amount, return_reason);
        }
        if !self.known.execute(id, self.entry.booked_on) {
            self.unsettled.alerts.push(double_payment);
            return self.leave(id, "its file was cancelled, and it has been sent again");
        }
        self.known.link(&mut self.entry, id, amount);
    }

    /// Suggests a payment that the entry names and cannot be matched to.
    fn leave(&mut self, id: &str, reason: &'static str) {
        let payment = self.known.payments[id].clone();
        self.suggest(Choice::Payment(payment.id.clone()), payment.amount, reason);
        if payment.is_from_account_of(&self.entry) {
            for (reference, _) in &payment.payouts {
                self.doubt(Doubt::Payouts { first: reference.clone(), last: reference.clone() });
            }
        }
    }

    /// An id that no payment here has, since its file was lost in a restore.
    fn match_lost_payment(&mut self, id: &str, span: (&str, &str), attempt: i32, detail: &Detail) {
        let (first, last) = (span.0.to_owned(), span.1.to_owned());
        let payouts: Vec<Payout> = self
            .known
            .payouts
            .range(first.clone()..=last.clone())
            .map(|(_, payout)| payout.clone())
            .collect();
        let unsent = self.unsent(payouts.iter());
        let amount = detail.amount.unwrap_or(total(&unsent));
        if self.can_recover(&unsent, amount) {
            let mut shares = self.known.next_shares(&unsent).unwrap_or_default();
            // No later try may get this id.
            for share in shares.iter_mut().filter(|share| share.reference == last) {
                share.attempt = share.attempt.max(attempt);
            }
            return self.known.recover(&mut self.entry, id, shares);
        }
        if !self.match_recovered(&payouts, detail) {
            self.suggest_unsent(unsent);
            self.doubt(Doubt::Payouts { first, last });
        }
    }

    fn match_references(&mut self, references: &[&str], detail: &Detail) {
        let known = references.iter().filter_map(|reference| self.known.payouts.get(*reference));
        let payouts: Vec<Payout> = known.cloned().collect();
        let tries = || payouts.iter().flat_map(|payout| self.known.payments_of(&payout.reference));
        let is_done = |payment: &Payment| payment.entry_like(&self.entry) == Some(&self.entry.id);
        if tries().any(is_done) {
            return;
        }
        // A reference does not say which try is meant. It is the latest that the entry could be.
        let could_be = |payment: &&Payment| {
            payment.is_from_account_of(&self.entry)
                && payment.entry_like(&self.entry).is_none()
                && payment.has_left
                && !(self.entry.is_debit() && payment.rejected)
        };
        let exact = tries().rev().filter(could_be).find(|p| Some(p.amount) == detail.amount);
        let chosen = exact.or(tries().rev().find(could_be).filter(|_| payouts.len() == 1));
        if let Some(id) = chosen.map(|payment| payment.id.clone()) {
            return self.match_payment(&id, detail, false);
        }
        let latest = tries().next_back().map(|payment| payment.id.clone());
        let unsent = self.unsent(payouts.iter());
        if self.can_recover(&unsent, detail.amount.unwrap_or_default()) {
            return self.known.recover_each(&mut self.entry, &unsent);
        }
        if self.match_recovered(&payouts, detail) {
            return;
        }
        if let Some(id) = latest {
            self.leave(&id, "the entry names a disbursement that it pays");
        }
        self.suggest_unsent(unsent);
        for reference in references {
            let is_sent =
                self.known.payouts.get(*reference).is_some_and(|payout| payout.unsent == 0);
            if !is_sent {
                self.doubt(Doubt::Payouts {
                    first: (*reference).into(),
                    last: (*reference).into(),
                });
            }
        }
    }

    fn match_file(&mut self, file: &str, days: Option<(Date, Date)>, return_reason: &str) {
        if self.entry.open_amount == 0 {
            return;
        }
        let Some(ids) = self.known.files.get(file) else {
            if let Some((first, last)) = days {
                self.match_lost_file(first, last);
            }
            return;
        };
        if !ids.first().is_some_and(|id| self.known.payments[id].is_from_account_of(&self.entry)) {
            return;
        }
        let amount = self.entry.amount.abs();
        let batches = self.known.batches_of(file, self.entry.is_debit());
        let expected = batches.first().map_or(0, |batch| batch.total);
        match batches.iter().find(|batch| batch.total == amount).cloned() {
            Some(batch) => self.book_all(&batch, return_reason),
            None => {
                let reason = "the entry names it, with another total";
                self.suggest(Choice::File(file.to_owned()), expected, reason);
                self.doubt(Doubt::File(file.to_owned()));
            }
        }
    }

    /// A file that is unknown here took what could be paid of its days, as far as anyone can tell.
    fn match_lost_file(&mut self, first: Date, last: Date) {
        let is_in_file = |payout: &&Payout| (first..=last).contains(&payout.date);
        let payouts: Vec<Payout> =
            self.known.payouts.values().filter(is_in_file).cloned().collect();
        let amount = self.entry.open_amount.abs();
        let all = self.unsent(payouts.iter());
        let payable = self.unsent(payouts.iter().filter(|payout| payout.is_payable));
        for unsent in [&payable, &all] {
            if self.can_recover(unsent, amount) {
                return self.known.recover_each(&mut self.entry, unsent);
            }
        }
        if !self.match_recovered(&payouts, &Detail { amount: Some(amount), ..Detail::default() }) {
            self.doubt(Doubt::Days { first, last });
        }
    }

    /// Payments that were recovered one by one may have gone to the bank together, or under
    /// another id. True if the detail is those of these disbursements.
    fn match_recovered(&mut self, payouts: &[Payout], detail: &Detail) -> bool {
        let tries = payouts.iter().flat_map(|payout| self.known.payments_of(&payout.reference));
        let mut seen = BTreeSet::new();
        let batch = batch(tries.filter(|payment| {
            payment.file.is_none()
                && payment.status != PaymentStatus::Cancelled
                && payment.is_from_account_of(&self.entry)
                && payment.entry_like(&self.entry).is_none_or(|entry| entry == self.entry.id)
                && seen.insert(&payment.id)
        }));
        match &batch.payments[..] {
            [] => return false,
            [only] => self.match_payment(only, detail, false),
            _ if detail.amount != Some(batch.total) => return false,
            _ => self.book_all(&batch, detail.return_reason.as_deref().unwrap_or_default()),
        }
        let is_matched = |id: &String| self.known.payments[id].entry_like(&self.entry).is_some();
        batch.payments.iter().all(is_matched)
    }

    fn book_all(&mut self, batch: &Batch, return_reason: &str) {
        for id in &batch.payments {
            self.book(id, self.known.payments[id].amount, return_reason);
        }
    }

    fn unsent<'p>(&self, payouts: impl Iterator<Item = &'p Payout>) -> Vec<(String, i64)> {
        payouts
            .filter(|payout| payout.unsent > 0 && payout.currency == self.entry.currency)
            .map(|payout| (payout.reference.clone(), payout.unsent))
            .collect()
    }

    fn can_recover(&self, unsent: &[(String, i64)], amount: i64) -> bool {
        !unsent.is_empty() && total(unsent) == amount && amount <= -self.entry.open_amount
    }

    fn suggest_unsent(&mut self, unsent: Vec<(String, i64)>) {
        if self.entry.is_debit() && !unsent.is_empty() {
            let amount = total(&unsent);
            let references = unsent.into_iter().map(|(reference, _)| reference).collect();
            let reason = "the entry names these, with another amount";
            self.suggest(Choice::Payouts(references), amount, reason);
        }
    }

    fn suggest(&mut self, choice: Choice, amount: i64, reason: &'static str) {
        if self.unsettled.suggestions.len() < MAX_SUGGESTIONS {
            self.unsettled.suggestions.push(Suggestion { choice, amount, reason });
        }
    }

    fn doubt(&mut self, doubt: Doubt) {
        if self.entry.is_debit() {
            self.unsettled.doubts.push(doubt);
        }
    }
}

pub(super) fn total(amounts: &[(String, i64)]) -> i64 {
    amounts.iter().fold(0, |total, (_, amount)| total.saturating_add(*amount))
}
