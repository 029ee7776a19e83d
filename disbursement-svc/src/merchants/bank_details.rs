//! The account that a merchant is paid to.

use iban::{Iban, ParseBaseIbanError, ParseIbanError};
use platform::{
    error::Refusal,
    input::{self, quoted},
};

use super::fields::{MAX_TEXT_CHARS, optional};

#[derive(Debug, Clone, Default, PartialEq, Eq, sqlx::FromRow)]
pub struct BankDetails {
    pub name: Option<String>,
    pub iban: Option<String>,
    pub bic: Option<String>,
}

impl BankDetails {
    /// `stored` with the fields that are given here. An empty one clears its field.
    pub(super) fn apply(&self, stored: Self) -> Result<Self, Refusal> {
        let name = |name: &str| input::id("name", name, MAX_TEXT_CHARS).map(str::to_owned);
        Ok(Self {
            name: optional(&self.name, stored.name, name)?,
            iban: optional(&self.iban, stored.iban, |text| iban("iban", text))?,
            bic: optional(&self.bic, stored.bic, |text| bic("bic", text))?,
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
