//! Explaining an entry that is no payment of ours, and undoing that.

pub mod invoice;
mod repayment;
pub mod store;

use jiff::civil::Date;
use money::Currency;
use platform::{
    Result,
    approvals::{self, Gate},
    db::Sql,
    input,
};
use rules::{
    matching::explanation::Kind,
    posting::{Posting, PostingKind},
};
use uuid::Uuid;

use super::{
    Bank, Change, Rejection,
    entries::{self, Entry, proposal},
    saved_rules::{self, Pattern},
};
use crate::{
    journal,
    merchants::{self, Merchant},
};

/// What a person says of an entry. The fee is still text, since its currency is the entry's.
pub struct Request {
    pub kind: Kind,
    pub fee: Option<String>,
    pub merchant_reference: Option<String>,
    pub adjustment_id: Option<String>,
    pub invoice: Option<String>,
    pub note: String,
    pub rule: Option<Pattern>,
}

/// An entry as an explanation needs it.
#[derive(Debug, Clone, Copy, sqlx::FromRow)]
pub struct Subject {
    pub entry_id: Uuid,
    pub currency: Sql<Currency>,
    pub booked_on: Sql<Date>,
    /// What is open of it.
    pub amount: i64,
    /// Which of the entry's explanations this is, from 1.
    pub number: i32,
}

pub struct Explanation {
    pub subject: Subject,
    pub kind: Kind,
    pub fee: i64,
    /// For a repayment.
    pub adjustment_key: Option<String>,
    pub made_adjustment: bool,
    pub invoice: Option<String>,
    pub note: String,
}

pub async fn explain(bank: &Bank, gate: &Gate, id: Uuid, request: Request) -> Result<Entry> {
    let mut change = Change::begin(bank, gate.caller()).await?;
    let entry = entries::store::get(&mut change.db, id).await?;
    if entry.is_foreign {
        return Err(Rejection::ForeignEntry(id).into());
    }
    let subject = store::subject(&mut change.db, id).await?;
    let fee = request.checked_fee(subject)?;
    let merchant = match &request.merchant_reference {
        Some(reference) => Some(merchants::get(&mut *change.db, reference).await?),
        None => None,
    };
    let invoices = invoice::named(&mut change, request.invoice.as_deref()).await?;
    let invoice = invoice::numbers(&invoices);
    if let Some(stored) = store::in_force(&mut change.db, id).await?
        && (stored.kind, stored.fee, &stored.invoice) == (request.kind, fee, &invoice)
        && repayment::is_repeat(
            &mut change,
            &stored,
            merchant.as_ref(),
            request.adjustment_id.as_deref(),
        )
        .await?
    {
        return Ok(entry);
    }
    entry.check_open()?;

    let Request { kind, adjustment_id, note, rule, .. } = request;
    let mut explanation = Explanation { fee, invoice, ..Explanation::new(subject, kind, note) };
    if kind == Kind::Repayment {
        if rule.is_some() && bank.approvals.requires(approvals::Kind::Adjustments) {
            return Err(Rejection::RuleNeedsApproval.into());
        }
        repayment::link(&mut change, &mut explanation, merchant.as_ref(), adjustment_id.as_deref())
            .await?;
    }
    // An adjustment that was entered before has had its own approval.
    let credited = merchant.as_ref().filter(|_| explanation.made_adjustment);
    let proposal = credited.map(|it| proposal::of_repayment(&entry, &it.terms.reference));
    let detail = explanation.describe();
    record(&mut change, std::slice::from_ref(&explanation)).await?;
    invoice::settle(&mut change, &explanation, invoices).await?;
    let explained = entries::store::get(&mut change.db, id).await?;
    change.record(explained.audit_entry("bank_entry.explained", &entry).detail(detail));
    if let Some(pattern) = rule {
        saved_rules::save(&mut change, pattern, kind, subject.amount > 0, merchant).await?;
    }
    change.commit_through(gate, proposal).await?;
    Ok(explained)
}

/// Explains entries as a saved rule says. `merchant` is for a repayment.
pub async fn by_rule(
    change: &mut Change<'_>,
    subjects: &[Subject],
    kind: Kind,
    merchant: Option<&Merchant>,
) -> Result<()> {
    let new = |&subject| Explanation::new(subject, kind, "By a saved rule".to_owned());
    let explanations = subjects.iter().map(new);
    if kind != Kind::Repayment {
        return record(change, &explanations.collect::<Vec<_>>()).await;
    }
    // One by one, so that no two are linked to the same adjustment.
    for mut explanation in explanations {
        repayment::link(change, &mut explanation, merchant, None).await?;
        record(change, &[explanation]).await?;
    }
    Ok(())
}

/// An entry that has no explanation stays as it is.
pub async fn undo(bank: &Bank, gate: &Gate, id: Uuid) -> Result<Entry> {
    let caller = gate.caller();
    let mut change = Change::begin(bank, caller).await?;
    let mut proposal = None;
    if let Some(explanation) = store::in_force(&mut change.db, id).await? {
        let before = entries::store::get(&mut change.db, id).await?;
        let unmatched = entries::unmatched::Unmatched::so_far(&mut change.db).await?;
        if explanation.made_adjustment {
            proposal = Some(proposal::of_undone_repayment(&before, explanation.subject.amount));
        }
        store::undo(&mut change.db, id).await?;
        repayment::reverse(&mut change, &explanation).await?;
        post(&mut change, std::slice::from_ref(&explanation), PostingKind::ExplanationUndone)
            .await?;
        invoice::reopen(&mut change, &explanation).await?;
        // Whatever the entry put in doubt before it was explained is in doubt again.
        super::matching::match_open_entries(&mut change).await?;
        unmatched.announce_new(&mut change.db).await?;
        let after = entries::store::get(&mut change.db, id).await?;
        let entry = after.audit_entry("bank_entry.unexplained", &before);
        change.record(entry.detail(explanation.describe()));
    }
    let entry = entries::store::get(&mut change.db, id).await?;
    change.commit_through(gate, proposal).await?;
    Ok(entry)
}

async fn record(change: &mut Change<'_>, explanations: &[Explanation]) -> Result<()> {
    let actor = &change.caller.subject;
    store::insert(&mut change.db, explanations, actor).await?;
    post(change, explanations, PostingKind::EntryExplained).await
}

async fn post(change: &mut Change<'_>, all: &[Explanation], kind: PostingKind) -> Result<()> {
    let accounts = store::accounts(&mut change.db, all).await?;
    let actor = &change.caller.subject;
    let postings = all.iter().zip(&accounts).filter_map(|(one, account)| {
        Some(one.posting(kind, actor)?.through_account(Some(account)))
    });
    journal::enqueue(&mut change.db, postings.collect()).await
}

impl Request {
    /// Refuses the fields that do not go with its kind.
    fn checked_fee(&self, subject: Subject) -> Result<i64> {
        let refuse = |detail: &str| Err(Rejection::BadExplanation(detail.to_owned()).into());
        let fee = self.fee.as_deref().map(|fee| input::amount("fee", fee, *subject.currency));
        let fee = fee.transpose()?.map_or(0, |fee| fee.minor());
        let names_repayment = self.merchant_reference.is_some() || self.adjustment_id.is_some();
        if fee < 0 || fee > 0 && self.kind != Kind::Settlement {
            return refuse("fee is for a settlement, and must not be below zero");
        }
        if self.invoice.is_some() != (self.kind == Kind::Invoice) {
            return refuse("give invoice with the kind invoice, and with no other");
        }
        if names_repayment != (self.kind == Kind::Repayment) {
            return refuse(
                "give merchant_reference or adjustment_id with the kind repayment, and with no other",
            );
        }
        let needs_a_person = self.kind == Kind::Invoice
            || self.kind == Kind::Repayment && self.merchant_reference.is_none();
        if self.rule.is_some() && needs_a_person {
            return refuse(
                "no rule can name an invoice, and one for repayments needs merchant_reference",
            );
        }
        Ok(fee)
    }
}

impl Explanation {
    fn new(subject: Subject, kind: Kind, note: String) -> Self {
        Self {
            subject,
            kind,
            fee: 0,
            adjustment_key: None,
            made_adjustment: false,
            invoice: None,
            note,
        }
    }

    /// Both the posting and its undoing count for the day of the booking.
    fn posting(&self, kind: PostingKind, actor: &str) -> Option<Posting> {
        let Subject { entry_id, currency, booked_on, amount, number } = self.subject;
        let (key, title, sign) = if kind == PostingKind::ExplanationUndone {
            ("bank-entry-undone", "Undone bank entry", -1)
        } else {
            ("bank-entry", "Bank entry", 1)
        };
        Some(Posting {
            legs: self.kind.legs(sign * amount, sign * self.fee)?,
            key: format!("{key}:{entry_id}-{number}"),
            kind,
            effective_date: *booked_on,
            actor: actor.to_owned(),
            message: format!("{title} {entry_id}: {}", self.kind),
            merchant_id: None,
            currency: *currency,
        })
    }

    /// For the audit log.
    fn describe(&self) -> String {
        let Subject { currency, amount, .. } = self.subject;
        format!("{} of {} {currency}: {}", self.kind, currency.format(amount), self.note)
    }
}
