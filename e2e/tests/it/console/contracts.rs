//! Terms, plans and corrections in the console.

use serde_json::json;
use testkit::{ADMIN_KEY, Reply, Stack};

use super::{MARKUP, Visitor, location};

const SHOP: &str = "/console/merchants/shop";

/// An admin, who has added a daily merchant with default terms.
pub(super) async fn with_shop() -> (Stack, Visitor) {
    let stack = crate::stack(&[]).await;
    let admin = Visitor::sign_in(&stack, ADMIN_KEY).await;
    let shop = "reference=shop&email=&live_on=2023-01-01&disbursement_frequency=DAILY&\
                currency=EUR&minimum_monthly_fee=0";
    submit(&admin, "/console/merchants", shop).await;
    (stack, admin)
}

/// `form` is written as `name=value&name=value`, with nothing escaped.
pub(super) async fn send(visitor: &Visitor, path: &str, form: &str) -> Reply {
    let fields: Vec<_> = form.split('&').filter_map(|field| field.split_once('=')).collect();
    visitor.post(path, &fields).await
}

/// Sends a form that must be taken, and gives the page that it leads to.
pub(super) async fn submit(visitor: &Visitor, path: &str, form: &str) -> String {
    visitor.page(&location(&send(visitor, path, form).await)).await
}

#[track_caller]
pub(super) fn assert_shows(page: &str, texts: &[&str]) {
    for text in texts {
        assert!(page.contains(text), "{text:?} is not in:\n{page}");
    }
    assert!(!page.contains(MARKUP));
}

#[tokio::test]
async fn every_term_and_plan_is_set_as_people_type_them() {
    let (stack, admin) = with_shop().await;
    let change =
        async |name: &str, form: &str| submit(&admin, &format!("{SHOP}/{name}"), form).await;
    let terms = "disbursement_frequency=WEEKLY&payout_delay_days=3&ends_on=2030-01-31&payout_day=";
    let refused = send(&admin, &format!("{SHOP}/terms"), &format!("{terms}8")).await;
    assert_eq!(refused.status, 400);
    assert_shows(&refused.text(), &["payout_day must be", r#"name="payout_day" value="8""#]);

    change("terms", &format!("{terms}2")).await;
    change("reserve", "reserve_rate=7,5&reserve_days=30").await;
    change("vat", "vat_category=standard&vat_rate=21").await;
    let page = change("identity", &format!("legal_name={MARKUP}&country=NL&date_of_birth=")).await;
    assert_shows(&page, &["Weekly on Tuesday", "3 days", "7.50% of gross, for 30 days", "21.00%"]);
    assert_shows(&page, &[r#"name="reserve_rate" value="7.5""#, "31 Jan 2030", "<dd>NL</dd>"]);
    change("terms", "disbursement_frequency=DAILY&payout_day=2&ends_on=").await;
    change("reserve", "reserve_rate=0&reserve_days=30").await;
    let shop = stack.admin.get("/v1/merchants/shop").await.expect(200);
    assert!(shop["payout_day"].is_null() && shop["ends_on"].is_null(), "{shop}");
    assert_eq!(shop["legal_name"], MARKUP);

    let plan = "effective_from=2023-01-01&currency=EUR&on_refund=return&minimum=&maximum=1.250,00&\
                tier_1_from=0&tier_1_rate=2,49&tier_1_fixed=0,35&tier_2_from=500&tier_2_rate=";
    let refused = send(&admin, &format!("{SHOP}/plans"), plan).await;
    assert_shows(&refused.text(), &["Tier 2 needs", r#"value="2,49""#]);
    let page = change("plans", &format!("{plan}2")).await;
    assert_shows(&page, &["2.49% + ", "€0.35", "€500.00", "€1,250.00", "in step with refunds"]);
    let pounds = "currency=GBP&effective_from=2023-01-01&tier_1_from=0&tier_1_rate=1.2";
    let page = submit(&admin, "/console/plans", pounds).await;
    assert_shows(&page, &["Standard GBP plan", "1.20%", "Own plan of"]);

    let plans = stack.admin.list("/v1/plans").await;
    let own = plans.iter().find(|plan| plan["merchant_reference"] == "shop").unwrap();
    let withdrawal = format!("id={}", own["id"].as_str().unwrap());
    let page = submit(&admin, "/console/plans/withdraw", &withdrawal).await;
    assert!(page.contains("The plan is withdrawn") && !page.contains("Own plan"), "{page}");
}

#[tokio::test]
async fn corrections_are_entered_undone_and_explained() {
    let (stack, admin) = with_shop().await;
    submit(&admin, &format!("{SHOP}/reserve"), "reserve_rate=10&reserve_days=90").await;
    submit(&admin, &format!("{SHOP}/vat"), "vat_rate=20").await;
    let operator = Visitor::sign_in(&stack, &stack.new_key("operator", "finance").await).await;
    for id in ["a", "b/1"] {
        let order = format!("id={id}&amount=100&created_at=2023-01-02");
        submit(&operator, &format!("{SHOP}/orders"), &order).await;
    }
    let day = "date=2023-01-02&created_at=2023-01-02";
    submit(&operator, "/console/orders/a/refund", &format!("id=r&amount=10,50&{day}")).await;
    let chargeback = format!("id=d&merchant_reference=shop&reason={MARKUP}&{day}&amount=");
    let signed = send(&operator, "/console/orders/a/chargeback", &format!("{chargeback}-40")).await;
    assert_shows(&signed.text(), &["without its sign", r#"name="id" value="d""#]);
    let page = submit(&operator, "/console/orders/a/chargeback", &format!("{chargeback}40")).await;
    assert_shows(&page, &["Charged back", "−€40.00", "€10.50", "/console/refunds/r"]);
    let fee = format!("id=f&kind=-fee&amount=5&reason=Set-up&{day}");
    assert_shows(&submit(&operator, &format!("{SHOP}/adjustments"), &fee).await, &["−€5.00"]);

    // 200.00 - 1.90 - 10.50 - 45.00, less VAT of 1.38 and a reserve of 20.00.
    let run = submit(&operator, "/console/runs", "through=2023-01-03&backfill=true").await;
    assert_shows(
        &run,
        &["VAT −€1.38, adjustments −€45.00, reserve held −€20.00", "−€66.38", "€121.22"],
    );
    let order = stack.admin.get("/v1/orders/a").await.expect(200);
    let reference = order["disbursement_reference"].as_str().unwrap();
    let statement = operator.page(&format!("/console/disbursements/{reference}")).await;
    assert_shows(&statement, &["−€45.00", "−€1.38", "−€20.00", "/console/adjustments/d"]);

    for (path, outcome) in [
        ("/console/refunds/r/reversal", "Reversed"),
        ("/console/adjustments/d/reversal", "Reversed"),
        ("/console/orders/b%2F1/cancel", "Cancelled"),
    ] {
        let page = submit(&operator, path, "reason=Settled&date=2023-01-03").await;
        assert_shows(&page, &[outcome, "by finance: Settled"]);
        assert!(!page.contains(path), "{path} is offered again");
    }
    let release = format!("{SHOP}/release-reserve");
    assert!(!operator.page(SHOP).await.contains(&release));
    operator.post(&release, &[]).await.expect(403);
    assert_shows(&admin.page(SHOP).await, &[&release, "reserve held −€20.00", "€121.22"]);
    submit(&admin, &release, "").await;
    let run = stack.admin.post("/v1/runs", json!({"through": "2023-01-04"})).await.expect(200);
    assert_eq!(run["totals"][0]["reserve_released"], "20.00");

    let merchant = Visitor::sign_in(&stack, &stack.new_key("merchant", "shop").await).await;
    for (list, amount) in [("orders", "100.00"), ("refunds", "10.50"), ("adjustments", "40.00")] {
        let list = format!("/console/{list}");
        assert_shows(&merchant.page(&format!("{list}?status=paid")).await, &[amount]);
        assert_shows(&merchant.page(&format!("{list}?from=2023-02-01")).await, &["matches"]);
        assert!(merchant.page(&format!("{list}.csv")).await.contains(amount), "{list}");
    }
    assert_eq!(location(&merchant.get("/console/search?q=f").await), "/console/adjustments/f");
    assert!(!merchant.page("/console/orders/a").await.contains("<details"));
    send(&merchant, "/console/adjustments/f/reversal", "reason=No").await.expect(403);
}
