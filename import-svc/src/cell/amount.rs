//! Amounts with decimal commas, grouped digits and currency signs.

use money::{Number, NumberError};

use super::{is_digits, sign::Currencies};

const MINUS: [char; 2] = ['-', '−'];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Point,
    Comma,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Amount {
    pub value: Value,
    pub sign: Currencies,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Value {
    /// With the decimal mark that its writer evidently uses, and the decimals written.
    Certain { number: Number, mark: Option<Mark>, decimals: usize },
    /// One mark before three digits, as in `1.000`.
    Either { mark: Mark, as_decimal: Number, as_grouped: Number },
}

/// The short way for `12.50`. None says nothing about any other form.
pub fn plain(text: &str) -> Option<Number> {
    text.parse().ok().filter(|_| !matches!(text.as_bytes(), [.., b'.', _, _, _]))
}

/// Writes a number so that `read` is certain of it: `1.234` gains a zero.
pub fn unmistakable(number: Number) -> String {
    let text = number.to_string();
    match read(&text) {
        Ok(Amount { value: Value::Either { .. }, .. }) => text + "0",
        _ => text,
    }
}

pub fn read(text: &str) -> Result<Amount, NumberError> {
    let is_digit = |c: char| c.is_ascii_digit();
    let mut start = text.find(is_digit).ok_or(NumberError::Malformed)?;
    let end = text.rfind(is_digit).unwrap_or(start) + 1;
    // The mark of `.50` is part of the number, and that of `Fr.50` is not.
    let before_mark = text[..start].strip_suffix(['.', ',']);
    if before_mark.is_some_and(|before| !before.ends_with(char::is_alphabetic)) {
        start -= 1;
    }
    let (negative, sign) = surroundings(&text[..start], &text[end..])?;
    Ok(Amount { value: value(&text[start..end], negative)?, sign })
}

/// Whether the text around the digits makes them negative, and the currencies that it allows.
fn surroundings(before: &str, after: &str) -> Result<(bool, Currencies), NumberError> {
    let count = |marks: &[char]| before.matches(marks).count() + after.matches(marks).count();
    let negative = match (count(&MINUS), count(&['+']), count(&['(', ')'])) {
        (0, 0, 0) => false,
        (0, 1, 0) if before.contains('+') => false,
        (1, 0, 0) => true,
        (0, 0, 2) if before.contains('(') && after.contains(')') => true,
        _ => return Err(NumberError::Malformed),
    };
    let currencies =
        |side: &str| match side.trim_matches(|c: char| c.is_whitespace() || "-−+()".contains(c)) {
            "" => Ok(Currencies::default()),
            sign => Currencies::of(sign).ok_or(NumberError::Malformed),
        };
    let sign = match (currencies(before)?, currencies(after)?) {
        (sign, Currencies("")) | (Currencies(""), sign) => sign,
        (sign, code) if code.only().is_some_and(|code| sign.allows(code)) => code,
        _ => return Err(NumberError::Malformed),
    };
    Ok((negative, sign))
}

fn value(digits: &str, negative: bool) -> Result<Value, NumberError> {
    let minus = if negative { "-" } else { "" };
    let number = |whole: &str, fraction: &str| {
        format!("{minus}0{}.{fraction}0", ungrouped(whole)?).parse::<Number>()
    };
    let Some(at) = digits.rfind(['.', ',']) else {
        return Ok(Value::Certain { number: number(digits, "")?, mark: None, decimals: 0 });
    };
    let (whole, written, fraction) = (&digits[..at], &digits[at..=at], &digits[at + 1..]);
    let (mark, other) = match written {
        "." => (Mark::Point, Mark::Comma),
        _ => (Mark::Comma, Mark::Point),
    };
    if whole.contains(written) {
        return Ok(Value::Certain { number: number(digits, "")?, mark: Some(other), decimals: 0 });
    }
    let as_decimal = number(whole, fraction)?;
    if is_digits(whole)
        && let Ok(as_grouped) = number(digits, "")
    {
        return Ok(Value::Either { mark, as_decimal, as_grouped });
    }
    Ok(Value::Certain { number: as_decimal, mark: Some(mark), decimals: fraction.len() })
}

/// Takes groups of three, or of two before the last as in India, with one kind of separator.
pub(super) fn ungrouped(whole: &str) -> Result<String, NumberError> {
    let Some(separator) = whole.chars().find(|c| !c.is_ascii_digit()) else {
        return Ok(whole.to_owned());
    };
    let groups: Vec<&str> = whole.split(separator).collect();
    let well_formed = ".,'’ \u{a0}\u{202f}\u{2009}".contains(separator)
        && groups.iter().all(|group| is_digits(group))
        && matches!(&groups[..], [first, middle @ .., last]
        if !first.starts_with('0') && last.len() == 3 && [3, 2].into_iter().any(|size| {
            first.len() <= size && middle.iter().all(|group| group.len() == size)
        }));
    if well_formed { Ok(groups.concat()) } else { Err(NumberError::Malformed) }
}
