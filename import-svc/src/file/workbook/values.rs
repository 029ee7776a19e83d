//! Each number of a workbook becomes text that can be read in one way only.

use calamine::{ExcelDateTime, ExcelDateTimeType};
use jiff::{SignedDuration, civil::DateTime};
use money::Number;

use crate::cell::amount;

/// The digits of a number that a spreadsheet shows.
const DIGITS: usize = 15;

/// A number too long to show keeps its exponent, and so is known for a damaged id.
pub fn number_text(number: f64) -> String {
    let shown = format!("{number:.*E}", DIGITS - 1);
    let fits = |number: &Number| number.digits().unsigned_abs() < 10_u64.pow(DIGITS as u32);
    match Number::from_json(&shown).ok().filter(fits) {
        Some(number) => amount::unmistakable(number),
        None if shown.contains("E-") => shown,
        None => shown.replace('E', "E+"),
    }
}

/// A number that is no day of the calendar stays a number.
pub fn date_text(days: f64, counts_from_1904: bool) -> String {
    let cell = ExcelDateTime::new(days, ExcelDateTimeType::DateTime, counts_from_1904);
    time_text(&cell).unwrap_or_else(|| number_text(days))
}

/// To the nearest second, since a fraction of a day is seldom exact.
fn time_text(cell: &ExcelDateTime) -> Option<String> {
    /// Day numbers from 1900 to 9999.
    const DAYS: std::ops::Range<f64> = 1.0..2_958_465.0;
    if !DAYS.contains(&cell.as_f64()) {
        return None;
    }
    let (year, month, day, hour, minute, second, milli) = cell.to_ymd_hms_milli();
    let midnight = DateTime::new(year.try_into().ok()?, month as i8, day as i8, 0, 0, 0, 0).ok()?;
    let seconds = (i64::from(hour) * 60 + i64::from(minute)) * 60 + i64::from(second);
    let seconds = seconds + i64::from(milli >= 500);
    let time = midnight.checked_add(SignedDuration::from_secs(seconds)).ok()?;
    Some(if seconds == 0 { time.date().to_string() } else { time.to_string() })
}
