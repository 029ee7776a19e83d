//! `remit demo`: a stack with a year of invented trade in it. Each step can be repeated, so a
//! later start only adds the days since.

mod approvals;
mod bank;
mod books;
mod contracts;
mod invoices;
mod keys;

use std::{
    fs,
    io::ErrorKind,
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use jiff::{ToSpan, civil::Date};
use local::{
    LocalStack,
    up::{self, UpArgs},
};
use platform::input::today;
use proto::{common::AuditDigest, disbursement::Run};
use reqwest::StatusCode;
use serde_json::json;

use crate::{
    api::{Api, get, post},
    commands::{imports, payouts::REPORT},
    output::{Format, Output, counted, progress},
    samples,
    session::Session,
};

/// Marks a data folder as a demo's, and holds the day on which its history starts.
const MARKER: &str = "demo";
const EXPORTED_DAYS: i64 = 28;
const TRY_THIS: &str = r#"Try these in another terminal:

  PROGRAM statement latest
  PROGRAM merchants balance nettle_furniture
  PROGRAM adjustments
  PROGRAM bank reconcile
  PROGRAM books trial-balance
  PROGRAM invoices
  PROGRAM forecast --from today
  PROGRAM verify --digest DIGEST
  PROGRAM audit --action bank_file
  PROGRAM events --type disbursement.paid
  curl URL/pay_user -H 'Authorization: h56Zf2gRZBGTxi5iortR' -H 'X-User-Id: 1' \
    -H 'Content-Type: application/json' \
    -d '{"request_id": "try-1", "sender_id": "1", "recipient_id": "2", "amount": 5, "currency": "SGD"}'"#;

pub async fn run(folder: PathBuf, args: UpArgs, ca_cert: Option<&Path>) -> anyhow::Result<()> {
    let databases = [
        &args.auth_database_url,
        &args.payment_database_url,
        &args.disbursement_database_url,
        &args.import_database_url,
    ];
    ensure!(
        databases.into_iter().flatten().all(|url| url.expose().is_empty()),
        "the demo keeps its invented data in a Postgres of its own: unset the database URLs"
    );
    let first_day = claim(&folder)?;
    let fill = async |stack: LocalStack| {
        let api = Api::new(stack.url.parse()?, stack.admin_key.clone(), ca_cert)?;
        let mut session = Session { api, out: Output::new(Format::Table) };
        let today = today();
        import(&mut session, first_day, today).await?;
        import_shop_export(&mut session, today).await?;
        contracts::dispute_an_order(&session.api, first_day).await?;
        invoices::describe_the_parties(&session.api).await?;
        pay_out(&mut session, today).await?;
        contracts::cancel_an_order(&session.api).await?;
        bank::pay(&mut session, first_day, today).await?;
        transfer(&mut session).await?;
        split_and_set_aside(&mut session).await?;
        books::close(&mut session, today).await?;
        invoices::issue(&mut session).await?;
        session.out.line("")?;
        session.table(get(&["reports", "yearly"]), &REPORT).await?;
        keys::hand_out(&mut session).await?;
        anyhow::Ok(())
    };
    let args = UpArgs { demo: true, ..args };
    let mut out = Output::new(Format::Table);
    let Some(required) = args.approvals.clone().filter(|words| !words.trim().is_empty()) else {
        let fill_and_announce = async |stack: LocalStack| {
            fill(stack.clone()).await?;
            announce(&mut out, &stack, ca_cert).await
        };
        return up::run(folder, args, fill_and_announce).await;
    };

    // One person writes the history, so approvals are switched on only after it.
    if !up::run_once(&folder, &UpArgs { approvals: None, ..args.clone() }, fill).await? {
        return Ok(());
    }
    let ask = async |stack: LocalStack| {
        let api = |key| Api::new(stack.url.parse()?, key, ca_cert);
        let first_admin = api(stack.admin_key.clone())?;
        let requester = approvals::hire(&first_admin, "demo-requester").await?;
        let approver = approvals::hire(&first_admin, "demo-approver").await?;
        let waiting = approvals::ask(&api(requester.clone())?, &required).await?;
        out.line("")?;
        out.line(format!("See Approvals in the console: {waiting} waiting for demo-approver."))?;
        out.line(format!("  demo-requester  {}", requester.expose()))?;
        out.line(format!("  demo-approver   {}", approver.expose()))?;
        announce(&mut out, &stack, ca_cert).await
    };
    up::run(folder, args, ask).await
}

/// Gives the first day of this demo's history.
fn claim(folder: &Path) -> anyhow::Result<Date> {
    let marker = folder.join(MARKER);
    let place = folder.display();
    let unusable = || format!("cannot use {place} as the data folder");
    match fs::read_to_string(&marker) {
        Err(error) if error.kind() == ErrorKind::NotFound => {}
        stored => return stored.with_context(unusable)?.trim().parse().with_context(unusable),
    }
    ensure!(
        !folder.join(local::ADMIN_KEY).exists(),
        "{place} holds a stack that is not a demo: give the demo another --data-dir"
    );
    let first_day = samples::first_day(today());
    fs::DirBuilder::new().recursive(true).mode(0o700).create(folder).with_context(unusable)?;
    fs::write(marker, format!("{first_day}\n")).with_context(unusable)?;
    Ok(first_day)
}

async fn import(session: &mut Session, first_day: Date, today: Date) -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let mut files = samples::write_set(folder.path(), first_day, today)?;
    files.push(contracts::add_shops(&session.api, folder.path(), first_day, today).await?);
    for sample in files {
        let options = imports::Options::default();
        let import = imports::upload(&session.api, sample.kind, &sample.path, &options).await?;
        let import = imports::finish(&session.api, import).await?;
        session.out.line(format!("Imported {}", imports::summary(&import)))?;
    }
    Ok(())
}

/// Each start sends the latest weeks, so the exports overlap as real ones do.
async fn import_shop_export(session: &mut Session, today: Date) -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("orders_export.csv");
    let days = today.saturating_sub(EXPORTED_DAYS.days())..=today.yesterday()?;
    samples::ShopExport { days, orders_per_day: 4 }.write(fs::File::create(&path)?)?;
    let options = imports::Options::of_shop("shopify", "alder_cycles");
    let import = imports::upload(&session.api, "orders", &path, &options).await?;
    let import = imports::finish(&session.api, import).await?;
    Ok(session.out.line(format!("Imported a Shopify export, {}", imports::summary(&import)))?)
}

async fn pay_out(session: &mut Session, today: Date) -> anyhow::Result<()> {
    let spinner = progress("Running the payouts", None);
    let request = post(&["runs"]).with(json!({"through": today, "backfill": true}));
    let run: Run = session.api.call(request).await?;
    drop(spinner);
    ensure!(run.failures.is_empty(), "the payout run failed: {:?}", run.failures);
    let made = counted(run.disbursements, "new disbursement");
    Ok(session.out.line(format!("Ran the payouts through {today}: {made}"))?)
}

/// Between accounts of its own, so that users 1 and 2 keep their opening balances.
async fn transfer(session: &mut Session) -> anyhow::Result<()> {
    let (sender, recipient, amount) = ("studio", "printworks", "120.50");
    for id in [sender, recipient] {
        let open = post(&["accounts"]).with(json!({"id": id, "currency": "EUR"}));
        session.api.unless(&[StatusCode::CONFLICT], open).await?;
    }
    let deposit = post(&["accounts", sender, "deposits"]).with(json!({"amount": "2500.00"}));
    session.api.send(deposit.once("demo-deposit")).await?;
    let transfer = post(&["transfers"]).with(json!({
        "sender_id": sender,
        "recipient_id": recipient,
        "amount": amount,
        "currency": "EUR",
        "message": "Posters for the spring fair",
    }));
    session.api.send(transfer.once("demo-transfer")).await?;
    Ok(session.out.line(format!("Account {sender} has paid {recipient} {amount} EUR"))?)
}

/// An atomic batch in which the second transfer spends the first, and a pending transfer.
async fn split_and_set_aside(session: &mut Session) -> anyhow::Result<()> {
    let open = post(&["accounts"]).with(json!({"id": "illustrator", "currency": "EUR"}));
    session.api.unless(&[StatusCode::CONFLICT], open).await?;
    let transfer = |sender: &str, recipient: &str, amount: &str, message: &str| {
        json!({
            "request_id": format!("demo-{recipient}"),
            "sender_id": sender,
            "recipient_id": recipient,
            "amount": amount,
            "currency": "EUR",
            "message": message,
        })
    };
    let split = [
        transfer("studio", "illustrator", "400.00", "Catalogue, with printing"),
        transfer("illustrator", "printworks", "150.00", "Printing the catalogue"),
    ];
    let batch = json!({"transfers": split, "atomic": true});
    session.api.send(post(&["transfers", "batch"]).with(batch)).await?;

    let deposit = transfer("studio", "printworks", "300.00", "Deposit for the autumn banners");
    let pending = post(&["transfers"]).with(deposit).with(json!({"pending": true}));
    session.api.send(pending.once("demo-printworks")).await?;
    Ok(session.out.line("Account studio has split a payment, and made a pending transfer")?)
}

async fn announce(
    out: &mut Output,
    stack: &LocalStack,
    ca_cert: Option<&Path>,
) -> anyhow::Result<()> {
    let api = Api::new(stack.url.parse()?, stack.admin_key.clone(), ca_cert)?;
    let AuditDigest { digest, .. } = api.call(get(&["audit", "digest"])).await?;
    let (url, key) = (&stack.url, stack.admin_key.expose());
    // After `make demo`, it is not on the PATH.
    let program = std::env::args_os().next().unwrap_or_default().display().to_string();
    let text = format!(
        "\nThe demo is up. Stop it with Ctrl-C.\n\n  Console    {url}\n  API docs   {url}/docs\n  \
         Admin key  {key}\n  Data       {}\n\n{}",
        stack.data_dir.display(),
        TRY_THIS.replace("URL", url).replace("DIGEST", &digest).replace("PROGRAM", &program),
    );
    Ok(text.lines().try_for_each(|line| out.line(line))?)
}
