//! Work that overlaps. A lock held by the test stops one side at a chosen point.

use futures::future::join_all;

use crate::harness::{Office, backfill, code, header, new_plan, order_rows};

const SHOP: &str = "shop 2023-01-01 DAILY 0";
/// A file stops at its last step, where it stores its notes.
const STOP_FILES: &str = "lock table intake_notes in share mode";
const BAD_ROW: &str = "bad shop 0 2023-01-01";

#[tokio::test]
async fn overlapping_files_at_once_store_each_order_once() {
    let office = Office::with(&[SHOP]).await;
    let file = |ids: std::ops::Range<u32>| -> Vec<String> {
        ids.map(|n| format!("o{n} shop 1 2023-01-01")).collect()
    };
    let files = [file(0..3000), file(1000..4000), file(2000..5000), file(0..5000)];
    let taken = join_all(files.iter().map(|rows| office.import(rows))).await;
    assert_eq!(taken.iter().map(|taken| taken.counts.0).sum::<u64>(), 5000);
    assert_eq!(office.run("2023-01-02").await.totals[0].gross, "5000.00");
}

#[tokio::test]
async fn single_orders_and_runs_go_on_during_an_import_and_a_plan_waits_for_it() {
    let office = Office::with(&[SHOP]).await;
    let gate = office.gate(STOP_FILES).await;
    let meanwhile = async {
        office.until_blocked(1).await;
        let mut merchants = office.merchants();
        let plan = merchants.create_plan(new_plan(None, "2023-01-05", &[("0", "0.5")]));
        let others = async {
            office.until_blocked(2).await;
            office.order("single shop 1 2023-01-01").await.unwrap();
            assert_eq!(office.run("2023-01-09").await.totals[0].orders, 1);
            gate.rollback().await.unwrap();
        };
        assert_eq!(code(tokio::join!(plan, others).0), "would_reprice");
    };
    tokio::join!(office.import(&["a shop 1 2023-01-05", BAD_ROW]), meanwhile);
    assert_eq!(office.run("2023-01-10").await.totals[0].orders, 1);
}

#[tokio::test]
async fn a_file_that_loses_an_id_to_a_single_order_counts_it_as_known() {
    let office = Office::with(&[SHOP]).await;
    // The single order has inserted its row, and stops before its commit.
    let gate = office.gate("lock table paid_lots").await;
    let file = async {
        office.until_blocked(1).await;
        let release = async {
            office.until_blocked(2).await;
            gate.rollback().await.unwrap();
        };
        tokio::join!(office.import(&["a shop 1 2023-01-01", "b shop 1 2023-01-01"]), release).0
    };
    let (single, taken) = tokio::join!(office.order("a shop 1 2023-01-01"), file);
    assert_eq!((single.unwrap().repeated, taken.counts), (false, (1, 1, 0)));
}

#[tokio::test]
async fn a_run_sees_none_of_a_file_that_commits_while_it_is_under_way() {
    let names: Vec<_> = (0..30).map(|n| format!("shop{n} 2023-01-01 DAILY 0")).collect();
    let office = Office::with(&names.iter().map(String::as_str).collect::<Vec<_>>()).await;
    let gate = office.gate("lock table merchant_months").await;
    let meanwhile = async {
        office.until_blocked(2).await;
        let rows: Vec<_> = (0..30).map(|n| format!("o{n} shop{n} 5 2023-01-01")).collect();
        office.import(&rows).await;
        office.refund("r o29 1 2023-01-01").await.unwrap();
        gate.rollback().await.unwrap();
    };
    assert_eq!(tokio::join!(office.run("2023-01-02"), meanwhile).0.disbursements, 0);
    let runs = join_all([(); 3].map(|()| office.run("2023-01-03"))).await;
    assert_eq!(runs.iter().map(|run| run.disbursements).sum::<u64>(), 30);
}

#[tokio::test]
async fn a_void_waits_for_the_run_that_is_paying_its_orders() {
    let office = Office::with(&[SHOP]).await;
    let file = header("orders");
    office.take(&file, order_rows(&["a shop 5 2023-01-01"])).await;
    let gate = office.gate("lock table merchant_months in share mode").await;
    let void = async {
        office.until_blocked(1).await;
        let release = async {
            office.until_blocked(2).await;
            gate.rollback().await.unwrap();
        };
        tokio::join!(office.void(&file), release).0
    };
    let (run, voided) = tokio::join!(office.run("2023-01-02"), void);
    assert_eq!((run.disbursements, code(voided).as_str()), (1, "orders_paid"));
}

#[tokio::test]
async fn a_run_outlives_its_caller_and_its_process() {
    let mut office = Office::with(&[SHOP]).await;
    office.order("a shop 5 2023-01-01").await.unwrap();
    let gate = office.gate("lock table merchant_months in share mode").await;
    tokio::select! {
        run = office.start_run(backfill("2023-01-02")) => panic!("it was not held up: {run:?}"),
        () = office.until_blocked(1) => {}
    }
    office.process.restart().await;
    gate.rollback().await.unwrap();
    let completed = "select count(*) from runs where status = 'completed'";
    testkit::eventually("the run", async || (office.count(completed).await == 1).then_some(()))
        .await;
    assert_eq!(office.count("select count(*) from postings").await, 1);
}
