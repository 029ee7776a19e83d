//! The connection pool. Every connection that a service works with comes from here.

use std::{io, time::Duration};

use sqlx::{
    AssertSqlSafe, Executor, PgConnection, PgPool,
    postgres::{PgConnectOptions, PgPoolOptions},
};

use super::FORMAT;
use crate::Result;

/// How long a request waits for a connection before it is told to try again.
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(5);
/// A connection idle for longer is tested before use. A busy one is spared that round trip.
const TEST_AFTER: Duration = Duration::from_secs(1);
const TEST_TIMEOUT: Duration = Duration::from_secs(2);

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
            Box::pin(async move {
                start_session(connection).await?;
                require_writable(connection).await
            })
        })
        .before_acquire(|connection, state| {
            Box::pin(async move {
                if state.idle_for > TEST_AFTER {
                    let tested = tokio::time::timeout(TEST_TIMEOUT, require_writable(connection));
                    tested.await.map_err(io::Error::from)??;
                }
                Ok(true)
            })
        })
        .connect_lazy_with(options))
}

pub(super) async fn start_session(connection: &mut PgConnection) -> sqlx::Result<()> {
    // A session without `remit.format` is taken for one of format 1, and may not write.
    let settings = format!("{SESSION}; set remit.format = {FORMAT}");
    connection.execute(AssertSqlSafe(settings)).await?;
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
