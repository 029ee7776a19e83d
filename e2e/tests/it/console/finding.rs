//! The search, and what the home page lists as waiting for a person.

use serde_json::json;
use testkit::{ADMIN_KEY, Client};

use super::{Visitor, contracts::with_shop, days_ago, location, paid_merchant};

async fn found(client: &Client, text: &str) -> Vec<String> {
    let query = serde_urlencoded::to_string([("q", text)]).unwrap();
    let records = client.list(&format!("/v1/search?{query}")).await;
    let mut names: Vec<_> = records.iter().map(|it| it["name"].as_str().unwrap().into()).collect();
    names.sort();
    names
}

#[tokio::test]
async fn records_are_found_by_a_shops_number_or_an_amount() {
    let stack = crate::stack(&[]).await;
    let payout = paid_merchant(&stack, "shop").await;
    paid_merchant(&stack, "other").await;
    for (id, merchant, amount) in [
        ("#1005", "shop", "29.50"),
        ("shop:1005", "shop", "1.00"),
        ("other:#1005", "other", "29.50"),
        ("21005", "shop", "2.00"),
    ] {
        let order = json!({
            "id": id, "merchant_reference": merchant, "amount": amount, "created_at": days_ago(0),
        });
        stack.admin.post("/v1/orders", order).await.expect(201);
    }
    let refund =
        json!({"id": "R7", "order_id": "#1005", "amount": "7.25", "created_at": days_ago(0)});
    stack.admin.post("/v1/refunds", refund).await.expect(201);

    assert_eq!(found(&stack.admin, "1005").await, ["#1005", "other:#1005", "shop:1005"]);
    assert_eq!(found(&stack.admin, "29.5").await, ["#1005", "other:#1005"]);
    assert_eq!(found(&stack.admin, "7.25").await, ["R7"]);
    assert!(found(&stack.admin, "2950").await.is_empty());
    let own = stack.with_key(&stack.new_key("merchant", "shop").await);
    assert_eq!(found(&own, "#1005").await, ["#1005", "shop:1005"]);
    assert_eq!(found(&own, "29.50").await, ["#1005"]);
    assert_eq!(found(&own, "99.05").await, [payout.as_str()]);

    let admin = Visitor::sign_in(&stack, ADMIN_KEY).await;
    let typed = admin.get("/console/search?q=%E2%82%AC7%2C25").await;
    assert_eq!(location(&typed), "/console/refunds/R7");
    assert!(admin.page("/console/search?q=1005").await.contains("/console/orders/shop%3A1005"));
}

#[tokio::test]
async fn rejected_rows_leave_the_home_page_once_mended_or_dismissed() {
    let (stack, admin) = with_shop().await;
    let import = async |name: &str, rows: &str| {
        let file = format!("id,merchant_reference,amount,created_at\n{rows}");
        let answer = stack.admin.import("orders", &format!("filename={name}"), file).await;
        answer.expect(200)["id"].as_str().unwrap().to_owned()
    };
    let waiting = async |name: &str| admin.page("/console").await.contains(name);
    let rows = |id: &str| format!("{id}1,shop,5,2023-02-01\n{id}2,shop,lots,2023-02-01\n");
    let monday = import("monday.csv", &rows("a")).await;
    import("tuesday.csv", "x,shop,1,2023-02-01\ny,shop,2,2023-02-01\n").await;
    assert!(waiting("monday.csv").await, "another day's file mends nothing");

    let rejected = admin.page(&format!("/console/imports/{monday}/rejected.csv")).await;
    stack.admin.import("orders", "", rejected.replace(",lots,", ",6,")).await.expect(200);
    assert!(!waiting("monday.csv").await);

    import("friday.csv", &rows("b")).await;
    assert!(waiting("friday.csv").await);
    import("corrected.csv", &rows("b").replace("lots", "6")).await;
    assert!(!waiting("friday.csv").await);

    let sunday = import("sunday.csv", &rows("c")).await;
    assert!(waiting("sunday.csv").await);
    location(&admin.post("/console/dismiss-import", &[("id", &sunday)]).await);
    assert!(!waiting("sunday.csv").await);
}
