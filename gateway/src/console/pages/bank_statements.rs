//! The bank's statements, the alerts that they raised, and the rules that explain their entries.

mod entries;
mod reconciliation;

use proto::{
    common::PageRequest,
    disbursement::{
        BankAlert, BankRule, BankStatementList, ListBankAlertsRequest, ListBankStatementsRequest,
    },
    rpc::bank_statements,
};

use super::prelude::*;

const PAGE: &str = "/console/bank-statements";

pub fn routes() -> Vec<Route> {
    let own = vec![
        get(PAGE, list),
        post("/console/bank-statements/{id}/accept", accept),
        post("/console/bank-statements/alerts/{id}/resolve", resolve_alert),
        post("/console/bank-statements/rules/{id}/delete", delete_rule),
    ];
    [own, entries::routes(), reconciliation::routes()].into_iter().flatten().collect()
}

#[derive(Template)]
#[template(path = "bank_statements.html")]
struct StatementsPage<'a> {
    context: &'a Context,
    statements: BankStatementList,
    alerts: Vec<BankAlert>,
    rules: Vec<BankRule>,
}

impl StatementsPage<'_> {
    fn resolve_form(&self, alert: &BankAlert) -> Option<Form> {
        let action = format!("{PAGE}/alerts/{}/resolve", alert.id);
        let form = Form::new("Resolve it", action, "Resolve the alert")
            .explained("Payouts that it keeps out of bank files can then be sent again.")
            .dangerous()
            .with(Input::text("What you found out", "note").required().wide());
        self.context.offer("resolve_bank_alert", form)
    }
}

async fn list(context: Context) -> Page {
    let latest = ListBankStatementsRequest {
        limit: PAGE_ROWS,
        cursor: context.cursor(),
        newest_first: Some(true),
        ..Default::default()
    };
    let statements =
        context.listing(context.call(bank_statements::LIST_BANK_STATEMENTS, latest).await)?;
    let (mut alerts, mut rules) = (Vec::new(), Vec::new());
    if context.may("list_bank_alerts") {
        let open = ListBankAlertsRequest { resolved: Some(false), limit: PAGE_ROWS, cursor: None };
        alerts = context.call(bank_statements::LIST_BANK_ALERTS, open).await?.data;
    }
    if context.may("list_bank_rules") {
        let all = PageRequest { limit: Some(platform::page::MAX_LIMIT), cursor: None };
        rules = context.call(bank_statements::LIST_BANK_RULES, all).await?.data;
    }
    context.show(StatementsPage { context: &context, statements, alerts, rules })
}

async fn accept(context: Context) -> Page {
    let accepted = context.call(bank_statements::ACCEPT_BANK_STATEMENT, context.record_id()).await;
    back_to_list(context, accepted.map(drop)).await
}

async fn resolve_alert(context: Context) -> Page {
    let request = context.request(&[("id", context.id())])?;
    let resolved = context.call(bank_statements::RESOLVE_BANK_ALERT, request).await;
    back_to_list(context, resolved.map(drop)).await
}

async fn delete_rule(context: Context) -> Page {
    let deleted = context.call(bank_statements::DELETE_BANK_RULE, context.record_id()).await;
    back_to_list(context, deleted.map(drop)).await
}

async fn back_to_list(context: Context, outcome: Result<(), Problem>) -> Page {
    match context.attempt(outcome) {
        Some(()) => go_to(&Notice::Saved.at(PAGE)),
        None => list(context).await,
    }
}
