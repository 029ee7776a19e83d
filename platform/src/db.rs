//! The connection pool, migrations, and Postgres forms of the types that sqlx does not know.

use std::{fmt, ops::Deref, time::Duration};

use backon::{ConstantBuilder, Retryable};
use jiff::{SignedDuration, Timestamp, civil::Date};
use money::Currency;
use sqlx::{
    Connection, Decode, Encode, PgConnection, PgPool, Postgres, Type,
    encode::IsNull,
    error::BoxDynError,
    migrate::Migrator,
    postgres::{
        PgArgumentBuffer, PgConnectOptions, PgHasArrayType, PgPoolOptions, PgTypeInfo, PgValueRef,
    },
};

use crate::{Error, Result};

/// How long a request waits for a connection before it is told to try again.
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(5);
/// A connection idle for longer is pinged before use. A busy one is spared that round trip.
const PING_AFTER: Duration = Duration::from_secs(1);
const PING_TIMEOUT: Duration = Duration::from_secs(2);
const START_ATTEMPTS: usize = 120;

/// Postgres then ends the session of a client that was cut off, and so frees its locks, in 15 s.
const SESSION: &str = "set timezone = 'UTC'; set jit = off; set tcp_keepalives_idle = 5; \
    set tcp_keepalives_interval = 2; set tcp_keepalives_count = 5; set tcp_user_timeout = 15000";

pub fn pool(url: &str, connections: u32) -> Result<PgPool> {
    // The name lets `health` count this pool's sessions.
    let name = format!("remit {}", uuid::Uuid::new_v4());
    let options = url.parse::<PgConnectOptions>()?.application_name(&name);
    Ok(PgPoolOptions::new()
        .max_connections(connections)
        .acquire_timeout(ACQUIRE_TIMEOUT)
        .test_before_acquire(false)
        .after_connect(|connection, _| {
            Box::pin(async move { sqlx::Executor::execute(connection, SESSION).await.map(drop) })
        })
        .before_acquire(|connection, state| {
            Box::pin(async move {
                if state.idle_for > PING_AFTER {
                    let ping = tokio::time::timeout(PING_TIMEOUT, connection.ping()).await;
                    ping.map_err(std::io::Error::from)??;
                }
                Ok(true)
            })
        })
        .connect_lazy_with(options))
}

/// Waits up to a minute for the database, then applies the shared migrations and the service's.
/// sqlx holds an advisory lock meanwhile, so replicas may start together.
pub async fn migrate(url: &str, own: &Migrator) -> Result<()> {
    let options: PgConnectOptions = url.parse()?;
    let pace = ConstantBuilder::new().with_delay(Duration::from_millis(500));
    let mut connection = (|| PgConnection::connect_with(&options))
        .retry(pace.with_max_times(START_ATTEMPTS))
        .notify(|error, _| tracing::warn!(%error, "waiting for the database"))
        .await?;
    let mut shared = sqlx::migrate!();
    shared.dangerous_set_table_name("_platform_migrations");
    for migrator in [&shared, own] {
        migrator.run_direct(None, &mut connection, false).await.map_err(Error::internal)?;
    }
    Ok(connection.close().await?)
}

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
