//! One box that finds merchants by name, and other records by id or amount.

use proto::{
    disbursement::{ListMerchantsRequest, Match, MerchantList, SearchRequest},
    rpc::{merchants, search},
};
use serde::Deserialize;

use super::prelude::*;
use crate::console::form::typed;

pub fn routes() -> Vec<Route> {
    vec![get("/console/search", show)]
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Search {
    q: String,
}

#[derive(Template)]
#[template(path = "search.html")]
struct SearchPage<'a> {
    context: &'a Context,
    text: &'a str,
    merchants: MerchantList,
    records: Vec<Match>,
}

fn page_of(record: &Match) -> String {
    match record.kind.as_str() {
        "order" => link::order(&record.id),
        "refund" => link::refund(&record.id),
        "adjustment" => link::adjustment(&record.id),
        "invoice" => link::invoice(&record.id),
        _ => link::disbursement(&record.id),
    }
}

fn kind_of(record: &Match) -> String {
    format::words(if record.kind == "disbursement" { "payout" } else { &record.kind })
}

async fn show(context: Context) -> Page {
    let Search { q } = context.query()?;
    let text = q.trim();
    let (mut merchants, mut records) = (MerchantList::default(), Vec::new());
    if !text.is_empty() && context.may("list_merchants") {
        let search = Some(text.to_owned());
        let request = ListMerchantsRequest { search, limit: PAGE_ROWS, ..Default::default() };
        merchants = found(context.call(merchants::LIST_MERCHANTS, request).await)?;
    }
    if !text.is_empty() && context.may("search") {
        records = matches(&context, text).await?;
        if let Some(amount) = as_amount(text).filter(|it| records.is_empty() && it != text) {
            records = matches(&context, &amount).await?;
        }
    }
    match (merchants.data.as_slice(), records.as_slice()) {
        ([only], []) => go_to(&link::merchant(&only.reference)),
        ([], [only]) => go_to(&page_of(only)),
        _ => context.show(SearchPage { context: &context, text, merchants, records }),
    }
}

async fn matches(context: &Context, text: &str) -> Result<Vec<Match>, Problem> {
    let request = SearchRequest { q: Some(text.to_owned()) };
    Ok(found(context.call(search::LIST_MATCHES, request).await)?.data)
}

/// `€1.234,50`, as typed or copied from a page, the way the API takes it.
fn as_amount(text: &str) -> Option<String> {
    let digits = text.trim_matches(|letter: char| "€£$¥−- ".contains(letter));
    typed::amount("q", digits, None).ok()
}

/// Text that no record could have as its id finds nothing, and is no error.
fn found<T: Default>(answer: Result<T, Problem>) -> Result<T, Problem> {
    match answer {
        Err(problem) if problem.is_bad_input_or_unknown() => Ok(T::default()),
        answer => answer,
    }
}
