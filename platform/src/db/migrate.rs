//! Brings a database up to this program's format.

use std::time::Duration;

use futures::future::BoxFuture;
use sqlx::{
    Connection, Executor, PgConnection,
    migrate::{MigrateError, Migrator},
    postgres::PgConnectOptions,
};

use super::{format, pool::start_session};
use crate::{
    Error, Result,
    seals::{self, Sealing},
};

const CONNECT_ATTEMPTS: u32 = 120;
const RETRY_AFTER: Duration = Duration::from_millis(500);
/// While a migration waits for a table, so does everyone who comes after it. It therefore soon
/// gives way, and tries again.
const LOCK_TIMEOUT: &str = "set lock_timeout = '2s'";
/// Postgres's `lock_not_available` and `deadlock_detected`.
const LOCK_ERRORS: [&str; 2] = ["55P03", "40P01"];

/// Waits up to a minute for the database, then applies the shared migrations and the service's.
/// Each is one transaction, and sqlx holds an advisory lock meanwhile, so replicas may start
/// together and may be killed at any point.
pub fn migrate<'a>(url: &'a str, own: &'a Migrator) -> BoxFuture<'a, Result<()>> {
    migrate_and_seal(url, own, None)
}

/// As `migrate`. What the migrations change in sealed tables is recorded, and the tables and
/// columns that they add are then sealed too.
pub(crate) fn migrate_and_seal<'a>(
    url: &'a str,
    own: &'a Migrator,
    sealing: Option<&'a Sealing>,
) -> BoxFuture<'a, Result<()>> {
    Box::pin(async move {
        let options = url.parse::<PgConnectOptions>()?.application_name("remit-migration");
        loop {
            let mut connection = connect(&options).await?;
            let outcome = apply(&mut connection, own, sealing).await;
            // After a failure, only the end of the session frees sqlx's lock.
            let closed = connection.close().await;
            match outcome {
                Err(Error::Database(error)) if is_lock_error(&error) => {
                    tracing::warn!("the migration is waiting for a lock that other work holds");
                    tokio::time::sleep(RETRY_AFTER).await;
                }
                Err(error) => return Err(error),
                Ok(()) => return Ok(closed?),
            }
        }
    })
}

async fn connect(options: &PgConnectOptions) -> sqlx::Result<PgConnection> {
    for _ in 1..CONNECT_ATTEMPTS {
        match PgConnection::connect_with(options).await {
            Ok(connection) => return Ok(connection),
            Err(error) => tracing::warn!(%error, "waiting for the database"),
        }
        tokio::time::sleep(RETRY_AFTER).await;
    }
    PgConnection::connect_with(options).await
}

async fn apply(
    connection: &mut PgConnection,
    own: &Migrator,
    sealing: Option<&Sealing>,
) -> Result<()> {
    start_session(connection, sealing.map(|sealing| &sealing.key)).await?;
    connection.execute(LOCK_TIMEOUT).await?;
    let is_superuser = sqlx::query_scalar("select current_setting('is_superuser')::bool");
    if is_superuser.fetch_one(&mut *connection).await? {
        tracing::warn!("the database role is a superuser; it only needs to own its database");
    }
    let is_ahead = format::is_ahead(connection).await?;

    let mut shared = sqlx::migrate!();
    shared.dangerous_set_table_name("_platform_migrations");
    let own = Migrator::with_migrations(own.iter().cloned().collect());
    for mut migrator in [shared, own] {
        // The next release has migrations that this one does not know.
        migrator.set_ignore_missing(is_ahead);
        match migrator.run_direct(None, &mut *connection, false).await {
            Ok(()) => {}
            Err(MigrateError::Execute(error) | MigrateError::ExecuteMigration(error, _))
                if is_lock_error(&error) =>
            {
                return Err(error.into());
            }
            Err(error) => return Err(Error::internal(error)),
        }
    }
    match sealing {
        // The next release knows better how its tables change.
        Some(sealing) if !is_ahead => seals::install(connection, sealing).await,
        _ => Ok(()),
    }
}

fn is_lock_error(error: &sqlx::Error) -> bool {
    let code = error.as_database_error().and_then(|error| error.code());
    code.is_some_and(|code| LOCK_ERRORS.contains(&code.as_ref()))
}
