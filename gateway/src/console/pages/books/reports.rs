//! The trial balance, and the reports on merchants.

use platform::input::{quoted, today};
use proto::{
    disbursement::{BalancesRequest, CoverRequest, ListSellersRequest, RevenueRequest},
    payment::TrialBalanceRequest,
    rpc::{accounting, journal},
};

use super::{
    BooksPage, Filter,
    table::{Column, Table},
};
use crate::{
    api::books::export::{self, Format},
    console::pages::prelude::*,
};

const TRIAL_BALANCE: &[Column] = &[("account", "Account"), ("balance", "Balance")];
const MOVEMENTS: &[Column] = &[
    ("opening", "Owed at the start"),
    ("gross", "Plus orders"),
    ("refunds", "Less refunds"),
    ("fees", "Less commission"),
    ("minimum_fees", "Less minimum fees"),
    ("vat", "Less VAT"),
    ("adjustments", "Plus adjustments"),
    ("paid_out", "Less paid out"),
    ("closing", "Owed at the end"),
];
const PARTS: &[Column] = &[
    ("unsent", "Unsent payouts"),
    ("reserves", "Plus reserves"),
    ("debts", "Less debts"),
    ("upcoming", "Beside that, in no payout yet"),
];
const COVER: &[Column] = &[
    ("unsent", "Unsent payouts"),
    ("reserves", "Reserves"),
    ("upcoming", "In no payout yet"),
    ("in_transit", "Sent, and not yet debited"),
    ("needed", "Needed"),
    ("bank_balance", "At the bank"),
    ("statement_date", "By the statement of"),
    ("surplus", "Surplus"),
    ("debts", "Debts of merchants, not counted"),
];
const REVENUE: &[Column] = &[
    ("month", "Month"),
    ("category", "Category"),
    ("by_payout_date", "By payout date"),
    ("by_order_date", "By order date"),
];
const BRIDGE: &[Column] = &[
    ("order_fees", "Order fees in the yearly report"),
    ("monthly_fees", "Monthly fees in the yearly report"),
    ("order_fees_moved", "Order fees moved by a closed month"),
    ("commission_returned", "Commission given back"),
    ("monthly_fees_not_booked", "Monthly fees booked later, or not yet"),
    ("monthly_fees_of_other_years", "Monthly fees of earlier years"),
    ("other_fees", "Other fees"),
    ("spread", "Spread on conversions"),
    ("own_entries", "Your own entries"),
    ("unexplained", "Unexplained"),
    ("revenue", "Revenue in the ledger"),
];
const SELLERS: &[Column] = &[
    ("merchant_reference", "Merchant"),
    ("legal_name", "Legal name"),
    ("orders", "Orders"),
    ("fees", "Fees withheld"),
    ("credited", "Credited"),
    ("missing", "Missing"),
];

pub fn routes() -> Vec<Route> {
    vec![
        get("/console/books/trial-balance", trial_balance),
        get("/console/books/trial-balance.csv", trial_balance_csv),
        get("/console/books/balances", balances),
        get("/console/books/balances.csv", balances_csv),
        get("/console/books/cover", cover),
        get("/console/books/cover.csv", cover_csv),
        get("/console/books/revenue", revenue),
        get("/console/books/revenue.csv", revenue_csv),
        get("/console/books/revenue-bridge.csv", bridge_csv),
        get("/console/books/sellers", sellers),
        get("/console/books/sellers.csv", sellers_csv),
    ]
}

impl Filter {
    fn trial_balance(&self) -> TrialBalanceRequest {
        TrialBalanceRequest { as_of: given(&self.as_of), ..Default::default() }
    }

    fn balances(&self) -> BalancesRequest {
        BalancesRequest {
            from: given(&self.from),
            to: given(&self.to),
            merchant_reference: given(&self.merchant),
        }
    }

    fn cover(&self) -> CoverRequest {
        CoverRequest { as_of: given(&self.as_of) }
    }

    fn year(&self) -> Result<i32, Problem> {
        let Some(year) = given(&self.year) else { return Ok(today().year().into()) };
        let refuse = |_| Problem::invalid("invalid_date", format!("{} is no year", quoted(&year)));
        year.parse().map_err(refuse)
    }

    fn revenue(&self) -> Result<RevenueRequest, Problem> {
        Ok(RevenueRequest { year: Some(self.year()?) })
    }

    fn sellers(&self) -> Result<ListSellersRequest, Problem> {
        Ok(ListSellersRequest { year: Some(self.year()?), ..Default::default() })
    }
}

async fn trial_balance(context: Context) -> Page {
    let lead = "Each account's balance at the end of a day. A credit balance is above zero.";
    let mut page = BooksPage::new(&context, "Trial balance", lead)?;
    let request = TrialBalanceRequest {
        limit: PAGE_ROWS,
        cursor: context.cursor(),
        ..page.filter.trial_balance()
    };
    let report = context.listing(context.call(journal::GET_TRIAL_BALANCE, request).await)?;
    let table = Table::of("Trial balance", &report.data, TRIAL_BALANCE);
    page.tables.push(table.or_else("Nothing was booked by then.").paged(report.next_cursor));
    page.asks = &["as_of"];
    page.offer_download("Download CSV", "/console/books/trial-balance.csv");
    context.show(page)
}

async fn trial_balance_csv(context: Context) -> Page {
    let request = context.query::<Filter>()?.trial_balance();
    export::trial_balance(context.permit("get_trial_balance").await?, request, Format::Csv).await
}

async fn balances(context: Context) -> Page {
    let lead = "What merchants were owed at the start and the end, and what moved in between.";
    let mut page = BooksPage::new(&context, "Merchant balances", lead)?;
    let report = context.call(accounting::GET_BALANCES, page.filter.balances()).await;
    let rows = context.listing(report)?.data;
    page.tables = vec![
        Table::by_currency("What moved", &rows, MOVEMENTS).or_else("Nothing was owed."),
        Table::by_currency("What is owed at the end", &rows, PARTS),
    ];
    page.asks = &["days", "merchant"];
    page.offer_download("Download CSV", "/console/books/balances.csv");
    context.show(page)
}

async fn balances_csv(context: Context) -> Page {
    let request = context.query::<Filter>()?.balances();
    context.csv("merchant-balances.csv", accounting::GET_BALANCES, request).await
}

async fn cover(context: Context) -> Page {
    let lead = "Whether the bank holds what merchants are owed.";
    let mut page = BooksPage::new(&context, "Cover", lead)?;
    let rows =
        context.listing(context.call(accounting::GET_COVER, page.filter.cover()).await)?.data;
    for row in &rows {
        if let Some(lacking) = row.surplus().strip_prefix('-') {
            let lacking = format::money(lacking, &row.currency).text();
            page.messages.push(("bad", format!("The bank holds {lacking} less than is needed.")));
        }
    }
    page.tables.push(Table::by_currency("Cover", &rows, COVER).or_else("Nothing is owed."));
    page.asks = &["as_of"];
    page.offer_download("Download CSV", "/console/books/cover.csv");
    context.show(page)
}

async fn cover_csv(context: Context) -> Page {
    context.csv("cover.csv", accounting::GET_COVER, context.query::<Filter>()?.cover()).await
}

async fn revenue(context: Context) -> Page {
    let lead = "What was earned, as payouts booked it and in the month of the orders.";
    let mut page = BooksPage::new(&context, "Revenue", lead)?;
    let request = page.filter.revenue()?;
    let mut rows = context.listing(context.call(accounting::GET_REVENUE, request).await)?.data;
    for row in &mut rows {
        row.category = format::words(&row.category);
    }
    page.tables.push(Table::of("By month", &rows, REVENUE).or_else("No revenue in that year."));
    page.offer_download("Download CSV", "/console/books/revenue.csv");
    if context.may("get_revenue_bridge") {
        let bridge =
            context.listing(context.call(accounting::GET_REVENUE_BRIDGE, request).await)?;
        let title = "From the yearly report to the ledger";
        page.tables.push(Table::by_currency(title, &bridge.data, BRIDGE));
        page.offer_download("Download the bridge", "/console/books/revenue-bridge.csv");
    }
    page.asks = &["year"];
    page.filter.year = page.filter.year()?.to_string();
    context.show(page)
}

async fn revenue_csv(context: Context) -> Page {
    context.csv("revenue.csv", accounting::GET_REVENUE, context.query::<Filter>()?.revenue()?).await
}

async fn bridge_csv(context: Context) -> Page {
    let request = context.query::<Filter>()?.revenue()?;
    context.csv("revenue-bridge.csv", accounting::GET_REVENUE_BRIDGE, request).await
}

async fn sellers(context: Context) -> Page {
    let lead = "The figures for DAC7. The CSV has each merchant's identity and its four quarters.";
    let mut page = BooksPage::new(&context, "Sellers", lead)?;
    let request =
        ListSellersRequest { limit: PAGE_ROWS, cursor: context.cursor(), ..page.filter.sellers()? };
    let report = context.listing(context.call(accounting::LIST_SELLERS, request).await)?;
    let table =
        Table::of("Sellers", &report.data, SELLERS).lesser(&["Legal name", "Orders", "Missing"]);
    page.tables
        .push(table.or_else("No merchant had a payout that year.").paged(report.next_cursor));
    page.asks = &["year"];
    page.filter.year = page.filter.year()?.to_string();
    page.offer_download("Download CSV", "/console/books/sellers.csv");
    context.show(page)
}

async fn sellers_csv(context: Context) -> Page {
    context
        .csv("sellers.csv", accounting::LIST_SELLERS, context.query::<Filter>()?.sellers()?)
        .await
}
