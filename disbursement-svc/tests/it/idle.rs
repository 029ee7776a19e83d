//! A run touches only the merchants that may have something due, and answers as if it ran them all.

use jiff::Timestamp;
use proto::{
    common::Empty,
    disbursement::{
        MerchantReportRequest, ReportRequest, StartRunRequest, UpdateMerchantRequest,
        reports_client::ReportsClient,
    },
};
use rules::calendar::add_days;

use crate::harness::{Office, backfill, id, no_change};

const SHOP: &str = "shop 2023-01-02 DAILY 0";
/// It never has anything but its months.
const IDLE: &str = "idle 2023-01-02 DAILY 0";

async fn texts(office: &Office, query: &'static str) -> Vec<String> {
    sqlx::query_scalar(query).fetch_all(&office.database.pool).await.unwrap()
}

/// Runs everyone, and names the merchants that had a task.
async fn touched(office: &Office, through: &str) -> Vec<String> {
    office.run(through).await;
    assert_eq!(office.faults().await, []);
    let of_last_run = "select reference from run_tasks join merchants on id = merchant_id
                       where run_id = (select id from runs order by sequence desc limit 1)
                       order by id";
    texts(office, of_last_run).await
}

async fn run_through(office: &Office, merchant: &str) -> String {
    let merchant = office.merchants().get_merchant(id(merchant)).await.unwrap().into_inner();
    merchant.run_through.unwrap_or_default()
}

async fn payout_days(office: &Office) -> Vec<String> {
    office.disbursements(None).await.into_iter().map(|payout| payout.date).collect()
}

fn without_backfill(through: &str) -> StartRunRequest {
    StartRunRequest { backfill: None, ..backfill(through) }
}

fn alone(merchant: &str, through: impl ToString) -> StartRunRequest {
    StartRunRequest { merchant_reference: Some(merchant.to_owned()), ..backfill(through) }
}

const NOBODY: [&str; 0] = [];

#[tokio::test]
async fn a_merchant_with_nothing_due_is_not_touched_and_has_still_been_run() {
    let office = Office::with(&[SHOP, IDLE, "later 2023-01-20 DAILY 0"]).await;
    assert_eq!(touched(&office, "2023-01-03").await, ["shop", "idle"]);
    let versions = "select m.xmin || ' ' || i.xmin
                    from merchants m join idle_merchants i on merchant_id = id order by id";
    let before = texts(&office, versions).await;
    assert_eq!(touched(&office, "2023-01-10").await, NOBODY);
    assert_eq!(texts(&office, versions).await, before);
    assert_eq!(run_through(&office, "idle").await, "2023-01-10");
    assert_eq!(office.balance("idle").await.next_payout_date, "2023-01-11");
    assert_eq!(run_through(&office, "later").await, "");

    // The days that it was moved through are run, so an order for one of them is late.
    office.order("late shop 10 2023-01-04").await.unwrap();
    assert_eq!(touched(&office, "2023-01-10").await, NOBODY);
    assert_eq!(touched(&office, "2023-01-12").await, ["shop"]);
    assert_eq!(payout_days(&office).await, ["2023-01-11"]);
    assert_eq!(touched(&office, "2023-01-21").await, ["later"]);
}

#[tokio::test]
async fn each_kind_of_sale_and_correction_wakes_its_merchant() {
    let office = Office::with(&[SHOP, IDLE]).await;
    office.run("2023-01-03").await;
    let pays_on = async |day: &str| {
        assert_eq!(touched(&office, day).await, ["shop"], "{day}");
        assert_eq!(payout_days(&office).await.last().unwrap(), day);
    };
    office.order("a shop 100 2023-01-03").await.unwrap();
    pays_on("2023-01-04").await;
    office.import(&["b shop 100 2023-01-04"]).await;
    pays_on("2023-01-05").await;
    office.refund("r a 10 2023-01-05").await.unwrap();
    pays_on("2023-01-06").await;
    office.adjust("g shop goodwill 5 2023-01-06").await.unwrap();
    pays_on("2023-01-07").await;
    office.cancel("b", "2023-01-07").await.unwrap();
    pays_on("2023-01-08").await;
    assert_eq!(touched(&office, "2023-01-31").await, NOBODY);
}

#[tokio::test]
async fn a_reserve_wakes_its_merchant_when_it_is_due_or_released() {
    let office = Office::with(&[SHOP, IDLE]).await;
    let (reserve_rate, reserve_days) = (Some("0.1".to_owned()), Some(5));
    office
        .change(UpdateMerchantRequest { reserve_rate, reserve_days, ..no_change() })
        .await
        .unwrap();
    office.order("a shop 100 2023-01-02").await.unwrap();
    office.run("2023-01-03").await;
    assert_eq!(touched(&office, "2023-01-07").await, NOBODY);
    assert_eq!(touched(&office, "2023-01-08").await, ["shop"]);

    office.order("b shop 100 2023-01-08").await.unwrap();
    office.run("2023-01-09").await;
    office.merchants().release_reserve(id("shop")).await.unwrap();
    assert_eq!(touched(&office, "2023-01-10").await, ["shop"]);
    let days = ["2023-01-03", "2023-01-08", "2023-01-09", "2023-01-10"];
    assert_eq!(payout_days(&office).await, days);
}

#[tokio::test]
async fn a_month_wakes_each_merchant_on_its_own_first_payout_day() {
    let office = Office::with(&["daily 2023-01-02 DAILY 5", "weekly 2023-01-02 WEEKLY 7"]).await;
    office.run("2023-01-03").await;
    assert_eq!(touched(&office, "2023-01-31").await, NOBODY);
    assert_eq!(touched(&office, "2023-02-05").await, ["daily"]);
    assert_eq!(touched(&office, "2023-02-06").await, ["weekly"]);
    assert_eq!(office.monthly_fees().await, ["daily 2023-01 5.00", "weekly 2023-01 7.00"]);
}

#[tokio::test]
async fn waiting_orders_cost_nothing_until_their_day_or_a_change_of_schedule() {
    let office = Office::with(&["shop 2023-01-02 WEEKLY 0", IDLE]).await;
    office.import(&["a shop 10 2023-01-02", "ahead shop 10 2023-01-11"]).await;
    office.run("2023-01-03").await;
    assert_eq!(touched(&office, "2023-01-08").await, NOBODY);
    assert_eq!(touched(&office, "2023-01-09").await, ["shop"]);
    assert_eq!(touched(&office, "2023-01-11").await, NOBODY);
    assert_eq!(touched(&office, "2023-01-12").await, ["shop"]);
    assert_eq!(touched(&office, "2023-01-13").await, NOBODY);

    let disbursement_frequency = Some("DAILY".to_owned());
    office.change(UpdateMerchantRequest { disbursement_frequency, ..no_change() }).await.unwrap();
    assert_eq!(touched(&office, "2023-01-15").await, ["shop"]);
    assert_eq!(payout_days(&office).await, ["2023-01-09", "2023-01-14"]);
}

#[tokio::test]
async fn idle_merchants_that_fall_behind_are_skipped_and_stay_where_they_are() {
    let office = Office::with(&[SHOP, IDLE]).await;
    // Nothing is then due until May, so only the gap between the runs can stop it.
    let payout_delay_days = Some(90);
    office.change(UpdateMerchantRequest { payout_delay_days, ..no_change() }).await.unwrap();
    office.run("2023-01-03").await;
    for dry_run in [Some(true), None, None] {
        let run = office.start_run(StartRunRequest { dry_run, ..without_backfill("2023-02-20") });
        let skipped = run.await.unwrap().skipped;
        let names: Vec<_> = skipped.iter().map(|note| &note.merchant_reference).collect();
        assert_eq!(names, ["shop", "idle"]);
        assert_eq!(run_through(&office, "shop").await, "2023-01-03");
    }
    office.start_run(alone("shop", "2023-02-01")).await.unwrap();
    assert_eq!(run_through(&office, "shop").await, "2023-02-01");
    assert_eq!(office.start_run(without_backfill("2023-02-21")).await.unwrap().skipped.len(), 1);
    assert_eq!(run_through(&office, "shop").await, "2023-02-21");
    assert_eq!(run_through(&office, "idle").await, "2023-01-03");
    assert_eq!(office.faults().await, []);
}

#[tokio::test]
async fn an_order_that_arrives_while_its_merchant_is_being_run_is_paid_next() {
    let office = Office::with(&[SHOP]).await;
    office.order("a shop 10 2023-01-02").await.unwrap();
    let gate = office.gate("lock table paid_lots in share mode").await;
    let meanwhile = async {
        office.until_blocked(1).await;
        office.order("b shop 10 2023-01-03").await.unwrap();
        let open_gate = async {
            office.until_blocked(2).await;
            gate.commit().await.unwrap();
        };
        tokio::join!(office.run("2023-01-05"), open_gate)
    };
    tokio::join!(office.run("2023-01-03"), meanwhile);
    assert_eq!(payout_days(&office).await, ["2023-01-03", "2023-01-04"]);
}

#[tokio::test]
async fn a_file_that_a_run_does_not_see_keeps_its_merchant_awake() {
    let office = Office::with(&[SHOP]).await;
    let gate = office.gate("select from merchants for no key update").await;
    let meanwhile = async {
        office.until_blocked(1).await;
        office.import(&["a shop 10 2023-01-02"]).await;
        // It has no days to run, and takes the file's wake call.
        office.run("2023-01-02").await;
        gate.commit().await.unwrap();
    };
    tokio::join!(office.run("2023-01-05"), meanwhile);
    assert_eq!(touched(&office, "2023-01-06").await, ["shop"]);
    assert_eq!(payout_days(&office).await, ["2023-01-06"]);
}

#[tokio::test]
async fn verify_finds_a_merchant_that_runs_would_pass_over() {
    let office = Office::with(&["shop 2023-01-31 MONTHLY 0"]).await;
    office.run("2023-03-01").await;
    office.order("a shop 10 2023-02-28").await.unwrap();
    office.run("2023-03-02").await;
    assert_eq!(office.faults().await, []);
    let oversleep = sqlx::query("update idle_merchants set idle_through = idle_through + 1");
    oversleep.execute(&office.database.pool).await.unwrap();
    let faults = office.faults().await;
    assert_eq!(faults[0].0, "idle_merchants_have_nothing_due");
    assert!(faults[0].1.contains("merchant shop has something due on 2023-03-31"), "{faults:?}");
}

#[tokio::test]
async fn the_overview_counts_merchants_behind_wherever_the_common_day_is() {
    let today = platform::input::utc_date(Timestamp::now());
    let new = format!("new {} DAILY 0", add_days(today, -35));
    let office = Office::with(&[SHOP, IDLE, &new]).await;
    let counts = async || {
        let overview = ReportsClient::new(office.admin()).get_overview(Empty {}).await.unwrap();
        (overview.get_ref().merchants, overview.get_ref().merchants_behind)
    };
    assert_eq!(counts().await, (3, 2));
    office.run("2023-01-03").await;
    assert_eq!(counts().await, (3, 2));
    office.start_run(alone("shop", add_days(today, -1))).await.unwrap();
    assert_eq!(counts().await, (3, 1));
    office.start_run(without_backfill(&today.to_string())).await.unwrap();
    assert_eq!(counts().await, (3, 1));
    office.run(today).await;
    assert_eq!(counts().await, (3, 0));
}

#[tokio::test]
async fn the_pages_of_the_report_by_merchant_add_up_to_the_whole() {
    let terms = ["b 2022-11-01 DAILY 1", "Z 2022-11-01 DAILY 2", IDLE, "a 2023-01-01 DAILY 3"];
    let office = Office::with(&terms).await;
    office.run("2023-03-01").await;
    let mut reports = ReportsClient::new(office.admin());
    for (month, expected) in [(None, 5), (Some("2022-12".to_owned()), 2)] {
        let whole = ReportRequest { month: month.clone(), ..Default::default() };
        let whole = reports.get_merchant_report(whole).await.unwrap().into_inner().data;
        let mut request = MerchantReportRequest { month, limit: Some(1), ..Default::default() };
        let mut rows = Vec::new();
        loop {
            let page = reports.list_merchant_report(request.clone()).await.unwrap().into_inner();
            rows.extend(page.data);
            let Some(cursor) = page.next_cursor else { break };
            request.cursor = Some(cursor);
        }
        assert_eq!((rows.len(), rows), (expected, whole));
    }
}
