//! One cell of a row, and what can be wrong with it.

use money::Number;
use platform::{error::Refusal, input::quoted};

use crate::cell::{id, sign::Currencies};

/// What is wrong with a cell. Reads as the end of a sentence that starts with the cell.
#[derive(Debug, thiserror::Error)]
pub(super) enum BadCell {
    #[error("is empty")]
    Empty,
    #[error("is empty. Name the merchant of such rows with merchant=<reference>")]
    NoMerchant,
    #[error(
        "is a formula with no stored result. Open the workbook in a spreadsheet and save it, or \
         save it as CSV"
    )]
    NoResult,
    #[error("is a spreadsheet's error value. Mend the formula, and save the file again")]
    FormulaError,
    #[error(
        "has bytes that are not valid {0}. Save the original file as UTF-8, or send it with its \
         encoding, as in encoding=windows-1252"
    )]
    Encoding(&'static str),
    #[error("holds a NUL character")]
    Nul,
    #[error(
        "was turned into scientific notation by a spreadsheet, and its digits are lost. Export \
         the file again with that column formatted as text"
    )]
    DamagedId,
    #[error(
        "was formatted as a number by a spreadsheet. Export the file again with that column \
         formatted as text"
    )]
    FormattedId,
    #[error("is a spreadsheet's error value, not an id")]
    ErrorForId,
    #[error("is in scientific notation, which may have lost digits. Write it out in full")]
    Exponent,
    #[error(
        "has a time that cannot be read. Write 08:30:00, with Z or an offset such as +01:00. A \
         name such as CEST needs the zone that it belongs to, as in timezone=Europe/Berlin"
    )]
    NoTime,
    #[error("is not a date that exists, written as 2023-01-31, 31.01.2023 or 31 Jan 2023")]
    NoDate,
    #[error("is not a date that exists in the order that date_order gives")]
    AgainstOrder,
    #[error("is a number, not a date. If it is from a spreadsheet, format its column as dates")]
    NumberForDate,
    #[error(
        "is ambiguous: it could be {0} or {1}, and its column does not settle which. Send the \
         file with date_order=dmy or date_order=mdy"
    )]
    AmbiguousDate(String, String),
    #[error(
        "is ambiguous: it is a date cell among dates that stayed text, so a spreadsheet may have \
         swapped its day and month. Send the original file, or say how the dates were first \
         written with date_order=dmy or date_order=mdy"
    )]
    MaybeSwapped,
    #[error(transparent)]
    NoAmount(money::NumberError),
    #[error(
        "is ambiguous: it could be {0} or {1}, and its column does not settle which. Send the \
         file with decimal=point or decimal=comma"
    )]
    AmbiguousAmount(Number, Number),
    #[error("is not the ISO 4217 code of a currency in use, such as EUR")]
    UnknownCurrency,
    #[error("has the sign of another currency than the row's, which is {0}")]
    OtherCurrency(&'static str),
    #[error(
        "has the format of another currency than the row's, which is {0}. If the format means \
         nothing, send the file with ignore=formats"
    )]
    OtherFormat(&'static str),
}

impl BadCell {
    #[cold]
    pub(super) fn refusal(self, name: &str, text: &str) -> Refusal {
        let code = match self {
            Self::Empty | Self::NoMerchant => "missing_value",
            Self::NoResult => "formula_without_result",
            Self::FormulaError => "formula_error",
            Self::Encoding(_) => "invalid_encoding",
            Self::Nul => "invalid_text",
            Self::DamagedId | Self::FormattedId | Self::ErrorForId => "damaged_id",
            Self::NoDate | Self::NoTime | Self::AgainstOrder | Self::NumberForDate => {
                "invalid_date"
            }
            Self::AmbiguousDate(..) | Self::MaybeSwapped => "ambiguous_date",
            Self::NoAmount(_) | Self::Exponent => "invalid_amount",
            Self::AmbiguousAmount(..) => "ambiguous_amount",
            Self::UnknownCurrency => "unknown_currency",
            Self::OtherCurrency(_) | Self::OtherFormat(_) => "currency_mismatch",
        };
        match text {
            "" => Refusal::invalid(code, format!("{name} {self}")),
            text => Refusal::invalid(code, format!("{name} {} {self}", quoted(text))),
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Cell<'a> {
    pub name: &'static str,
    /// Without padding. Empty where the file lacks the column.
    pub text: &'a str,
    /// None where the file lacks the column.
    pub written: Option<&'a str>,
    /// Counts the kind's columns.
    pub(super) field: usize,
}

impl<'a> Cell<'a> {
    pub fn needed(self) -> Result<Self, Refusal> {
        if self.text.is_empty() { Err(self.bad(BadCell::Empty)) } else { Ok(self) }
    }

    /// Free text. None where the file lacks the column.
    pub fn optional(self) -> Result<Option<String>, Refusal> {
        if id::is_error(self.text) {
            return Err(self.bad(BadCell::FormulaError));
        }
        Ok(self.written.map(|_| self.text.to_owned()))
    }

    /// Pasted text brings line breaks and no-break spaces along.
    pub fn one_line(self) -> Result<Option<String>, Refusal> {
        Ok(self.optional()?.map(|text| text.replace("\r\n", " ").replace(char::is_whitespace, " ")))
    }

    /// `Reverse charge` is `reverse_charge`.
    pub fn word(self) -> Result<Option<String>, Refusal> {
        Ok(self.optional()?.map(|text| text.to_lowercase().replace([' ', '-'], "_")))
    }

    pub fn id(self) -> Result<&'a str, Refusal> {
        match id::unwrapped(self.text) {
            id if id::is_damaged(id) => Err(self.bad(BadCell::DamagedId)),
            id if id::is_formatted(id) => Err(self.bad(BadCell::FormattedId)),
            id if id::is_error(id) => Err(self.bad(BadCell::ErrorForId)),
            id => Ok(id),
        }
    }

    /// What a code or sign in this cell allows.
    pub fn currencies(self) -> Result<Currencies, Refusal> {
        if self.text.is_empty() {
            return Ok(Currencies::default());
        }
        Currencies::of(self.text).ok_or_else(|| self.bad(BadCell::UnknownCurrency))
    }

    pub(super) fn bad(self, cause: BadCell) -> Refusal {
        cause.refusal(self.name, self.text)
    }
}
