//! The demo's bank: it takes a file, and answers with a statement.

use std::fs;

use anyhow::Context;
use jiff::{ToSpan, civil::Date};
use money::{Currency, Money};
use proto::disbursement::{
    BankEntryList, BankFile, BankPayment, BankStatementList, PayingAccount, PayingAccountList,
};
use reqwest::StatusCode;
use serde_json::json;

use crate::{
    api::{Api, get, post},
    commands::imports,
    output::counted,
    samples,
    session::Session,
};

/// Later payouts stay pending, for a bank file of the user's own.
const PAID_UNTIL_DAYS_AGO: i64 = 7;
const CHARGE_CENTS: i64 = 1250;
const CHARGE_TEXT: &str = "Account fee";
const SETTLEMENT_TEXT: &str = "Card settlement";
/// What the processor settles beyond the payouts, so that the account stays in credit.
const SURPLUS_CENTS: i64 = 50_000_000;

pub async fn pay(session: &mut Session, first_day: Date, today: Date) -> anyhow::Result<()> {
    let api = &session.api;
    let account = paying_account(api).await?;
    let to = today.saturating_sub(PAID_UNTIL_DAYS_AGO.days());
    let contents = json!({"from": first_day, "to": to, "paying_account_id": account.id});
    let create = post(&["bank-files"]).with(contents).once(&format!("demo-{to}"));
    // Refused where the user has sent all that there is to pay, or has restored a backup.
    let refusals = [StatusCode::UNPROCESSABLE_ENTITY, StatusCode::CONFLICT];
    let Some(made) = api.unless(&refusals, create).await? else { return Ok(()) };
    let made: BankFile = made.json().await?;
    // A repeat gives the file as it was first made, not as it stands now.
    let file: BankFile = api.call(get(&["bank-files", made.id()])).await?;
    if file.status != "sent" {
        return Ok(());
    }
    let download = get(&["bank-files", file.id(), "xml"]).with(json!({"confirm": true}));
    api.send(download).await?.bytes().await?;

    let folder = tempfile::tempdir()?;
    let path = folder.path().join(format!("statement-{today}.xml"));
    fs::write(&path, statement(&account, &file, last_closing(api, &account).await?, today)?)?;
    let import = imports::upload(api, "bank-statements", &path, &Default::default()).await?;
    imports::finish(api, import).await?;
    explain_the_rest(api).await?;
    let payouts = counted(file.count, "payout");
    Ok(session.out.line(format!("Put {payouts} in a bank file, which a statement has settled"))?)
}

async fn paying_account(api: &Api) -> anyhow::Result<PayingAccount> {
    let iban = samples::iban(9_999);
    let stored: PayingAccountList = api.call(get(&["paying-accounts"])).await?;
    if let Some(account) = stored.data.into_iter().find(|account| account.iban() == iban) {
        return Ok(account);
    }
    let account = json!({
        "name": "Remit Demo",
        "currency": "EUR",
        "scheme": "sepa",
        "iban": iban,
        "batch_booking": true,
    });
    api.call(post(&["paying-accounts"]).with(account)).await
}

/// In cents. None before the account's first statement.
async fn last_closing(api: &Api, account: &PayingAccount) -> anyhow::Result<Option<i64>> {
    let latest = json!({"account": account.iban, "limit": 1, "newest_first": true});
    let statements: BankStatementList = api.call(get(&["bank-statements"]).with(latest)).await?;
    statements.data.first().and_then(|last| last.closing.as_deref()).map(cents).transpose()
}

/// A camt.053 in which the file is debited. The first also has a return and a charge.
fn statement(
    account: &PayingAccount,
    file: &BankFile,
    last_closing: Option<i64>,
    today: Date,
) -> anyhow::Result<String> {
    let total = cents(&file.total)?;
    let text = |text: &str| format!("<TxDtls><RmtInf><Ustrd>{text}</Ustrd></RmtInf></TxDtls>");
    let mut bookings = vec![
        (total + SURPLUS_CENTS, text(SETTLEMENT_TEXT)),
        (-total, format!("<Btch><PmtInfId>{}</PmtInfId></Btch>", file.message_id())),
    ];
    if last_closing.is_none() {
        let returned = file.payments.last().context("the bank file has no payment")?;
        bookings.push((cents(&returned.amount)?, account_closed(returned)));
        bookings.push((-CHARGE_CENTS, text(CHARGE_TEXT)));
    }

    let balance = |code: &str, amount: i64| {
        let kind = format!("<Tp><CdOrPrtry><Cd>{code}</Cd></CdOrPrtry></Tp>");
        format!("<Bal>{kind}{}<Dt><Dt>{today}</Dt></Dt></Bal>", signed(amount))
    };
    let entry = |(amount, details): &(i64, String)| {
        let booked = format!("<Sts><Cd>BOOK</Cd></Sts><BookgDt><Dt>{today}</Dt></BookgDt>");
        format!("<Ntry>{}{booked}<NtryDtls>{details}</NtryDtls></Ntry>", signed(*amount))
    };
    let opening = last_closing.unwrap_or(0);
    let closing = opening + bookings.iter().map(|(amount, _)| amount).sum::<i64>();
    Ok(format!(
        "<Document xmlns=\"urn:iso:std:iso:20022:tech:xsd:camt.053.001.08\"><BkToCstmrStmt><Stmt>\
         <Id>{today}</Id><Acct><Id><IBAN>{}</IBAN></Id></Acct>{}{}{}</Stmt></BkToCstmrStmt></Document>",
        account.iban(),
        balance("OPBD", opening),
        balance("CLBD", closing),
        bookings.iter().map(entry).collect::<String>(),
    ))
}

fn account_closed(payment: &BankPayment) -> String {
    format!(
        "<TxDtls><Refs><EndToEndId>{}</EndToEndId></Refs>\
         <RtrInf><Rsn><Cd>AC04</Cd></Rsn></RtrInf></TxDtls>",
        payment.end_to_end_id
    )
}

fn signed(cents: i64) -> String {
    let direction = if cents < 0 { "DBIT" } else { "CRDT" };
    let amount = Currency::EUR.format(cents.abs());
    format!("<Amt Ccy=\"EUR\">{amount}</Amt><CdtDbtInd>{direction}</CdtDbtInd>")
}

fn cents(amount: &str) -> anyhow::Result<i64> {
    Ok(Money::parse(amount, Currency::EUR)?.minor())
}

/// Saves each explanation as a rule, so that the entries of later statements need no one.
async fn explain_the_rest(api: &Api) -> anyhow::Result<()> {
    let unmatched = get(&["bank-entries"]).with(json!({"status": "unmatched"}));
    for entry in api.call::<BankEntryList>(unmatched).await?.data {
        let kind = match entry.text.as_str() {
            CHARGE_TEXT => "bank_charge",
            SETTLEMENT_TEXT => "settlement",
            _ => continue,
        };
        let explanation = json!({"kind": kind, "rule_text": entry.text});
        api.send(post(&["bank-entries", &entry.id, "explain"]).with(explanation)).await?;
    }
    Ok(())
}
