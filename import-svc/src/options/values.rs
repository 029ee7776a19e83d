//! The values that each option takes.

use encoding_rs::Encoding;
use jiff::tz::TimeZone;
use money::Currency;
use platform::{error::Refusal, input::quoted};

use super::{Lines, invalid};
use crate::cell::{amount::Mark, date::DateOrder};

fn expected(option: &str, values: &str, found: &str) -> Refusal {
    invalid(format!("{option} must be {values}, and is {}", quoted(found)))
}

pub fn encoding(value: &str) -> Result<&'static Encoding, Refusal> {
    let name = value.to_lowercase().replace('_', "-");
    let label = match name.replace('-', "").as_str() {
        "utf8sig" | "utf8bom" => "utf-8",
        "utf16" | "utf16le" => "utf-16le",
        "utf16be" => "utf-16be",
        "latin1" | "ansi" | "windows1252" => "windows-1252",
        "macroman" => "macintosh",
        _ => &name,
    };
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        expected("encoding", "the name of one, such as utf-8, utf-16le or windows-1252", value)
    })
}

pub fn date_order(value: &str) -> Result<DateOrder, Refusal> {
    match value.to_lowercase().replace(['-', '_', '/', '.', ' '], "").as_str() {
        "dmy" | "dm" | "ddmmyy" | "ddmmyyyy" | "dayfirst" => Ok(DateOrder::DayFirst),
        "mdy" | "md" | "mmddyy" | "mmddyyyy" | "monthfirst" => Ok(DateOrder::MonthFirst),
        _ => Err(expected("date_order", "dmy or mdy", value)),
    }
}

pub fn timezone(value: &str) -> Result<TimeZone, Refusal> {
    let zone = TimeZone::get(value).ok().filter(|zone| !zone.is_unknown());
    zone.ok_or_else(|| expected("timezone", "an IANA name such as Europe/Berlin", value))
}

pub fn decimal(value: &str) -> Result<Mark, Refusal> {
    match value.to_lowercase().as_str() {
        "point" | "dot" | "period" | "." => Ok(Mark::Point),
        "comma" | "," => Ok(Mark::Comma),
        _ => Err(expected("decimal", "point or comma", value)),
    }
}

pub fn currency(value: &str) -> Result<Currency, Refusal> {
    value.parse().map_err(|_| expected("currency", "a code such as EUR", value))
}

pub fn ids_per_merchant(value: &str) -> Result<bool, Refusal> {
    match value.to_lowercase().replace('-', "_").as_str() {
        "per_merchant" => Ok(true),
        "global" => Ok(false),
        _ => Err(expected("ids", "per_merchant or global", value)),
    }
}

pub fn lines(value: &str) -> Result<Lines, Refusal> {
    value.to_lowercase().parse().map_err(|_| expected("lines", "sum, first or each", value))
}

pub fn negative_is_refund(value: &str) -> Result<bool, Refusal> {
    match value.to_lowercase().as_str() {
        "refund" => Ok(true),
        "reject" => Ok(false),
        _ => Err(expected("negative", "refund or reject", value)),
    }
}
