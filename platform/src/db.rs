//! The connection pool, migrations, and Postgres forms of the types that sqlx does not know.

mod format;
mod migrate;
mod pool;
pub mod turns;

use std::{fmt, ops::Deref};

pub use format::FORMAT;
pub(crate) use format::until_too_new;
use jiff::{SignedDuration, Timestamp, civil::Date};
pub use migrate::migrate;
pub(crate) use migrate::migrate_and_seal;
use money::Currency;
pub use pool::pool;
pub(crate) use pool::{pool_with_key, require_writable};
use sqlx::{
    Decode, Encode, Postgres, Type,
    encode::IsNull,
    error::BoxDynError,
    postgres::{PgArgumentBuffer, PgHasArrayType, PgTypeInfo, PgValueRef},
};

/// Binds or reads a `Date`, `Timestamp` or `Currency`. In a `FromRow` struct, mark a bare field
/// `#[sqlx(try_from = "Sql<Date>")]`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Sql<T>(pub T);

impl<T> Deref for Sql<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: fmt::Display> fmt::Display for Sql<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Postgres counts days and microseconds from the start of 2000.
const EPOCH_DATE: Date = Date::constant(2000, 1, 1);
const EPOCH_MICROSECOND: i64 = 946_684_800_000_000;

/// A date as binary COPY takes it.
pub fn days_since_epoch(date: Date) -> i32 {
    (date.duration_since(EPOCH_DATE).as_hours() / 24) as i32
}

/// A time as binary COPY takes it.
pub fn microseconds_since_epoch(time: Timestamp) -> i64 {
    time.as_microsecond() - EPOCH_MICROSECOND
}

macro_rules! stored_as {
    ($type:ty, $name:literal, $wire:ty, $to_wire:expr, $from_wire:expr) => {
        impl Type<Postgres> for Sql<$type> {
            fn type_info() -> PgTypeInfo {
                PgTypeInfo::with_name($name)
            }
        }

        impl PgHasArrayType for Sql<$type> {
            fn array_type_info() -> PgTypeInfo {
                PgTypeInfo::with_name(concat!("_", $name))
            }
        }

        impl Encode<'_, Postgres> for Sql<$type> {
            fn encode_by_ref(&self, buffer: &mut PgArgumentBuffer) -> Result<IsNull, BoxDynError> {
                Encode::<Postgres>::encode($to_wire(self.0), buffer)
            }
        }

        impl<'r> Decode<'r, Postgres> for Sql<$type> {
            fn decode(value: PgValueRef<'r>) -> Result<Self, BoxDynError> {
                Ok(Self($from_wire(<$wire as Decode<Postgres>>::decode(value)?)?))
            }
        }

        impl From<Sql<$type>> for $type {
            fn from(value: Sql<$type>) -> Self {
                value.0
            }
        }
    };
}

stored_as!(Date, "date", i32, days_since_epoch, |days| {
    EPOCH_DATE.checked_add(SignedDuration::from_hours(i64::from(days) * 24))
});
stored_as!(Timestamp, "timestamptz", i64, microseconds_since_epoch, |microseconds: i64| {
    Timestamp::from_microsecond(microseconds.saturating_add(EPOCH_MICROSECOND))
});
stored_as!(Currency, "text", &str, Currency::code, Currency::from_stored);
