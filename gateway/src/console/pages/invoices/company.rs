//! The company that issues the invoices.

use http::StatusCode;
use proto::{common::Empty, disbursement::Company, rpc::invoices};

use crate::console::pages::prelude::*;

const PAGE: &str = "/console/invoices/company";

pub fn routes() -> Vec<Route> {
    vec![get(PAGE, open), post(PAGE, save)]
}

#[derive(Template)]
#[template(path = "company.html")]
struct CompanyPage<'a> {
    context: &'a Context,
    company: Option<Company>,
}

impl CompanyPage<'_> {
    fn form(&self) -> Option<Form> {
        let company = self.company.clone().unwrap_or_default();
        let days = company.payment_days.map(|days| days.to_string()).unwrap_or_default();
        let title =
            if self.company.is_some() { "Change the details" } else { "Set up the company" };
        let text = |label, name, value: &str| Input::text(label, name).value(value);
        let form = Form::new(title, PAGE.to_owned(), "Save the company")
            .explained("Invoices that were issued keep what they had.")
            .with(text("Legal name", "name", &company.name).required().wide())
            .with(text("Street", "street", &company.street).required().wide())
            .with(text("Postcode", "postcode", company.postcode()))
            .with(text("City", "city", &company.city).required())
            .with(text("Country", "country", &company.country).hint("Such as DE.").required())
            .with(text("VAT id", "vat_id", company.vat_id()).hint("With its country.").on_new_row())
            .with(text("Registration number", "registration_number", company.registration_number()))
            .with(text("Email", "email", company.email()))
            .with(text("IBAN", "iban", company.iban()).hint("Merchants pay to it.").wide())
            .with(text("BIC", "bic", company.bic()))
            .with(Input::number("Days to pay", "payment_days").value(&days).hint("14 if empty."))
            .with(
                text("Number prefix", "invoice_prefix", company.invoice_prefix())
                    .hint("INV- if empty."),
            )
            .with(
                text("Ground for VAT exemption", "exemption_reason", company.exemption_reason())
                    .wide(),
            )
            .with(text("Note on each invoice", "note", company.note()).wide());
        self.context.offer("set_company", form)
    }
}

async fn open(context: Context) -> Page {
    let company = match context.call(invoices::GET_COMPANY, Empty {}).await {
        Err(problem) if problem.status == StatusCode::NOT_FOUND => None,
        answer => Some(answer?),
    };
    context.show(CompanyPage { context: &context, company })
}

async fn save(context: Context) -> Page {
    let saved = async { context.call(invoices::SET_COMPANY, context.request(&[])?).await };
    match context.attempt(saved.await) {
        Some(_) => go_to(&Notice::Saved.at(PAGE)),
        None => open(context).await,
    }
}
