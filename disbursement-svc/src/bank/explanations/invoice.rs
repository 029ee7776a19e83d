//! An entry that pays invoices, or pays out credit notes.

use std::collections::{BTreeMap, BTreeSet};

use platform::{Result, error::Refusal, input::quoted};
use rules::{invoice, matching::explanation::Kind, posting::PostingKind};

use super::{Explanation, Subject, record, store};
use crate::bank::{
    BATCH, Change, Rejection,
    invoice_payments::{self, Evidence, Payable, Steps},
};

/// The invoices that a person names, with commas between them, oldest first.
pub async fn named(change: &mut Change<'_>, text: Option<&str>) -> Result<Vec<Payable>> {
    let Some(text) = text else { return Ok(Vec::new()) };
    let names: Vec<String> = text.split(',').map(|name| name.trim().to_uppercase()).collect();
    let found = invoice_payments::store::named(&mut change.db, &names).await?;
    let is_found = |name: &&String| {
        found.iter().any(|one| one.number == **name || name.parse().ok() == Some(one.id))
    };
    if let Some(unknown) = names.iter().find(|name| !is_found(name)) {
        let detail = format!("there is no invoice {}", quoted(unknown));
        return Err(Refusal::not_found("unknown_invoice", detail).into());
    }
    Ok(found)
}

/// As an explanation holds them.
pub fn numbers(invoices: &[Payable]) -> Option<String> {
    let numbers: Vec<&str> = invoices.iter().map(|invoice| invoice.number.as_str()).collect();
    (!numbers.is_empty()).then(|| numbers.join(", "))
}

/// An entry may pay part of one invoice, or all of several. Call it once the explanation is recorded.
pub async fn settle(
    change: &mut Change<'_>,
    explanation: &Explanation,
    mut invoices: Vec<Payable>,
) -> Result<()> {
    let Some(named) = numbers(&invoices) else { return Ok(()) };
    let Subject { currency, amount, .. } = explanation.subject;
    let refuse = |detail: String| Err(Rejection::BadExplanation(detail).into());
    for invoice in &invoices {
        invoice.check_in_force()?;
        if invoice.currency != currency {
            let (number, expected) = (&invoice.number, invoice.currency);
            return refuse(format!("{number} is in {expected}, and the entry is in {currency}"));
        }
    }
    let open = unconfirmed(&invoices);
    let is_part = amount.signum() == open.signum() && amount.abs() < open.abs();
    if amount != open && !(is_part && invoices.len() == 1) {
        let [amount, open] = [amount, open].map(|minor| currency.format(minor));
        return refuse(format!("the entry is {amount} {currency}, and {open} is open of {named}"));
    }
    let mut steps = Steps::default();
    receive(&mut steps, explanation, &mut invoices);
    steps.write(change).await
}

/// Call it once the undoing is queued.
pub async fn reopen(change: &mut Change<'_>, explanation: &Explanation) -> Result<()> {
    let entry_id = explanation.subject.entry_id;
    let key = posting_key(explanation, PostingKind::ExplanationUndone);
    let mut steps = Steps::default();
    for mut invoice in invoice_payments::store::paid_by(&mut change.db, entry_id).await? {
        steps.unreceive(&mut invoice, evidence(explanation, &key));
    }
    steps.write(change).await
}

/// Explains each entry that names invoices and is exactly what is open of them.
pub async fn match_entries(change: &mut Change<'_>) -> Result<()> {
    let mut after = 0;
    loop {
        let entries = store::with_numbers(&mut change.db, after, BATCH as i64).await?;
        let Some(last) = entries.last() else { return Ok(()) };
        after = last.sequence;
        let sequences: Vec<i64> =
            entries.iter().flat_map(|entry| invoice::sequences_in(&entry.text)).collect();
        let loaded = invoice_payments::store::in_force(&mut change.db, &sequences).await?;
        let mut unpaid: BTreeMap<i64, Payable> =
            loaded.into_iter().map(|invoice| (invoice.sequence, invoice)).collect();

        let (mut explanations, mut steps) = (Vec::new(), Steps::default());
        for store::Numbered { subject, text, .. } in entries {
            let sequences: BTreeSet<i64> = invoice::sequences_in(&text).collect();
            let candidates = sequences.iter().filter_map(|sequence| unpaid.get(sequence));
            let mut named: Vec<Payable> = candidates
                .filter(|one| invoice::is_named_in(&text, &one.number))
                .cloned()
                .collect();
            let is_same_currency = named.iter().all(|one| one.currency == subject.currency);
            if named.is_empty() || !is_same_currency || unconfirmed(&named) != subject.amount {
                continue;
            }
            let explanation = Explanation {
                invoice: numbers(&named),
                ..Explanation::new(subject, Kind::Invoice, "It names the invoice".to_owned())
            };
            receive(&mut steps, &explanation, &mut named);
            for invoice in &named {
                unpaid.remove(&invoice.sequence);
            }
            explanations.push(explanation);
        }
        if !explanations.is_empty() {
            record(change, &explanations).await?;
            steps.write(change).await?;
            let detail =
                format!("{} bank entries named the invoices that they pay", explanations.len());
            change.audit("invoices.matched", "bank entries", detail);
        }
    }
}

fn unconfirmed(invoices: &[Payable]) -> i64 {
    invoices.iter().map(Payable::unconfirmed).sum()
}

fn receive(steps: &mut Steps, explanation: &Explanation, invoices: &mut [Payable]) {
    let key = posting_key(explanation, PostingKind::EntryExplained);
    let is_alone = invoices.len() == 1;
    for invoice in invoices {
        let amount = if is_alone { explanation.subject.amount } else { invoice.unconfirmed() };
        if amount != 0 {
            steps.receive(invoice, amount, evidence(explanation, &key));
        }
    }
}

fn posting_key(explanation: &Explanation, kind: PostingKind) -> String {
    explanation.posting(kind, "").map(|posting| posting.key).unwrap_or_default()
}

fn evidence<'a>(explanation: &Explanation, posting_key: &'a str) -> Evidence<'a> {
    let subject = &explanation.subject;
    Evidence { entry_id: subject.entry_id, booked_on: *subject.booked_on, posting_key }
}
