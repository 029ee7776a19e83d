//! Rules that explain entries as they arrive.

pub mod store;

use platform::{Result, approvals, audit::Entry, identity::Caller, input::quoted};
use proto::disbursement::BankRule;
use rules::matching::explanation::Kind;
use uuid::Uuid;

use super::{BATCH, Bank, Change, explanations, rejection::found};
use crate::merchants::{self, Merchant};

pub const WHAT: &str = "bank rule";

/// What an entry must hold, in any case. At least one is given.
#[derive(Clone)]
pub struct Pattern {
    pub counterparty: Option<String>,
    pub text: Option<String>,
}

#[derive(Clone)]
pub struct Rule {
    pub sequence: i64,
    id: Uuid,
    kind: Kind,
    is_for_money_in: bool,
    pattern: Pattern,
    /// For repayments.
    merchant_reference: Option<String>,
    created_by: String,
}

/// It also explains the entries that are waiting.
pub async fn save(
    change: &mut Change<'_>,
    pattern: Pattern,
    kind: Kind,
    is_for_money_in: bool,
    merchant: Option<Merchant>,
) -> Result<()> {
    let rule = Rule {
        sequence: 0,
        id: Uuid::now_v7(),
        kind,
        is_for_money_in,
        pattern,
        merchant_reference: merchant.map(|merchant| merchant.terms.reference),
        created_by: change.caller.subject.clone(),
    };
    store::insert(&mut change.db, &rule).await?;
    let entry = Entry::new("bank_rule.saved", rule.id).detail(rule.describe());
    change.record(entry.after(&BankRule::from(rule.clone())));
    apply(change, &rule).await
}

/// What it has explained stays explained.
pub async fn delete(bank: &Bank, caller: &Caller, id: Uuid) -> Result<()> {
    let mut change = Change::begin(bank, caller).await?;
    let rule = found(WHAT, id, store::delete(&mut change.db, id).await?)?;
    let entry = Entry::new("bank_rule.deleted", id).detail(rule.describe());
    change.record(entry.before(&BankRule::from(rule)));
    change.commit().await
}

/// The oldest rule that fits an entry explains it.
pub async fn apply_all(change: &mut Change<'_>) -> Result<()> {
    for rule in store::after(&mut change.db, 0, i64::MAX).await? {
        apply(change, &rule).await?;
    }
    Ok(())
}

async fn apply(change: &mut Change<'_>, rule: &Rule) -> Result<()> {
    // It would make adjustments from whatever statement one person sends.
    if rule.kind == Kind::Repayment && change.approvals().requires(approvals::Kind::Adjustments) {
        return Ok(());
    }
    let merchant = match &rule.merchant_reference {
        Some(reference) => Some(merchants::get(&mut *change.db, reference).await?),
        None => None,
    };
    let currency = merchant.as_ref().map(|merchant| merchant.terms.currency);
    let subjects = store::fitting(&mut change.db, rule, currency).await?;
    for batch in subjects.chunks(BATCH) {
        explanations::by_rule(change, batch, rule.kind, merchant.as_ref()).await?;
    }
    if !subjects.is_empty() {
        change.audit(
            "bank_rule.applied",
            rule.id,
            format!("{} entries as {}", subjects.len(), rule.kind),
        );
    }
    Ok(())
}

impl Rule {
    /// For the audit log.
    fn describe(&self) -> String {
        let Pattern { counterparty, text } = &self.pattern;
        let [counterparty, text] =
            [counterparty, text].map(|given| given.as_deref().map_or("any".to_owned(), quoted));
        format!("{} for counterparty {counterparty} and text {text}", self.kind)
    }
}

impl From<Rule> for BankRule {
    fn from(rule: Rule) -> Self {
        Self {
            id: rule.id.to_string(),
            kind: rule.kind.to_string(),
            direction: if rule.is_for_money_in { "in" } else { "out" }.to_owned(),
            counterparty: rule.pattern.counterparty,
            text: rule.pattern.text,
            merchant_reference: rule.merchant_reference,
            created_by: rule.created_by,
        }
    }
}
