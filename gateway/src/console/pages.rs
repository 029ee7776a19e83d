//! The pages for someone who has signed in: a module for each section, a template for each page.

mod accounts;
mod approvals;
mod audit;
mod bank_files;
mod bank_requests;
mod bank_statements;
mod books;
mod disbursements;
mod events;
mod filter;
mod forecast;
mod imports;
mod invoices;
mod keys;
mod merchants;
mod overview;
mod pending_transfers;
mod plans;
mod reports;
mod runs;
mod sales;
mod search;
mod settings;
mod sign_in_links;
mod verify;
mod webhooks;

use axum::{
    Router,
    response::{IntoResponse, Redirect},
    routing::any,
};
use http::StatusCode;

use super::{Page, routing};
use crate::Problem;

/// What a module of pages needs.
mod prelude {
    pub(super) use askama::Template;

    pub(super) use super::{PAGE_ROWS, given, go_to};
    pub(super) use crate::{
        Problem,
        console::{
            Page,
            context::Context,
            figures,
            form::{Form, Input},
            format, link,
            notice::Notice,
            routing::{Route, get, post},
        },
    };
}

/// Rows in a page of a list.
const PAGE_ROWS: Option<u32> = Some(50);

pub(super) fn routes() -> Router {
    let sections = [
        accounts::routes(),
        approvals::routes(),
        audit::routes(),
        bank_files::routes(),
        bank_requests::routes(),
        bank_statements::routes(),
        books::routes(),
        disbursements::routes(),
        events::routes(),
        forecast::routes(),
        imports::routes(),
        keys::routes(),
        invoices::routes(),
        merchants::routes(),
        overview::routes(),
        pending_transfers::routes(),
        plans::routes(),
        reports::routes(),
        runs::routes(),
        sales::routes(),
        search::routes(),
        settings::routes(),
        sign_in_links::routes(),
        verify::routes(),
        webhooks::routes(),
    ];
    routing::router(sections.into_iter().flatten().collect())
        .route("/console/{*rest}", any(no_such_page))
}

async fn no_such_page() -> Problem {
    Problem::new(StatusCode::NOT_FOUND, "not_found", "the console has no page at this address")
}

/// A form's field, or None where it was left empty.
pub(super) fn given(field: &str) -> Option<String> {
    Some(field.trim().to_owned()).filter(|text| !text.is_empty())
}

fn go_to(address: &str) -> Page {
    Ok(Redirect::to(address).into_response())
}
