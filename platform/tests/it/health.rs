use std::{cell::Cell, time::Duration};

use platform::{db, health};
use sqlx::{AssertSqlSafe, PgPool};
use testkit::{Database, eventually};
use tokio::sync::Notify;

const QUICKLY: Duration = Duration::from_millis(40);

/// Whether the watch gives up, in twice as many checks as it needs to find a hung connection.
async fn gives_up(pool: &PgPool) -> bool {
    let checks = Cell::new(0);
    let enough = Notify::new();
    let count = |_| {
        checks.set(checks.get() + 1);
        if checks.get() > 2 * health::CHECKS_UNTIL_HUNG {
            enough.notify_one();
        }
        async {}
    };
    tokio::select! {
        () = health::watch(pool, QUICKLY, count) => true,
        () = enough.notified() => false,
    }
}

/// `change` is the rest of an `alter database`. It applies to sessions that start later.
async fn alter(database: &Database, pool: &PgPool, change: &str) {
    let options = database.pool.connect_options();
    let alter = format!("alter database {} {change}", options.get_database().unwrap());
    sqlx::query(AssertSqlSafe(alter)).execute(pool).await.unwrap();
}

#[tokio::test]
async fn a_connection_held_long_after_its_session_ended_is_noticed() {
    let database = Database::new().await;
    let pool = db::pool(&database.url, 1).unwrap();
    let mut held = pool.acquire().await.unwrap();
    let session = sqlx::query_scalar::<_, i32>("select pg_backend_pid()").fetch_one(&mut *held);
    let end = sqlx::query("select pg_terminate_backend($1, 60000)").bind(session.await.unwrap());
    end.execute(&database.pool).await.unwrap();
    assert!(gives_up(&pool).await);
}

#[tokio::test]
async fn neither_a_long_transaction_nor_a_dead_idle_connection_counts_as_hung() {
    let database = Database::new().await;
    let pool = db::pool(&database.url, 4).unwrap();
    let mut long = pool.begin().await.unwrap();
    let idle = sqlx::query_scalar::<_, i32>("select pg_backend_pid()").fetch_one(&pool);
    let idle = idle.await.unwrap();
    eventually("an idle connection", async || (pool.num_idle() > 0).then_some(())).await;
    sqlx::query("select pg_terminate_backend($1)").bind(idle).execute(&mut *long).await.unwrap();
    assert!(!gives_up(&pool).await);
}

#[tokio::test]
async fn waiting_at_the_servers_connection_limit_does_not_count_as_hung() {
    let database = Database::new().await;
    let pool = db::pool(&database.url, 4).unwrap();
    // One for the pool, and one for the watch.
    alter(&database, &pool, "connection limit 2").await;
    let mut held = pool.acquire().await.unwrap();
    let keep_asking = async {
        eventually("the watch to connect", async || {
            let watch = "select pid from pg_stat_activity
                 where application_name = 'remit' and usename = user";
            sqlx::query(watch).fetch_optional(&mut *held).await.unwrap()
        })
        .await;
        loop {
            assert!(pool.acquire().await.is_err());
        }
    };
    tokio::select! {
        gave_up = gives_up(&pool) => assert!(!gave_up),
        () = keep_asking => {}
    }
}

#[tokio::test]
async fn a_read_only_server_is_reported_as_down() {
    let database = Database::new().await;
    alter(&database, &database.pool, "set default_transaction_read_only = on").await;
    let (reports, mut reported) = tokio::sync::mpsc::unbounded_channel();
    let report = |is_up| {
        reports.send(is_up).unwrap();
        async {}
    };
    tokio::select! {
        () = health::watch(&database.pool, QUICKLY, report) => panic!("the watch gave up"),
        first = reported.recv() => assert_eq!(first, Some(false)),
    }
}

#[tokio::test]
async fn a_pool_with_no_connection_to_give_is_reported_as_down_until_it_has_one() {
    let database = Database::new().await;
    let pool = db::pool(&database.url, 1).unwrap();
    let held = pool.acquire().await.unwrap();
    let is_up = Cell::new(None);
    let report = |latest| {
        is_up.set(Some(latest));
        async {}
    };
    let until = async |wanted| {
        eventually("a report", async || is_up.get().filter(|latest| *latest == wanted)).await
    };
    let starve_and_feed = async {
        until(true).await;
        until(false).await;
        drop(held);
        until(true).await;
    };
    tokio::select! {
        () = health::watch(&pool, QUICKLY, report) => panic!("the watch gave up"),
        () = starve_and_feed => {}
    }
}
