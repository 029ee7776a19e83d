//! Single values, as banks write them.

use jiff::civil::Date;
use money::{Currency, Money};

use crate::Unreadable;

const MAX_ID_CHARS: usize = 70;
const MAX_TEXT_CHARS: usize = 500;
/// A detail names a payment or a file in a few ways, and never in more than these.
const MAX_IDS: usize = 4;
/// What banks write where there is no reference. The last two point to the text.
const NO_REFERENCE: [&str; 5] = ["", "NOTPROVIDED", "NONREF", "EREF", "KREF+"];

/// The currency whose decimals a statement in `code` has. Old statements are in currencies that
/// ISO 4217 has dropped, and those are read with two.
pub fn amounts_like(code: &str) -> Currency {
    Currency::from_stored(code).unwrap_or(Currency::EUR)
}

pub(crate) fn currency(text: &str) -> Result<String, Unreadable> {
    let code = text.trim().to_ascii_uppercase();
    if code.len() != 3 || !code.bytes().all(|byte| byte.is_ascii_uppercase()) {
        return Err(Unreadable::Malformed(format!("{:?} is not a currency code", id(text))));
    }
    Ok(code)
}

/// An amount without a sign. Either side of its decimal mark may be empty.
pub(crate) fn amount(text: &str, currency: &str) -> Result<i64, Unreadable> {
    let unsigned = text.trim().trim_start_matches('+');
    let (whole, fraction) = unsigned.split_once(['.', ',']).unwrap_or((unsigned, ""));
    if whole.is_empty() && fraction.is_empty() {
        return Err(Unreadable::Malformed("an amount is missing".into()));
    }
    match Money::parse(&format!("0{whole}.{fraction}0"), amounts_like(currency)) {
        Ok(money) => Ok(money.minor()),
        Err(fault) => Err(Unreadable::Malformed(format!("the amount {:?} {fault}", id(text)))),
    }
}

/// The day of an ISO date or time, as the bank's own clock had it.
pub(crate) fn iso_date(text: &str) -> Result<Date, Unreadable> {
    let date = text.get(..10).and_then(|day| day.parse::<Date>().ok());
    date.filter(|date| (1900..3000).contains(&date.year()))
        .ok_or_else(|| Unreadable::Malformed(format!("{:?} is not a date", id(text))))
}

pub(crate) fn id(text: &str) -> String {
    tidy(text, MAX_ID_CHARS)
}

/// A reference, or nothing where the bank wrote that there is none.
pub(crate) fn reference(text: &str) -> Option<String> {
    let id = id(text);
    let is_none = NO_REFERENCE.iter().any(|word| id.eq_ignore_ascii_case(word));
    (!is_none).then_some(id)
}

pub(crate) fn add_reference(ids: &mut Vec<String>, text: &str) {
    if let Some(id) = reference(text)
        && !ids.contains(&id)
        && ids.len() < MAX_IDS
    {
        ids.reserve_exact(1);
        ids.push(id);
    }
}

pub(crate) fn add_text(text: &mut String, more: &str) {
    *text = tidy(&format!("{text} {more}"), MAX_TEXT_CHARS);
}

/// One line without padding or control characters, cut to `max_chars`.
fn tidy(text: &str, max_chars: usize) -> String {
    let is_gap = |c: char| c.is_whitespace() || c.is_control();
    let words: Vec<&str> = text.split(is_gap).filter(|word| !word.is_empty()).collect();
    let line = words.join(" ");
    match line.char_indices().nth(max_chars) {
        Some((end, _)) => line[..end].to_owned(),
        None => line,
    }
}
