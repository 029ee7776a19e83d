//! Editing prices beside a worked example, and which plan is in force.

use serde_json::json;

use super::{
    Visitor,
    contracts::{assert_shows, send, submit, with_shop},
    days_ago,
};

const PRICES: &str = "/console/merchants/shop/plans";

#[tokio::test]
async fn a_preview_works_the_typed_prices_out_and_stores_nothing() {
    let (stack, admin) = with_shop().await;
    assert_shows(&admin.page(PRICES).await, &[r#"value="0.95""#, "Under the prices in force"]);

    let typed = "effective_from=2023-01-01&currency=EUR&minimum=1&tier_1_from=0&tier_1_rate=2,49&\
                 tier_1_fixed=0,35&tier_7_from=500&tier_7_rate=2&example_amount=9,50";
    let preview = send(&admin, PRICES, &format!("{typed}&preview=true")).await;
    preview.expect(200);
    let worked_out = ["€9.50", "The minimum", "€8.50", "€2.84", "€97.16", "€490.00"];
    assert_shows(&preview.text(), &worked_out);
    assert_shows(&preview.text(), &["Nothing is saved yet", r#"name="tier_9_from""#]);
    assert_eq!(stack.admin.list("/v1/plans").await.len(), 1);

    assert_shows(&submit(&admin, PRICES, typed).await, &["Own plan", "In force", "€97.16"]);
}

#[tokio::test]
async fn plans_say_which_days_they_price() {
    let (stack, _) = with_shop().await;
    for (from, rate) in [(30, "0.01"), (30, "0.02"), (10, "0.03"), (-5, "0.04")] {
        let plan = json!({
            "merchant_reference": "shop", "effective_from": days_ago(from),
            "tiers": [{"from": "0", "rate": rate}],
        });
        stack.admin.post("/v1/plans", plan).await.expect(201);
    }
    let key = stack.new_key("merchant", "shop").await;
    let plans = stack.with_key(&key).list("/v1/merchants/shop/plans").await;
    let days: Vec<_> = plans.iter().map(|it| json!([it["standing"], it["effective_to"]])).collect();
    let expected = [
        json!(["past", days_ago(31)]),
        json!(["replaced", null]),
        json!(["past", days_ago(11)]),
        json!(["in_force", days_ago(-4)]),
        json!(["future", null]),
    ];
    assert_eq!(days, expected);
    // The standard plan goes on for the other merchants.
    assert_eq!(stack.admin.list("/v1/plans").await[0]["standing"], "in_force");

    let page = Visitor::sign_in(&stack, &key).await.page(PRICES).await;
    assert!(page.contains("€97.00") && !page.contains("Save the prices"), "{page}");
    let stranger = stack.with_key(&stack.new_key("merchant", "other").await);
    stranger.get("/v1/merchants/shop/plans").await.expect(404);
}
