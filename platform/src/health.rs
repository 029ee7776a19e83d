//! Watches a service's database from a connection of its own, so that a pool which is only busy
//! does not look like a dead database.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use sqlx::{Connection, PgConnection, PgPool};
use tokio::time::{sleep, timeout};

use crate::db;

/// A service then gives up on a hung connection after 20 seconds.
pub const CHECK_EVERY: Duration = Duration::from_millis(500);
/// How many checks in a row must miss a session before its connection counts as hung.
pub const CHECKS_UNTIL_HUNG: u32 = 40;
const CHECK_TIMEOUT: Duration = Duration::from_secs(3);

/// Reports whether the service can do its work, and returns if a pooled connection hangs.
///
/// It can while the database takes writes, commits end, and a request gets a connection in time.
pub async fn watch<Report: Future<Output = ()>>(
    pool: &PgPool,
    every: Duration,
    report: impl Fn(bool) -> Report,
) {
    let (answers, is_starved) = (AtomicBool::new(false), AtomicBool::new(false));
    let report = |is_writable| {
        answers.store(is_writable, Ordering::Relaxed);
        report(is_writable && !is_starved.load(Ordering::Relaxed))
    };
    let queue_like_a_request = async {
        loop {
            sleep(every).await;
            let may_be_starved = answers.load(Ordering::Relaxed) && pool.num_idle() == 0;
            let got_none = may_be_starved && pool.acquire().await.is_err();
            is_starved.store(got_none, Ordering::Relaxed);
        }
    };
    tokio::select! {
        () = watch_sessions(pool, every, report) => {}
        () = queue_like_a_request => {}
    }
}

/// Reports whether the database can be written to, and returns if a pooled connection hangs.
///
/// sqlx sets no TCP keepalive, so a query whose session ended unheard, as across a network cut or
/// with a host that lost power, waits for good, and so does the worker that sent it. It shows as a
/// pool that keeps more connections than Postgres has sessions under the pool's name.
async fn watch_sessions<Report: Future<Output = ()>>(
    pool: &PgPool,
    every: Duration,
    report: impl Fn(bool) -> Report,
) {
    let mut own_connection = None;
    let mut misses = 0;
    while misses < CHECKS_UNTIL_HUNG {
        let size_before = pool.size();
        let sessions = timeout(CHECK_TIMEOUT, count_sessions(pool, &mut own_connection)).await;
        let sessions = sessions.ok().and_then(Result::ok);
        report(sessions.is_some_and(|sessions| sessions.stuck_commits == 0)).await;

        let connections = i64::from(size_before.min(pool.size()));
        let misses_a_session = sessions.is_some_and(|sessions| sessions.count < connections);
        // The pool's size also counts connections that it is still trying to open.
        if misses_a_session && takes_more_connections(pool).await {
            misses += 1;
            drop_dead_idle(pool).await;
        } else {
            misses = 0;
        }
        sleep(every).await;
    }
}

async fn connect_beside(pool: &PgPool) -> sqlx::Result<PgConnection> {
    let options = (*pool.connect_options()).clone().application_name("remit");
    PgConnection::connect_with(&options).await
}

#[derive(Clone, Copy, sqlx::FromRow)]
struct Sessions {
    count: i64,
    /// Those that have waited for seconds for a standby, as they do once none is left.
    stuck_commits: i64,
}

/// `own_connection` is kept only if it answered, from a server that can be written to.
async fn count_sessions(
    pool: &PgPool,
    own_connection: &mut Option<PgConnection>,
) -> sqlx::Result<Sessions> {
    let mut connection = match own_connection.take() {
        Some(connection) => connection,
        None => connect_beside(pool).await?,
    };
    db::require_writable(&mut connection).await?;
    let options = pool.connect_options();
    let query = sqlx::query_as(
        "select count(*), count(*) filter (where wait_event = 'SyncRep'
                                             and query_start < now() - interval '5 s') stuck_commits
         from pg_stat_activity where application_name = $1",
    );
    let sessions = query.bind(options.get_application_name()).fetch_one(&mut connection).await?;
    *own_connection = Some(connection);
    Ok(sessions)
}

async fn takes_more_connections(pool: &PgPool) -> bool {
    match timeout(CHECK_TIMEOUT, connect_beside(pool)).await {
        Ok(Ok(connection)) => connection.close().await.is_ok(),
        Ok(Err(_)) | Err(_) => false,
    }
}

/// An idle connection without a session holds nobody up. The pool drops one when it next tests it.
async fn drop_dead_idle(pool: &PgPool) {
    let each = (0..pool.num_idle()).map(|_| timeout(CHECK_TIMEOUT, pool.acquire()));
    futures::future::join_all(each).await;
}
