//! Imports, payout runs and reads, timed as a client sees them.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use anyhow::{Context, ensure};
use jiff::civil::Date;
use money::{Currency, Money};
use remit::samples::Sample;
use serde_json::{Value, json};
use testkit::{Call, Client, Stack};
use tokio_util::io::ReaderStream;

use super::Input;

const POLL_EVERY: Duration = Duration::from_millis(25);
/// Late orders come after two more days were run, and a weekly merchant then waits up to seven.
const DAYS_UNTIL_ALL_PAID: i64 = 2 + 7;

pub struct Files<'a> {
    admin: Client,
    input: &'a Input,
}

pub struct Run {
    pub seconds: f64,
    pub seconds_until_posted: f64,
    pub disbursements: f64,
}

impl<'a> Files<'a> {
    pub fn new(stack: &Stack, input: &'a Input) -> Self {
        Self { admin: stack.admin.clone(), input }
    }

    /// Seconds from the first byte sent until the import is complete.
    pub async fn import(&self, sample: &Sample) -> anyhow::Result<f64> {
        let (import, seconds) =
            self.send(&format!("{}?wait=true", sample.kind), &sample.path).await?;
        ensure!(
            import["accepted"] == sample.written.rows,
            "not every row was accepted: {import:#}"
        );
        Ok(seconds)
    }

    /// The import and its seconds. `query` starts with the kind of file.
    pub async fn send(&self, query: &str, path: &Path) -> anyhow::Result<(Value, f64)> {
        let file = ReaderStream::with_capacity(tokio::fs::File::open(path).await?, 1 << 20);
        let Call(request) = self.admin.request("POST", &format!("/v1/imports/{query}"));
        let started = Instant::now();
        let import = Call(request.body(reqwest::Body::wrap_stream(file))).send().await.expect(200);
        Ok((import, started.elapsed().as_secs_f64()))
    }

    pub async fn run(&self, through: Date) -> anyhow::Result<Run> {
        let (request, started) = (json!({"through": through, "backfill": true}), Instant::now());
        let run = self.admin.post("/v1/runs", request).await.expect(200);
        let seconds = started.elapsed().as_secs_f64();
        ensure!(run["failures"] == json!([]), "the run had failures: {run:#}");
        until_posted(&self.admin).await;
        let disbursements = run["disbursements"].as_f64().context("the run has no count")?;
        Ok(Run { seconds, seconds_until_posted: started.elapsed().as_secs_f64(), disbursements })
    }

    /// The reads to time, none of which has been made before. The statement is the longest one.
    pub async fn reads(&self, account: usize) -> [(&'static str, String); 4] {
        let disbursements = self.admin.list("/v1/disbursements").await;
        let longest = disbursements.iter().max_by_key(|row| row["order_count"].as_u64());
        let reference = longest.and_then(|row| row["reference"].as_str()).unwrap_or_default();
        [
            ("forecast", "/v1/forecast".to_owned()),
            ("report", "/v1/reports/yearly".to_owned()),
            ("history", format!("/v1/accounts/{account}/transactions?limit=100")),
            ("statement", format!("/v1/disbursements/{reference}/statement?limit=100")),
        ]
    }

    pub async fn read(&self, path: &str) -> anyhow::Result<f64> {
        let started = Instant::now();
        let reply = self.admin.get(path).await;
        let seconds = started.elapsed().as_secs_f64();
        ensure!(reply.status == 200, "{path}: {}", reply.text());
        Ok(seconds)
    }

    /// Once the last weekly merchants are paid, the payouts and the forecast must add up to the files.
    pub async fn check(&self, with_late_orders: bool) -> anyhow::Result<()> {
        let input = self.input;
        self.run(input.last_day_after(DAYS_UNTIL_ALL_PAID)).await?;
        let late = if with_late_orders { input.late_orders.written.sum } else { 0 };
        let ordered = input.orders.written.sum + input.next_day.written.sum + late;
        let report = self.admin.get("/v1/reports/yearly").await.expect(200);
        let paid = total(&report, "amount_disbursed")? + total(&report, "order_fees")?;
        ensure!(paid == ordered, "orders of {ordered} cents were paid as {paid}");

        let forecast = total(&self.admin.get("/v1/forecast").await.expect(200), "amount")?;
        let due = input.collections.written.sum;
        ensure!(forecast == due, "collections of {due} pence are forecast as {forecast}");
        Ok(())
    }
}

/// Waits until the ledger has every posting.
pub async fn until_posted(admin: &Client) {
    while admin.get("/v1/overview").await.expect(200)["pending_postings"] != 0 {
        tokio::time::sleep(POLL_EVERY).await;
    }
}

fn total(answer: &Value, field: &str) -> anyhow::Result<i64> {
    let rows = answer["data"].as_array().context("the answer has no data")?;
    let minor = |row: &Value| {
        let currency: Currency = row["currency"].as_str().unwrap_or_default().parse()?;
        Ok(Money::parse(row[field].as_str().unwrap_or_default(), currency)?.minor())
    };
    rows.iter().map(minor).sum()
}
