//! Runs, imports and postings on two replicas, while processes are killed.

use std::fmt::Write;

use jiff::{ToSpan, civil::date};
use serde_json::{Value, json};
use sqlx::PgPool;
use testkit::{Client, eventually};

use super::{MERCHANT_COLUMNS, backfill};
use crate::stack;

const MERCHANTS: usize = 24;
const ROUNDS: usize = 4;
const ORDERS_PER_FILE: usize = 3000;
const DAYS_PER_ROUND: usize = 20;

fn day(number: usize) -> String {
    (date(2023, 1, 1) + (number as i64).days()).to_string()
}

/// Orders of 100.00 up to the round's last day, so that most are late.
fn orders(round: usize) -> String {
    let mut file = "id,merchant_reference,amount,created_at\n".to_owned();
    for n in 0..ORDERS_PER_FILE {
        let created = day(n / MERCHANTS % ((round + 1) * DAYS_PER_ROUND));
        writeln!(file, "r{round}-{n},shop{},100.00,{created}", n % MERCHANTS).unwrap();
    }
    file
}

/// As a client does: asks again while a service is away.
async fn run_until_answered(client: &Client, through: String) -> Value {
    let body = json!({"through": through, "backfill": true});
    eventually("a run to be answered", async || {
        let reply = client.post("/v1/runs", body.clone()).await;
        (reply.status != 503).then(|| reply.expect(200))
    })
    .await
}

async fn blocked_workers(database: &PgPool) -> i64 {
    let waiting = "select count(*) from pg_locks
                   where relation = 'merchant_months'::regclass and not granted";
    sqlx::query_scalar(waiting).fetch_one(database).await.unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn every_order_is_paid_and_posted_once_though_workers_and_the_ledger_are_killed() {
    let stack = stack(&["--replicas", "2"]).await;
    let (admin, database) = (&stack.admin, stack.database("disbursement-svc"));
    let merchant = |n| format!("shop{n},,2023-01-01,{},0\n", ["DAILY", "WEEKLY"][n % 2]);
    let merchants: String = (0..MERCHANTS).map(merchant).collect();
    admin.import("merchants", "", format!("{MERCHANT_COLUMNS}\n{merchants}")).await.expect(200);
    admin.import("orders", "", orders(0)).await.expect(200);

    for round in 1..ROUNDS {
        // Stops each worker late in its transaction, with its disbursements written.
        let mut gate = database.begin().await.unwrap();
        let lock = sqlx::query("lock table merchant_months in share mode");
        lock.execute(&mut *gate).await.unwrap();
        let suffix = ["", "-2"][round % 2];
        let faults = async {
            let stopped = async || (blocked_workers(&database).await >= 3).then_some(());
            // Each replica has two workers, so three are on both.
            eventually("workers on both replicas", stopped).await;
            stack.kill(&format!("disbursement-svc{suffix}")).await;
            gate.rollback().await.unwrap();
            stack.kill(&format!("payment-svc{suffix}")).await;
        };
        let running = run_until_answered(admin, day(round * DAYS_PER_ROUND));
        let (run, import, ()) =
            tokio::join!(running, admin.import("orders", "", orders(round)), faults);
        assert_eq!(run["status"], "completed", "{run}");
        assert_eq!(import.expect(200)["accepted"], ORDERS_PER_FILE);
        let both_serve = async || {
            let address = stack.address(&format!("disbursement-svc{suffix}"));
            tokio::net::TcpStream::connect(address).await.ok()
        };
        eventually("the replica to be back", both_serve).await;
    }
    stack.until_ready().await;
    backfill(admin, &day(ROUNDS * DAYS_PER_ROUND + 7)).await;

    let disbursements = admin.list("/v1/disbursements").await;
    let paid: u64 = disbursements.iter().map(|row| row["order_count"].as_u64().unwrap()).sum();
    assert_eq!(paid as usize, ROUNDS * ORDERS_PER_FILE);
    let verified = admin.settled_verify().await;
    assert_eq!(verified["ok"], true, "{verified}");
    // 12,000 orders, each of 100.00 with a fee of 0.95.
    for (account, balance) in [("system:revenue", "11400.00"), ("merchant:shop0", "49525.00")] {
        let found = admin.get(&format!("/v1/accounts/{account}")).await.expect(200);
        assert_eq!(found["balance"], balance, "{account}");
    }
}
