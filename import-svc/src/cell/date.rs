//! Dates and times in their usual spellings. A time without an offset is UTC.

use jiff::civil::Date;
use platform::input::{FIRST_DATE, LAST_DATE};

use super::is_digits;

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

/// None for what is no date, or none that exists in the `stated` order.
pub fn read(text: &str, stated: Option<DateOrder>) -> Option<Moment> {
    if let Some(seconds) = plain(text) {
        return Some(Moment::Certain(seconds, None));
    }
    let text = text.to_ascii_lowercase();
    let (date, time) = date_and_time(&text)?;
    let certain =
        |year, month, day| Some(Moment::Certain(midnight(year, month, day)? + time, None));
    let words: Vec<&str> = (date.split(|c: char| c.is_whitespace() || ",./-".contains(c)))
        .filter(|word| !word.is_empty() && *word != "at" && position(&WEEKDAYS, word).is_none())
        .collect();
    let (first, second, third) = match words[..] {
        [digits] if digits.len() == 8 && is_digits(digits) => {
            (&digits[..4], &digits[4..6], &digits[6..])
        }
        [first, second, third] => (first, second, third),
        _ => return None,
    };
    match (position(&MONTHS, first), position(&MONTHS, second)) {
        (Some(month), _) => return certain(year(third)?, month, day(second)?),
        (_, month) if first.len() == 4 && is_digits(first) => {
            return certain(year(first)?, month.or_else(|| small(second))?, day(third)?);
        }
        (_, Some(month)) => return certain(year(third)?, month, day(first)?),
        (None, None) => {}
    }
    let dotted = date.contains('.');
    // 23-01-31 may as well start with the year.
    if third.len() == 2 && !dotted && !date.contains('/') && stated.is_none() {
        return None;
    }
    let (first, second, year) = (small(first)?, small(second)?, year(third)?);
    match stated.or(dotted.then_some(DateOrder::DayFirst)) {
        Some(DateOrder::DayFirst) => certain(year, second, first),
        Some(DateOrder::MonthFirst) => certain(year, first, second),
        None if first == second => certain(year, first, second),
        None => match (midnight(year, second, first), midnight(year, first, second)) {
            (Some(a), Some(b)) => {
                Some(Moment::Either { day_first: a + time, month_first: b + time })
            }
            (Some(only), None) => Some(Moment::Certain(only + time, Some(DateOrder::DayFirst))),
            (None, Some(only)) => Some(Moment::Certain(only + time, Some(DateOrder::MonthFirst))),
            (None, None) => None,
        },
    }
}

pub fn has_bad_time(text: &str) -> bool {
    date_and_time(&text.to_ascii_lowercase()).is_none()
}

/// The text of the date, and the seconds of any time after it.
fn date_and_time(text: &str) -> Option<(&str, i64)> {
    let Some(colon) = text.find(':') else { return Some((text, 0)) };
    let date = text[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
    Some((date.strip_suffix('t').unwrap_or(date), time_of_day(&text[date.len()..])?))
}

/// The short way for `2023-01-31` and `2023-01-31T08:30:00Z`.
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
            clock(pair(h1, h2)?, pair(m1, m2)?, pair(s1, s2)?)?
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

fn clock(hour: u16, minute: u16, second: u16) -> Option<i64> {
    (hour < 24 && minute < 60 && second < 60)
        .then(|| (i64::from(hour) * 60 + i64::from(minute)) * 60 + i64::from(second))
}

/// Seconds from the date's midnight in UTC, which an offset can take below zero.
fn time_of_day(text: &str) -> Option<i64> {
    let end = text.find(|c: char| !c.is_ascii_digit() && !":.,".contains(c)).unwrap_or(text.len());
    let (time, rest) = (&text[..end], text[end..].trim_start());
    let (hour, minute, second) = match time.split(':').collect::<Vec<_>>()[..] {
        [hour, minute] => (small(hour)?, small(minute)?, 0),
        [hour, minute, second] => {
            let (whole, fraction) = second.split_once(['.', ',']).unwrap_or((second, "0"));
            (small(hour)?, small(minute)?, small(whole).filter(|_| is_digits(fraction))?)
        }
        _ => return None,
    };
    let (hour, zone) = match rest.split_at_checked(2) {
        Some(("am", zone)) if (1..=12).contains(&hour) => (hour % 12, zone),
        Some(("pm", zone)) if (1..=12).contains(&hour) => (hour % 12 + 12, zone),
        _ => (hour, rest),
    };
    Some(clock(hour, minute, second)? - offset(zone.trim())?)
}

/// Names such as `CST` stand for several zones, and are not taken.
fn offset(zone: &str) -> Option<i64> {
    let zone = zone.trim_start_matches("utc").trim_start_matches("gmt").trim_end_matches(" utc");
    let (sign, size) = match zone.split_at_checked(1) {
        _ if zone.is_empty() || zone == "z" => return Some(0),
        Some(("+", size)) => (1, size),
        Some(("-", size)) => (-1, size),
        _ => return None,
    };
    let packed = || size.split_at_checked(2).filter(|_| size.len() == 4);
    let (hours, minutes) = size.split_once(':').or_else(packed).unwrap_or((size, "0"));
    Some(sign * clock(small(hours)?, small(minutes)?, 0)?)
}

/// Counted from 1. A name may be cut down to three letters.
fn position(names: &[&str], word: &str) -> Option<u16> {
    let found = names.iter().position(|name| word.len() >= 3 && name.starts_with(word));
    found.map(|index| index as u16 + 1)
}

fn small(word: &str) -> Option<u16> {
    word.parse().ok().filter(|_| word.len() <= 2 && is_digits(word))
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
