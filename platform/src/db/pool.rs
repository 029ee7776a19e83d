//! The connection pool. Every connection that a service works with comes from here.

use std::{
    io,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use sqlx::{
    AssertSqlSafe, Connection, Executor, PgConnection, PgPool,
    postgres::{PgConnectOptions, PgPoolOptions},
};

use super::FORMAT;
use crate::{Result, seals::Key};

/// How long a request waits for a connection before it is told to try again.
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(5);
/// A connection idle for longer is tested before use.
const TEST_AFTER: Duration = Duration::from_secs(1);
/// Busy connections are spared that round trip, but for one this often. Otherwise a busy pool would
/// keep its connections to a former primary.
const SPOT_TEST_EVERY: Duration = Duration::from_millis(100);
const TEST_TIMEOUT: Duration = Duration::from_secs(2);
/// A connection that comes back in the middle of a statement, since its caller has left, gets this
/// long to finish it. It is then closed.
pub(super) const RELEASE_TIMEOUT: Duration = Duration::from_secs(1);

/// Postgres then ends the session of a client that was cut off, and so frees its locks, in 15 s.
const SESSION: &str = "set timezone = 'UTC'; set jit = off; set tcp_keepalives_idle = 5; \
    set tcp_keepalives_interval = 2; set tcp_keepalives_count = 5; set tcp_user_timeout = 15000";
/// Makes Postgres end the statement of a connection that was closed. On Windows it cannot.
const NOTICE_CLOSING: &str = "do $$ begin set client_connection_check_interval = 1000; \
    exception when invalid_parameter_value then null; end $$";

pub fn pool(url: &str, connections: u32) -> Result<PgPool> {
    pool_with_key(url, connections, None)
}

/// Only what is written with the key counts as the service's own work.
pub(crate) fn pool_with_key(url: &str, connections: u32, key: Option<Key>) -> Result<PgPool> {
    // The name lets `health` count this pool's sessions.
    let name = format!("remit {}", uuid::Uuid::new_v4());
    let options = url.parse::<PgConnectOptions>()?.application_name(&name);
    let last_passed = Arc::new(Mutex::new(Instant::now()));
    Ok(PgPoolOptions::new()
        .max_connections(connections)
        .acquire_timeout(ACQUIRE_TIMEOUT)
        .test_before_acquire(false)
        .after_connect(move |connection, _| {
            let key = key.clone();
            Box::pin(async move {
                start_session(connection, key.as_ref()).await?;
                require_writable(connection).await
            })
        })
        .before_acquire(move |connection, state| {
            let last_passed = last_passed.clone();
            Box::pin(async move {
                let is_spot_test_due = last_passed.lock().elapsed() > SPOT_TEST_EVERY;
                if state.idle_for > TEST_AFTER || is_spot_test_due {
                    let tested = tokio::time::timeout(TEST_TIMEOUT, require_writable(connection));
                    tested.await.map_err(io::Error::from)??;
                    *last_passed.lock() = Instant::now();
                }
                Ok(true)
            })
        })
        .after_release(|connection, _| {
            Box::pin(async move {
                let finished = tokio::time::timeout(RELEASE_TIMEOUT, connection.ping()).await;
                finished.map_err(|_| io::Error::other("its caller left during a statement"))??;
                Ok(true)
            })
        })
        .connect_lazy_with(options))
}

pub(super) async fn start_session(
    connection: &mut PgConnection,
    key: Option<&Key>,
) -> sqlx::Result<()> {
    // A session without `remit.format` is taken for one of format 1, and may not write.
    let settings = format!("{SESSION}; {NOTICE_CLOSING}; set remit.format = {FORMAT}");
    connection.execute(AssertSqlSafe(settings)).await?;
    if let Some(key) = key {
        key.give_to(connection).await?;
    }
    Ok(())
}

/// After a failover, a name may lead for a while to the former primary. A connection to it is not
/// kept, so that the next one finds the new primary.
pub(crate) async fn require_writable(connection: &mut PgConnection) -> sqlx::Result<()> {
    let read_only = sqlx::query_scalar("select current_setting('transaction_read_only')::bool");
    if read_only.fetch_one(connection).await? {
        return Err(io::Error::other("the server is read-only").into());
    }
    Ok(())
}
