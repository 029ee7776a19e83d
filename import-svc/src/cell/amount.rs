//! Amounts with decimal commas, grouped digits and currency signs.

use money::{Currency, Number, NumberError};
use rust_decimal::Decimal;

use super::{is_digits, sign::Currencies};

const MINUS: [char; 2] = ['-', '−'];
/// What stands for no cents, as in `12,-`.
const DASHES: [char; 4] = ['-', '−', '–', '—'];
/// A float may miss an amount by this many decimal places below the minor unit.
const NOISE_DECIMALS: u32 = 6;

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

impl Value {
    pub fn is_zero(self) -> bool {
        self.either_number().digits() == 0
    }

    pub fn is_negative(self) -> bool {
        self.either_number().digits() < 0
    }

    fn either_number(self) -> Number {
        match self {
            Self::Certain { number, .. } | Self::Either { as_decimal: number, .. } => number,
        }
    }
}

/// The amount that a workbook's number stands for: `1052.35-999.99` is stored as 52.3599999999999.
pub fn without_float_noise(number: Number, currency: Option<Currency>) -> Number {
    let exact = Decimal::from(number);
    let rounded_to = |decimals: u32| {
        let rounded = exact.round_dp(decimals);
        let is_near = (exact - rounded).abs() <= Decimal::new(1, decimals + NOISE_DECIMALS);
        Number::new(rounded.mantissa().try_into().ok()?, rounded.scale()).ok().filter(|_| is_near)
    };
    let rounded = match currency {
        Some(currency) => rounded_to(currency.decimals()),
        None => rounded_to(2).or_else(|| rounded_to(3)),
    };
    rounded.unwrap_or(number)
}

/// The short way for `12.50`. None says nothing about any other form.
pub fn plain(text: &str) -> Option<Number> {
    text.parse().ok().filter(|_| !matches!(text.as_bytes(), [.., b'.', _, _, _]))
}

/// `1.1900E+02` and the decimals that it spells out, which are two. `1.19E+02` has none.
pub fn scientific(text: &str) -> Option<(Number, i32)> {
    let text = text.replace(',', ".");
    let (mantissa, exponent) = text.split_once(['e', 'E'])?;
    let fraction = mantissa.split_once('.').map_or("", |(_, fraction)| fraction);
    let exponent: i16 = exponent.parse().ok().filter(|_| exponent.starts_with(['+', '-']))?;
    Some((Number::from_json(&text).ok()?, fraction.len() as i32 - i32::from(exponent)))
}

/// A rate written as `0.21`, `0,21` or `21 %`.
pub fn fraction(text: &str) -> Option<Number> {
    let (digits, shift) = text.strip_suffix('%').map_or((text, 0), |digits| (digits, 2));
    let number: Number = digits.trim().replace(',', ".").parse().ok()?;
    Number::new(number.digits(), number.scale() + shift).ok()
}

pub fn unsigned(number: Number) -> Number {
    Number::new(number.digits().saturating_abs(), number.scale()).unwrap_or(number)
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
    let (before, digits, after) = (&text[..start], &text[start..end], &text[end..]);
    if let Some(dashes) = after.strip_prefix(['.', ',']).filter(|rest| rest.starts_with(DASHES)) {
        let (negative, sign) = surroundings(before, dashes.trim_start_matches(DASHES))?;
        return Ok(Amount { value: value(&format!("{}00", &text[start..=end]), negative)?, sign });
    }
    let (negative, sign) = surroundings(before, after)?;
    Ok(Amount { value: value(digits, negative)?, sign })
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
