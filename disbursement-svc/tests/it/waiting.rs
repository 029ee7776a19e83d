//! Calls that wait for long work leave the pool to the others.

use futures::future::join_all;
use platform::db::turns::{MAX_LOCK_WAITS, MAX_LONG_WORK};
use proto::disbursement::{
    IntakeHeader, MerchantRow, MerchantRows, StartRunRequest, UpdateMerchantRequest,
    intake_request::Part,
};

use crate::harness::{Office, backfill, header, no_change};

const SHOP: &str = "shop 2023-01-01 DAILY 0";
/// More than the pool has connections.
const CROWD: usize = 40;
/// `Lock::Corrections`, as a file of refunds holds it.
const AS_A_REFUNDS_FILE: &str = "select pg_advisory_xact_lock(3)";

impl Office {
    async fn blocked_sessions(&self) -> usize {
        let blocked = "select count(*) from pg_stat_activity
                       where datname = current_database() and wait_event_type = 'Lock'";
        self.count(blocked).await as usize
    }
}

#[tokio::test]
async fn refunds_that_wait_for_a_file_stop_nobody_and_are_all_taken_afterwards() {
    let office = Office::with(&[SHOP]).await;
    office.order("a shop 100 2023-01-01").await.unwrap();
    let gate = office.gate(AS_A_REFUNDS_FILE).await;
    let rows: Vec<_> = (0..CROWD).map(|n| format!("r{n} a 1 2023-01-01")).collect();
    let meanwhile = async {
        office.until_blocked(MAX_LOCK_WAITS as i64).await;
        office.order("b shop 5 2023-01-01").await.unwrap();
        assert_eq!(office.blocked_sessions().await, MAX_LOCK_WAITS);
        gate.rollback().await.unwrap();
    };
    let (refunds, ()) =
        tokio::join!(join_all(rows.iter().map(|row| office.refund(row))), meanwhile);
    assert!(refunds.into_iter().all(|receipt| !receipt.unwrap().repeated));
    assert_eq!(office.get_order("a").await.unwrap().refunded, "40.00");
}

#[tokio::test]
async fn a_call_stops_waiting_once_its_caller_has_left() {
    let office = Office::with(&[SHOP]).await;
    let _gate = office.gate(AS_A_REFUNDS_FILE).await;
    tokio::select! {
        refund = office.refund("r a 1 2023-01-01") => panic!("it did not wait: {refund:?}"),
        () = office.until_blocked(1) => {}
    }
    let has_left = async || (office.blocked_sessions().await == 0).then_some(());
    testkit::eventually("its session to end", has_left).await;
}

#[tokio::test]
async fn dry_runs_take_turns() {
    let office = Office::with(&[SHOP]).await;
    let gate = office.gate("lock table merchant_months").await;
    let dry_run = StartRunRequest { dry_run: Some(true), ..backfill("2023-01-02") };
    let meanwhile = async {
        office.until_blocked(MAX_LONG_WORK as i64).await;
        office.order("a shop 5 2023-01-01").await.unwrap();
        assert_eq!(office.blocked_sessions().await, MAX_LONG_WORK);
        gate.rollback().await.unwrap();
    };
    let dry_runs = join_all((0..CROWD).map(|_| office.start_run(dry_run.clone())));
    let (runs, ()) = tokio::join!(dry_runs, meanwhile);
    assert!(runs.into_iter().all(|run| run.unwrap().status == "completed"));
}

#[tokio::test]
async fn a_hold_waits_neither_for_a_file_that_changes_its_merchant_nor_behind_those_that_do() {
    let office = Office::with(&[SHOP]).await;
    let row = |line, minimum: &str| MerchantRow {
        line,
        reference: "shop".to_owned(),
        minimum_monthly_fee: Some(minimum.to_owned()),
        ..Default::default()
    };
    let rows = vec![Part::Merchants(MerchantRows { rows: vec![row(2, "9"), row(3, "wrong")] })];
    let update = IntakeHeader { update: true, ..header("merchants") };
    // The file has changed the merchant, and stops where it stores its notes.
    let gate = office.gate("lock table intake_notes in share mode").await;
    let meanwhile = async {
        office.until_blocked(1).await;
        let city = UpdateMerchantRequest { city: Some("Leeds".to_owned()), ..no_change() };
        let changes = join_all((0..CROWD).map(|_| office.change(city.clone())));
        let hold = async {
            office.until_blocked(1 + MAX_LOCK_WAITS as i64).await;
            for on_hold in [true, false, true] {
                let hold = UpdateMerchantRequest { on_hold: Some(on_hold), ..no_change() };
                assert_eq!(office.change(hold).await.unwrap().on_hold, on_hold);
            }
            gate.rollback().await.unwrap();
        };
        assert!(tokio::join!(changes, hold).0.iter().all(Result::is_ok));
    };
    tokio::join!(office.take(&update, rows), meanwhile);
    let merchant = office.change(no_change()).await.unwrap();
    assert_eq!((merchant.on_hold, merchant.minimum_monthly_fee.as_str()), (true, "9.00"));
}

#[tokio::test]
async fn orders_that_a_file_is_storing_too_stop_nobody() {
    let office = Office::with(&[SHOP]).await;
    let rows: Vec<_> = (0..CROWD).map(|n| format!("o{n} shop 1 2023-01-01")).collect();
    let file = [&rows[..], &["bad shop 0 2023-01-01".to_owned()]].concat();
    let gate = office.gate("lock table intake_notes in share mode").await;
    let meanwhile = async {
        office.until_blocked(1).await;
        let another = async {
            office.until_blocked(2).await;
            office.order("another shop 5 2023-01-01").await.unwrap();
            gate.rollback().await.unwrap();
        };
        let (singles, ()) =
            tokio::join!(join_all(rows.iter().map(|row| office.order(row))), another);
        assert!(singles.into_iter().all(|receipt| receipt.unwrap().repeated));
    };
    tokio::join!(office.import(&file), meanwhile);
}
