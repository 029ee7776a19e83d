//! Refunds: the list, and one refund with its reversal. A refund is entered on its order's page.

use platform::identity::Role;
use proto::{
    disbursement::{Refund, RefundList},
    rpc::orders,
};

use super::{Filter, correction, every_row, one_page, undoing};
use crate::console::pages::prelude::*;

pub fn routes() -> Vec<Route> {
    vec![
        get("/console/refunds", list),
        get("/console/refunds.csv", download),
        get("/console/refunds/{id}", open),
        post("/console/refunds/{id}/reversal", reverse),
    ]
}

#[derive(Template)]
#[template(path = "refunds.html")]
struct ListPage<'a> {
    context: &'a Context,
    filter: Filter,
    refunds: RefundList,
}

async fn list(context: Context) -> Page {
    let filter: Filter = context.query()?;
    let request = one_page(&filter, &context);
    let refunds = context.listing(context.call(orders::LIST_REFUNDS, request).await)?;
    context.show(ListPage { context: &context, filter, refunds })
}

async fn download(context: Context) -> Page {
    let filter: Filter = context.query()?;
    context.csv("refunds.csv", orders::LIST_REFUNDS, every_row(&filter)).await
}

#[derive(Template)]
#[template(path = "refund.html")]
struct RefundPage<'a> {
    context: &'a Context,
    refund: Refund,
    reverse_form: Option<Form>,
}

async fn open(context: Context) -> Page {
    let refund = context.call(orders::GET_REFUND, context.record_id()).await?;
    let action = link::refund(&refund.id) + "/reversal";
    let form = Form::new("Reverse the refund", action, "Reverse this refund").explained(
        "The merchant gets the amount back, and pays again any commission that was returned.",
    );
    let reverse_form = context.offer("reverse_refund", undoing(form)).filter(|_| !refund.reversed);
    context.show(RefundPage { context: &context, refund, reverse_form })
}

async fn reverse(context: Context) -> Page {
    let reversed = async { context.call(orders::REVERSE_REFUND, correction(&context)?).await };
    match context.attempt(reversed.await) {
        Some(refund) => go_to(&Notice::Reversed.at(&link::refund(&refund.id))),
        None => open(context).await,
    }
}
