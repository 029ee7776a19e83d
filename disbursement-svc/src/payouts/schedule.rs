//! The daily run, and the alert when it is late. Every replica ticks, and the database lets one of
//! them start each run.

mod store;

use std::{sync::LazyLock, time::Duration};

use jiff::{
    SignedDuration, Timestamp,
    civil::{Date, Time},
};
use platform::{
    Result,
    identity::{Caller, DISBURSEMENT_SVC},
    input,
    telemetry::{metrics, trace},
};
use prometheus::IntGauge;
use proto::disbursement::OverdueRun;
use rules::calendar;
use tracing::Instrument;
use uuid::Uuid;

use self::store::Attempt;
use super::runs::{self, Request, Runner};

const SECONDS_PER_DAY: i64 = 86_400;
const TICK_EVERY: Duration = Duration::from_secs(5);
const TIME_ALLOWED: SignedDuration = SignedDuration::from_hours(1);
/// A failed run is tried again after 1, 2, 4... minutes. The next day's run comes before the last.
const MAX_DOUBLINGS: i32 = 11;

static LAST_SUCCESS: LazyLock<IntGauge> = LazyLock::new(|| {
    let help = "When the latest run without failures finished, or 0";
    metrics::gauge("remit_last_successful_run_timestamp_seconds", help)
});
static OVERDUE: LazyLock<IntGauge> = LazyLock::new(|| {
    metrics::gauge("remit_run_overdue", "1 while the day's scheduled run is past its deadline")
});

#[derive(Debug, Clone, Copy)]
pub struct DailyRun {
    /// In UTC.
    pub run_at: Time,
}

impl DailyRun {
    /// The payout day whose run was due last, and when that was.
    fn latest(self, now: Timestamp) -> (Date, Timestamp) {
        let into_day = self.run_at.duration_since(Time::MIN).as_secs();
        let day = (now.as_second() - into_day).div_euclid(SECONDS_PER_DAY);
        let due =
            Timestamp::UNIX_EPOCH + SignedDuration::from_secs(day * SECONDS_PER_DAY + into_day);
        (calendar::from_unix_day(day as i32), due)
    }

    pub fn next_run_at(self, now: Timestamp) -> Timestamp {
        self.latest(now).1 + SignedDuration::from_secs(SECONDS_PER_DAY)
    }
}

/// Also keeps the gauges of runs up, with or without a schedule.
pub async fn tick_forever(runner: Runner, daily_run: Option<DailyRun>) {
    loop {
        let ticked = async {
            measure(&runner).await?;
            let Some(daily_run) = daily_run else { return Ok(false) };
            tick(&runner, daily_run, Timestamp::now()).await
        };
        match ticked.await {
            Ok(overdue) => OVERDUE.set(overdue.into()),
            Err(error) => tracing::warn!(%error, "the schedule could not be checked"),
        }
        tokio::time::sleep(TICK_EVERY).await;
    }
}

/// Starts the run that is due at `now`, if it is needed. Says whether that run is overdue.
pub async fn tick(runner: &Runner, daily_run: DailyRun, now: Timestamp) -> Result<bool> {
    let (day, due) = daily_run.latest(now);
    let first_ever = store::first_start(&runner.pool).await?;
    // A new installation has missed nothing, and waits for today's run.
    if first_ever.is_none() && day < input::utc_date(now) {
        return Ok(false);
    }
    let last = store::last_attempt(&runner.pool, day).await?;
    if last.as_ref().is_some_and(|last| last.status == "completed") {
        return Ok(false);
    }
    if let Some(attempt) = next_attempt(last.as_ref(), now) {
        let actor = Caller::service(DISBURSEMENT_SVC);
        let request =
            Request { through: day, backfill: false, merchant: None, actor, digest: None };
        let starting = runs::start(runner, Uuid::now_v7(), &request, Some(attempt), now);
        starting.instrument(trace::resume("scheduled run", "")).await?;
    }
    let deadline = due + TIME_ALLOWED;
    let overdue = now >= deadline && first_ever.is_some_and(|first| *first < deadline);
    if overdue {
        report_overdue(runner, day, deadline).await?;
    }
    Ok(overdue)
}

fn next_attempt(last: Option<&Attempt>, now: Timestamp) -> Option<i32> {
    let Some(last) = last else { return Some(0) };
    let backoff = SignedDuration::from_mins(1 << last.attempt.min(MAX_DOUBLINGS));
    (last.status == "failed" && now >= *last.started_at + backoff).then_some(last.attempt + 1)
}

async fn report_overdue(runner: &Runner, day: Date, deadline: Timestamp) -> Result<()> {
    let mut transaction = runner.pool.begin().await?;
    if store::note_overdue(&mut transaction, day).await? {
        tracing::error!(%day, %deadline, "the scheduled run is overdue");
        let data = OverdueRun { through: day.to_string(), deadline: deadline.to_string() };
        runner.events.emit(&mut transaction, "run.overdue", &data).await?;
    }
    Ok(transaction.commit().await?)
}

async fn measure(runner: &Runner) -> Result<()> {
    let finished = store::last_success(&runner.pool).await?;
    LAST_SUCCESS.set(finished.map_or(0, |at| at.as_second()));
    Ok(())
}
