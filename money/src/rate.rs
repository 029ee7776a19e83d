use std::{fmt, str::FromStr};

use rust_decimal::Decimal;

use crate::{Number, NumberError};

const MAX_DECIMALS: u32 = 12;

/// A commission rate, spread or exchange rate: an exact decimal that is not below zero.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Rate(Number);

/// Reads as the end of a sentence that starts with the rate.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum RateError {
    #[error(transparent)]
    Number(#[from] NumberError),
    #[error("is below zero")]
    Negative,
    #[error("has more than {MAX_DECIMALS} decimals")]
    TooPrecise,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    HalfUp,
    Up,
    Down,
}

impl Rate {
    pub const ZERO: Self = Self(Number::ZERO);

    pub fn numerator(self) -> u64 {
        self.0.digits().unsigned_abs()
    }

    /// A power of ten.
    pub fn denominator(self) -> u64 {
        10_u64.pow(self.0.scale())
    }

    /// That share of `minor` units, rounded once. None if it is negative or overflows.
    pub fn of(self, minor: i64, rounding: Rounding) -> Option<i64> {
        let product = u128::try_from(minor).ok()? * u128::from(self.numerator());
        let unit = u128::from(self.denominator());
        let rounded = match rounding {
            Rounding::HalfUp => (product + unit / 2) / unit,
            Rounding::Up => product.div_ceil(unit),
            Rounding::Down => product / unit,
        };
        rounded.try_into().ok()
    }
}

impl Default for Rate {
    fn default() -> Self {
        Self::ZERO
    }
}

impl FromStr for Rate {
    type Err = RateError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.parse::<Number>()? {
            number if number.digits() < 0 => Err(RateError::Negative),
            number if number.scale() > MAX_DECIMALS => Err(RateError::TooPrecise),
            number => Ok(Self(number)),
        }
    }
}

impl TryFrom<Decimal> for Rate {
    type Error = RateError;

    fn try_from(decimal: Decimal) -> Result<Self, Self::Error> {
        decimal.to_string().parse()
    }
}

impl From<Rate> for Decimal {
    fn from(rate: Rate) -> Self {
        rate.0.into()
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
