//! The pages for someone who has signed in: a module for each section, a template for each page.

mod accounts;
mod bank_files;
mod disbursements;
mod forecast;
mod imports;
mod merchants;
mod overview;
mod reports;
mod runs;
mod search;
mod verify;

use axum::{
    Router,
    response::{IntoResponse, Redirect},
    routing::any,
};
use http::StatusCode;

use super::Page;
use crate::Problem;

/// Rows in a page of a list.
const PAGE_ROWS: Option<u32> = Some(50);

pub(super) fn routes() -> Router {
    Router::new()
        .merge(accounts::routes())
        .merge(bank_files::routes())
        .merge(disbursements::routes())
        .merge(forecast::routes())
        .merge(imports::routes())
        .merge(merchants::routes())
        .merge(overview::routes())
        .merge(reports::routes())
        .merge(runs::routes())
        .merge(search::routes())
        .merge(verify::routes())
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
