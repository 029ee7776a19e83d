//! The daily run, and the alert when it is late. Every replica ticks, and the database lets one of
//! them start each run.

use std::{sync::LazyLock, time::Duration};

use jiff::{
    SignedDuration, Timestamp,
    civil::{Date, Time},
};
use platform::{
    Result,
    db::Sql,
    input,
    telemetry::{metrics, trace},
};
use prometheus::IntGauge;
use tracing::Instrument;
use uuid::Uuid;

use crate::{
    app::App,
    calendar,
    run::{self, Request},
};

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
pub struct Schedule {
    /// In UTC.
    pub run_at: Time,
}

impl Schedule {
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
pub async fn tick_forever(app: App) {
    loop {
        let ticked = async {
            measure(&app).await?;
            let Some(schedule) = app.schedule else { return Ok(false) };
            tick(&app, schedule, Timestamp::now()).await
        };
        match ticked.await {
            Ok(overdue) => OVERDUE.set(overdue.into()),
            Err(error) => tracing::warn!(%error, "the schedule could not be checked"),
        }
        tokio::time::sleep(TICK_EVERY).await;
    }
}

#[derive(sqlx::FromRow)]
struct Attempt {
    attempt: i32,
    status: String,
    started_at: Sql<Timestamp>,
}

/// Starts the run that is due at `now`, if it is needed. Says whether that run is overdue.
pub async fn tick(app: &App, schedule: Schedule, now: Timestamp) -> Result<bool> {
    let (day, due) = schedule.latest(now);
    let first_ever: Option<Sql<Timestamp>> = sqlx::query_scalar(
        "select started_at from runs where attempt is not null order by sequence limit 1",
    )
    .fetch_optional(&app.pool)
    .await?;
    // A new installation has missed nothing, and waits for today's run.
    if first_ever.is_none() && day < input::utc_date(now) {
        return Ok(false);
    }
    let last: Option<Attempt> = sqlx::query_as(
        "select attempt, status, started_at from runs
         where through = $1 and attempt is not null order by attempt desc limit 1",
    )
    .bind(Sql(day))
    .fetch_optional(&app.pool)
    .await?;
    if last.as_ref().is_some_and(|last| last.status == "completed") {
        return Ok(false);
    }
    if let Some(attempt) = next_attempt(last.as_ref(), now) {
        let request = Request { through: day, backfill: false, merchant: None };
        let starting = run::start(app, Uuid::now_v7(), &request, Some(attempt), now);
        starting.instrument(trace::resume("scheduled run", "")).await?;
    }
    let deadline = due + TIME_ALLOWED;
    let overdue = now >= deadline && first_ever.is_some_and(|first| *first < deadline);
    if overdue {
        report_overdue(app, day, deadline).await?;
    }
    Ok(overdue)
}

fn next_attempt(last: Option<&Attempt>, now: Timestamp) -> Option<i32> {
    let Some(last) = last else { return Some(0) };
    let backoff = SignedDuration::from_mins(1 << last.attempt.min(MAX_DOUBLINGS));
    (last.status == "failed" && now >= *last.started_at + backoff).then_some(last.attempt + 1)
}

async fn report_overdue(app: &App, day: Date, deadline: Timestamp) -> Result<()> {
    let mut transaction = app.pool.begin().await?;
    let noted = sqlx::query("insert into overdue_days values ($1) on conflict do nothing");
    if noted.bind(Sql(day)).execute(&mut *transaction).await?.rows_affected() == 1 {
        tracing::error!(%day, %deadline, "the scheduled run is overdue");
        let data = serde_json::json!({"through": day, "deadline": deadline});
        app.events.emit(&mut transaction, "run.overdue", &data).await?;
    }
    Ok(transaction.commit().await?)
}

async fn measure(app: &App) -> Result<()> {
    let finished: Option<Sql<Timestamp>> = sqlx::query_scalar(
        "select finished_at from runs where status = 'completed' order by sequence desc limit 1",
    )
    .fetch_optional(&app.pool)
    .await?;
    LAST_SUCCESS.set(finished.map_or(0, |at| at.as_second()));
    Ok(())
}
