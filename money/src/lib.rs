//! Exact amounts, currencies and rates. Nothing here passes through a float.

mod amount;
mod currency;
mod number;
mod rate;

pub use amount::{AmountError, MAX_MINOR_UNITS, Money};
pub use currency::{Currency, UnknownCurrency};
pub use number::{Number, NumberError};
pub use rate::{Rate, RateError, Rounding};
