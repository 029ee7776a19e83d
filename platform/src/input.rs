//! Checks for the fields of a request. Each refusal names the field and what it should hold.

use jiff::{
    Timestamp,
    civil::{Date, Time},
    tz::TimeZone,
};
use money::{Currency, Money};

use crate::error::Refusal;

/// Dates that a record may have. Date arithmetic cannot overflow near either end.
pub const FIRST_DATE: Date = Date::constant(1900, 1, 1);
pub const LAST_DATE: Date = Date::constant(2999, 12, 31);

/// A caller's value, quoted and cut short, for use in a message.
pub fn quoted(value: &str) -> String {
    match value.char_indices().nth(80) {
        Some((end, _)) => format!("{:?}…", &value[..end]),
        None => format!("{value:?}"),
    }
}

/// Free text, which may be empty. Postgres cannot store NUL.
pub fn text<'a>(field: &str, value: &'a str, max_chars: usize) -> Result<&'a str, Refusal> {
    if value.len() > max_chars && value.chars().count() > max_chars {
        let detail = format!("{field} is longer than {max_chars} characters");
        return Err(Refusal::invalid("too_long", detail));
    }
    if value.contains('\0') {
        return Err(Refusal::invalid("invalid_text", format!("{field} holds a NUL character")));
    }
    Ok(value)
}

/// An id or a name: not blank, and without control characters.
pub fn id<'a>(field: &str, value: &'a str, max_chars: usize) -> Result<&'a str, Refusal> {
    if text(field, value, max_chars)?.trim().is_empty() {
        return Err(Refusal::invalid("missing_value", format!("{field} is empty")));
    }
    if value.contains(char::is_control) {
        return Err(Refusal::invalid("invalid_text", format!("{field} holds a control character")));
    }
    Ok(value)
}

/// An address of the form `name@example.com`, or nothing.
pub fn email(value: &str) -> Result<&str, Refusal> {
    let is_name = |name: &str| {
        let allowed = |c: char| c.is_alphanumeric() || "!#$%&'*+-/=?^_`{|}~".contains(c);
        name.split('.').all(|atom| !atom.is_empty() && atom.chars().all(allowed))
    };
    let is_label = |label: &str| {
        label.split('-').all(|part| part.chars().all(char::is_alphanumeric))
            && !(label.is_empty() || label.starts_with('-') || label.ends_with('-'))
    };
    let valid = text("email", value, 254)?.split_once('@').is_some_and(|(name, domain)| {
        is_name(name) && domain.contains('.') && domain.split('.').all(is_label)
    });
    if valid || value.is_empty() {
        return Ok(value);
    }
    let detail = format!("email {} is not an address such as name@example.com", quoted(value));
    Err(Refusal::invalid("invalid_email", detail))
}

pub fn currency(field: &str, value: &str) -> Result<Currency, Refusal> {
    value.parse().map_err(|error| Refusal::invalid("unknown_currency", format!("{field} {error}")))
}

/// An amount of either sign.
pub fn amount(field: &str, value: &str, currency: Currency) -> Result<Money, Refusal> {
    Money::parse(value, currency).map_err(|error| {
        Refusal::invalid("invalid_amount", format!("{field} {} {error}", quoted(value)))
    })
}

pub fn positive_amount(field: &str, value: &str, currency: Currency) -> Result<Money, Refusal> {
    let money = amount(field, value, currency)?;
    if money.minor() <= 0 {
        let detail = format!("{field} must be above zero, and is {money}");
        return Err(Refusal::invalid("invalid_amount", detail));
    }
    Ok(money)
}

/// `YYYY-MM-DD`, between `FIRST_DATE` and `LAST_DATE`.
pub fn date(field: &str, value: &str) -> Result<Date, Refusal> {
    in_range(field, any_date(field, value)?)
}

/// A date, or the UTC date of a time. As in files, a time without an offset is UTC.
pub fn date_or_time(field: &str, value: &str) -> Result<Date, Refusal> {
    // Most values are dates, and failing to read one as a time is slow.
    if value.len() == "YYYY-MM-DD".len() {
        return date(field, value);
    }
    match value.parse::<Timestamp>().or_else(|_| format!("{value}Z").parse()) {
        Ok(time) => in_range(field, utc_date(time)),
        Err(_) => date(field, value),
    }
}

/// The date in UTC, which is what every day in Remit is.
pub fn today() -> Date {
    utc_date(Timestamp::now())
}

pub fn utc_date(time: Timestamp) -> Date {
    TimeZone::UTC.to_datetime(time).date()
}

fn any_date(field: &str, value: &str) -> Result<Date, Refusal> {
    // jiff also takes other ISO 8601 forms, and would drop a time without a word.
    let plain = value.len() == 10 && value.as_bytes()[4] == b'-' && value.as_bytes()[7] == b'-';
    value.parse().ok().filter(|_| plain).ok_or_else(|| {
        let detail = format!("{field} {} is not a date that exists, as YYYY-MM-DD", quoted(value));
        Refusal::invalid("invalid_date", detail)
    })
}

fn in_range(field: &str, date: Date) -> Result<Date, Refusal> {
    if !(FIRST_DATE..=LAST_DATE).contains(&date) {
        let detail = format!("{field} {date} is not between {FIRST_DATE} and {LAST_DATE}");
        return Err(Refusal::invalid("invalid_date", detail));
    }
    Ok(date)
}

/// The inclusive `from` and `to` of a filter. An open or far-off end becomes the first or last date.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct DateRange {
    pub from: Date,
    pub to: Date,
}

impl DateRange {
    pub fn parse(from: Option<&str>, to: Option<&str>) -> Result<Self, Refusal> {
        let from = from.map_or(Ok(Date::MIN), |from| any_date("from", from))?;
        let to = to.map_or(Ok(Date::MAX), |to| any_date("to", to))?;
        if from > to {
            return Err(Refusal::invalid("invalid_range", format!("from {from} is after to {to}")));
        }
        Ok(Self { from: from.clamp(FIRST_DATE, LAST_DATE), to: to.clamp(FIRST_DATE, LAST_DATE) })
    }
}

/// The inclusive `from` and `to` of a filter that takes times. A date stands for all of its day.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TimeRange {
    pub from: Timestamp,
    pub to: Timestamp,
}

impl TimeRange {
    const EARLIEST: Timestamp = Timestamp::UNIX_EPOCH;
    /// The end of `LAST_DATE`.
    const LATEST: Timestamp = Timestamp::constant(32_503_679_999, 0);

    pub fn parse(from: Option<&str>, to: Option<&str>) -> Result<Self, Refusal> {
        let from = from.map_or(Ok(Self::EARLIEST), |from| Self::end("from", from, Time::MIN))?;
        let to = to.map_or(Ok(Self::LATEST), |to| Self::end("to", to, Time::MAX))?;
        if from > to {
            return Err(Refusal::invalid("invalid_range", format!("from {from} is after to {to}")));
        }
        Ok(Self { from, to })
    }

    fn end(field: &str, value: &str, time_of_date: Time) -> Result<Timestamp, Refusal> {
        let time = match any_date(field, value) {
            Ok(date) => {
                let date = date.clamp(FIRST_DATE, LAST_DATE);
                TimeZone::UTC.to_timestamp(date.to_datetime(time_of_date)).ok()
            }
            Err(_) => value.parse().or_else(|_| format!("{value}Z").parse()).ok(),
        };
        let time = time.ok_or_else(|| {
            let detail = format!(
                "{field} {} is no date or time, such as 2024-05-15 or 2024-05-15T07:00:00Z",
                quoted(value)
            );
            Refusal::invalid("invalid_date", detail)
        })?;
        Ok(time.clamp(Self::EARLIEST, Self::LATEST))
    }
}
