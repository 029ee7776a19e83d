//! The list of invoices, and issuing a month's.

mod company;
mod invoice;
mod reports;

use jiff::ToSpan;
use platform::{identity::Role, input::today};
use proto::{
    disbursement::{
        InvoiceArchiveRequest, InvoiceList, IssueInvoicesRequest, IssuedInvoices,
        ListInvoicesRequest,
    },
    rpc::invoices,
};
use serde::Deserialize;

use super::prelude::*;
use crate::streaming;

const PAGE: &str = "/console/invoices";

pub fn routes() -> Vec<Route> {
    let own = vec![
        get(PAGE, list),
        post(PAGE, issue),
        get("/console/invoices.csv", list_csv),
        get("/console/invoices.zip", archive),
    ];
    [own, company::routes(), invoice::routes(), reports::routes()].into_iter().flatten().collect()
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Filter {
    merchant: String,
    month: String,
    status: String,
}

impl Filter {
    fn is_set(&self) -> bool {
        [&self.merchant, &self.month, &self.status].iter().any(|field| !field.is_empty())
    }

    fn every_row(&self) -> ListInvoicesRequest {
        ListInvoicesRequest {
            merchant_reference: given(&self.merchant),
            month: given(&self.month),
            status: given(&self.status),
            newest_first: Some(true),
            ..Default::default()
        }
    }
}

#[derive(Template)]
#[template(path = "invoices.html")]
struct ListPage<'a> {
    context: &'a Context,
    filter: Filter,
    invoices: InvoiceList,
    /// What came of the form that was just sent.
    outcome: Option<IssuedInvoices>,
}

impl ListPage<'_> {
    fn issue_form(&self) -> Option<Form> {
        let last_month = today().saturating_sub(1.month()).strftime("%Y-%m").to_string();
        let form = Form::new("Issue a month's invoices", PAGE.to_owned(), "Issue the invoices")
            .explained("The month must be closed, and cannot then be reopened. Only what is missing is issued.")
            .with_preview()
            .unfolded()
            .with(Input::text("Month", "month").value(&last_month).hint("As YYYY-MM.").required());
        self.context.offer("issue_invoices", form)
    }

    /// The month that the filter names, or else that of the latest invoice.
    fn month_to_download(&self) -> Option<&str> {
        self.invoices.data.first().map(|invoice| invoice.month.as_str())
    }
}

async fn list(context: Context) -> Page {
    show(&context, None).await
}

async fn show(context: &Context, outcome: Option<IssuedInvoices>) -> Page {
    let filter: Filter = context.query()?;
    let request =
        ListInvoicesRequest { limit: PAGE_ROWS, cursor: context.cursor(), ..filter.every_row() };
    let invoices = context.listing(context.call(invoices::LIST_INVOICES, request).await)?;
    context.show(ListPage { context, filter, invoices, outcome })
}

async fn issue(context: Context) -> Page {
    let dry_run = Some(context.typed("preview") == "true");
    let request = IssueInvoicesRequest { month: context.typed("month"), dry_run };
    let outcome = context.attempt(context.call(invoices::ISSUE_INVOICES, request).await);
    show(&context, outcome).await
}

async fn list_csv(context: Context) -> Page {
    let filter: Filter = context.query()?;
    context.csv("invoices.csv", invoices::LIST_INVOICES, filter.every_row()).await
}

async fn archive(context: Context) -> Page {
    let Filter { month, .. } = context.query()?;
    let name = format!("invoices-{month}.zip");
    let file =
        context.download(invoices::GET_INVOICE_ARCHIVE, InvoiceArchiveRequest { month }).await?;
    streaming::file(&name, "application/zip", file).await
}
