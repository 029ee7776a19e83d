//! A statement that debits each of so many payments, on a stack of its own.

use std::{
    fmt::Write as _,
    fs::File,
    io::{BufWriter, Write},
    path::Path,
};

use anyhow::{Context, ensure};
use jiff::{ToSpan, civil::Date};
use money::{Currency, Money};
use serde_json::{Value, json};
use testkit::Client;

use super::{Figures, Round, files::Files, memory};

const IBAN: &str = "DE89370400440532013000";
const FIRST_DAY: Date = Date::constant(2024, 1, 1);
/// Each has one payout a day.
const MERCHANTS: usize = 1000;

struct Debit {
    payment: Value,
    message_id: Value,
    cents: i64,
}

impl Round<'_> {
    /// `name` starts the names of its figures.
    pub async fn statement(mut self, name: &str, entries: usize) -> anyhow::Result<Figures> {
        let admin = self.stack.admin.clone();
        make_payouts(&admin, entries).await?;
        let debits = pay(&admin, entries).await?;
        let folder = tempfile::Builder::new().prefix("remit-bench-").tempdir()?;
        let path = folder.path().join("statement.xml");
        write_statement(&path, &debits)?;
        self.verify().await?;

        let files = Files::new(&self.stack, self.input);
        let (import, seconds) = files.send("bank-statements?wait=true", &path).await?;
        self.note(&format!("{name} s"), seconds);
        self.note(&format!("{name} peak MiB"), memory::largest(&self.stack, "VmHWM")?);

        ensure!(import["accepted"] == entries, "not every entry was accepted: {import:#}");
        for list in ["/v1/disbursements?status=sent", "/v1/bank-entries?status=unmatched"] {
            ensure!(admin.list(list).await.is_empty(), "{list} is not empty");
        }
        self.verify().await?;
        self.figures.retain(|figure, _| figure.starts_with(name));
        Ok(self.figures)
    }
}

async fn make_payouts(admin: &Client, count: usize) -> anyhow::Result<()> {
    let mut merchants =
        "reference,email,live_on,disbursement_frequency,minimum_monthly_fee,iban\n".to_owned();
    for shop in 0..MERCHANTS {
        writeln!(merchants, "shop{shop},,{FIRST_DAY},DAILY,0,{IBAN}")?;
    }
    let day = |order: usize| FIRST_DAY + ((order / MERCHANTS) as i64).days();
    let mut orders = "id,merchant_reference,amount,created_at\n".to_owned();
    for order in 0..count {
        let amount = Currency::EUR.format((100 + order * 7919 % 50_000) as i64);
        writeln!(orders, "o{order},shop{},{amount},{}", order % MERCHANTS, day(order))?;
    }
    admin.import("merchants", "", merchants).await.expect(200);
    admin.import("orders", "", orders).await.expect(200);
    admin.post("/v1/runs", json!({"through": day(count), "backfill": true})).await.expect(200);
    Ok(())
}

/// Makes as many files as it takes.
async fn pay(admin: &Client, count: usize) -> anyhow::Result<Vec<Debit>> {
    let request =
        json!({"from": FIRST_DAY, "to": "2025-01-01", "debtor_name": "Bench", "debtor_iban": IBAN});
    let mut debits = Vec::new();
    while debits.len() < count {
        let key = debits.len().to_string();
        let file = admin.post_once("/v1/bank-files", &key, request.clone()).await.expect(201);
        let id = file["id"].as_str().context("the file has no id")?;
        for payment in admin.list(&format!("/v1/bank-files/{id}/payments")).await {
            let amount = Money::parse(text(&payment["amount"]), Currency::EUR)?;
            debits.push(Debit {
                payment,
                message_id: file["message_id"].clone(),
                cents: amount.minor(),
            });
        }
    }
    Ok(debits)
}

/// A camt.053 with what banks usually say of each debit: both ids, the payee and the text.
fn write_statement(path: &Path, debits: &[Debit]) -> anyhow::Result<()> {
    let day = "<Dt>2025-01-02</Dt>";
    let amount = |cents: i64, direction| {
        let amount = Currency::EUR.format(cents);
        format!("<Amt Ccy=\"EUR\">{amount}</Amt><CdtDbtInd>{direction}</CdtDbtInd>")
    };
    let mut out = BufWriter::new(File::create(path)?);
    write!(out, "<Document><BkToCstmrStmt><Stmt><Acct><Id><IBAN>{IBAN}</IBAN></Id></Acct>")?;
    for (kind, balance) in [("OPBD", debits.iter().map(|debit| debit.cents).sum()), ("CLBD", 0)] {
        let kind = format!("<Tp><CdOrPrtry><Cd>{kind}</Cd></CdOrPrtry></Tp>");
        write!(out, "<Bal>{kind}{}<Dt>{day}</Dt></Bal>", amount(balance, "CRDT"))?;
    }
    for (number, Debit { payment, message_id, cents }) in debits.iter().enumerate() {
        writeln!(
            out,
            "<Ntry>{}<Sts><Cd>BOOK</Cd></Sts><BookgDt>{day}</BookgDt>\
             <AcctSvcrRef>B{number:015}</AcctSvcrRef><NtryDtls><TxDtls><Refs>\
             <PmtInfId>{}</PmtInfId><EndToEndId>{}</EndToEndId></Refs>\
             <RltdPties><Cdtr><Pty><Nm>{}</Nm></Pty></Cdtr>\
             <CdtrAcct><Id><IBAN>{IBAN}</IBAN></Id></CdtrAcct></RltdPties>\
             <RmtInf><Ustrd>{} payout</Ustrd></RmtInf></TxDtls></NtryDtls></Ntry>",
            amount(*cents, "DBIT"),
            text(message_id),
            text(&payment["end_to_end_id"]),
            text(&payment["merchant_reference"]),
            text(&payment["disbursements"][0]),
        )?;
    }
    write!(out, "</Stmt></BkToCstmrStmt></Document>")?;
    out.flush()?;
    Ok(out.get_ref().sync_all()?)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
