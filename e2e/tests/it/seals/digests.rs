//! What a digest that was kept elsewhere shows, and what must not set it off.

use serde_json::json;
use testkit::{Stack, eventually};

use super::{
    DATABASES, OTHER_IBAN, busy_stack, change_merchant, complaints, digest, psql, restored_copy,
    text,
};
use crate::REMIT;

async fn do_honest_work(stack: &Stack, day: &str) {
    change_merchant(stack, "ada", json!({"name": format!("Ada {day}")})).await;
    let orders = format!("id,merchant_reference,amount,created_at\n{day},ada,9,2024-03-05\n");
    stack.admin.import("orders", "", orders).await.expect(200);
    stack.admin.post("/v1/runs", json!({"through": day})).await.expect(200);
    stack.new_key("operator", day).await;
}

#[tokio::test]
async fn an_edit_with_its_chain_made_anew_passes_verify_but_not_an_earlier_digest() {
    let stack = busy_stack(&[]).await;
    let earlier = digest(&stack).await;
    assert!(earlier.len() < 100, "{earlier}");
    do_honest_work(&stack, "2024-03-10").await;
    assert_eq!(complaints(&stack, Some(&earlier)).await, "");

    let (start, last) = earlier.split_at(earlier.len() - 1);
    let mistyped = format!("{start}{}", if last == "0" { "1" } else { "0" });
    assert!(complaints(&stack, Some(&mistyped)).await.contains("mistyped"));
    for damaged in [start, "1.2.3.4", "nonsense"] {
        let refusal = stack.admin.get(&format!("/v1/audit/verify?digest={damaged}")).await;
        assert_eq!(refusal.expect(400)["code"], "invalid_digest");
    }

    // The service's own trigger records this one, and its sealer seals it.
    let posing =
        format!("set remit.seal_key = 'a guess'; update merchants set iban = '{OTHER_IBAN}'");
    psql(&stack, "disbursement", &format!("{posing} where key = 'bo'")).await;
    assert_eq!(complaints(&stack, None).await, "");
    assert_eq!(
        complaints(&stack, Some(&earlier)).await,
        "digest_still_holds: in merchants, bo has a change that disbursement-svc did not record"
    );

    // Nothing that is recorded later excuses a change to a transaction.
    let earlier = digest(&stack).await;
    let edit = "set remit.seal_key = 'a guess'; update transactions set message = 'Gift'";
    psql(&stack, "payment", &format!("{edit} where request_id = 'rent'")).await;
    assert!(complaints(&stack, None).await.starts_with("payment_records_are_as_sealed"));

    // A service that finds no chain starts one, from the rows as they are.
    psql(&stack, "payment", "truncate seals, recorded_changes, sealed_parts").await;
    stack.kill("payment-svc").await;
    stack.until_ready().await;
    assert_eq!(complaints(&stack, None).await, "");
    let rewritten = "digest_still_holds: the chain of the payment database is not the one";
    assert!(complaints(&stack, Some(&earlier)).await.starts_with(rewritten));

    // It still fails once the new chain is as long as the old one was.
    let seal_of_payment = |digest: &str| digest.split('.').nth(1).unwrap().parse::<u32>().unwrap();
    while seal_of_payment(&digest(&stack).await) < seal_of_payment(&earlier) {
        let account = json!({"id": uuid::Uuid::new_v4(), "currency": "EUR"});
        stack.admin.post("/v1/accounts", account).await.expect(201);
    }
    assert!(complaints(&stack, Some(&earlier)).await.starts_with("digest_still_holds"));
}

#[tokio::test]
async fn an_honest_dump_and_restore_raises_no_alarm_even_under_a_new_secret() {
    let original = busy_stack(&[]).await;
    let earlier = digest(&original).await;
    do_honest_work(&original, "2024-03-10").await;
    original.admin.settled_verify().await;
    let mut copies = Vec::new();
    for database in DATABASES {
        let setting = format!("REMIT_{}_DATABASE_URL", database.to_uppercase());
        copies.push((setting, restored_copy(&original, database).await));
    }
    original.new_key("operator", "after the backup").await;
    let later = digest(&original).await;
    drop(original);

    let settings: Vec<_> =
        copies.iter().map(|(name, it)| (name.as_str(), it.url.as_str())).collect();
    let mut stack = Stack::start_afresh(REMIT, &[], &settings).await;
    stack.until_ready().await;
    assert_eq!(complaints(&stack, Some(&earlier)).await, "");
    assert!(complaints(&stack, Some(&later)).await.contains("restored to an earlier point"));
    do_honest_work(&stack, "2024-03-11").await;
    assert_eq!(complaints(&stack, Some(&earlier)).await, "");

    stack.stop().await;
    let secret = "another-secret-that-only-this-test-uses";
    std::fs::write(stack.data_dir().join("secrets/service"), secret).unwrap();
    stack.start_again().await;
    stack.until_ready().await;
    do_honest_work(&stack, "2024-03-12").await;
    assert_eq!(complaints(&stack, Some(&earlier)).await, "");
}

#[tokio::test]
async fn replicas_send_one_digest_a_day_and_it_covers_all_four_databases() {
    let stack = crate::stack(&["--replicas", "2"]).await;
    let sent = async || stack.admin.list("/v1/events?type=audit.digest").await;
    let event = eventually("the day's digest", async || sent().await.pop()).await;
    let services = DATABASES.map(|database| format!("{database}-svc"));
    assert_eq!(event["data"]["services"], json!(services));

    stack.kill("disbursement-svc").await;
    stack.until_ready().await;
    assert_eq!(complaints(&stack, Some(text(&event["data"]["digest"]))).await, "");
    let day = &text(&event["data"]["created_at"])[..10];
    let events = sent().await;
    assert_eq!(
        events.iter().filter(|it| text(&it["data"]["created_at"]).starts_with(day)).count(),
        1
    );
}
