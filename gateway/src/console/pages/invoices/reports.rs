//! The receivables report and the VAT report.

use platform::input::today;
use proto::{
    disbursement::{Receivable, Receivables, ReceivablesRequest, VatReport, VatReportRequest},
    rpc::invoices,
};
use serde::Deserialize;

use crate::console::pages::prelude::*;

pub fn routes() -> Vec<Route> {
    vec![
        get("/console/invoices/receivables", receivables),
        get("/console/invoices/receivables.csv", receivables_csv),
        get("/console/invoices/vat", vat),
        get("/console/invoices/vat.csv", vat_csv),
    ]
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Owing {
    as_of: String,
    merchant: String,
}

impl Owing {
    fn every_row(&self) -> ReceivablesRequest {
        let (as_of, merchant_reference) = (given(&self.as_of), given(&self.merchant));
        ReceivablesRequest { as_of, merchant_reference, ..Default::default() }
    }
}

#[derive(Template)]
#[template(path = "receivables.html")]
struct ReceivablesPage<'a> {
    context: &'a Context,
    filter: Owing,
    sums: Vec<Receivable>,
    report: Receivables,
}

impl ReceivablesPage<'_> {
    fn age(&self, row: &Receivable) -> String {
        let unit = if row.age == "not_due" { "" } else { " days" };
        format!("{}{unit}", format::words(&row.age))
    }
}

async fn receivables(context: Context) -> Page {
    let filter: Owing = context.query()?;
    let rows =
        ReceivablesRequest { limit: PAGE_ROWS, cursor: context.cursor(), ..filter.every_row() };
    let report = context.listing(context.call(invoices::GET_RECEIVABLES, rows).await)?;
    let mut sums = Vec::new();
    if !report.data.is_empty() && !context.is_past_first_page() {
        let summary = ReceivablesRequest { summary: Some(true), ..filter.every_row() };
        sums = context.call(invoices::GET_RECEIVABLES, summary).await?.data;
    }
    context.show(ReceivablesPage { context: &context, filter, sums, report })
}

async fn receivables_csv(context: Context) -> Page {
    let filter: Owing = context.query()?;
    context.csv("receivables.csv", invoices::GET_RECEIVABLES, filter.every_row()).await
}

#[derive(Deserialize)]
#[serde(default)]
struct Months {
    from: String,
    to: String,
}

impl Default for Months {
    /// This year.
    fn default() -> Self {
        Self { from: format!("{}-01", today().year()), to: String::new() }
    }
}

impl Months {
    fn every_row(&self) -> VatReportRequest {
        VatReportRequest { from: given(&self.from), to: given(&self.to), ..Default::default() }
    }
}

#[derive(Template)]
#[template(path = "vat_report.html")]
struct VatPage<'a> {
    context: &'a Context,
    filter: Months,
    report: VatReport,
}

async fn vat(context: Context) -> Page {
    let filter: Months = context.query()?;
    let rows =
        VatReportRequest { limit: PAGE_ROWS, cursor: context.cursor(), ..filter.every_row() };
    let report = context.listing(context.call(invoices::GET_VAT_REPORT, rows).await)?;
    context.show(VatPage { context: &context, filter, report })
}

async fn vat_csv(context: Context) -> Page {
    let filter: Months = context.query()?;
    context.csv("vat.csv", invoices::GET_VAT_REPORT, filter.every_row()).await
}
