//! Orders, refunds and adjustments, which share their filters and the way they are undone.

mod adjustments;
mod orders;
mod refunds;

pub(super) use adjustments::adjustment_form;
pub(super) use orders::order_form;
use platform::input::today;
use proto::disbursement::{CorrectionRequest, ListSalesRequest};

use super::{filter::Filter, prelude::*};

pub fn routes() -> Vec<Route> {
    [orders::routes(), refunds::routes(), adjustments::routes()].into_iter().flatten().collect()
}

fn every_row(filter: &Filter) -> ListSalesRequest {
    ListSalesRequest {
        merchant_reference: given(&filter.merchant),
        from: given(&filter.from),
        to: given(&filter.to),
        unpaid: given(&filter.status).map(|status| status == "unpaid"),
        newest_first: Some(true),
        ..Default::default()
    }
}

fn one_page(filter: &Filter, context: &Context) -> ListSalesRequest {
    ListSalesRequest { limit: PAGE_ROWS, cursor: context.cursor(), ..every_row(filter) }
}

fn date_input(field: &str) -> Input {
    Input::date("Date", field).value(&today().to_string()).required()
}

fn reason_input() -> Input {
    Input::text("Reason", "reason").hint("The merchant can read this.").required().wide()
}

/// Completes the form of a cancellation or a reversal.
fn undoing(form: Form) -> Form {
    form.dangerous().with(reason_input()).with(date_input("date"))
}

/// That form as it was sent, for the record in the page's address.
fn correction(context: &Context) -> Result<CorrectionRequest, Problem> {
    context.request(&[("id", context.id())])
}
