//! All that is on file about a merchant, and what identifies it.

use money::Currency;
use platform::input;
use rules::contract::Contract;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{bank_details::BankDetails, identity::Identity};
use crate::rejection::Rejection;

pub const MAX_REFERENCE_CHARS: usize = 100;
const CODE_LENGTH: usize = 12;
const BANK_FIELDS: [&str; 5] = ["name", "iban", "bic", "account_number", "bank_code"];
/// Nothing can be erased from the audit log, so it does not get these values.
const WITHHELD_FIELDS: [&str; 2] = ["date_of_birth", "tax_id"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Terms {
    pub reference: String,
    pub external_id: String,
    pub email: String,
    pub currency: Currency,
    pub contract: Contract,
    /// Disbursements wait for a bank file until they come to this much.
    pub minimum_payout: Option<i64>,
    pub bank: BankDetails,
    pub identity: Identity,
}

/// A reference's identity, or None where no merchant can have it.
pub fn key(reference: &str) -> Option<String> {
    Some(input::id("reference", reference.trim(), MAX_REFERENCE_CHARS).ok()?.to_lowercase())
}

/// Twelve letters and digits that follow from the key alone: 60 bits of its hash, in base 32.
pub fn code(key: &str) -> String {
    const ALPHABET: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";
    let hash = Sha256::digest(key);
    hash[..CODE_LENGTH].iter().map(|byte| char::from(ALPHABET[usize::from(byte % 32)])).collect()
}

/// `allowed` is the codes that a row's currency may be, separated by spaces. Empty allows any.
pub fn check_currency(allowed: &str, expected: Currency) -> Result<(), Rejection> {
    if allowed.is_empty() || allowed.split(' ').any(|c| c.eq_ignore_ascii_case(expected.code())) {
        return Ok(());
    }
    if allowed.contains(' ') {
        return Err(Rejection::SignMismatch(expected));
    }
    Err(Rejection::CurrencyMismatch { given: allowed.to_owned(), expected })
}

impl Terms {
    /// The public names of the fields in which the two differ.
    pub fn differences(&self, other: &Self) -> Vec<&'static str> {
        let own = self.contract_fields().into_iter().chain(self.personal_fields());
        let others = other.contract_fields().into_iter().chain(other.personal_fields());
        let differing = own.zip(others).filter(|(own, other)| own != other);
        differing.map(|((name, _), _)| name).collect()
    }

    /// For the audit log: each change since `before`, with its values unless they are personal.
    pub fn changes_since(&self, before: &Self) -> Vec<String> {
        let mut changes = Vec::new();
        for ((name, old), (_, new)) in
            before.contract_fields().into_iter().zip(self.contract_fields())
        {
            if old != new {
                let [old, new] = [old, new].map(|value| value.unwrap_or("none".to_owned()));
                changes.push(format!("{name} from {old} to {new}"));
            }
        }
        for (old, new) in before.personal_fields().into_iter().zip(self.personal_fields()) {
            if old != new {
                changes.push(format!("another {}", new.0));
            }
        }
        changes
    }

    /// Every field by its public name, as a JSON object.
    pub fn values(&self) -> Value {
        self.personal_fields().into_iter().chain(self.contract_fields()).collect()
    }

    /// For the audit log: the values of the fields that are `wanted`, but for the bank details.
    pub fn audited_values(&self, wanted: impl Fn(&str) -> bool) -> Value {
        let fields = self.contract_fields().into_iter().chain(self.personal_fields());
        let shown = |(name, value): Field| {
            let is_withheld = WITHHELD_FIELDS.contains(&name);
            (name, value.map(|value| if is_withheld { "(withheld)".to_owned() } else { value }))
        };
        fields.filter(|(name, _)| wanted(name) && !BANK_FIELDS.contains(name)).map(shown).collect()
    }

    fn contract_fields(&self) -> Vec<Field> {
        let Contract { schedule, minimum_fee, reserve, vat, ends_on } = self.contract;
        vec![
            ("live_on", Some(schedule.live_on.to_string())),
            ("disbursement_frequency", Some(schedule.frequency.to_string())),
            ("payout_day", schedule.chosen_day.map(|day| day.to_string())),
            ("payout_delay_days", Some(schedule.delay_days.to_string())),
            ("minimum_monthly_fee", Some(self.currency.format(minimum_fee.minimum))),
            ("minimum_fee_mode", Some(minimum_fee.mode.to_string())),
            ("currency", Some(self.currency.to_string())),
            ("reserve_rate", Some(reserve.rate.to_string())),
            ("reserve_days", reserve.days.map(|days| days.to_string())),
            ("vat_rate", Some(vat.rate.to_string())),
            ("vat_category", Some(vat.category.to_string())),
            ("ends_on", ends_on.map(|day| day.to_string())),
            ("minimum_payout", self.minimum_payout.map(|amount| self.currency.format(amount))),
        ]
    }

    fn personal_fields(&self) -> Vec<Field> {
        let Self { bank, identity, .. } = self;
        vec![
            ("id", Some(self.external_id.clone())),
            ("email", Some(self.email.clone())),
            ("name", bank.name.clone()),
            ("iban", bank.iban.clone()),
            ("bic", bank.bic.clone()),
            ("account_number", bank.account_number.clone()),
            ("bank_code", bank.bank_code.clone()),
            ("legal_name", identity.legal_name.clone()),
            ("street", identity.street.clone()),
            ("postcode", identity.postcode.clone()),
            ("city", identity.city.clone()),
            ("country", identity.country.clone()),
            ("vat_id", identity.vat_id.clone()),
            ("tax_id", identity.tax_id.clone()),
            ("tax_country", identity.tax_country.clone()),
            ("registration_number", identity.registration_number.clone()),
            ("date_of_birth", identity.date_of_birth.map(|day| day.to_string())),
        ]
    }
}

/// A public name, and its value.
type Field = (&'static str, Option<String>);
