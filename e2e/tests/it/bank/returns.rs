use std::{collections::BTreeMap, sync::Arc};

use axum::{Json, Router, routing::post};
use futures::future::join_all;
use serde_json::{Value, json};
use testkit::{Stack, eventually};
use tokio::{net::TcpListener, sync::Mutex};

use super::{Office, merged, text};

#[tokio::test]
async fn a_return_credits_once_and_is_sent_again_under_a_new_id() {
    let office = Office::with_two_shops(&[]).await;
    office.expect_owed(["19.99", "99.05"]).await;
    let file = office.file("first").await;
    office.download(&file).await;
    office.settle(&file, "paid", json!({})).await.expect(200);
    office.expect_owed(["0.00", "0.00"]).await;

    let first = office.disbursement("ada").await;
    for reply in join_all((0..8).map(|_| office.send_back(&first))).await {
        assert_eq!(reply.expect(200)["status"], "returned");
    }
    office.expect_owed(["19.99", "0.00"]).await;
    let merchant = async || office.admin.get("/v1/merchants/ada").await.expect(200);
    assert_eq!(merchant().await["on_hold"], true);
    assert!(text(&merchant().await["hold_reason"]).contains("AC04"));
    assert!(office.create("second", json!({})).await.text().contains("lift the merchant's hold"));

    let older = office.create("second", json!({"from": "2024-12-01", "to": "2024-12-31"})).await;
    assert!(older.text().contains("lift the merchant's hold"));

    let database = office.database("disbursement-svc");
    let hold = sqlx::query_scalar("select return_hold from merchants where reference = 'ada'");
    let hold: String = hold.fetch_one(&database).await.unwrap();
    sqlx::query("update merchants set return_hold = null").execute(&database).await.unwrap();
    assert!(office.complaints().await.contains("is not on hold"));
    let put_back = sqlx::query("update merchants set return_hold = $1 where reference = 'ada'");
    put_back.bind(hold).execute(&database).await.unwrap();

    office.change_shop("ada", json!({"on_hold": false})).await;
    assert_eq!(office.send_back(&first).await.expect(200)["status"], "pending");
    office.expect_owed(["19.99", "0.00"]).await;
    assert_eq!(office.file("second").await["total"], "19.99");
    let second = office.disbursement("ada").await;
    assert_ne!(second["end_to_end_id"], first["end_to_end_id"]);
    assert_eq!((&second["status"], &second["fees"]), (&json!("sent"), &first["fees"]));

    // Neither a late copy of the return, nor marking the first file paid again, touches it.
    office.send_back(&first).await.expect(200);
    office.settle(&file, "paid", json!({})).await.expect(200);
    assert_eq!(office.disbursement("ada").await, second);
    assert_eq!(merchant().await["on_hold"], false);
    office.expect_owed(["0.00", "0.00"]).await;
    let revenue = office.admin.get("/v1/accounts/system:revenue?currency=EUR").await;
    assert_eq!(revenue.expect(200)["balance"], "1.15");

    let of_another = json!({"end_to_end_id": office.disbursement("bo").await["end_to_end_id"]});
    let refused = office.send_back(&merged(second, of_another)).await;
    assert_eq!(refused.expect(404)["code"], "unknown_payment");
}

#[tokio::test]
async fn cancelling_and_returning_never_credit_twice() {
    let office = Office::with_two_shops(&[]).await;
    let file = office.file("first").await;
    let ada = office.disbursement("ada").await;
    office.download(&file).await.expect(200);
    let unconfirmed = office.settle(&file, "cancel", json!({})).await;
    assert_eq!(unconfirmed.expect(409)["code"], "confirmation_needed");
    for _ in 0..2 {
        office.settle(&file, "cancel", json!({"confirm": true})).await.expect(200);
    }
    office.download(&file).await.expect(409);
    office.settle(&file, "paid", json!({})).await.expect(409);
    assert_eq!(office.statuses().await, ["pending", "pending"]);

    // So the bank had the file after all, and may have paid the other payment.
    assert_eq!(office.send_back(&ada).await.expect(409)["code"], "payment_cancelled");
    office.expect_owed(["19.99", "99.05"]).await;
    assert!(office.create("second", json!({})).await.text().contains("2 left out as in_doubt"));
    office.resolve_alerts().await;

    for round in 0..6 {
        office.change_shop("bo", json!({"on_hold": false})).await;
        let file = office.create(&format!("round {round}"), json!({})).await.expect(201);
        office.download(&file).await;
        let payments = [office.disbursement("ada").await, office.disbursement("bo").await];
        let cancel = office.settle(&file, "cancel", json!({"confirm": true}));
        let (returned, cancelled) = tokio::join!(office.send_back(&payments[1]), cancel);
        assert_eq!(returned.status + cancelled.status, 200 + 409);
        if returned.status == 200 {
            assert_eq!(cancelled.expect(409)["code"], "file_executed");
            office.send_back(&payments[0]).await.expect(200);
            office.change_shop("ada", json!({"on_hold": false})).await;
        }
        office.resolve_alerts().await;
    }
    office.expect_owed(["19.99", "99.05"]).await;
}

#[tokio::test]
async fn each_step_sends_one_event_and_is_audited() {
    let received = Arc::new(Mutex::new(BTreeMap::new()));
    let inbox = received.clone();
    let receive = async move |headers: axum::http::HeaderMap, Json(event): Json<Value>| {
        inbox.lock().await.insert(headers["webhook-id"].clone(), text(&event["type"]).to_owned());
    };
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, Router::new().route("/", post(receive))).into_future());
    let secret = format!("whsec_{}", "A".repeat(32));
    let env = [("REMIT_WEBHOOK_URL", url.as_str()), ("REMIT_WEBHOOK_SECRET", &secret)];
    let office = Office::open(Stack::start(crate::REMIT, &[], &env).await).await;

    for (key, step) in [("a", "cancel"), ("a", "cancel"), ("b", "paid"), ("b", "paid")] {
        let file = office.file(key).await;
        let body = if step == "cancel" { json!({"confirm": true}) } else { json!({}) };
        office.download(&file).await;
        office.settle(&file, step, body).await.expect(200);
    }
    for _ in 0..2 {
        office.send_back(&office.disbursement("ada").await).await.expect(200);
    }

    let database = office.database("disbursement-svc");
    eventually("the events to be delivered", async || {
        let any = sqlx::query("select from pending_events").fetch_optional(&database);
        any.await.unwrap().is_none().then_some(())
    })
    .await;
    let audited = office.admin.list("/v1/audit/log").await;
    let audited = audited.iter().map(|entry| text(&entry["action"]).to_owned()).collect();
    let events = received.lock().await.values().cloned().collect();
    for mut kinds in [events, audited] as [Vec<String>; 2] {
        kinds.retain(|kind| kind.starts_with("bank_file.") || kind.starts_with("disbursement."));
        kinds.retain(|kind| kind != "bank_file.downloaded");
        kinds.sort();
        let steps = ["cancelled", "created", "created", "paid"].map(|s| format!("bank_file.{s}"));
        assert_eq!(kinds, [&steps[..], &["disbursement.returned".to_owned()]].concat());
    }
}
