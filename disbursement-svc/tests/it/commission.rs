use proto::disbursement::{CreateMerchantRequest, CreatePlanRequest};

use crate::harness::{Office, code, new_merchant, new_plan};

const SHOP: &str = "shop 2023-01-01 DAILY 0";

#[tokio::test]
async fn the_default_plan_charges_each_order_by_its_tier() {
    let office = Office::with(&[SHOP]).await;
    let table = [
        ("0.01", "0.00"),
        ("10.99", "0.11"),
        ("49.99", "0.50"),
        ("50.00", "0.48"),
        ("150.00", "1.43"),
        ("299.00", "2.84"),
        ("299.99", "2.85"),
        ("300.00", "2.55"),
        ("300.01", "2.55"),
        ("301.00", "2.56"),
    ];
    office.import(&table.map(|(amount, _)| format!("file{amount} shop {amount} 2023-01-01"))).await;
    for (amount, fee) in table {
        let single = office.order(&format!("api{amount} shop {amount} 2023-01-01")).await.unwrap();
        let from_file = office.get_order(&format!("file{amount}")).await.unwrap();
        assert_eq!([single.order.unwrap().fee(), from_file.fee()], [fee, fee], "{amount}");
    }
    office.import(&["a shop 40.00 2023-01-02", "b shop 40.00 2023-01-02"]).await;
    office.run("2023-01-03").await;
    assert_eq!(office.disbursements(None).await[1].fees, "0.80");
}

#[tokio::test]
async fn a_payout_plan_charges_once_on_the_total() {
    let office = Office::with(&[SHOP]).await;
    let plan = CreatePlanRequest {
        basis: Some("payout".into()),
        rounding: Some("up".into()),
        ..new_plan(Some("shop"), "2023-01-01", &[("0", "0.01"), ("50", "0.0095")])
    };
    office.merchants().create_plan(plan).await.unwrap();
    office.import(&["a shop 40.01 2023-01-01", "b shop 40.00 2023-01-01"]).await;
    office.run("2023-01-02").await;
    assert_eq!(office.get_order("a").await.unwrap().fee, None);
    let lines = office.statement(&office.disbursements(None).await[0].reference, 100).await;
    let shown: Vec<_> = lines.iter().map(|l| [l.kind.as_str(), l.rate(), &l.amount]).collect();
    let expected =
        [["order", "", "40.01"], ["order", "", "40.00"], ["commission", "0.0095", "-0.77"]];
    assert_eq!(shown, expected);
}

#[tokio::test]
async fn a_plan_that_is_unsound_or_would_reprice_an_order_is_refused() {
    let office = Office::with(&[SHOP]).await;
    office.order("a shop 10.00 2023-02-01").await.unwrap();
    let create = async |plan| office.merchants().create_plan(plan).await;
    let unsound: [&[_]; 5] =
        [&[], &[("1", "0.01")], &[("0", "1.5")], &[("0", "-0.1")], &[("0", "0.1"), ("0", "0.2")]];
    for tiers in unsound {
        assert_eq!(code(create(new_plan(None, "2024-01-01", tiers)).await), "invalid_tiers");
    }
    let flat = [("0", "0.02")];
    for owner in [None, Some("shop")] {
        assert_eq!(code(create(new_plan(owner, "2023-02-01", &flat)).await), "would_reprice");
    }
    create(new_plan(Some("shop"), "2023-02-02", &flat)).await.unwrap();
    assert_eq!(office.order("b shop 10.00 2023-02-02").await.unwrap().order.unwrap().fee(), "0.20");
    // The merchant's own plan shields that order from a default.
    create(new_plan(None, "2023-02-02", &flat)).await.unwrap();
    let audited = "select count(*) from audit_log where action = 'plan.created'";
    assert_eq!(office.count(audited).await, 2);
}

#[tokio::test]
async fn another_currency_needs_a_plan_before_it_has_orders() {
    let office = Office::with(&[]).await;
    let merchant = CreateMerchantRequest { currency: Some("JPY".into()), ..new_merchant(SHOP) };
    office.merchants().create_merchant(merchant).await.unwrap();
    assert_eq!(code(office.order("a shop 1050 2023-01-01").await), "no_plan");
    assert_eq!(office.import(&["a shop 1050 2023-01-01"]).await.codes(), [(2, "no_plan")]);
    let plan = new_plan(Some("shop"), "2023-01-01", &[("0", "0.01")]);
    office.merchants().create_plan(plan).await.unwrap();
    assert_eq!(code(office.order("a shop 100.5 2023-01-01").await), "invalid_amount");
    assert_eq!(office.order("a shop 1050 2023-01-01").await.unwrap().order.unwrap().fee(), "11");
}
