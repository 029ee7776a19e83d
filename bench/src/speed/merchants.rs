//! The same day's work, and the work that covers everyone, with ten times the merchants.

pub mod console;

use std::{fmt::Write, time::Instant};

use anyhow::{Context, ensure};
use jiff::{ToSpan, civil::Date};
use money::Currency;
use serde_json::{Value, json};
use testkit::{Client, Reply, Stack};

use super::{Figures, files::until_posted, memory};

/// The smaller stack has a tenth as many.
pub const MERCHANTS: u32 = 50_000;
const ORDERS_A_DAY: u32 = 500;
/// Each figure of a day's work is the median of this many days.
const DAYS: i64 = 7;
const FIRST_DAY: Date = Date::constant(2024, 12, 2);
const MONTH: &str = "2024-12";
const DEBTOR_IBAN: &str = "DE89370400440532013000";
const OTHER_REPORTS: [&str; 9] = [
    "yearly",
    "monthly",
    "trial-balance?as_of=2024-12-31",
    "balances?from=2024-12-01&to=2024-12-31",
    "cover?as_of=2024-12-31",
    "receivables?as_of=2024-12-31",
    "revenue?year=2024",
    "sellers?year=2024",
    "vat?year=2024",
];
const LISTS: [&str; 4] = ["merchants", "orders", "disbursements", "monthly-fees"];

pub async fn measure(remit: &str, merchants: u32) -> anyhow::Result<Figures> {
    let mut figures = Figures::new();
    for (scale, merchants) in [("", merchants / 10), ("10x ", merchants)] {
        eprintln!("{merchants} merchants");
        let stack = Stack::start_afresh(remit, &[], &[]).await;
        stack.until_ready().await;
        let mut market = Marketplace { admin: &stack.admin, merchants, times: Vec::new() };
        market.start_trading().await?;
        for day in 1..=DAYS {
            market.one_more_day(FIRST_DAY + day.days()).await?;
        }
        market.end_month().await?;
        market.read_reports().await?;
        market.times.extend(console::times(&stack).await?);

        let mut own = market.medians();
        own.insert("peak MiB".to_owned(), memory::largest(&stack, "VmHWM")?);
        for (name, value) in own {
            eprintln!("  {name:<44}{value:>12.4}");
            figures.insert(format!("{scale}merchants: {name}"), value);
        }
    }
    Ok(figures)
}

struct Marketplace<'a> {
    admin: &'a Client,
    merchants: u32,
    /// What was timed, and its seconds.
    times: Vec<(&'static str, f64)>,
}

impl Marketplace<'_> {
    /// Each merchant sells once, and is paid.
    async fn start_trading(&mut self) -> anyhow::Result<()> {
        let admin = self.admin;
        let mut file = "reference,email,live_on,disbursement_frequency,minimum_monthly_fee,iban,\
                        vat_rate,legal_name,street,postcode,city,country\n"
            .to_owned();
        for shop in 0..self.merchants {
            let address = format!("Shop {shop} GmbH,Marktplatz 1,10115,Berlin,DE");
            writeln!(file, "shop{shop},,{FIRST_DAY},DAILY,5,{},0.19,{address}", iban(shop))?;
        }
        let import = self.time("import", admin.import("merchants", "", file)).await;
        ensure!(import["accepted"] == self.merchants, "not every merchant went in: {import:#}");
        let file = orders(0..self.merchants, FIRST_DAY)?;
        self.time("import orders", admin.import("orders", "", file)).await;

        let payout_day = FIRST_DAY.tomorrow()?;
        let run = self.run("full run", payout_day).await;
        ensure!(run["disbursements"] == self.merchants, "not everyone was paid: {run:#}");
        self.pay(payout_day).await;
        let verify = self.time("verify", admin.get("/v1/audit/verify")).await;
        ensure!(verify["ok"] == true, "verify failed: {verify:#}");
        Ok(())
    }

    async fn one_more_day(&mut self, day: Date) -> anyhow::Result<()> {
        let (admin, merchants) = (self.admin, self.merchants);
        let first = u32::from(day.day().unsigned_abs());
        let shops = (0..ORDERS_A_DAY).map(|n| (first + n * (merchants / ORDERS_A_DAY)) % merchants);
        admin.import("orders", "", orders(shops, day)?).await.expect(200);
        let payout_day = day.tomorrow()?;
        let run = self.run("day's run", payout_day).await;
        ensure!(run["disbursements"] == ORDERS_A_DAY, "the day was not paid: {run:#}");

        let overview = self.time("overview", admin.get("/v1/overview")).await;
        ensure!(overview["merchants"] == merchants, "the overview is wrong: {overview:#}");
        let request = json!({
            "from": payout_day, "to": payout_day, "dry_run": true,
            "debtor_name": "Bench", "debtor_iban": DEBTOR_IBAN,
        });
        let preview = self.time("preview", admin.post("/v1/bank-files", request)).await;
        ensure!(preview["count"] == ORDERS_A_DAY, "the preview has {} payments", preview["count"]);
        for list in LISTS {
            self.time("list", admin.get(&format!("/v1/{list}"))).await;
        }
        self.pay(payout_day).await;
        Ok(())
    }

    async fn read_reports(&mut self) -> anyhow::Result<()> {
        let admin = self.admin;
        for report in OTHER_REPORTS {
            admin.get(&format!("/v1/reports/{report}")).await.expect(200);
        }
        let report = self.time("report", admin.get("/v1/reports/merchants")).await;
        let rows = report["data"].as_array().context("the report has no data")?.len();
        ensure!(rows == self.merchants as usize, "the report by merchant has {rows} rows");
        Ok(())
    }

    async fn end_month(&mut self) -> anyhow::Result<()> {
        let admin = self.admin;
        self.run("run to month's end", FIRST_DAY.last_of_month()).await;
        let close = format!("/v1/periods/{MONTH}/close");
        self.time("close", admin.post(&close, json!({"confirm": true}))).await;
        until_posted(admin).await;

        let company = json!({
            "name": "Bench GmbH", "street": "Hauptstrasse 1", "postcode": "10115", "city": "Berlin",
            "country": "DE", "vat_id": "DE136695976",
        });
        admin.request("PUT", "/v1/company").json(&company).send().await.expect(200);
        let invoicing = admin.post("/v1/invoices", json!({"month": MONTH}));
        let invoiced = self.time("invoicing", invoicing).await;
        let issued = &invoiced["issued"];
        ensure!(*issued == self.merchants, "{issued} invoices were issued");
        until_posted(admin).await;
        let verify = admin.get("/v1/audit/verify").await.expect(200);
        ensure!(verify["ok"] == true, "verify failed: {verify:#}");
        Ok(())
    }

    async fn run(&mut self, name: &'static str, through: Date) -> Value {
        let admin = self.admin;
        let run = self.time(name, admin.post("/v1/runs", json!({"through": through}))).await;
        until_posted(admin).await;
        run
    }

    async fn pay(&self, day: Date) {
        let request =
            json!({"method": "processor", "paid_on": day, "note": "Paid", "from": day, "to": day});
        self.admin.post_once("/v1/external-payments", &day.to_string(), request).await.expect(201);
        until_posted(self.admin).await;
    }

    async fn time(&mut self, name: &'static str, call: impl Future<Output = Reply>) -> Value {
        let started = Instant::now();
        let reply = call.await;
        self.times.push((name, started.elapsed().as_secs_f64()));
        // A preview is answered as its file would be.
        reply.expect(if name == "preview" { 201 } else { 200 })
    }

    fn medians(mut self) -> Figures {
        self.times.sort_by(|a, b| a.0.cmp(b.0).then(a.1.total_cmp(&b.1)));
        let each_name = self.times.chunk_by(|a, b| a.0 == b.0);
        let middles = each_name.map(|times| times[times.len() / 2]);
        middles.map(|(name, seconds)| (format!("{name} s"), seconds)).collect()
    }
}

/// One order for each of the shops.
fn orders(shops: impl Iterator<Item = u32>, day: Date) -> anyhow::Result<String> {
    let mut file = "id,merchant_reference,amount,created_at\n".to_owned();
    for shop in shops {
        let amount = Currency::EUR.format(1000 + i64::from(shop) * 7919 % 49_999);
        writeln!(file, "{day}-{shop},shop{shop},{amount},{day}")?;
    }
    Ok(file)
}

/// A German one. In its check digits, `DE00` counts as 131400.
fn iban(shop: u32) -> String {
    let account = 37_040_044 * 10_u128.pow(10) + u128::from(shop);
    format!("DE{:02}{account}", 98 - (account * 1_000_000 + 131_400) % 97)
}
