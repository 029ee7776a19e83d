//! The ledger's accounts, each with its balance and history.

use askama::Template;
use axum::{
    Router,
    extract::{Path, Query},
    routing::get,
};
use platform::page::MAX_LIMIT;
use proto::{
    common::PageRequest,
    payment::{Account, AccountList, GetAccountRequest, ListHistoryRequest, TransactionList},
};
use serde::Deserialize;

use super::{PAGE_ROWS, given, go_to};
use crate::{
    console::{Page, format, link, visit::Visit},
    csv, streaming,
};

pub fn routes() -> Router {
    Router::new()
        .route("/console/accounts", get(list))
        .route("/console/accounts/{id}", get(open))
        .route("/console/accounts/{id}/history.csv", get(download))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Lookup {
    id: String,
}

#[derive(Template)]
#[template(path = "accounts.html")]
struct ListPage<'a> {
    visit: &'a Visit,
    accounts: AccountList,
}

async fn list(visit: Visit, Query(lookup): Query<Lookup>) -> Page {
    if let Some(id) = given(&lookup.id) {
        return go_to(&link::account(&id));
    }
    let mut client = visit.permit("list_accounts").await?.ledger();
    let page = PageRequest { limit: PAGE_ROWS, cursor: visit.cursor() };
    let accounts = visit.listing(client.list_accounts(page).await)?;
    visit.show(ListPage { visit: &visit, accounts })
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
    visit: &'a Visit,
    filter: Filter,
    account: Account,
    history: TransactionList,
}

impl AccountPage<'_> {
    fn csv(&self) -> String {
        self.visit.same_query_at(&format!("{}/history.csv", link::account(&self.account.id)))
    }
}

async fn open(visit: Visit, Path(id): Path<String>, Query(filter): Query<Filter>) -> Page {
    let mut client = visit.permit("get_account").await?.ledger();
    let request = GetAccountRequest { id, currency: given(&filter.currency), as_of: None };
    let account = client.get_account(request).await?.into_inner();
    let mut history = TransactionList::default();
    if visit.may("list_transactions") {
        let request = filter.request(&account.id, PAGE_ROWS, visit.cursor());
        history = visit.listing(client.list_history(request).await)?;
    }
    visit.show(AccountPage { visit: &visit, filter, account, history })
}

async fn download(visit: Visit, Path(id): Path<String>, Query(filter): Query<Filter>) -> Page {
    let name = format!("account-{id}.csv");
    let pages =
        streaming::pages(visit.permit("list_transactions").await?, move |session, cursor| {
            let request = filter.request(&id, Some(MAX_LIMIT), cursor);
            async move {
                let page = session.ledger().list_history(request).await?.into_inner();
                Ok((page.data, page.next_cursor))
            }
        });
    csv::download(&name, pages).await
}
