//! From a run's preview to its payouts, and what the reports then say has been paid.

use serde_json::{Value, json};
use testkit::ADMIN_KEY;

use super::{IBAN, Visitor, days_ago, location, paid_merchant};

fn digest_in(page: &str) -> &str {
    let (_, rest) = page.split_once(r#"name="digest" value=""#).unwrap();
    rest.split('"').next().unwrap()
}

#[tokio::test]
async fn a_run_does_what_was_shown_and_reports_say_what_is_paid() {
    let stack = crate::stack(&[]).await;
    let (api, today) = (&stack.admin, days_ago(0));
    let earlier = paid_merchant(&stack, "early").await;
    let merchant = json!({
        "reference": "late", "live_on": days_ago(5), "disbursement_frequency": "DAILY",
        "minimum_monthly_fee": "0",
    });
    api.post("/v1/merchants", merchant).await.expect(201);
    let sell = async |id: &str| {
        let order = json!({
            "id": id, "merchant_reference": "late", "amount": "20.00", "created_at": days_ago(3),
        });
        api.post("/v1/orders", order).await.expect(201);
    };
    sell("a").await;

    let admin = Visitor::sign_in(&stack, ADMIN_KEY).await;
    let shown = admin.post("/console/runs/preview", &[("through", &today)]).await.text();
    assert!(shown.contains("Bank details are missing for 1 merchant"), "{shown}");
    sell("b").await;
    let start = async |page: &str| {
        admin.post("/console/runs", &[("through", &today), ("digest", digest_in(page))]).await
    };
    let refused = start(&shown).await;
    refused.expect(409);
    let again = refused.text();
    assert!(again.contains("nothing was run"), "{again}");
    let run = location(&start(&again).await);
    let id = run.rsplit('/').next().unwrap();
    let own = api.list(&format!("/v1/disbursements?run_id={id}")).await;
    assert_eq!((own.len(), &own[0]["amount"]), (1, &json!("39.60")));
    for path in [run.clone(), format!("/console/disbursements?run={id}")] {
        let page = admin.page(&path).await;
        assert!(page.contains(own[0]["reference"].as_str().unwrap()) && !page.contains(&earlier));
    }
    let as_early = stack.with_key(&stack.new_key("merchant", "early").await);
    assert!(as_early.list(&format!("/v1/disbursements?run_id={id}")).await.is_empty());
    api.get("/v1/disbursements?run_id=nonsense").await.expect(404);

    let paid_and_unpaid = async |report: &str| -> Value {
        let rows = api.get(&format!("/v1/reports/{report}")).await.expect(200)["data"].take();
        json!([rows[0]["amount_paid"], rows[0]["amount_unpaid"]])
    };
    let file =
        json!({"from": days_ago(5), "to": today, "debtor_name": "Market", "debtor_iban": IBAN});
    let file = api.post_once("/v1/bank-files", "k", file).await.expect(201);
    assert_eq!(paid_and_unpaid("yearly").await, json!(["0.00", "138.65"]), "sent is not paid");
    assert_eq!(paid_and_unpaid("merchants").await, json!(["0.00", "99.05"]));
    let paid = format!("/v1/bank-files/{}/paid", file["id"].as_str().unwrap());
    api.post(&paid, json!({})).await.expect(200);
    assert_eq!(paid_and_unpaid("monthly").await, json!(["99.05", "39.60"]));
    assert_eq!(paid_and_unpaid("merchants").await, json!(["99.05", "0.00"]));
    assert_eq!(paid_and_unpaid("yearly?merchant_reference=late").await, json!(["0.00", "39.60"]));
    assert!(admin.page("/console/reports").await.contains("Not yet paid"));

    let renamed = json!({"email": "zoe@new.example"});
    api.request("PATCH", "/v1/merchants/late").json(&renamed).send().await.expect(200);
    assert_eq!(api.list("/v1/merchants?search=NEW.exam").await[0]["reference"], "late");
    assert_eq!(api.settled_verify().await["ok"], true);
}

#[tokio::test]
async fn a_run_that_would_skip_everyone_is_not_offered() {
    let stack = crate::stack(&[]).await;
    let admin = Visitor::sign_in(&stack, ADMIN_KEY).await;
    assert!(!admin.page("/console").await.contains("steps done"), "there is no merchant yet");
    let merchant = json!({
        "reference": "old", "live_on": days_ago(90), "disbursement_frequency": "DAILY",
        "minimum_monthly_fee": "0",
    });
    stack.admin.post("/v1/merchants", merchant).await.expect(201);
    assert!(admin.page("/console").await.contains("steps done"));

    let preview = async |backfill: &str| {
        let form = [("through", &*days_ago(0)), ("backfill", backfill)];
        admin.post("/console/runs/preview", &form).await.text()
    };
    let skipping = preview("false").await;
    assert!(skipping.contains("pay no one") && !skipping.contains("Start this run"), "{skipping}");
    assert!(preview("true").await.contains("Start this run"));
}
