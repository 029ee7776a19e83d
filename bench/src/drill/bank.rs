//! A bank file of all that is pending, and the statement that a bank would answer it with.

use std::fmt::Write;

use anyhow::{Context, Result, ensure};
use reqwest::StatusCode;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::api::{Api, cents, euros};

pub const IBAN: &str = "DE89370400440532013000";

#[derive(Deserialize)]
pub struct File {
    pub id: String,
    execution_date: String,
    total: String,
    pub payments: Vec<Payment>,
}

#[derive(Deserialize)]
pub struct Payment {
    pub end_to_end_id: String,
    pub merchant_reference: String,
    pub amount: String,
    pub disbursements: Vec<String>,
}

pub fn request() -> Value {
    json!({
        "from": "2000-01-01", "to": "2999-01-01", "combine": true,
        "debtor_name": "Drill", "debtor_iban": IBAN,
    })
}

/// One combined payment for each merchant.
pub async fn make_file(api: &Api) -> Result<File> {
    let file: File = api.post_once("/v1/bank-files", "file", &request()).await?;
    println!("Made a bank file of {} payments, {} EUR", file.payments.len(), file.total);
    Ok(file)
}

pub async fn expect_no_file(api: &Api, status: StatusCode, code: &str) -> Result<()> {
    let answer = api.post_once::<Value>("/v1/bank-files", "another", &request()).await;
    let refusal = format!("{:#}", answer.err().context("a second bank file was made")?);
    ensure!(refusal.contains(status.as_str()) && refusal.contains(code), "{refusal}");
    println!("Another file is refused: {code}");
    Ok(())
}

impl File {
    /// Imports a statement that debits each payment, and leaves the account empty.
    pub async fn debit(&self, api: &Api) -> Result<()> {
        self.debit_from(api, cents(&self.total)?).await
    }

    /// The same for an account that held `opening` cents.
    pub async fn debit_from(&self, api: &Api, opening: i64) -> Result<()> {
        let day = format!("<Dt>{}</Dt>", self.execution_date);
        let amount = |cents, direction| {
            format!("<Amt Ccy=\"EUR\">{}</Amt><CdtDbtInd>{direction}</CdtDbtInd>", euros(cents))
        };
        let mut xml =
            format!("<Document><BkToCstmrStmt><Stmt><Acct><Id><IBAN>{IBAN}</IBAN></Id></Acct>");
        for (kind, balance) in [("OPBD", opening), ("CLBD", opening - cents(&self.total)?)] {
            let kind = format!("<Tp><CdOrPrtry><Cd>{kind}</Cd></CdOrPrtry></Tp>");
            write!(xml, "<Bal>{kind}{}<Dt>{day}</Dt></Bal>", amount(balance, "CRDT"))?;
        }
        for payment in &self.payments {
            write!(
                xml,
                "<Ntry>{}<Sts>BOOK</Sts><BookgDt>{day}</BookgDt><NtryDtls><TxDtls><Refs>\
                 <EndToEndId>{}</EndToEndId></Refs></TxDtls></NtryDtls></Ntry>",
                amount(cents(&payment.amount)?, "DBIT"),
                payment.end_to_end_id
            )?;
        }
        xml.push_str("</Stmt></BkToCstmrStmt></Document>");
        let import: Value = api.upload("bank-statements", &xml).await?;
        ensure!(import["status"] == "completed", "the statement was not taken: {import}");
        Ok(())
    }
}
