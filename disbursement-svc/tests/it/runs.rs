use proto::disbursement::{ReportRequest, StartRunRequest, reports_client::ReportsClient};

use crate::harness::{Office, backfill, cents, code};

/// Each is `date gross minimum_fees amount`.
async fn payouts(office: &Office) -> Vec<String> {
    let all = office.disbursements(None).await;
    all.iter().map(|d| format!("{} {} {} {}", d.date, d.gross, d.minimum_fees, d.amount)).collect()
}

#[tokio::test]
async fn a_week_that_spans_new_year_is_one_payout_and_counts_toward_two_months() {
    let office = Office::with(&["shop 2022-12-21 WEEKLY 3.00"]).await;
    office
        .import(&["a shop 100 2022-12-28", "b shop 200 2023-01-03", "c shop 10 2023-01-04"])
        .await;
    office.run("2023-01-10").await;
    assert_eq!(payouts(&office).await, ["2023-01-04 300.00 0.00 297.15"]);
    assert_eq!(office.monthly_fees().await, ["shop 2022-12 2.05"]);
    let report =
        ReportsClient::new(office.admin()).get_yearly_report(ReportRequest::default()).await;
    let rows = report.unwrap().into_inner().data;
    let shown: Vec<_> = rows.iter().map(|r| (r.year, r.disbursements, r.monthly_fees)).collect();
    assert_eq!(shown, [(2022, 0, 1), (2023, 1, 0)]);
}

#[tokio::test]
async fn a_month_without_orders_is_charged_its_minimum_once() {
    let office = Office::with(&["shop 2023-01-20 DAILY 29.00"]).await;
    for (through, fees) in
        [("2023-01-31", 0), ("2023-02-01", 1), ("2023-02-01", 0), ("2023-02-28", 0)]
    {
        let run = office.run(through).await;
        assert_eq!((run.disbursements, run.monthly_fees), (0, fees), "{through}");
    }
    assert_eq!(office.monthly_fees().await, ["shop 2023-01 29.00"]);
}

#[tokio::test]
async fn a_refund_larger_than_the_next_payout_is_carried_as_debt() {
    let office = Office::with(&["shop 2023-01-01 DAILY 0"]).await;
    office.order("a shop 500.00 2023-01-01").await.unwrap();
    office.run("2023-01-02").await;
    office.refund("r a 500.00 2023-01-02").await.unwrap();
    office.order("b shop 200.00 2023-01-02").await.unwrap();
    office.order("c shop 400.00 2023-01-03").await.unwrap();
    office.run("2023-01-04").await;
    let all = office.disbursements(None).await;
    assert_eq!([&all[1].amount, &all[1].debt_out, &all[1].status], ["0.00", "301.90", "paid"]);
    assert_eq!([&all[2].debt_in, &all[2].amount, &all[2].status], ["301.90", "94.70", "pending"]);
    assert_eq!(
        office.count("select min(change) from posting_legs where account = 'debt'").await,
        -30190
    );
}

#[tokio::test]
async fn a_deducted_fee_waits_for_a_payout_and_a_late_order_earns_a_credit() {
    let office = Office::with(&["shop 2023-01-01 DAILY 10.00 deduct"]).await;
    office.run("2023-02-03").await;
    office.order("a shop 100.00 2023-02-04").await.unwrap();
    office.run("2023-02-05").await;
    office.order("late shop 200.00 2023-01-15").await.unwrap();
    office.run("2023-02-06").await;
    let expected = ["2023-02-05 100.00 10.00 89.05", "2023-02-06 200.00 -1.90 200.00"];
    assert_eq!(payouts(&office).await, expected);
    assert_eq!(office.monthly_fees().await, ["shop 2023-01 8.10"]);
}

#[tokio::test]
async fn orders_from_before_going_live_are_paid_on_the_first_payout_day() {
    let office = Office::with(&["shop 2023-03-01 WEEKLY 0"]).await;
    office.order("a shop 10.00 2022-12-01").await.unwrap();
    office.run("2023-03-20").await;
    assert_eq!(payouts(&office).await, ["2023-03-08 10.00 0.00 9.90"]);
}

#[tokio::test]
async fn a_merchant_over_35_days_behind_is_skipped_without_backfill() {
    let office = Office::with(&["old 2023-01-01 DAILY 5", "new 2023-01-02 DAILY 5"]).await;
    for dry_run in [Some(true), None] {
        let request = StartRunRequest { backfill: None, dry_run, ..backfill("2023-02-06") };
        let run = office.start_run(request).await.unwrap();
        let skipped: Vec<_> = run.skipped.iter().map(|note| &note.merchant_reference).collect();
        assert_eq!(skipped, ["old"]);
        assert_eq!(run.monthly_fees, 1);
    }
    assert_eq!(office.monthly_fees().await, ["new 2023-01 5.00"]);
}

#[tokio::test]
async fn only_a_dry_run_reaches_into_the_future() {
    let office = Office::with(&["shop 2023-01-01 DAILY 1"]).await;
    assert_eq!(code(office.start_run(backfill("2999-12-31")).await), "future_date");
    let dry = StartRunRequest { dry_run: Some(true), ..backfill("2999-12-31") };
    assert_eq!(office.start_run(dry).await.unwrap().monthly_fees, 977 * 12 - 1);
    assert_eq!(office.count("select count(*) from merchant_months").await, 0);
}

#[tokio::test]
async fn a_merchant_that_fails_is_retried_and_reported_and_stops_no_other() {
    let terms = ["fine", "huge", "broken"].map(|name| format!("{name} 2023-01-01 DAILY 0"));
    let office = Office::with(&terms.each_ref().map(String::as_str)).await;
    let largest = "huge 10000000000000 2023-01-01";
    office
        .import(&["a fine 10 2023-01-01", "b broken 13 2023-01-01", &format!("h {largest}")])
        .await;
    office.adjust("more huge goodwill 10000000000000 2023-01-01").await.unwrap();
    let fault = sqlx::query("alter table disbursements add constraint fault check (gross <> 1300)");
    fault.execute(&office.database.pool).await.unwrap();

    let run = office.start_run(backfill("2023-01-02")).await.unwrap();
    let failed: Vec<_> = run.failures.iter().map(|note| &note.merchant_reference).collect();
    assert_eq!((run.status.as_str(), run.disbursements), ("failed", 1));
    assert_eq!(failed, ["huge", "broken"]);
    assert!(run.failures[0].reason.contains("beyond the limit"), "{run:?}");
    assert_eq!(office.count("select max(failures)::int8 from run_tasks").await, 4);

    let mend = sqlx::query("alter table disbursements drop constraint fault");
    mend.execute(&office.database.pool).await.unwrap();
    assert_eq!(office.start_run(backfill("2023-01-02")).await.unwrap().disbursements, 1);
}

#[tokio::test]
async fn a_statement_of_many_lots_lists_each_order_once_at_any_page_size() {
    let office = Office::with(&["shop 2023-01-01 WEEKLY 0"]).await;
    let row = |n: usize| format!("o{n} shop {}.50 2023-01-0{}", n % 400, 1 + n / 2200);
    office.import(&(0..2500).map(row).collect::<Vec<_>>()).await;
    office.run("2023-01-08").await;
    let disbursement = office.disbursements(None).await.remove(0);
    let lines = office.statement(&disbursement.reference, 1000).await;
    let ids: std::collections::HashSet<_> = lines.iter().map(|line| &line.id).collect();
    assert_eq!((lines.len(), ids.len()), (2500, 2500));
    assert_eq!(lines.iter().map(|l| cents(&l.amount)).sum::<i64>(), cents(&disbursement.amount));
    assert!(lines.is_sorted_by_key(|line| &line.date));
    assert_eq!(office.statement(&disbursement.reference, 333).await, lines);
}
