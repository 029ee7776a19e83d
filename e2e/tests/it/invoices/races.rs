//! Issuing while others issue, while the service is killed, and while the month is reopened.

use std::{collections::HashSet, fmt::Write};

use futures::future::join_all;
use serde_json::json;
use sqlx::PgPool;
use testkit::eventually;

use super::{Market, cents, code, company, text};

/// More than go in one commit.
const MERCHANTS: usize = 600;

async fn until_waiting(database: &PgPool, kind_of_lock: &str) {
    let waiting = "select count(*) from pg_locks where locktype = $1 and not granted";
    eventually("a request to wait for a lock", async || {
        let query = sqlx::query_scalar::<_, i64>(waiting).bind(kind_of_lock);
        (query.fetch_one(database).await.unwrap() > 0).then_some(())
    })
    .await;
}

async fn large_market() -> Market {
    let market = Market(crate::stack(&[]).await);
    market.set_company(company()).await.expect(200);
    let mut merchants = "reference,email,live_on,disbursement_frequency,minimum_monthly_fee,\
                         vat_rate,legal_name,street,city,country\n"
        .to_owned();
    let mut orders = "id,merchant_reference,amount,created_at\n".to_owned();
    for n in 0..MERCHANTS {
        let minimum = n % 7;
        writeln!(merchants, "shop{n},,2024-02-01,DAILY,{minimum},0.21,Shop,Mayor 1,Madrid,ES")
            .unwrap();
        writeln!(orders, "o{n},shop{n},{}.37,2024-03-04", 20 + n).unwrap();
    }
    for (kind, file) in [("merchants", merchants), ("orders", orders)] {
        assert_eq!(market.admin.import(kind, "", file).await.expect(200)["accepted"], MERCHANTS);
    }
    market.close_march().await;
    market
}

#[tokio::test(flavor = "multi_thread")]
async fn six_requests_and_a_kill_give_one_invoice_each_and_no_gap() {
    let market = large_market().await;
    let database = market.database("disbursement-svc");
    // While this row is neither committed nor gone, the second commit stops halfway.
    let mut obstacle = database.begin().await.unwrap();
    let in_the_way = "insert into invoices (id, sequence, number, kind, period_id, month, merchant_id,
                          revision, issued_on, issued_by, currency, seller, buyer, charges, net, vat,
                          taken, paid_before, late_vat)
                      select gen_random_uuid(), 550, '', 'invoice', id, month, 0, 1, month, '', '',
                             '{}', '{}', '[]', 0, 0, 0, 0, 0 from periods limit 1";
    sqlx::query(in_the_way).execute(&mut *obstacle).await.unwrap();

    let request = async || {
        eventually("an answer", async || {
            let reply = market.admin.post("/v1/invoices", json!({"month": "2024-03"})).await;
            (reply.status != 503).then(|| reply.expect(200))
        })
        .await
    };
    let kill = async {
        until_waiting(&database, "transactionid").await;
        until_waiting(&database, "advisory").await;
        let committed = sqlx::query_scalar::<_, i64>("select count(*) from invoices");
        assert_eq!(committed.fetch_one(&database).await.unwrap(), 500);
        market.kill("disbursement-svc").await;
        obstacle.rollback().await.unwrap();
    };
    let (answers, ()) = tokio::join!(join_all((0..6).map(|_| request())), kill);
    assert_eq!(answers.iter().map(|answer| answer["issued"].as_u64().unwrap()).sum::<u64>(), 100);

    let invoices = market.admin.list("/v1/invoices").await;
    let numbers: Vec<&str> = invoices.iter().map(|invoice| text(&invoice["number"])).collect();
    assert_eq!(numbers, (1..=MERCHANTS).map(|n| format!("INV-{n:06}")).collect::<Vec<_>>());
    let merchants: HashSet<&str> =
        invoices.iter().map(|it| text(&it["merchant_reference"])).collect();
    assert_eq!(merchants.len(), MERCHANTS);
    assert_eq!(market.admin.list("/v1/events?type=invoice.issued").await.len(), MERCHANTS);

    let booked = "select sum(change)::int8 from posting_legs where account = 'vat'
                  group by merchant_id order by merchant_id";
    let booked: Vec<i64> = sqlx::query_scalar(booked).fetch_all(&database).await.unwrap();
    let invoiced: Vec<i64> = invoices.iter().map(|invoice| cents(&invoice["vat"])).collect();
    assert_eq!(invoiced, booked);
    assert!(invoices.iter().all(|it| cents(&it["vat"]) == (cents(&it["net"]) * 21 + 50) / 100));
    assert_eq!(market.balance("system:vat").await, invoiced.iter().sum::<i64>());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_month_is_either_reopened_or_invoiced() {
    let market = Market::with(&[]).await;
    let database = market.database("disbursement-svc");
    let reopen = async || market.admin.post("/v1/periods/2024-03/reopen", json!({})).await;
    let issue = async || market.admin.post("/v1/invoices", json!({"month": "2024-03"})).await;
    // Each writes to the audit log last, so the first stops there with its work not yet committed.
    let race = async |is_reopening_first: bool| {
        let mut obstacle = database.begin().await.unwrap();
        sqlx::query("lock table audit_log in share mode").execute(&mut *obstacle).await.unwrap();
        let first = async { if is_reopening_first { reopen().await } else { issue().await } };
        let second = async {
            until_waiting(&database, "relation").await;
            if is_reopening_first { issue().await } else { reopen().await }
        };
        let release = async {
            until_waiting(&database, "advisory").await;
            obstacle.rollback().await.unwrap();
        };
        let (first, second, ()) = tokio::join!(first, second, release);
        first.expect(200);
        code(&second, 409)
    };
    assert_eq!(race(true).await, "month_not_closed");
    market.close_march().await;
    assert_eq!(race(false).await, "month_invoiced");
    assert_eq!(market.receivable().await, 3630);
}
