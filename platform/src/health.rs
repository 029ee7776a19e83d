//! Watches a service's database from a connection of its own, so that a busy pool does not look
//! like a dead database.

use std::time::Duration;

use sqlx::{Connection, PgConnection, PgPool};
use tokio::time::{sleep, timeout};

/// How often a service looks. It then gives up on a hung connection after 20 seconds.
pub const LOOK_EVERY: Duration = Duration::from_millis(500);
const LOOKS_UNTIL_HUNG: u32 = 40;
const LOOK_TIMEOUT: Duration = Duration::from_secs(3);

/// Reports whether the database answers, and returns if a pooled connection hangs.
///
/// sqlx sets no TCP keepalive, so a query whose session ended unheard, as across a network cut or
/// with a host that lost power, waits for good, and so does the worker that sent it. It shows as a
/// pool that keeps more connections than Postgres has sessions under the pool's name.
pub async fn watch<Report: Future<Output = ()>>(
    pool: &PgPool,
    every: Duration,
    report: impl Fn(bool) -> Report,
) {
    let (mut own, mut looks_short) = (None, 0);
    while looks_short < LOOKS_UNTIL_HUNG {
        let held = pool.size();
        let sessions = timeout(LOOK_TIMEOUT, count_sessions(pool, &mut own)).await;
        let sessions = sessions.ok().and_then(Result::ok);
        report(sessions.is_some()).await;
        if sessions.is_some_and(|sessions| sessions < held.min(pool.size()).into()) {
            looks_short += 1;
            drop_dead_idle(pool).await;
        } else {
            looks_short = 0;
        }
        sleep(every).await;
    }
}

/// The connection is kept only if it answered.
async fn count_sessions(pool: &PgPool, own: &mut Option<PgConnection>) -> sqlx::Result<i64> {
    let options = pool.connect_options();
    let mut connection = match own.take() {
        Some(connection) => connection,
        None => PgConnection::connect_with(&(*options).clone().application_name("remit")).await?,
    };
    let sessions =
        sqlx::query_scalar("select count(*) from pg_stat_activity where application_name = $1")
            .bind(options.get_application_name())
            .fetch_one(&mut connection)
            .await?;
    *own = Some(connection);
    Ok(sessions)
}

/// An idle connection without a session holds nobody up. The pool drops one when it next tests it.
async fn drop_dead_idle(pool: &PgPool) {
    let each = (0..pool.num_idle()).map(|_| timeout(LOOK_TIMEOUT, pool.acquire()));
    futures::future::join_all(each).await;
}
