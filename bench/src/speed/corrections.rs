//! A file of refunds and a file of adjustments, against a file of as many orders.

use std::{fmt::Write, time::Instant};

use anyhow::ensure;
use jiff::{ToSpan, civil::Date};
use money::Currency;
use testkit::Stack;

use super::{Figures, memory};

const ROWS: u32 = 200_000;
const MERCHANTS: u32 = 50;
const DAYS: u32 = 100;
const FIRST_DAY: Date = Date::constant(2024, 1, 1);

pub async fn measure(remit: &str) -> anyhow::Result<Figures> {
    eprintln!("{ROWS} orders, refunds and adjustments");
    let stack = Stack::start_afresh(remit, &[], &[]).await;
    stack.until_ready().await;
    let mut merchants =
        "reference,email,live_on,disbursement_frequency,minimum_monthly_fee\n".to_owned();
    for shop in 0..MERCHANTS {
        writeln!(merchants, "shop{shop},,{FIRST_DAY},DAILY,0")?;
    }
    stack.admin.import("merchants", "", merchants).await.expect(200);

    let mut figures = Figures::new();
    for (kind, file) in files()? {
        let started = Instant::now();
        let import = stack.admin.import(kind, "", file).await.expect(200);
        figures.insert(format!("corrections: {kind} s"), started.elapsed().as_secs_f64());
        ensure!(import["accepted"] == ROWS, "not every row was accepted: {import:#}");
    }
    figures.insert("corrections: peak MiB".to_owned(), memory::largest(&stack, "VmHWM")?);
    let verify = stack.admin.settled_verify().await;
    ensure!(verify["ok"] == true, "verify failed: {verify:#}");
    Ok(figures)
}

/// Each order is refunded in part. Half of the adjustments are chargebacks, and half are fees.
fn files() -> anyhow::Result<[(&'static str, String); 3]> {
    let mut orders = "id,merchant_reference,amount,created_at\n".to_owned();
    let mut refunds = "id,order_id,amount,created_at\n".to_owned();
    let mut adjustments = "id,merchant_reference,kind,amount,reason,date,order_id\n".to_owned();
    for row in 0..ROWS {
        let (shop, day) = (row % MERCHANTS, FIRST_DAY + i64::from(row * DAYS / ROWS).days());
        let (order, own) = (scattered(row), scattered(ROWS + row));
        let amount = Currency::EUR.format(1000 + i64::from(row) * 7919 % 49_999);
        writeln!(orders, "o{order},shop{shop},{amount},{day}")?;
        writeln!(refunds, "r{own},o{order},2.50,{day}")?;
        if row.is_multiple_of(2) {
            writeln!(adjustments, "a{own},shop{shop},chargeback,-2.50,Disputed,{day},o{order}")?;
        } else {
            writeln!(adjustments, "a{own},shop{shop},fee,-2.50,Express listing,{day},")?;
        }
    }
    Ok([("orders", orders), ("refunds", refunds), ("adjustments", adjustments)])
}

/// A different id for each number, in no order.
fn scattered(number: u32) -> String {
    format!("{:016x}", u64::from(number).wrapping_mul(0x9E37_79B9_7F4A_7C15))
}
