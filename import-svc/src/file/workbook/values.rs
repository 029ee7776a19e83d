//! Each cell of a workbook becomes text that can be read in one way only.

use calamine::{DataRef, ExcelDateTime, Style};
use jiff::{SignedDuration, civil::DateTime};
use money::Number;

use crate::{
    cell::{amount, sign::Currencies},
    file::Stored,
};

/// The digits of a number that a spreadsheet shows.
const DIGITS: usize = 15;
/// Lower ids are those of formats that are built into every spreadsheet.
const FIRST_CUSTOM_FORMAT: u32 = 164;

pub fn stored_as(value: &DataRef, is_formula: bool) -> Stored {
    match value {
        DataRef::Empty if is_formula => Stored::NoResult,
        DataRef::Error(_) => Stored::Error,
        DataRef::Int(_) | DataRef::Float(_) => Stored::Number,
        DataRef::DateTime(_) | DataRef::DateTimeIso(_) => Stored::Date,
        _ => Stored::Text,
    }
}

/// The currencies that the sign in a format such as `[$£-809]#,##0.00` or `0.00 "€"` could mean.
pub fn format_currencies(style: &Style) -> Currencies {
    let Some(format) = &style.number_format else { return Currencies::default() };
    let code = format.format_code.as_str();
    if let Some((_, tagged)) = code.split_once("[$") {
        let sign = tagged.split(['-', ']']).next().unwrap_or_default();
        if let Some(currencies) = Currencies::of(sign.trim()) {
            return currencies;
        }
    }
    // The bare `$` of a built-in format is shown as the reader's own currency.
    let is_built_in = format.format_id.is_some_and(|id| id < FIRST_CUSTOM_FORMAT);
    if is_built_in && code.contains('$') && !code.contains("\"$\"") {
        return Currencies::default();
    }
    let outside_tags: String = code.split(['[', ']']).step_by(2).collect();
    let literal = outside_tags.replace('\\', "");
    let mut words = literal.split(|c: char| c.is_whitespace() || "\"#0?,.;_*()-+@".contains(c));
    words.find_map(Currencies::of).unwrap_or_default()
}

pub fn text_of(value: &DataRef) -> String {
    match value {
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.clone()
        }
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => number_text(*number),
        DataRef::DateTime(time) => time_text(time).unwrap_or_else(|| number_text(time.as_f64())),
        DataRef::Bool(value) => value.to_string().to_uppercase(),
        DataRef::Error(error) => error.to_string(),
        DataRef::Empty => String::new(),
    }
}

/// A number too long to show keeps its exponent, and so is known for a damaged id.
fn number_text(number: f64) -> String {
    let shown = format!("{number:.*E}", DIGITS - 1);
    let fits = |number: &Number| number.digits().unsigned_abs() < 10_u64.pow(DIGITS as u32);
    match Number::from_json(&shown).ok().filter(fits) {
        Some(number) => amount::unmistakable(number),
        None if shown.contains("E-") => shown,
        None => shown.replace('E', "E+"),
    }
}

/// To the nearest second, since a fraction of a day is seldom exact.
fn time_text(cell: &ExcelDateTime) -> Option<String> {
    /// Day numbers from 1900 to 9999.
    const DAYS: std::ops::Range<f64> = 1.0..2_958_465.0;
    if !cell.is_datetime() || !DAYS.contains(&cell.as_f64()) {
        return None;
    }
    let (year, month, day, hour, minute, second, milli) = cell.to_ymd_hms_milli();
    let midnight = DateTime::new(year.try_into().ok()?, month as i8, day as i8, 0, 0, 0, 0).ok()?;
    let seconds = (i64::from(hour) * 60 + i64::from(minute)) * 60 + i64::from(second);
    let seconds = seconds + i64::from(milli >= 500);
    let time = midnight.checked_add(SignedDuration::from_secs(seconds)).ok()?;
    Some(if seconds == 0 { time.date().to_string() } else { time.to_string() })
}
