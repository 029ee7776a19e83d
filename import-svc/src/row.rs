//! A record seen through its header: cells by column, read as ids, dates and amounts.

use std::borrow::Cow;

use money::{Currency, Number};
use platform::{
    error::Refusal,
    input::quoted,
    spreadsheet::{guard, unguard},
};

use crate::{
    cell::{
        amount::{self, Value},
        date::{self, Moment},
        id,
        sign::Currencies,
        survey::Survey,
    },
    file::{Header, Record, trim},
    kind::Holds,
    options::Options,
};

/// What is wrong with a cell. Reads as the end of a sentence that starts with the cell.
#[derive(Debug, thiserror::Error)]
enum BadCell {
    #[error("is empty")]
    Empty,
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
    #[error("has a time that cannot be read. Write 08:30:00, with Z or an offset such as +01:00")]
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
}

#[derive(Debug, Clone, Copy)]
pub struct Cell<'a> {
    pub name: &'static str,
    /// Without padding. Empty where the file lacks the column.
    pub text: &'a str,
    /// None where the file lacks the column.
    pub written: Option<&'a str>,
    column: usize,
}

impl<'a> Cell<'a> {
    pub fn needed(self) -> Result<Self, Refusal> {
        if self.text.is_empty() { Err(self.bad(BadCell::Empty)) } else { Ok(self) }
    }

    /// None where the file lacks the column.
    pub fn optional(self) -> Option<String> {
        self.written.map(|_| self.text.to_owned())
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

    #[cold]
    fn bad(self, cause: BadCell) -> Refusal {
        let code = match cause {
            BadCell::Empty => {
                return Refusal::invalid("missing_value", format!("{} {cause}", self.name));
            }
            BadCell::Encoding(_) => "invalid_encoding",
            BadCell::Nul => "invalid_text",
            BadCell::DamagedId | BadCell::FormattedId | BadCell::ErrorForId => "damaged_id",
            BadCell::NoDate | BadCell::NoTime | BadCell::AgainstOrder | BadCell::NumberForDate => {
                "invalid_date"
            }
            BadCell::AmbiguousDate(..) => "ambiguous_date",
            BadCell::NoAmount(_) | BadCell::Exponent => "invalid_amount",
            BadCell::AmbiguousAmount(..) => "ambiguous_amount",
            BadCell::UnknownCurrency => "unknown_currency",
            BadCell::OtherCurrency(_) => "currency_mismatch",
        };
        Refusal::invalid(code, format!("{} {} {cause}", self.name, quoted(self.text)))
    }
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub record: &'a Record,
    pub header: &'a Header,
    pub survey: &'a Survey,
}

impl<'a> Row<'a> {
    pub fn options(self) -> &'a Options {
        &self.survey.options
    }

    /// The kind's columns in their order, once the row as a whole is found sound.
    pub fn cells<const N: usize>(self) -> Result<[Cell<'a>; N], Refusal> {
        if let Some(flaw) = self.record.flaw {
            return Err(flaw.into());
        }
        let columns = self.options().kind.columns();
        let cells = std::array::from_fn(|column| {
            let written = self.header.positions[column].map(|at| self.record.cell(at));
            let text = trim(written.unwrap_or_default());
            let text = if text.starts_with('\'') { trim(unguard(text)) } else { text };
            Cell { name: columns[column].name, text, written, column }
        });
        // 0xEF is the first byte of U+FFFD.
        if memchr::memchr2(0, 0xef, self.record.raw().as_bytes()).is_some() {
            for cell in cells {
                if cell.text.contains(char::REPLACEMENT_CHARACTER) {
                    return Err(cell.bad(BadCell::Encoding(self.options().encoding.name())));
                }
                if cell.text.contains('\0') {
                    return Err(cell.bad(BadCell::Nul));
                }
            }
        }
        Ok(cells)
    }

    /// Seconds since 1970.
    pub fn moment(self, cell: Cell) -> Result<i64, Refusal> {
        let Some(moment) = date::read(cell.needed()?.text, self.options().date_order) else {
            return Err(cell.bad(match date::read(cell.text, None) {
                Some(_) => BadCell::AgainstOrder,
                None if cell.text.parse::<Number>().is_ok() => BadCell::NumberForDate,
                None if date::has_bad_time(cell.text) => BadCell::NoTime,
                None => BadCell::NoDate,
            }));
        };
        match moment {
            Moment::Certain(seconds, _) => Ok(seconds),
            Moment::Either { day_first, month_first } => {
                self.survey.moment(cell.column, moment).ok_or_else(|| {
                    cell.bad(BadCell::AmbiguousDate(date::iso(day_first), date::iso(month_first)))
                })
            }
        }
    }

    /// The amount, and the currencies that both its sign and the row's `named` ones allow.
    pub fn amount(self, cell: Cell, named: Currencies) -> Result<(Number, Currencies), Refusal> {
        if let Some(number) = amount::plain(cell.text) {
            return Ok((number, named));
        }
        let amount = amount::read(cell.needed()?.text).map_err(|e| {
            cell.bad(if id::is_damaged(cell.text) {
                BadCell::Exponent
            } else {
                BadCell::NoAmount(e)
            })
        })?;
        let currencies = match (named, amount.sign) {
            (Currencies(""), only) | (only, Currencies("")) => only,
            (named, sign) if named == sign || named.only().is_some_and(|c| sign.allows(c)) => named,
            (named, sign) if sign.only().is_some_and(|c| named.allows(c)) => sign,
            _ => return Err(cell.bad(BadCell::OtherCurrency(named.0))),
        };
        let number = match amount.value {
            Value::Certain { number, .. } => number,
            Value::Either { as_decimal, as_grouped, .. } => {
                let currency = self.or_stated(currencies).only();
                let has_thousandths = currency.map(Currency::decimals) == Some(3);
                let number = self.survey.number(cell.column, amount.value, has_thousandths);
                number.ok_or_else(|| cell.bad(BadCell::AmbiguousAmount(as_decimal, as_grouped)))?
            }
        };
        Ok((number, currencies))
    }

    /// The upload's currency, unless the row rules it out.
    pub fn or_stated(self, currencies: Currencies) -> Currencies {
        let stated = self.options().currency.filter(|stated| currencies.allows(*stated));
        stated.map_or(currencies, Currencies::from)
    }

    /// The cells for a file of rejected rows. One that was settled by the rest of its column or by
    /// an option is spelt out, since that file will have neither.
    pub fn cells_to_mend(self) -> Vec<Cow<'a, str>> {
        let mut cells: Vec<Cow<str>> = self.record.cells().map(|c| guard(unguard(c))).collect();
        let columns = self.options().kind.columns().iter().zip(&self.header.positions);
        for (index, (column, position)) in columns.enumerate() {
            if let (Some(at), None) = (*position, self.record.flaw)
                && let Some(text) = self.spelt_out(index, column.holds, trim(self.record.cell(at)))
            {
                cells[at] = guard(&text).into_owned().into();
            }
        }
        cells
    }

    fn spelt_out(self, column: usize, holds: Holds, text: &str) -> Option<String> {
        match holds {
            Holds::Text => None,
            Holds::Dates => {
                let (alone, stated) = (date::read(text, None)?, self.options().date_order);
                let settled = self.survey.moment(column, date::read(text, stated)?)?;
                let same = matches!(alone, Moment::Certain(seconds, _) if seconds == settled);
                (!same).then(|| date::iso(settled))
            }
            Holds::Amounts => {
                let value = amount::read(text).ok()?.value;
                let Value::Either { as_grouped, .. } = value else { return None };
                let grouped = self.survey.number(column, value, false)? == as_grouped;
                let end = text.rfind(|c: char| c.is_ascii_digit())? + 1;
                Some(match grouped {
                    true => [&text[..end - 4], &text[end - 3..]].concat(),
                    false => [&text[..end], "0", &text[end..]].concat(),
                })
            }
        }
    }
}
