//! The account that a merchant is paid to.

use iban::{Iban, ParseBaseIbanError, ParseIbanError};
use platform::{
    error::Refusal,
    input::{self, quoted},
};
use proto::disbursement::MaskedBankDetails;

use super::fields::{MAX_TEXT_CHARS, optional};
use crate::rejection::invalid_field;

const WRONG_FORM: &str = "it lacks the length or form that its country uses";
const MIN_IBAN_CHARS: usize = 15;
/// What ISO 20022 has room for.
const MAX_NUMBER_CHARS: usize = 34;

#[derive(Debug, Clone, Default, PartialEq, Eq, sqlx::FromRow)]
pub struct BankDetails {
    pub name: Option<String>,
    pub iban: Option<String>,
    pub bic: Option<String>,
    /// In place of an IBAN, with `bank_code`.
    pub account_number: Option<String>,
    pub bank_code: Option<String>,
}

impl BankDetails {
    /// `stored` with the fields that are given here. An empty one clears its field.
    pub(super) fn apply(&self, stored: Self) -> Result<Self, Refusal> {
        let name = |name: &str| input::id("name", name, MAX_TEXT_CHARS).map(str::to_owned);
        Ok(Self {
            name: optional(&self.name, stored.name, name)?,
            iban: optional(&self.iban, stored.iban, |text| iban("iban", text))?,
            bic: optional(&self.bic, stored.bic, |text| bic("bic", text))?,
            account_number: optional(&self.account_number, stored.account_number, account_number)?,
            bank_code: optional(&self.bank_code, stored.bank_code, bank_code)?,
        })
    }

    /// For the audit log and for events.
    pub fn masked_values(&self) -> MaskedBankDetails {
        MaskedBankDetails {
            name: self.name.clone(),
            iban: self.iban.as_deref().map(mask),
            bic: self.bic.clone(),
            account_number: self.account_number.as_deref().map(mask),
            bank_code: self.bank_code.clone(),
        }
    }

    /// For the audit log.
    pub fn masked(&self) -> String {
        let iban = self.iban.as_deref().map(mask);
        let number = self.account_number.as_deref().map(mask);
        let mut fields = vec![("name", &self.name), ("iban", &iban), ("bic", &self.bic)];
        if number.is_some() || self.bank_code.is_some() {
            fields.extend([("account_number", &number), ("bank_code", &self.bank_code)]);
        }
        let shown = |(field, value): (_, &Option<String>)| {
            format!("{field} {}", value.as_deref().map_or("none".to_owned(), quoted))
        };
        fields.into_iter().map(shown).collect::<Vec<_>>().join(", ")
    }
}

/// The two ends of an IBAN, or the end of a shorter number.
pub fn mask(account: &str) -> String {
    let start = account.get(..4).filter(|_| account.len() >= MIN_IBAN_CHARS);
    let end = account.get(account.len().saturating_sub(4)..);
    format!("{}…{}", start.unwrap_or_default(), end.unwrap_or_default())
}

pub fn account_number(text: &str) -> Result<String, Refusal> {
    letters_and_digits("account_number", text)
}

/// Such as a sort code or a routing number.
pub fn bank_code(text: &str) -> Result<String, Refusal> {
    letters_and_digits("bank_code", text)
}

/// In upper case, without the spaces and hyphens that people group them by.
fn letters_and_digits(field: &str, text: &str) -> Result<String, Refusal> {
    let number = compact(text).replace('-', "");
    let is_plain = number.bytes().all(|byte| byte.is_ascii_alphanumeric());
    if !is_plain || !(1..=MAX_NUMBER_CHARS).contains(&number.len()) {
        let detail = format!("{field} must be 1 to {MAX_NUMBER_CHARS} letters and digits");
        return Err(invalid_field(field, detail));
    }
    Ok(number)
}

/// A valid IBAN, in upper case and without spaces.
pub fn iban(field: &str, text: &str) -> Result<String, Refusal> {
    let compact = compact(text);
    let cause = match compact.parse::<Iban>() {
        Ok(_) => return Ok(compact),
        Err(error) => match error {
            ParseIbanError::InvalidBaseIban { source: ParseBaseIbanError::InvalidFormat } => {
                "it must be two letters, two digits, and then up to 30 letters and digits"
            }
            ParseIbanError::InvalidBaseIban { source: ParseBaseIbanError::InvalidChecksum } => {
                "its check digits do not match, so a character is wrong or missing"
            }
            ParseIbanError::InvalidBban(_) => WRONG_FORM,
            ParseIbanError::UnknownCountry(_) => match fits_missing_country(&compact) {
                Some(true) => return Ok(compact),
                Some(false) => WRONG_FORM,
                None => "its first two letters are no country with IBANs",
            },
        },
    };
    Err(Refusal::invalid("invalid_iban", format!("{field} is not a valid IBAN: {cause}")))
}

/// The crate lacks two countries of the IBAN registry. Both name the bank by four letters. None for
/// any other country.
fn fits_missing_country(iban: &str) -> Option<bool> {
    let (length, is_account_character): (usize, fn(&u8) -> bool) = match iban.get(..2)? {
        "HN" => (28, u8::is_ascii_digit),
        "PK" => (24, u8::is_ascii_alphanumeric),
        _ => return None,
    };
    let bytes = iban.as_bytes();
    Some(
        bytes.len() == length
            && bytes[4..8].iter().all(u8::is_ascii_alphabetic)
            && bytes[8..].iter().all(is_account_character),
    )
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
