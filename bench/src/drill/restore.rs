//! Backups are restored: all four databases onto empty volumes, and then one at a time to an older
//! point than the others, and last all four to before a bank file.

use std::time::Instant;

use anyhow::{Result, ensure};
use reqwest::StatusCode;
use serde_json::{Value, json};

use crate::{
    api::{Api, Retries},
    bank,
    load::Load,
    payouts::Disbursement,
    stack::Stack,
};

const NEWER_DAYS: i64 = 3;
const NEWER_TRANSFERS: usize = 20;

pub async fn run() -> Result<()> {
    let stack = Stack::start(&[]).await?;
    let folder = |name| stack.scratch.join(name).display().to_string();
    let (busy, older) = (folder("busy"), folder("older"));
    let load = Load::prepare(stack.api(Retries::UntilAnswered).await?, 1).await?;

    load.during(stack.run(&["backup", &busy])).await?;
    println!("Slowest transfer during a backup: {:.0?}", load.transfers.longest_wait.get());
    load.settle().await?;
    stack.run(&["backup", &older]).await?;

    println!("-- All four databases, onto empty volumes");
    let disbursements = load.check().await?;
    stack.run(&["down", "--volumes"]).await?;
    stack.run(&["up"]).await?;
    let started = Instant::now();
    stack.run(&["restore", &older]).await?;
    println!("Restored in {:.0?}", started.elapsed());
    expect_books(&load, &disbursements).await?;

    let older_days = load.payouts.days.get();
    let disbursements = add_days(&load).await?;

    println!("-- The ledger alone, to an older point");
    stack.run(&["restore", &older, "payment"]).await?;
    expect_verify_to_fail(&load).await?;
    println!("Reposted: {}", load.api.post::<Value>("/v1/audit/repost", &json!({})).await?);
    expect_books(&load, &disbursements).await?;

    println!("-- The disbursements alone, to an older point");
    for _ in 0..NEWER_TRANSFERS {
        load.transfers.send_one(&load.api).await?;
    }
    stack.run(&["restore", &older, "disbursement"]).await?;
    expect_verify_to_fail(&load).await?;
    load.payouts.days.set(older_days);
    add_days(&load).await?;
    expect_books(&load, &disbursements).await?;

    println!("-- The backup that was taken under load");
    stack.run(&["restore", &busy]).await?;
    let verification = load.api.verify().await?;
    ensure!(verification.ok, "verify failed: {:?}", verification.failed_checks());
    println!("Verify is ok");

    println!("-- All four databases, to before a bank file that the bank has paid");
    lose_a_bank_file(&stack, &load.api, &folder("unpaid")).await
}

async fn lose_a_bank_file(stack: &Stack, api: &Api, backup: &str) -> Result<()> {
    let confirm = async || api.post::<Value>("/v1/audit/confirm-restore", &json!({})).await;
    confirm().await?;
    stack.run(&["backup", backup]).await?;
    let file = bank::make_file(api).await?;
    stack.run(&["restore", backup]).await?;

    bank::expect_no_file(api, StatusCode::CONFLICT, "restored").await?;
    file.debit(api).await?;
    println!("Confirmed: {}", confirm().await?);
    bank::expect_no_file(api, StatusCode::UNPROCESSABLE_ENTITY, "nothing_to_pay").await?;
    let all: Vec<Value> = api.list("/v1/disbursements").await?;
    ensure!(all.iter().all(|one| one["status"] == "paid"), "a disbursement is not paid");
    let verification = api.verify().await?;
    ensure!(verification.ok, "verify failed: {:?}", verification.failed_checks());
    println!("The statement has marked all {} disbursements paid, and verify is ok", all.len());
    Ok(())
}

async fn add_days(load: &Load) -> Result<Vec<Disbursement>> {
    for _ in 0..NEWER_DAYS {
        load.payouts.import_next_day(&load.api).await?;
    }
    load.payouts.run(&load.api, 2).await?;
    load.check().await
}

async fn expect_books(load: &Load, expected: &[Disbursement]) -> Result<()> {
    ensure!(load.check().await? == expected, "the disbursements differ from those made before");
    Ok(())
}

async fn expect_verify_to_fail(load: &Load) -> Result<()> {
    let verification = load.api.verify().await?;
    ensure!(!verification.ok, "verify did not notice the restore");
    println!("Verify caught it: {:?}", verification.failed_checks());
    Ok(())
}
