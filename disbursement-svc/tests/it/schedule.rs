//! The schedule, ticked at chosen times. The service's own workers do the runs that it starts.

use disbursement_svc::{
    journal::Journal,
    payouts::{
        runs::Runner,
        schedule::{self, DailyRun},
    },
};
use jiff::civil::time;
use local::free_address;
use platform::{events::Events, grpc::Upstream};
use proto::disbursement::{ListRunsRequest, Run, runs_client::RunsClient};

use crate::harness::Office;

const AT_SEVEN: DailyRun = DailyRun { run_at: time(7, 0, 0, 0) };

/// Two replicas tick at once. Says whether the run is overdue.
async fn tick(office: &Office, now: &str) -> bool {
    let ledger = Upstream::new("ledger", &free_address().unwrap().to_string());
    let pool = platform::db::pool(&office.database.url, 4).unwrap();
    let runner = Runner::new(pool.clone(), Events::default(), Journal::new(pool, ledger));
    let tick = || schedule::tick(&runner, AT_SEVEN, format!("{now}:00Z").parse().unwrap());
    let (first, second) = tokio::join!(tick(), tick());
    first.unwrap() | second.unwrap()
}

/// Every run, once none is under way.
async fn runs(office: &Office) -> Vec<Run> {
    testkit::eventually("the runs to finish", async || {
        let listed = RunsClient::new(office.admin()).list_runs(ListRunsRequest::default()).await;
        Some(listed.unwrap().into_inner().data)
            .filter(|all| all.iter().all(|r| r.status != "running"))
    })
    .await
}

#[tokio::test]
async fn one_run_starts_at_seven_catches_up_and_leaves_old_merchants_alone() {
    let office = Office::with(&["shop 2024-03-01 DAILY 0", "old 2022-10-01 DAILY 15"]).await;
    let orders: Vec<_> = (1..=5).map(|day| format!("o{day} shop 10 2024-03-0{day}")).collect();
    office.import(&orders).await;
    office.order("history old 10 2022-10-01").await.unwrap();

    tick(&office, "2024-03-02T06:59").await;
    assert_eq!(runs(&office).await, []);
    for now in ["2024-03-02T07:00", "2024-03-02T07:01", "2024-03-02T09:00", "2024-03-03T06:59"] {
        assert!(!tick(&office, now).await);
        let [run] = &runs(&office).await[..] else { panic!("not one run at {now}") };
        assert_eq!((run.trigger.as_str(), run.disbursements), ("schedule", 1));
        assert_eq!(run.skipped[0].merchant_reference, "old");
    }

    tick(&office, "2024-03-06T07:00").await;
    assert_eq!(runs(&office).await[1].disbursements, 4);
    let dates: Vec<_> = office.disbursements(None).await.into_iter().map(|d| d.date).collect();
    assert_eq!(dates, [2, 3, 4, 5, 6].map(|day| format!("2024-03-0{day}")));
    assert_eq!(office.monthly_fees().await, [""; 0]);
}

#[tokio::test]
async fn a_failed_run_is_tried_again_and_is_overdue_from_eight() {
    let office = Office::with(&["shop 2024-03-01 DAILY 0"]).await;
    office.order("a shop 10 2024-03-01").await.unwrap();
    let alter = async |sql| sqlx::query(sql).execute(&office.database.pool).await.unwrap();
    alter("alter table disbursements add constraint fault check (false)").await;
    for _ in 0..2 {
        assert!(!tick(&office, "2024-03-02T07:59").await);
        assert_eq!(runs(&office).await.len(), 1);
    }
    alter("alter table disbursements drop constraint fault").await;
    assert!(tick(&office, "2024-03-02T08:00").await);
    let statuses: Vec<_> = runs(&office).await.into_iter().map(|run| run.status).collect();
    assert_eq!(statuses, ["failed", "completed"]);
    assert!(!tick(&office, "2024-03-02T08:01").await);
    assert_eq!(office.count("select count(*) from overdue_days").await, 1);
}

#[tokio::test]
async fn a_first_start_in_the_afternoon_runs_that_day_and_is_not_overdue() {
    let office = Office::with(&[]).await;
    assert!(!tick(&office, "2024-03-02T15:00").await);
    assert_eq!(runs(&office).await[0].through, "2024-03-02");
    let next = AT_SEVEN.next_run_at("2024-03-02T15:00:00Z".parse().unwrap());
    assert_eq!(next.to_string(), "2024-03-03T07:00:00Z");
}
