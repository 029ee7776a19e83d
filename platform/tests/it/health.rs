use std::time::Duration;

use platform::{db, health};
use sqlx::PgPool;
use testkit::Database;
use tokio::time::timeout;

const QUICKLY: Duration = Duration::from_millis(50);

async fn gives_up_within(pool: &PgPool, seconds: u64) -> bool {
    let watch = health::watch(pool, QUICKLY, |_| async {});
    timeout(Duration::from_secs(seconds), watch).await.is_ok()
}

#[tokio::test]
async fn a_connection_held_long_after_its_session_ended_is_noticed() {
    let database = Database::new().await;
    let pool = db::pool(&database.url, 1).unwrap();
    let mut held = pool.acquire().await.unwrap();
    let session = sqlx::query_scalar::<_, i32>("select pg_backend_pid()").fetch_one(&mut *held);
    let end = sqlx::query("select pg_terminate_backend($1)").bind(session.await.unwrap());
    end.execute(&database.pool).await.unwrap();
    assert!(gives_up_within(&pool, 60).await);
}

#[tokio::test]
async fn neither_a_long_transaction_nor_a_dead_idle_connection_counts_as_hung() {
    let database = Database::new().await;
    let pool = db::pool(&database.url, 4).unwrap();
    let mut long = pool.begin().await.unwrap();
    let idle = sqlx::query_scalar::<_, i32>("select pg_backend_pid()").fetch_one(&pool);
    let idle = idle.await.unwrap();
    while pool.num_idle() == 0 {
        tokio::time::sleep(QUICKLY).await;
    }
    sqlx::query("select pg_terminate_backend($1)").bind(idle).execute(&mut *long).await.unwrap();
    assert!(!gives_up_within(&pool, 4).await);
}
