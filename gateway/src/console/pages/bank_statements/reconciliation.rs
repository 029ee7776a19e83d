//! A paying account's balance at the bank, against the books.

use proto::{
    disbursement::{PayingAccount, Reconciliation, ReconciliationRequest},
    rpc::bank_statements,
};
use serde::Deserialize;

use crate::console::pages::{bank_files::all_accounts, prelude::*};

pub fn routes() -> Vec<Route> {
    vec![get("/console/reconciliation", open), get("/console/reconciliation.csv", download)]
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Filter {
    account: String,
    as_of: String,
}

impl Filter {
    /// The first paying account stands in for none.
    fn request(&self, accounts: &[PayingAccount]) -> ReconciliationRequest {
        let first = accounts.first().map(|account| account.id.clone());
        ReconciliationRequest {
            paying_account_id: given(&self.account).or(first),
            as_of: given(&self.as_of),
        }
    }
}

#[derive(Template)]
#[template(path = "reconciliation.html")]
struct ReconciliationPage<'a> {
    context: &'a Context,
    filter: Filter,
    accounts: Vec<PayingAccount>,
    report: Option<Reconciliation>,
}

async fn open(context: Context) -> Page {
    context.permit("get_reconciliation").await?;
    let filter: Filter = context.query()?;
    let accounts = all_accounts(&context).await?;
    let mut report = None;
    if !accounts.is_empty() {
        let request = filter.request(&accounts);
        report = context.attempt(context.call(bank_statements::GET_RECONCILIATION, request).await);
    }
    context.show(ReconciliationPage { context: &context, filter, accounts, report })
}

async fn download(context: Context) -> Page {
    let request = context.query::<Filter>()?.request(&all_accounts(&context).await?);
    context.csv("reconciliation.csv", bank_statements::GET_RECONCILIATION, request).await
}
