//! What is agreed with a merchant, and the checks on setting or changing it.

use iban::{Iban, ParseBaseIbanError, ParseIbanError};
use jiff::civil::Date;
use money::Currency;
use platform::{
    db::Sql,
    error::Refusal,
    input::{self, quoted},
};
use sha2::{Digest, Sha256};

use crate::{
    choice::choice,
    order::rules::{Id, check_currency},
};

pub const MAX_REFERENCE_CHARS: usize = 100;
const MAX_TEXT_CHARS: usize = 140;
const CODE_LENGTH: usize = 12;

choice!(Frequency for "disbursement_frequency" { Daily = "DAILY", Weekly = "WEEKLY" });
choice!(
    /// Whether a minimum monthly fee is left to be invoiced, or taken from a disbursement.
    FeeMode for "minimum_fee_mode" { Record = "record", Deduct = "deduct" }
);

#[derive(Debug, Clone, PartialEq, Eq, sqlx::FromRow)]
pub struct Terms {
    pub reference: String,
    pub external_id: String,
    pub email: String,
    #[sqlx(try_from = "Sql<Date>")]
    pub live_on: Date,
    pub frequency: Frequency,
    pub minimum_monthly_fee: i64,
    pub minimum_fee_mode: FeeMode,
    #[sqlx(try_from = "Sql<Currency>")]
    pub currency: Currency,
    #[sqlx(flatten)]
    pub bank: BankDetails,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, sqlx::FromRow)]
pub struct BankDetails {
    pub name: Option<String>,
    pub iban: Option<String>,
    pub bic: Option<String>,
}

/// Terms as a request or a row gives them. What it leaves out stays as it is.
#[derive(Debug, Clone, Default)]
pub struct Draft {
    pub reference: String,
    pub external_id: Option<String>,
    pub email: Option<String>,
    pub live_on: Option<String>,
    pub frequency: Option<String>,
    pub minimum_monthly_fee: Option<String>,
    pub minimum_fee_mode: Option<String>,
    pub currency: Option<String>,
    /// The currencies that a sign beside the fee could mean.
    pub sign_currencies: String,
    pub bank: BankDetails,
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

impl Draft {
    /// The terms of a new merchant, or `stored` with this draft's changes.
    pub fn apply(&self, stored: Option<&Terms>, default: Currency) -> Result<Terms, Refusal> {
        let reference = input::id("reference", self.reference.trim(), MAX_REFERENCE_CHARS)?;
        let currency = match filled(&self.currency) {
            Some(code) => input::currency("currency", code)?,
            None => stored.map_or(default, |stored| stored.currency),
        };
        check_currency(&self.sign_currencies, currency)?;
        let minimum_monthly_fee = self.minimum_fee(stored, currency)?;
        let live_on = required("live_on", &self.live_on, stored.map(|s| s.live_on), |date| {
            input::date_or_time("live_on", date)
        })?;
        let stored_id = stored.map_or("", |stored| &stored.external_id);
        let frequency = stored.map(|stored| stored.frequency);
        Ok(Terms {
            reference: stored.map_or(reference, |stored| &stored.reference).to_owned(),
            external_id: match filled(&self.external_id) {
                Some(id) if Id::stored(id).key != Id::stored(stored_id).key => {
                    input::id("id", id, MAX_TEXT_CHARS)?.to_owned()
                }
                _ => stored_id.to_owned(),
            },
            email: match &self.email {
                Some(email) => normal_email(email)?,
                None => stored.map(|stored| stored.email.clone()).unwrap_or_default(),
            },
            live_on,
            frequency: required(
                "disbursement_frequency",
                &self.frequency,
                frequency,
                Frequency::parse,
            )?,
            minimum_monthly_fee,
            minimum_fee_mode: match filled(&self.minimum_fee_mode) {
                Some(mode) => FeeMode::parse(mode)?,
                None => stored.map_or(FeeMode::Record, |stored| stored.minimum_fee_mode),
            },
            currency,
            bank: self.bank.apply(stored.map(|stored| stored.bank.clone()).unwrap_or_default())?,
        })
    }

    fn minimum_fee(&self, stored: Option<&Terms>, currency: Currency) -> Result<i64, Refusal> {
        const FIELD: &str = "minimum_monthly_fee";
        let kept = stored.filter(|_| self.minimum_monthly_fee.is_none());
        if kept.is_some_and(|kept| kept.currency != currency && kept.minimum_monthly_fee != 0) {
            let detail = format!("the currency changes, so give {FIELD} in {currency} too");
            return Err(Refusal::invalid("missing_value", detail));
        }
        let kept = kept.map(|kept| kept.minimum_monthly_fee);
        required(FIELD, &self.minimum_monthly_fee, kept, |text| {
            let fee = input::amount(FIELD, text, currency)?;
            if fee.minor() < 0 {
                let detail = format!("{FIELD} must not be below zero, and is {fee}");
                return Err(Refusal::invalid("invalid_amount", detail));
            }
            Ok(fee.minor())
        })
    }
}

impl Terms {
    /// The public names of the fields in which the two differ.
    pub fn differences(&self, other: &Self) -> Vec<&'static str> {
        let fields = [
            ("id", self.external_id != other.external_id),
            ("email", self.email != other.email),
            ("live_on", self.live_on != other.live_on),
            ("disbursement_frequency", self.frequency != other.frequency),
            ("minimum_monthly_fee", self.minimum_monthly_fee != other.minimum_monthly_fee),
            ("minimum_fee_mode", self.minimum_fee_mode != other.minimum_fee_mode),
            ("currency", self.currency != other.currency),
            ("name", self.bank.name != other.bank.name),
            ("iban", self.bank.iban != other.bank.iban),
            ("bic", self.bank.bic != other.bank.bic),
        ];
        fields.into_iter().filter_map(|(name, differs)| differs.then_some(name)).collect()
    }
}

impl BankDetails {
    /// `stored` with the fields that are given here. An empty one clears its field.
    fn apply(&self, stored: Self) -> Result<Self, Refusal> {
        type Parse = fn(&str) -> Result<String, Refusal>;
        let field = |given: &Option<String>, stored, parse: Parse| match given {
            Some(_) => filled(given).map(parse).transpose(),
            None => Ok(stored),
        };
        let name: Parse = |name| input::id("name", name, MAX_TEXT_CHARS).map(str::to_owned);
        Ok(Self {
            name: field(&self.name, stored.name, name)?,
            iban: field(&self.iban, stored.iban, |text| iban("iban", text))?,
            bic: field(&self.bic, stored.bic, |text| bic("bic", text))?,
        })
    }

    /// For the audit log, with all but the ends of the IBAN hidden.
    pub fn masked(&self) -> String {
        let iban = self.iban.as_deref().and_then(|iban| {
            Some(format!("{}…{}", iban.get(..4)?, iban.get(iban.len().checked_sub(4)?..)?))
        });
        let fields = [("name", &self.name), ("iban", &iban), ("bic", &self.bic)];
        let shown = |(field, value): (_, &Option<String>)| {
            format!("{field} {}", value.as_deref().map_or("none".to_owned(), quoted))
        };
        fields.map(shown).join(", ")
    }
}

/// A valid IBAN, in upper case and without spaces.
pub fn iban(field: &str, text: &str) -> Result<String, Refusal> {
    let compact = compact(text);
    compact.parse::<Iban>().map_err(|error| {
        let cause = match error {
            ParseIbanError::InvalidBaseIban { source: ParseBaseIbanError::InvalidFormat } => {
                "it must be two letters, two digits, and then up to 30 letters and digits"
            }
            ParseIbanError::InvalidBaseIban { source: ParseBaseIbanError::InvalidChecksum } => {
                "its check digits do not match, so a character is wrong or missing"
            }
            ParseIbanError::InvalidBban(_) => "it lacks the length or form that its country uses",
            ParseIbanError::UnknownCountry(_) => "its first two letters are no country with IBANs",
        };
        Refusal::invalid("invalid_iban", format!("{field} is not a valid IBAN: {cause}"))
    })?;
    Ok(compact)
}

/// A BIC of the form that ISO 9362 gives, in upper case and without spaces.
pub fn bic(field: &str, text: &str) -> Result<String, Refusal> {
    let bic = compact(text);
    let valid = matches!(bic.len(), 8 | 11)
        && bic.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && bic.as_bytes()[4..6].iter().all(u8::is_ascii_alphabetic);
    if !valid {
        let detail = format!("{field} {} is not a BIC such as COBADEFFXXX", quoted(text));
        return Err(Refusal::invalid("invalid_bic", detail));
    }
    Ok(bic)
}

fn compact(text: &str) -> String {
    text.split_whitespace().collect::<String>().to_ascii_uppercase()
}

fn normal_email(email: &str) -> Result<String, Refusal> {
    let parts = input::email(email.trim())?.split_once('@');
    Ok(parts.map(|(name, domain)| format!("{name}@{}", domain.to_lowercase())).unwrap_or_default())
}

fn filled(field: &Option<String>) -> Option<&str> {
    field.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

fn required<T>(
    name: &str,
    given: &Option<String>,
    stored: Option<T>,
    parse: impl FnOnce(&str) -> Result<T, Refusal>,
) -> Result<T, Refusal> {
    let value = if given.is_some() { filled(given).map(parse).transpose()? } else { stored };
    value.ok_or_else(|| Refusal::invalid("missing_value", format!("{name} is empty")))
}
