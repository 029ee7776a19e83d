//! The books: closed months, the journal and the accountant's reports.

mod codes;
mod journal;
mod months;
mod reports;
mod table;

use serde::Deserialize;

use self::table::Table;
use super::prelude::*;

/// Each page's name and address, and the operation that it needs.
const PAGES: [(&str, &str, &str); 8] = [
    ("Months", months::PAGE, "list_periods"),
    ("Trial balance", "/console/books/trial-balance", "get_trial_balance"),
    ("Journal", journal::PAGE, "list_journal"),
    ("Merchant balances", "/console/books/balances", "get_balances_report"),
    ("Cover", "/console/books/cover", "get_cover_report"),
    ("Revenue", "/console/books/revenue", "get_revenue_report"),
    ("Sellers", "/console/books/sellers", "get_sellers_report"),
    ("Account codes", codes::PAGE, "get_account_codes"),
];

pub fn routes() -> Vec<Route> {
    let pages = [months::routes(), journal::routes(), reports::routes(), codes::routes()];
    pages.into_iter().flatten().collect()
}

/// What any of these pages may be asked for. Each offers its own part of it.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Filter {
    as_of: String,
    from: String,
    to: String,
    merchant: String,
    year: String,
    summary: bool,
}

#[derive(Template)]
#[template(path = "books.html")]
struct BooksPage<'a> {
    context: &'a Context,
    /// Its name in `PAGES`.
    name: &'static str,
    lead: &'static str,
    filter: Filter,
    /// The fields of `filter` that it offers.
    asks: &'static [&'static str],
    /// Each link's label and address.
    downloads: Vec<(&'static str, String)>,
    /// Each one's class and text.
    messages: Vec<(&'static str, String)>,
    tables: Vec<Table>,
    forms: Vec<Form>,
}

impl<'a> BooksPage<'a> {
    fn new(context: &'a Context, name: &'static str, lead: &'static str) -> Result<Self, Problem> {
        Ok(Self {
            context,
            name,
            lead,
            filter: context.query()?,
            asks: &[],
            downloads: Vec::new(),
            messages: Vec::new(),
            tables: Vec::new(),
            forms: Vec::new(),
        })
    }

    /// The file at `path`, with this page's filters.
    fn offer_download(&mut self, label: &'static str, path: &str) {
        self.downloads.push((label, self.context.same_query_at(path)));
    }

    fn offers(&self, field: &str) -> bool {
        self.asks.contains(&field)
    }

    /// Each one's name and address, and whether it is this one.
    fn pages(&self) -> Vec<(&'static str, &'static str, bool)> {
        let allowed = PAGES.into_iter().filter(|(.., operation)| self.context.may(operation));
        allowed.map(|(name, href, _)| (name, href, name == self.name)).collect()
    }
}
