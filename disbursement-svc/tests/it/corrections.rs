//! Adjustments, reversals and cancellations, alone and racing.

use futures::future::join_all;

use crate::{
    contracts::{card_plan, reserve_and_vat},
    harness::{Office, backfill, cents, code, header, order_rows, undo},
};

const SHOP: &str = "shop 2023-01-01 DAILY 0";
/// A run stops at its last steps, with its merchants locked.
const STOP_RUNS: &str = "lock table postings in share mode";

async fn amounts(office: &Office) -> Vec<String> {
    office.disbursements(None).await.into_iter().map(|one| one.amount).collect()
}

#[tokio::test]
async fn an_adjustment_sent_again_is_a_repeat_and_a_changed_one_a_conflict() {
    let office = Office::with(&[SHOP]).await;
    let sent = join_all([(); 8].map(|()| office.adjust("f1 shop fee -5.00 2023-01-01"))).await;
    assert_eq!(sent.into_iter().filter(|receipt| !receipt.as_ref().unwrap().repeated).count(), 1);
    for changed in
        ["f1 shop fee -6 2023-01-01", "f1 shop fee -5 2023-01-02", "f1 shop goodwill 5 2023-01-01"]
    {
        assert_eq!(code(office.adjust(changed).await), "conflict", "{changed}");
    }
    let audited = "select count(*) from audit_log where action = 'adjustment.created'";
    assert_eq!(office.count(audited).await, 1);
}

#[tokio::test]
async fn a_bad_adjustment_is_refused_by_its_cause_and_stores_nothing() {
    let office = Office::with(&[SHOP, "other 2023-01-01 DAILY 0"]).await;
    office.order("a shop 10 2023-01-05").await.unwrap();
    for (row, expected, field) in [
        ("x shop bonus 5 2023-01-05", "invalid_kind", "kind"),
        ("x shop vat 5 2023-01-05", "invalid_kind", "kind"),
        ("x shop goodwill -5 2023-01-05", "invalid_amount", "amount"),
        ("x shop fee 0 2023-01-05", "invalid_amount", "amount"),
        ("x shop chargeback 5 2023-01-05 a", "invalid_amount", "amount"),
        ("x shop chargeback -5 2023-01-05", "missing_value", "order_id"),
        ("x other chargeback -5 2023-01-05 a", "order_of_another_merchant", "order_id"),
        ("x shop chargeback -10.01 2023-01-05 a", "chargeback_exceeds_order", "amount"),
        ("x shop chargeback -5 2023-01-04 a", "before_order", "dated"),
        ("x shop write_off 0.01 2023-01-05", "write_off_exceeds_debt", "amount"),
        ("x shop fee -5 2999-01-01", "future_date", "date"),
    ] {
        let refusal = testkit::refusal(office.adjust(row).await);
        assert_eq!(refusal.code, expected, "{row}");
        assert!(refusal.detail.contains(field), "{refusal:?}");
    }
    assert_eq!(office.count("select count(*) from adjustments").await, 0);
}

#[tokio::test]
async fn write_offs_at_once_forgive_no_more_than_the_debt() {
    let office = Office::with(&[SHOP]).await;
    office.adjust("o shop opening_balance -100.00 2023-01-01").await.unwrap();
    office.run("2023-01-02").await;
    office.adjust("r shop repayment 25.00 2023-01-02").await.unwrap();
    let rows: Vec<_> = (0..10).map(|n| format!("w{n} shop write_off 25.00 2023-01-02")).collect();
    let answers = join_all(rows.iter().map(|row| office.adjust(row))).await;
    assert_eq!(answers.iter().flatten().count(), 3);
    office.run("2023-01-03").await;
    assert_eq!(office.balance("shop").await.debt, "0.00");
    assert_eq!(amounts(&office).await, ["0.00", "0.00"]);
}

#[tokio::test]
async fn a_chargeback_that_is_won_comes_back_once() {
    let office = Office::with(&[SHOP]).await;
    office.order("a shop 100 2023-01-01").await.unwrap();
    office.adjust("c shop chargeback -100 2023-01-02 a").await.unwrap();
    assert_eq!(code(office.cancel("a", "2023-01-02").await), "order_refunded");
    let reverse = async |()| office.sales().reverse_adjustment(undo("c", "2023-01-03")).await;
    for answer in join_all([(); 5].map(reverse)).await {
        assert_eq!(answer.unwrap().get_ref().reversed_by(), "head office");
    }
    office.run("2023-01-04").await;
    assert_eq!(amounts(&office).await, ["99.05", "0.00", "0.00"]);
    assert_eq!(office.balance("shop").await.debt, "0.00");
    let last = office.disbursements(None).await.remove(2);
    let lines = office.statement(&last.reference, 10).await;
    assert_eq!(lines[0].description, "Chargeback of order a reversed: entered by mistake");
}

#[tokio::test]
async fn a_cancelled_order_stays_cancelled_when_its_file_is_sent_again_or_voided() {
    let office = Office::with(&[SHOP]).await;
    let rows = ["007 shop 100 2023-01-01", "b shop 10 2023-01-01"];
    let file = header("orders");
    office.take(&file, order_rows(&rows)).await;
    office.cancel("7", "2023-01-01").await.unwrap();
    office.void(&file).await.unwrap();
    assert_eq!(office.faults().await, []);
    assert_eq!(office.import(&rows).await.counts, (1, 1, 0));
    assert_eq!(code(office.refund("r 7 1 2023-01-01").await), "order_cancelled");
    office.run("2023-01-02").await;
    assert_eq!(amounts(&office).await, ["9.90"]);
    assert_eq!(office.faults().await, []);
}

#[tokio::test]
async fn a_cancellation_that_waits_for_the_run_that_pays_its_order_takes_it_back() {
    let office = Office::with(&[SHOP]).await;
    office.import(&["a shop 100 2023-01-01", "b shop 200 2023-01-02"]).await;
    let gate = office.gate(STOP_RUNS).await;
    let cancel = async {
        office.until_blocked(1).await;
        let release = async {
            office.until_blocked(2).await;
            gate.rollback().await.unwrap();
        };
        tokio::join!(office.cancel("a", "2023-01-02"), release).0.unwrap()
    };
    let (_, cancelled) = tokio::join!(office.run("2023-01-02"), cancel);
    assert_eq!(cancelled.commission_returned, "0.95");
    office.run("2023-01-03").await;
    assert_eq!(amounts(&office).await, ["99.05", "99.05"]);
}

#[tokio::test]
async fn a_run_that_waits_for_a_cancellation_leaves_its_order_out() {
    let office = Office::with(&[SHOP]).await;
    office.import(&["a shop 100 2023-01-01", "b shop 200 2023-01-01"]).await;
    let gate = office.gate("lock table audit_log").await;
    let run = async {
        office.until_blocked(1).await;
        let release = async {
            office.until_blocked(2).await;
            gate.rollback().await.unwrap();
        };
        tokio::join!(office.run("2023-01-02"), release).0
    };
    let (cancelled, run) = tokio::join!(office.cancel("a", "2023-01-01"), run);
    assert_eq!(cancelled.unwrap().disbursement_reference, None);
    assert_eq!((run.totals[0].orders, run.totals[0].amount.as_str()), (1, "198.10"));
    let paid = office.disbursements(None).await.remove(0);
    assert_eq!(office.statement(&paid.reference, 10).await.len(), 1);
}

#[tokio::test]
async fn twenty_refunds_and_chargebacks_at_once_and_a_killed_run_take_back_just_the_order() {
    let mut office = Office::with(&[SHOP]).await;
    office.merchants().create_plan(card_plan()).await.unwrap();
    office.change(reserve_and_vat()).await.unwrap();
    office.import(&["a shop 100 2023-01-01", "b shop 500 2023-01-01"]).await;

    let take_back = async |n: usize| match n % 2 {
        0 => office.refund(&format!("r{n} a 12.50 2023-01-01")).await.is_ok(),
        _ => office.adjust(&format!("c{n} shop chargeback -12.50 2023-01-01 a")).await.is_ok(),
    };
    let gate = office.gate(STOP_RUNS).await;
    let racing = async {
        let accepted = join_all((0..20).map(take_back)).await;
        office.until_blocked(1).await;
        accepted.into_iter().filter(|&accepted| accepted).count()
    };
    tokio::select! {
        run = office.start_run(backfill("2023-01-02")) => panic!("it was not held up: {run:?}"),
        accepted = racing => assert_eq!(accepted, 8),
    }
    office.process.restart().await;
    gate.rollback().await.unwrap();
    office.run("2023-03-01").await;

    let order = office.get_order("a").await.unwrap();
    assert_eq!(cents(&order.refunded) + cents(&order.charged_back), 10_000);
    let charges = 284 + 1280 - cents(&order.commission_returned);
    let paid: i64 = amounts(&office).await.iter().map(|amount| cents(amount)).sum();
    assert_eq!(paid, 50_000 - charges - (charges * 21 + 50) / 100);
    assert_eq!(office.faults().await, []);
}
