//! Chooses a rate and converts at it, in whole numbers, rounding once.

use std::{fmt, str::FromStr};

use jiff::{SignedDuration, Timestamp};
use money::{Currency, Money, Rate, RateError};
use rust_decimal::Decimal;

use crate::{ledger::Exchange, rejection::Rejection};

/// A price is counted in these, since a `Rate` has at most twelve decimals.
const PRICE_UNIT: u128 = 1_000_000_000_000;
/// Keeps the largest amount times the largest price within 128 bits.
const MAX_PRICE: u128 = 1_000_000_000;
const SPREAD_UNIT: u64 = 1_000_000;
/// A rate that does not end is shown to this many significant digits.
const SHOWN_DIGITS: u32 = 15;

/// Units of a currency for one unit of a base currency.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Price(Rate);

/// Reads as the end of a sentence that starts with the value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum RangeError {
    #[error(transparent)]
    Rate(#[from] RateError),
    #[error("must be above zero and at most {MAX_PRICE}")]
    Price,
    #[error("must be a fraction below 1 with at most 6 decimals, such as 0.005")]
    Spread,
}

impl Price {
    fn units(self) -> u128 {
        u128::from(self.0.numerator()) * (PRICE_UNIT / u128::from(self.0.denominator()))
    }
}

impl FromStr for Price {
    type Err = RangeError;

    fn from_str(text: &str) -> Result<Self, RangeError> {
        let price = Self(text.parse()?);
        let in_range = (1..=MAX_PRICE * PRICE_UNIT).contains(&price.units());
        in_range.then_some(price).ok_or(RangeError::Price)
    }
}

impl TryFrom<Decimal> for Price {
    type Error = RangeError;

    fn try_from(stored: Decimal) -> Result<Self, RangeError> {
        stored.to_string().parse()
    }
}

impl From<Price> for Decimal {
    fn from(price: Price) -> Self {
        price.0.into()
    }
}

impl fmt::Display for Price {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The share of a conversion that is kept as revenue, in millionths.
#[derive(Debug, Clone, Copy, Default)]
pub struct Spread(u64);

impl FromStr for Spread {
    type Err = RangeError;

    fn from_str(text: &str) -> Result<Self, RangeError> {
        let share: Rate = text.parse()?;
        if share.numerator() >= share.denominator() || share.denominator() > SPREAD_UNIT {
            return Err(RangeError::Spread);
        }
        Ok(Self(share.numerator() * (SPREAD_UNIT / share.denominator())))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct StoredRate {
    pub base: Currency,
    pub currency: Currency,
    pub price: Price,
    pub as_of: Timestamp,
}

pub fn is_stale(as_of: Timestamp, now: Timestamp, max_age: SignedDuration) -> bool {
    now.duration_since(as_of) > max_age
}

/// An exact rate between two currencies: what one unit of some base costs in each.
#[derive(Debug, Clone, Copy)]
pub struct CrossRate {
    source_units: u128,
    target_units: u128,
    target: Currency,
    /// The date of the older of the two prices.
    as_of: Timestamp,
}

impl CrossRate {
    /// The most recent rate that any one base gives. Of equally recent ones, the most direct.
    pub fn choose(
        rates: &[StoredRate],
        [source, target]: [Currency; 2],
        now: Timestamp,
        max_age: SignedDuration,
    ) -> Result<Self, Rejection> {
        let price = |base: Currency, currency: Currency| {
            if base == currency {
                return Some((PRICE_UNIT, Timestamp::MAX));
            }
            let rate = rates.iter().find(|rate| (rate.base, rate.currency) == (base, currency))?;
            Some((rate.price.units(), rate.as_of))
        };
        let through = |base: Currency| {
            let (from, to) = (price(base, source)?, price(base, target)?);
            let as_of = from.1.min(to.1);
            Some((base, Self { source_units: from.0, target_units: to.0, target, as_of }))
        };
        let (_, best) = (rates.iter().filter_map(|rate| through(rate.base)))
            .max_by_key(|&(base, rate)| (rate.as_of, base == source, base == target, base))
            .ok_or(Rejection::MissingRate(source, target))?;
        if is_stale(best.as_of, now, max_age) {
            return Err(Rejection::StaleRate(source, target, best.as_of));
        }
        Ok(best)
    }

    pub fn convert(self, source: Money, spread: Spread) -> Result<Exchange, Rejection> {
        let worth = |share| {
            let minor = self.share_of(source, share).and_then(|minor| i128::try_from(minor).ok());
            let worth = minor.and_then(|minor| Money::new(minor, self.target).ok());
            worth.map(Money::minor).ok_or(Rejection::TargetTooLarge(source, self.target))
        };
        let (whole, amount) = (worth(SPREAD_UNIT)?, worth(SPREAD_UNIT - spread.0)?);
        if amount == 0 {
            return Err(Rejection::TargetZero(source, self.target));
        }
        Ok(Exchange { rate: self.shown(), amount, currency: self.target, spread: whole - amount })
    }

    /// `source x rate x share`, rounded down to the target's minor unit. The whole product can pass
    /// 128 bits, so the quotient and the remainder of its first part are multiplied apart.
    fn share_of(self, source: Money, millionths: u64) -> Option<u128> {
        let product = u128::try_from(source.minor()).ok()?.checked_mul(self.target_units)?;
        let (quotient, remainder) = (product / self.source_units, product % self.source_units);
        let factor = u128::from(millionths) * 10_u128.pow(self.target.decimals());
        let scaled =
            quotient.checked_mul(factor)?.checked_add(remainder * factor / self.source_units)?;
        Some(scaled / (u128::from(SPREAD_UNIT) * 10_u128.pow(source.currency().decimals())))
    }

    /// Rounded up, so that whoever multiplies by it and rounds down does not come out a unit short.
    fn shown(self) -> Decimal {
        let divisor = self.source_units;
        let (mut digits, mut remainder) =
            (self.target_units / divisor, self.target_units % divisor);
        // A price that was given in full is shown in full.
        let limit = if divisor == PRICE_UNIT { u128::MAX } else { 10_u128.pow(SHOWN_DIGITS - 1) };
        let mut scale = 0;
        while remainder != 0 && digits < limit && scale < Decimal::MAX_SCALE {
            digits = digits * 10 + remainder * 10 / divisor;
            (remainder, scale) = (remainder * 10 % divisor, scale + 1);
        }
        let digits = digits + u128::from(remainder != 0);
        Decimal::from_i128_with_scale(digits.cast_signed(), scale).normalize()
    }
}
