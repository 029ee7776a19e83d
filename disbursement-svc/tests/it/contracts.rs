//! Terms and plans, as a person sets and changes them.

use proto::disbursement::{CreatePlanRequest, Tier, UpdateMerchantRequest};

use crate::harness::{Office, backfill, code, id, new_plan, no_change};

const SHOP: &str = "shop 2023-01-01 DAILY 0";

/// 2.49% + 0.35, with commission returned on a refund.
pub fn card_plan() -> CreatePlanRequest {
    CreatePlanRequest {
        tiers: vec![Tier { from: "0".into(), rate: "0.0249".into(), fixed: Some("0.35".into()) }],
        on_refund: Some("return".into()),
        ..new_plan(Some("shop"), "2023-01-01", &[])
    }
}

pub fn reserve_and_vat() -> UpdateMerchantRequest {
    UpdateMerchantRequest {
        reserve_rate: Some("0.1".into()),
        reserve_days: Some(30),
        vat_rate: Some("0.21".into()),
        ..no_change()
    }
}

#[tokio::test]
async fn a_statement_explains_the_fixed_fee_the_vat_and_the_reserve() {
    let office = Office::with(&[SHOP]).await;
    office.merchants().create_plan(card_plan()).await.unwrap();
    office.change(reserve_and_vat()).await.unwrap();
    office.order("a shop 100.00 2023-01-01").await.unwrap();
    office.refund("r a 33.33 2023-01-01").await.unwrap();
    office.run("2023-02-01").await;

    let mut shown = Vec::new();
    for disbursement in office.disbursements(None).await {
        let lines = office.statement(&disbursement.reference, 1).await;
        shown.extend(lines.iter().map(|line| {
            let figures = [line.gross(), line.rate(), line.fixed(), &line.amount];
            format!("{}: {}", line.description, figures.join("|"))
        }));
    }
    let expected = [
        "Order: 100.00|0.0249|0.35|97.16",
        "Refund of order a: |||-33.33",
        "Commission given back on order a: |||0.95",
        "VAT on charges: 1.89|0.21||-0.40",
        "Reserve held until 2023-02-01: 100.00|0.1||-10.00",
        "Reserve released, held on 2023-01-02: |||10.00",
    ];
    assert_eq!(shown, expected);
}

#[tokio::test]
async fn a_balance_says_what_is_upcoming_held_and_pending() {
    let office = Office::with(&["shop 2023-01-02 WEEKLY 0"]).await;
    office.change(reserve_and_vat()).await.unwrap();
    office.order("a shop 100.00 2023-01-03").await.unwrap();
    office.run("2023-01-10").await;
    office.order("b shop 200.00 2023-01-10").await.unwrap();

    let balance = office.balance("shop").await;
    let amounts = [&balance.upcoming, &balance.in_reserve, &balance.pending, &balance.in_transit];
    assert_eq!(amounts, ["198.10", "10.00", "88.85", "0.00"]);
    assert_eq!(balance.next_payout_date, "2023-01-16");
    assert_eq!(balance.next_disbursement_amount(), "177.70");

    let released = office.merchants().release_reserve(id("shop")).await.unwrap().into_inner();
    assert_eq!(released.next_disbursement_amount(), "187.70");
    office.run("2023-01-16").await;
    assert_eq!(office.disbursements(None).await[1].amount, "187.70");
    assert_eq!(office.balance("shop").await.in_reserve, "20.00");
}

#[tokio::test]
async fn bad_terms_are_refused_by_the_name_of_their_field_and_store_nothing() {
    let office = Office::with(&["shop 2023-01-01 MONTHLY 0"]).await;
    let before = office.change(no_change()).await.unwrap();
    let good = || UpdateMerchantRequest { email: Some("new@example.com".into()), ..no_change() };
    let text = |text: &str| Some(text.to_owned());
    for (field, change) in [
        ("payout_day", UpdateMerchantRequest { payout_day: Some(32), ..good() }),
        ("payout_delay_days", UpdateMerchantRequest { payout_delay_days: Some(91), ..good() }),
        ("reserve_rate", UpdateMerchantRequest { reserve_rate: text("1.01"), ..good() }),
        ("reserve_days", UpdateMerchantRequest { reserve_rate: text("0.1"), ..good() }),
        ("reserve_days", UpdateMerchantRequest { reserve_days: Some(366), ..good() }),
        ("vat_rate", UpdateMerchantRequest { vat_rate: text("21"), ..good() }),
        ("vat_category", UpdateMerchantRequest { vat_category: text("luxury"), ..good() }),
        ("ends_on", UpdateMerchantRequest { ends_on: text("2022-12-31"), ..good() }),
    ] {
        let refusal = testkit::refusal(office.change(change).await);
        assert_eq!(refusal.code, format!("invalid_{field}"));
        assert!(refusal.detail.starts_with(field), "{refusal:?}");
    }
    assert_eq!(office.change(no_change()).await.unwrap(), before);

    for (field, plan) in [
        ("minimum", CreatePlanRequest { minimum: text("2"), maximum: text("1"), ..card_plan() }),
        ("on_refund", CreatePlanRequest { basis: text("payout"), ..card_plan() }),
    ] {
        let refusal = testkit::refusal(office.merchants().create_plan(plan).await);
        assert!(refusal.detail.starts_with(field), "{refusal:?}");
    }
    assert_eq!(office.count("select count(*) from plans").await, 1);
}

#[tokio::test]
async fn a_refused_plan_names_the_first_date_from_which_it_is_accepted() {
    let office = Office::with(&[SHOP]).await;
    let create = async |plan| office.merchants().create_plan(plan).await;
    create(new_plan(Some("shop"), "2023-01-11", &[("0", "0.03")])).await.unwrap();
    office.import(&["a shop 10 2023-01-10", "b shop 10 2023-01-20"]).await;

    let flat = [("0", "0.02")];
    let refusal = testkit::refusal(create(new_plan(Some("shop"), "2023-01-05", &flat)).await);
    assert!(refusal.detail.ends_with("would be accepted is 2023-01-21"), "{refusal:?}");
    assert_eq!(code(create(new_plan(Some("shop"), "2023-01-20", &flat)).await), "would_reprice");
    create(new_plan(Some("shop"), "2023-01-21", &flat)).await.unwrap();
}

#[tokio::test]
async fn a_plan_that_changes_no_price_is_accepted_and_an_unused_one_can_be_withdrawn() {
    let office = Office::with(&[SHOP]).await;
    office.order("a shop 10 2023-01-10").await.unwrap();
    let same_for_small_orders =
        new_plan(Some("shop"), "2023-01-01", &[("0", "0.01"), ("20", "0.5")]);
    let create = async || office.merchants().create_plan(same_for_small_orders.clone()).await;
    let withdraw = async |plan: &str| office.merchants().withdraw_plan(id(plan)).await;

    withdraw(&create().await.unwrap().into_inner().id).await.unwrap();
    assert_eq!(office.order("b shop 19 2023-01-10").await.unwrap().order.unwrap().fee(), "0.19");
    let plan = create().await.unwrap().into_inner();
    assert_eq!(office.order("c shop 20 2023-01-10").await.unwrap().order.unwrap().fee(), "10.00");
    assert_eq!(create().await.unwrap().into_inner(), plan);
    assert_eq!(code(withdraw(&plan.id).await), "plan_in_use");
    assert_eq!(code(withdraw("1").await), "plan_in_use");
    assert_eq!(code(withdraw("99").await), "unknown_plan");
}

#[tokio::test]
async fn a_merchant_who_has_left_takes_no_later_order_and_is_paid_the_rest() {
    let office = Office::with(&["shop 2023-01-01 MONTHLY 5"]).await;
    office.order("known shop 10 2023-01-25").await.unwrap();
    let leaves = UpdateMerchantRequest { ends_on: Some("2023-01-20".into()), ..no_change() };
    office.change(leaves).await.unwrap();
    assert_eq!(code(office.order("a shop 10 2023-01-21").await), "merchant_ended");
    let rows = ["known shop 10 2023-01-25", "a shop 10 2023-01-21", "b shop 10 2023-01-20"];
    let taken = office.import(&rows).await;
    assert_eq!((taken.counts, taken.codes()), ((1, 1, 1), vec![(3, "merchant_ended")]));
    assert_eq!(office.run("2023-06-01").await.totals[0].gross, "20.00");
    assert_eq!(office.monthly_fees().await, ["shop 2023-01 4.80"]);
}

#[tokio::test]
async fn a_payout_that_is_too_large_holds_up_no_earlier_day_and_a_cancellation_frees_it() {
    let office = Office::with(&[SHOP]).await;
    // Each day fits in a payout until the merchant is paid by the week.
    let largest = "shop 10000000000000";
    office.order("small shop 10 2023-01-02").await.unwrap();
    office.order(&format!("h1 {largest} 2023-01-09")).await.unwrap();
    office.order(&format!("h2 {largest} 2023-01-10")).await.unwrap();
    let weekly = Some("WEEKLY".to_owned());
    office
        .change(UpdateMerchantRequest { disbursement_frequency: weekly, ..no_change() })
        .await
        .unwrap();

    let run = office.start_run(backfill("2023-01-31")).await.unwrap();
    assert_eq!((run.status.as_str(), run.disbursements), ("failed", 1));
    assert!(run.failures[0].reason.contains("2023-01-15"), "{run:?}");
    office.cancel("h2", "2023-01-31").await.unwrap();
    assert_eq!(office.run("2023-01-31").await.disbursements, 1);
    assert_eq!(office.faults().await, []);
}
