//! The European Central Bank's XML, in its daily and its 90-day form.

use std::collections::BTreeMap;

use money::Currency;
use platform::input::{self, quoted};
use serde::Deserialize;

use super::{RateSheet, rules::RangeError};
use crate::history::start_of;

#[derive(Debug, thiserror::Error)]
pub enum FormatError {
    #[error("the feed is not XML in the ECB's format: {}", quoted(.0))]
    Xml(String),
    #[error("the feed holds no rates")]
    NoRates,
    #[error("the feed has the date {}, which is not one as YYYY-MM-DD", quoted(.0))]
    Date(String),
    #[error("the feed's rate for {0} {1}")]
    Rate(Currency, RangeError),
    #[error("the feed has two rates for {0} on one day")]
    Twice(Currency),
}

// Every level of the format is an element named `Cube`.
#[derive(Deserialize)]
struct Envelope {
    #[serde(rename = "Cube")]
    cube: Days,
}

#[derive(Deserialize)]
struct Days {
    #[serde(rename = "Cube", default)]
    days: Vec<Day>,
}

#[derive(Deserialize)]
struct Day {
    #[serde(rename = "@time")]
    date: String,
    #[serde(rename = "Cube", default)]
    lines: Vec<Line>,
}

#[derive(Deserialize)]
struct Line {
    #[serde(rename = "@currency")]
    currency: String,
    #[serde(rename = "@rate")]
    rate: String,
}

/// The rates of the latest day, dated at its start. Currencies that are not in use are passed over.
pub fn parse(xml: &[u8]) -> Result<RateSheet, FormatError> {
    if xml.trim_ascii().is_empty() {
        return Err(FormatError::NoRates);
    }
    let envelope: Envelope =
        quick_xml::de::from_reader(xml).map_err(|error| FormatError::Xml(error.to_string()))?;
    let mut days = BTreeMap::new();
    for Day { date, lines } in envelope.cube.days {
        let start = input::date("time", &date).ok().and_then(|day| start_of(day).ok());
        days.insert(start.ok_or(FormatError::Date(date))?, lines);
    }
    let (as_of, lines) = days.pop_last().ok_or(FormatError::NoRates)?;
    let (base, mut prices) = (Currency::EUR, BTreeMap::new());
    for line in lines {
        let Some(currency) = line.currency.parse().ok().filter(|code| *code != base) else {
            continue;
        };
        let price = line.rate.parse().map_err(|error| FormatError::Rate(currency, error))?;
        if prices.insert(currency, price).is_some() {
            return Err(FormatError::Twice(currency));
        }
    }
    if prices.is_empty() {
        return Err(FormatError::NoRates);
    }
    Ok(RateSheet { base, prices, as_of })
}
