//! Days and months. Stored dates lie between 1900 and 2999, so none of this can overflow.

use jiff::{SignedDuration, civil::Date};

const UNIX_EPOCH: Date = Date::constant(1970, 1, 1);

pub fn add_days(date: Date, days: i32) -> Date {
    date.saturating_add(SignedDuration::from_hours(i64::from(days) * 24))
}

pub fn days_between(from: Date, to: Date) -> i32 {
    (to.duration_since(from).as_hours() / 24) as i32
}

pub fn from_unix_day(day: i32) -> Date {
    add_days(UNIX_EPOCH, day)
}

pub fn unix_day(date: Date) -> i32 {
    days_between(UNIX_EPOCH, date)
}

/// The first day of the month after.
pub fn next_month(date: Date) -> Date {
    add_days(date.last_of_month(), 1)
}

/// `YYYY-MM`.
pub fn month_name(date: Date) -> String {
    format!("{:04}-{:02}", date.year(), date.month())
}

/// The date as the number YYYYMMDD.
pub fn digits(date: Date) -> i32 {
    i32::from(date.year()) * 10_000 + i32::from(date.month()) * 100 + i32::from(date.day())
}
