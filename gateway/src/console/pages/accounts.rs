//! The ledger's accounts, each with its balance and history.

use proto::{
    common::PageRequest,
    payment::{Account, AccountList, GetAccountRequest, ListHistoryRequest, TransactionList},
    rpc::ledger,
};
use serde::Deserialize;

use super::prelude::*;

pub fn routes() -> Vec<Route> {
    vec![
        get("/console/accounts", list),
        get("/console/accounts/{id}", open),
        get("/console/accounts/{id}/history.csv", download),
    ]
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Lookup {
    id: String,
}

#[derive(Template)]
#[template(path = "accounts.html")]
struct ListPage<'a> {
    context: &'a Context,
    accounts: AccountList,
}

async fn list(context: Context) -> Page {
    let lookup: Lookup = context.query()?;
    if let Some(id) = given(&lookup.id) {
        return go_to(&link::account(&id));
    }
    let page = PageRequest { limit: PAGE_ROWS, cursor: context.cursor() };
    let accounts = context.listing(context.call(ledger::LIST_ACCOUNTS, page).await)?;
    context.show(ListPage { context: &context, accounts })
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Filter {
    currency: String,
    from: String,
    to: String,
}

impl Filter {
    fn request(&self, id: &str, limit: Option<u32>, cursor: Option<String>) -> ListHistoryRequest {
        ListHistoryRequest {
            account_id: id.to_owned(),
            currency: given(&self.currency),
            from: given(&self.from),
            to: given(&self.to),
            limit,
            cursor,
            newest_first: Some(true),
        }
    }
}

#[derive(Template)]
#[template(path = "account.html")]
struct AccountPage<'a> {
    context: &'a Context,
    filter: Filter,
    account: Account,
    history: TransactionList,
}

impl AccountPage<'_> {
    fn csv(&self) -> String {
        self.context.same_query_at(&format!("{}/history.csv", link::account(&self.account.id)))
    }

    fn pending_transfers(&self) -> String {
        let query = [("account_id", self.account.id.as_str()), ("status", "pending")];
        link::with_query("/console/pending-transfers", &query)
    }
}

async fn open(context: Context) -> Page {
    let filter: Filter = context.query()?;
    let request =
        GetAccountRequest { id: context.id(), currency: given(&filter.currency), as_of: None };
    let account = context.call(ledger::GET_ACCOUNT, request).await?;
    let mut history = TransactionList::default();
    if context.may("list_transactions") {
        let request = filter.request(&account.id, PAGE_ROWS, context.cursor());
        history = context.listing(context.call(ledger::LIST_HISTORY, request).await)?;
    }
    context.show(AccountPage { context: &context, filter, account, history })
}

async fn download(context: Context) -> Page {
    let filter: Filter = context.query()?;
    let name = format!("account-{}.csv", context.id());
    context.csv(&name, ledger::LIST_HISTORY, filter.request(&context.id(), None, None)).await
}
