//! What orders and refunds must satisfy, however they arrive.

use jiff::civil::Date;
use money::Currency;
use platform::{error::Refusal, input};

use crate::{calendar, rejection::Rejection};

pub const MAX_DAYS_AHEAD: i32 = 7;
pub const MAX_ID_CHARS: usize = 255;

/// The id of an order or a refund.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Id<'a> {
    pub written: &'a str,
    /// Its identity. Spreadsheets drop the leading zeros of an id of digits alone, so this does.
    pub key: &'a str,
}

impl<'a> Id<'a> {
    pub fn parse(field: &'static str, text: &'a str) -> Result<Self, Refusal> {
        let written = input::id(field, text.trim(), MAX_ID_CHARS)?;
        if is_scientific(written) {
            return Err(Rejection::DamagedId { field, id: written.to_owned() }.into());
        }
        Ok(Self::stored(written))
    }

    /// An id that has passed `parse` before.
    pub fn stored(written: &'a str) -> Self {
        let zeros = match written.starts_with('0') && is_digits(written) {
            true => written.bytes().take(written.len() - 1).take_while(|&b| b == b'0').count(),
            false => 0,
        };
        Self { written, key: &written[zeros..] }
    }

    /// What the `written_id` column of orders holds.
    pub fn unless_key(self) -> Option<&'a str> {
        (self.written.len() != self.key.len()).then_some(self.written)
    }
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// `1.23E+11`, but not `464366128e55`: a spreadsheet always writes the exponent's sign.
fn is_scientific(id: &str) -> bool {
    id.split_once('+').is_some_and(|(front, exponent)| {
        is_digits(exponent)
            && front
                .strip_suffix(['E', 'e'])
                .is_some_and(|mantissa| mantissa.splitn(2, ['.', ',']).all(is_digits))
    })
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

/// The UTC day of a `created_at`.
pub fn created_on(text: &str, today: Date) -> Result<Date, Refusal> {
    let day = input::date_or_time("created_at", text)?;
    if day > calendar::add_days(today, MAX_DAYS_AHEAD) {
        return Err(Rejection::TooFarAhead(day).into());
    }
    Ok(day)
}

/// What makes two orders with one id the same order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, sqlx::FromRow)]
pub struct Content {
    pub merchant_id: i32,
    pub unix_day: i32,
    pub amount: i64,
}

impl Content {
    /// Refuses an order that differs from the one known under its id.
    pub fn check_same(self, known: Self, id: &str, currency: Currency) -> Result<(), Rejection> {
        let difference = if self.merchant_id != known.merchant_id {
            "another merchant".to_owned()
        } else if self.amount != known.amount {
            format!("the amount {} {currency}", currency.format(known.amount))
        } else if self.unix_day != known.unix_day {
            format!("the date {}", calendar::from_unix_day(known.unix_day))
        } else {
            return Ok(());
        };
        Err(Rejection::Conflict { kind: "order", id: id.to_owned(), difference })
    }
}
