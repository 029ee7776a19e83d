use std::{fmt, str::FromStr};

use rust_decimal::Decimal;

/// The most decimals that `Decimal` holds.
const MAX_SCALE: u32 = 28;

/// An exact decimal, `digits / 10^scale`, whose currency may not be known yet. Trailing zeros are
/// dropped, so equal values are equal.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Number {
    digits: i64,
    scale: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum NumberError {
    #[error("is not a decimal number such as 12.50")]
    Malformed,
    #[error("is too large")]
    TooLarge,
    #[error("has too many decimals")]
    TooPrecise,
}

impl Number {
    pub const ZERO: Self = Self { digits: 0, scale: 0 };

    pub fn new(mut digits: i64, mut scale: u32) -> Result<Self, NumberError> {
        if digits == 0 {
            scale = 0;
        }
        while scale > 0 && digits % 10 == 0 {
            (digits, scale) = (digits / 10, scale - 1);
        }
        if scale > MAX_SCALE {
            return Err(NumberError::TooPrecise);
        }
        Ok(Self { digits, scale })
    }

    /// Reads the text of a JSON number, which unlike a decimal string may have an exponent.
    pub fn from_json(text: &str) -> Result<Self, NumberError> {
        let Some((mantissa, exponent)) = text.split_once(['e', 'E']) else {
            return text.parse();
        };
        let Self { digits, scale } = mantissa.parse()?;
        let exponent: i16 = exponent.parse().or(Err(NumberError::Malformed))?;
        let shift = i32::from(exponent) - scale.cast_signed();
        if shift <= 0 {
            return Self::new(digits, shift.unsigned_abs());
        }
        let scaled = 10_i64.checked_pow(shift.unsigned_abs()).and_then(|by| digits.checked_mul(by));
        Self::new(scaled.ok_or(NumberError::TooLarge)?, 0)
    }

    pub fn digits(self) -> i64 {
        self.digits
    }

    pub fn scale(self) -> u32 {
        self.scale
    }
}

/// Takes `[-]digits[.digits]` and nothing else, and never rounds, unlike `Decimal::from_str`.
impl FromStr for Number {
    type Err = NumberError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (sign, unsigned) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, "0"));
        let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|b| b.is_ascii_digit());
        if !is_digits(whole) || !is_digits(fraction) {
            return Err(NumberError::Malformed);
        }
        let append = |start: i64, part: &str| {
            part.bytes().try_fold(start, |n, b| n.checked_mul(10)?.checked_add((b - b'0').into()))
        };
        let fraction = fraction.trim_end_matches('0');
        let digits = append(0, whole).ok_or(NumberError::TooLarge)?;
        let digits = append(digits, fraction).ok_or(NumberError::TooPrecise)?;
        Self::new(sign * digits, fraction.len().try_into().or(Err(NumberError::TooPrecise))?)
    }
}

impl From<Number> for Decimal {
    fn from(number: Number) -> Self {
        Self::new(number.digits, number.scale)
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Decimal::from(*self).fmt(f)
    }
}
