//! What the audit log, the events and the merchants themselves are told of changes to merchants.

use platform::{
    Result,
    audit::{self, Entry},
    events,
    identity::Caller,
};
use proto::disbursement::BankDetailsChange;
use sqlx::PgConnection;

use super::{
    email_setters::{self, NewAddress},
    notices,
    terms::{self, Terms},
};
use crate::outbox::{self, Letter};

#[derive(Default)]
#[must_use]
pub struct Audited {
    entries: Vec<Entry>,
    bank_changes: Vec<BankDetailsChange>,
    new_addresses: Vec<NewAddress>,
    letters: Vec<Letter>,
}

impl Audited {
    /// `before` is None for a new merchant, of which only the bank details get an entry here.
    pub fn of(caller: &Caller, before: Option<&Terms>, after: &Terms) -> Self {
        let mut audited = Self::default();
        let entry = |action| Entry::new(action, &after.reference);
        if let Some(before) = before {
            // Bank details have an entry of their own.
            let terms = Terms { bank: before.bank.clone(), ..after.clone() };
            let changed = terms.differences(before);
            if !changed.is_empty() {
                let is_changed = |field: &str| changed.contains(&field);
                audited.entries.push(
                    entry("terms.changed")
                        .detail(terms.changes_since(before).join(", "))
                        .before(&before.audited_values(is_changed))
                        .after(&terms.audited_values(is_changed)),
                );
            }
        }

        if before.map_or("", |before| before.email.as_str()) != after.email {
            let is_change = before.is_some();
            let key = terms::key(&after.reference);
            let address = key.map(|merchant_key| NewAddress { merchant_key, is_change });
            audited.new_addresses.extend(address);
            audited.letters.extend(before.map(notices::email_changed));
        }

        let bank_before = before.map(|terms| terms.bank.clone()).unwrap_or_default();
        if bank_before == after.bank {
            return audited;
        }
        let (old, new) = (bank_before.masked_values(), after.bank.masked_values());
        let detail = format!("from {} to {}", bank_before.masked(), after.bank.masked());
        audited.entries.push(entry("bank_details.changed").detail(detail).before(&old).after(&new));
        if let Some(before) = before {
            audited.letters.push(notices::bank_details_changed(before, after));
            audited.bank_changes.push(BankDetailsChange {
                merchant_reference: after.reference.clone(),
                before: Some(old),
                after: Some(new),
                changed_by: caller.subject.clone(),
            });
        }
        audited
    }

    pub fn push(&mut self, other: Self) {
        self.entries.extend(other.entries);
        self.bank_changes.extend(other.bank_changes);
        self.new_addresses.extend(other.new_addresses);
        self.letters.extend(other.letters);
    }

    pub async fn record(self, transaction: &mut PgConnection, caller: &Caller) -> Result<()> {
        audit::record_all(transaction, caller, self.entries).await?;
        email_setters::store::save(transaction, &caller.person(), &self.new_addresses).await?;
        if !self.letters.is_empty() {
            outbox::queue(transaction, &self.letters).await?;
        }
        events::emit_all(transaction, "merchant.bank_details_changed", &self.bank_changes).await
    }
}
