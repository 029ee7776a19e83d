//! Dates in their usual spellings.

use jiff::{civil::Date, tz::TimeZone};
use platform::input::{FIRST_DATE, LAST_DATE};

use super::{
    is_digits, small,
    time::{self, Time},
};

pub const DAY_SECONDS: i64 = 86_400;
const UNIX_EPOCH: Date = Date::constant(1970, 1, 1);
/// As in POSIX, a two-digit year from this one up is of the 1900s.
const CENTURY_PIVOT: u16 = 69;

#[rustfmt::skip]
const MONTHS: [&str; 12] = [
    "january", "february", "march", "april", "may", "june", "july", "august", "september",
    "october", "november", "december",
];
const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

/// What is known of how a file writes its dates.
#[derive(Debug, Clone, Default)]
pub struct DateStyle {
    /// A date that does not exist in this order is no date.
    pub order: Option<DateOrder>,
    /// The order to take where a column does not show its own.
    pub usual_order: Option<DateOrder>,
    /// Of times without an offset. None is UTC.
    pub zone: Option<TimeZone>,
}

/// Seconds since 1970.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    /// With the order of day and month, where the date exists in one order only.
    Certain(i64, Option<DateOrder>),
    Either {
        day_first: i64,
        month_first: i64,
    },
}

/// None for what is no date, or none that exists in the style's order.
pub fn read(text: &str, style: &DateStyle) -> Option<Moment> {
    if let Some(seconds) = plain(text) {
        return Some(Moment::Certain(seconds, None));
    }
    let text = text.to_ascii_lowercase();
    let (date, time) = date_and_time(&text)?;
    let moment = |year, month, day| {
        let midnight = midnight(year, month, day)?;
        time.map_or(Some(midnight), |time| time.on(midnight, style.zone.as_ref()))
    };
    let certain = |year, month, day| Some(Moment::Certain(moment(year, month, day)?, None));
    let [first, second, third] = three_words(date)?;
    match (position(&MONTHS, first), position(&MONTHS, second)) {
        (Some(month), _) => return certain(year(third)?, month, day(second)?),
        (_, month) if first.len() == 4 && is_digits(first) => {
            return certain(year(first)?, month.or_else(|| small(second))?, day(third)?);
        }
        (_, Some(month)) => return certain(year(third)?, month, day(first)?),
        (None, None) => {}
    }
    // Dots put the day first, unless a spreadsheet has put them into dates that start with the month.
    let is_dotted = date.contains('.') && style.usual_order != Some(DateOrder::MonthFirst);
    let (first, second, year) = (small(first)?, small(second)?, year(third)?);
    match style.order.or(is_dotted.then_some(DateOrder::DayFirst)) {
        Some(DateOrder::DayFirst) => certain(year, second, first),
        Some(DateOrder::MonthFirst) => certain(year, first, second),
        None if first == second => certain(year, first, second),
        None => match (moment(year, second, first), moment(year, first, second)) {
            (Some(day_first), Some(month_first)) => Some(Moment::Either { day_first, month_first }),
            (Some(only), None) => Some(Moment::Certain(only, Some(DateOrder::DayFirst))),
            (None, Some(only)) => Some(Moment::Certain(only, Some(DateOrder::MonthFirst))),
            (None, None) => None,
        },
    }
}

/// The day, month and year, in the order that they are written.
fn three_words(date: &str) -> Option<[&str; 3]> {
    let mut words = (date.split(|c: char| c.is_whitespace() || ",./-".contains(c)))
        .filter(|word| !word.is_empty() && *word != "at" && position(&WEEKDAYS, word).is_none());
    match [words.next(), words.next(), words.next(), words.next()] {
        [Some(digits), None, ..] if digits.len() == 8 && is_digits(digits) => {
            Some([&digits[..4], &digits[4..6], &digits[6..]])
        }
        [Some(first), Some(second), Some(third), None] => Some([first, second, third]),
        _ => None,
    }
}

/// Whether the time is what keeps a text from being read.
pub fn has_bad_time(text: &str, style: &DateStyle) -> bool {
    match date_and_time(&text.to_ascii_lowercase()) {
        Some((date, _)) => read(date.trim(), style).is_some(),
        None => true,
    }
}

/// The text of the date, and any time after it.
fn date_and_time(text: &str) -> Option<(&str, Option<Time<'_>>)> {
    let Some(colon) = text.find(':') else { return Some((text, None)) };
    let date = text[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
    let time = Time::read(&text[date.len()..])?;
    Some((date.strip_suffix('t').unwrap_or(date), Some(time)))
}

/// Whether a text such as `15/04/2026` has a day above 12, and so is a date in one order only.
pub fn has_telling_day(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    let words = date_and_time(&lower).and_then(|(date, _)| three_words(date));
    let numbers = words.and_then(|[first, second, _]| small(first).zip(small(second)));
    numbers.is_some_and(|(first, second)| first.max(second) > 12 && first.min(second) <= 12)
}

/// The year, month, day and rest of a workbook's date cell, which is written in ISO 8601.
fn cell_parts(iso: &str) -> Option<[&str; 4]> {
    Some([iso.get(..4)?, iso.get(5..7)?, iso.get(8..10)?, iso.get(10..)?])
}

/// Whether a date cell's day is one that no month could be.
pub fn cell_has_telling_day(iso: &str) -> bool {
    cell_parts(iso).is_some_and(|[_, _, day, _]| day > "12")
}

pub fn can_be_swapped(iso: &str) -> bool {
    cell_parts(iso).is_some_and(|[_, month, day, _]| day <= "12" && day != month)
}

pub fn swap_day_and_month(iso: &str) -> String {
    let [year, month, day, rest] = cell_parts(iso).unwrap_or_default();
    format!("{year}-{day}-{month}{rest}")
}

/// A date cell as `11/04/2026`, which is not read until something settles its order.
pub fn with_open_order(iso: &str) -> String {
    let [year, month, day, rest] = cell_parts(iso).unwrap_or_default();
    format!("{month}/{day}/{year}{}", rest.replace('T', " "))
}

/// The time of day in a workbook's time cell, which holds a fraction of a day.
pub fn time_of_cell(text: &str) -> Option<String> {
    if let Some((_, time)) = text.split_once('T') {
        return Some(time.to_owned());
    }
    let days = rust_decimal::Decimal::from(text.parse::<money::Number>().ok()?);
    let seconds = i64::try_from(days.checked_mul(DAY_SECONDS.into())?.round()).ok()?;
    Some(format!("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60))
}

/// The short way for `2023-01-31`, `2023-01-31T08:30:00Z` and `2023-01-31 09:30:00 +0100`.
fn plain(text: &str) -> Option<i64> {
    let pair = |tens: u8, ones: u8| {
        (tens.is_ascii_digit() && ones.is_ascii_digit())
            .then(|| u16::from(tens - b'0') * 10 + u16::from(ones - b'0'))
    };
    let &[y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2, ref rest @ ..] = text.as_bytes() else {
        return None;
    };
    let time = match *rest {
        [] => 0,
        [b'T', h1, h2, b':', m1, m2, b':', s1, s2, b'Z'] => {
            time::clock(pair(h1, h2)?, pair(m1, m2)?, pair(s1, s2)?)?
        }
        [b' ', h1, h2, b':', m1, m2, b':', s1, s2, b' ', sign @ (b'+' | b'-'), o1, o2, o3, o4] => {
            let clock = time::clock(pair(h1, h2)?, pair(m1, m2)?, pair(s1, s2)?)?;
            let offset = time::clock(pair(o1, o2)?, pair(o3, o4)?, 0)?;
            if sign == b'+' { clock - offset } else { clock + offset }
        }
        _ => return None,
    };
    Some(midnight(pair(y1, y2)? * 100 + pair(y3, y4)?, pair(m1, m2)?, pair(d1, d2)?)? + time)
}

/// Writes a moment in ISO 8601, as a date alone where it is midnight.
pub fn iso(seconds: i64) -> String {
    let time = jiff::Timestamp::from_second(seconds).map(|time| time.to_string());
    time.unwrap_or_else(|_| seconds.to_string()).replace("T00:00:00Z", "")
}

/// The UTC date as `YYYY-MM-DD`.
pub fn iso_date(seconds: i64) -> String {
    iso(seconds - seconds.rem_euclid(DAY_SECONDS))
}

fn midnight(year: u16, month: u16, day: u16) -> Option<i64> {
    let date =
        Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok()?;
    (FIRST_DATE..=LAST_DATE).contains(&date).then(|| date.duration_since(UNIX_EPOCH).as_secs())
}

/// Counted from 1. A name may be cut down to three letters.
fn position(names: &[&str], word: &str) -> Option<u16> {
    let found = names.iter().position(|name| word.len() >= 3 && name.starts_with(word));
    found.map(|index| index as u16 + 1)
}

fn day(word: &str) -> Option<u16> {
    small(["st", "nd", "rd", "th"].iter().find_map(|end| word.strip_suffix(end)).unwrap_or(word))
}

fn year(word: &str) -> Option<u16> {
    match (word.len(), word.parse().ok().filter(|_| is_digits(word))?) {
        (2, year @ CENTURY_PIVOT..) => Some(1900 + year),
        (2, year) => Some(2000 + year),
        (4, year) => Some(year),
        _ => None,
    }
}
