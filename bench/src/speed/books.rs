//! The trial balance and one month's journal, with one month of history before it and with ten.

use std::{fmt::Write, time::Instant};

use anyhow::ensure;
use jiff::{ToSpan, civil::Date};
use money::{Currency, Money};
use serde_json::json;
use testkit::{Client, Stack};

use super::{Figures, memory};

/// Each has a payout a day, of five legs or more, for eleven months.
pub const MERCHANTS: u32 = 700;
const MONTH: Date = Date::constant(2024, 12, 1);
const DAYS: &str = "from=2024-12-01&to=2024-12-31";
/// Each figure is the median of this many reads.
const READS: usize = 7;

pub async fn measure(remit: &str, merchants: u32) -> anyhow::Result<Figures> {
    let mut figures = Figures::new();
    let mut note = |name: String, value: f64| {
        eprintln!("  {name:<28}{value:>12.4}");
        figures.insert(name, value);
    };
    for (scale, months_before) in [("", 1), ("10x ", 10)] {
        eprintln!("The books of {merchants} merchants; months of history: {months_before}");
        let stack = Stack::start_afresh(remit, &[], &[]).await;
        stack.until_ready().await;
        let admin = &stack.admin;
        pay_out(admin, merchants, MONTH - months_before.months()).await?;
        let started = Instant::now();
        admin.post("/v1/periods/2024-12/close", json!({})).await.expect(200);
        note(format!("{scale}close s"), started.elapsed().as_secs_f64());

        for (name, path) in [
            ("trial balance", "/v1/reports/trial-balance?as_of=2024-12-31".to_owned()),
            ("journal", format!("/v1/journal?{DAYS}&format=csv")),
            ("summary", format!("/v1/journal?{DAYS}&summary=true")),
        ] {
            note(format!("{scale}{name} s"), median_seconds(admin, &path).await?);
        }
        if months_before > 1 {
            let started = Instant::now();
            let legs = whole_journal(admin).await?;
            note("whole journal s".into(), started.elapsed().as_secs_f64());
            note("whole journal legs".into(), legs.into());
            for format in ["json", "ledger"] {
                download(admin, &format!("/v1/journal?format={format}"), |_| Ok(())).await?;
            }
            note("whole journal peak MiB".into(), memory::largest(&stack, "VmHWM")?);
        }
    }
    Ok(figures)
}

/// One order for each merchant and day, from `first_day` through the month.
async fn pay_out(admin: &Client, merchants: u32, first_day: Date) -> anyhow::Result<()> {
    let mut file = "reference,email,live_on,disbursement_frequency,minimum_monthly_fee,vat_rate,\
                    reserve_rate,reserve_days\n"
        .to_owned();
    for shop in 0..merchants {
        writeln!(file, "shop{shop},,{first_day},DAILY,90,0.21,0.1,30")?;
    }
    let import = admin.import("merchants", "", file).await.expect(200);
    ensure!(import["accepted"] == merchants, "not every merchant was accepted: {import:#}");

    let last_day = MONTH.last_of_month();
    let mut file = "id,merchant_reference,amount,created_at\n".to_owned();
    let days = first_day.series(1.day()).take_while(|day| *day <= last_day);
    let orders = days.flat_map(|day| (0..merchants).map(move |shop| (day, shop)));
    for (number, (day, shop)) in (0_i64..).zip(orders) {
        let amount = Currency::EUR.format(1000 + number * 7919 % 49_999);
        writeln!(file, "o{number},shop{shop},{amount},{day}")?;
    }
    admin.import("orders", "", file).await.expect(200);
    admin.post("/v1/runs", json!({"through": last_day, "backfill": true})).await.expect(200);
    Ok(())
}

async fn median_seconds(admin: &Client, path: &str) -> anyhow::Result<f64> {
    let mut times = Vec::new();
    for _ in 0..READS {
        let started = Instant::now();
        download(admin, path, |_| Ok(())).await?;
        times.push(started.elapsed());
    }
    times.sort();
    Ok(times[READS / 2].as_secs_f64())
}

/// Counts its legs, whose debits and credits must be equal.
async fn whole_journal(admin: &Client) -> anyhow::Result<u32> {
    let (mut legs, mut sum, mut rest) = (0, 0, String::new());
    let cents = |amount: &str| Money::parse(amount, Currency::EUR).map(Money::minor);
    download(admin, "/v1/journal?format=csv", |piece| {
        rest += str::from_utf8(piece)?;
        let whole_lines = rest.rfind('\n').map_or(0, |end| end + 1);
        for line in rest[..whole_lines].lines().filter(|line| !line.starts_with("date,")) {
            let cells: Vec<&str> = line.split(',').collect();
            sum += cents(cells[8])? - cents(cells[7])?;
            legs += 1;
        }
        rest.drain(..whole_lines);
        Ok(())
    })
    .await?;
    ensure!(legs > 0 && sum == 0, "the journal's {legs} legs come to {sum} cents");
    Ok(legs)
}

async fn download(
    admin: &Client,
    path: &str,
    mut take: impl FnMut(&[u8]) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let mut answer = admin.request("GET", path).0.send().await?.error_for_status()?;
    while let Some(piece) = answer.chunk().await? {
        take(&piece)?;
    }
    Ok(())
}
