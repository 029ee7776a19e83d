//! Imports that are killed part-way, or that overlap, end as a clean one does.

use std::ops::Range;

use testkit::{Stack, eventually};

use super::{MERCHANTS, counts, ended, fields, import, run_through, send};
use crate::stack;

/// Orders of 10.00, and a bad row after each thousand.
fn orders(ids: Range<u32>) -> String {
    let rows = ids.map(|id| match id % 1000 {
        999 => format!("o{id},kiln,10.00,2023-03-01\nx{id},kiln,ten,2023-03-01\n"),
        _ => format!("o{id},kiln,10.00,2023-03-01\n"),
    });
    std::iter::once("id,merchant_reference,amount,created_at\n".to_owned()).chain(rows).collect()
}

async fn paid(stack: &Stack) -> Vec<String> {
    run_through(stack, "2023-03-02").await;
    fields(&stack.admin.list("/v1/disbursements").await, &["order_count", "gross", "fees"])
}

async fn until(stack: &Stack, service: &str, condition: &'static str) {
    let database = stack.database(service);
    let holds = async || sqlx::query_scalar(condition).fetch_one(&database).await.unwrap();
    eventually(condition, async || bool::then_some(holds().await, ())).await;
}

#[tokio::test]
async fn killing_either_service_during_an_import_changes_no_total() {
    const BLOCKED: &str = "select exists (select from pg_stat_activity
                           where datname = current_database() and wait_event_type = 'Lock')";
    let stack = stack(&[]).await;
    import(&stack, "merchants", MERCHANTS).await;
    // A locked table holds the import at a known point: while its orders are written, or after
    // they are committed and before import-svc has recorded that.
    let cases = [
        ("disbursement-svc", "lock table orders", "disbursement-svc"),
        ("disbursement-svc", "lock table orders", "import-svc"),
        ("import-svc", "lock table problems", "import-svc"),
    ];
    for (first, (holder, lock, victim)) in (0..).step_by(20_000).zip(cases) {
        let mut obstacle = stack.database(holder).begin().await.unwrap();
        sqlx::query(lock).execute(&mut *obstacle).await.unwrap();
        let started = send(&stack, "orders", orders(first..first + 20_000)).await.expect(202);
        until(&stack, holder, BLOCKED).await;
        stack.kill(victim).await;
        obstacle.rollback().await.unwrap();
        assert_eq!(counts(&ended(&stack, &started).await), [20_020, 20_000, 0, 20], "{victim}");
    }
    stack.until_ready().await;
    assert_eq!(paid(&stack).await, ["60000 600000.00 6000.00"]);
}

#[tokio::test]
async fn overlapping_files_sent_at_once_count_each_order_once() {
    let stack = stack(&["--replicas", "2"]).await;
    import(&stack, "merchants", MERCHANTS).await;
    let (a, b) = tokio::join!(
        import(&stack, "orders", orders(0..10_000)),
        import(&stack, "orders", orders(5_000..15_000)),
    );
    let (a, b) = (counts(&a), counts(&b));
    assert_eq!((a[1] + b[1], a[2] + b[2]), (15_000, 5_000));
    assert_eq!(paid(&stack).await, ["15000 150000.00 1500.00"]);
}
