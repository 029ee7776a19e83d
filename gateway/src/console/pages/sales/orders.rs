//! Orders: the list, and one order with its refunds and chargebacks.

use platform::{identity::Role, page::MAX_LIMIT};
use proto::{
    disbursement::{
        AdjustmentList, CreateOrderRequest, CreateRefundRequest, ListSalesRequest, Merchant, Order,
        OrderList, RefundList,
    },
    rpc::orders,
};

use super::{
    Filter, adjustments, correction, date_input, every_row, one_page, reason_input, undoing,
};
use crate::console::pages::{merchants::open as merchant_page, prelude::*};

pub fn routes() -> Vec<Route> {
    vec![
        get("/console/orders", list),
        get("/console/orders.csv", download),
        get("/console/orders/{id}", open),
        post("/console/orders/{id}/refund", refund),
        post("/console/orders/{id}/chargeback", charge_back),
        post("/console/orders/{id}/cancel", cancel),
        post("/console/merchants/{reference}/orders", add),
    ]
}

#[derive(Template)]
#[template(path = "orders.html")]
struct ListPage<'a> {
    context: &'a Context,
    filter: Filter,
    orders: OrderList,
}

async fn list(context: Context) -> Page {
    let filter: Filter = context.query()?;
    let request = one_page(&filter, &context);
    let orders = context.listing(context.call(orders::LIST_ORDERS, request).await)?;
    context.show(ListPage { context: &context, filter, orders })
}

async fn download(context: Context) -> Page {
    let filter: Filter = context.query()?;
    context.csv("orders.csv", orders::LIST_ORDERS, every_row(&filter)).await
}

#[derive(Template)]
#[template(path = "order.html")]
struct OrderPage<'a> {
    context: &'a Context,
    order: Order,
    refunds: RefundList,
    adjustments: AdjustmentList,
}

impl OrderPage<'_> {
    fn forms(&self) -> Vec<Form> {
        if self.order.cancelled {
            return Vec::new();
        }
        let offered = [
            self.context.offer("create_refund", refund_form(&self.order)),
            self.context.offer("create_adjustment", chargeback_form(&self.order)),
            self.context.offer("cancel_order", cancel_form(&self.order)),
        ];
        offered.into_iter().flatten().collect()
    }
}

async fn open(context: Context) -> Page {
    let order = context.call(orders::GET_ORDER, context.record_id()).await?;
    let of_order = || ListSalesRequest {
        order_id: Some(order.id.clone()),
        limit: Some(MAX_LIMIT),
        ..Default::default()
    };
    let (mut refunds, mut adjustments) = (None, None);
    if context.may("list_refunds") {
        refunds = context.attempt(context.call(orders::LIST_REFUNDS, of_order()).await);
    }
    if context.may("list_adjustments") {
        adjustments = context.attempt(context.call(orders::LIST_ADJUSTMENTS, of_order()).await);
    }
    context.show(OrderPage {
        context: &context,
        order,
        refunds: refunds.unwrap_or_default(),
        adjustments: adjustments.unwrap_or_default(),
    })
}

pub fn order_form(merchant: &Merchant) -> Form {
    Form::new("Add an order", link::merchant(&merchant.reference) + "/orders", "Add the order")
        .with(Input::hidden("currency", &merchant.currency))
        .with(Input::text("Id", "id").hint("As your files have it.").required())
        .with(Input::amount("Amount", "amount").required())
        .with(date_input("created_at"))
}

fn refund_form(order: &Order) -> Form {
    Form::new("Record a refund", link::order(&order.id) + "/refund", "Record the refund")
        .explained("If this refund will also come in a file, give it the id that it has there.")
        .with(Input::hidden("currency", &order.currency))
        .with(Input::amount("Amount", "amount").required())
        .with(date_input("created_at"))
        .with(Input::new_id("id", "refund").shown_as("Id"))
}

fn chargeback_form(order: &Order) -> Form {
    let action = link::order(&order.id) + "/chargeback";
    Form::new("Record a chargeback", action, "Record the chargeback")
        .explained("It is taken from the merchant's next payout. If it is won, reverse it.")
        .with(Input::hidden("currency", &order.currency))
        .with(Input::hidden("merchant_reference", &order.merchant_reference))
        .with(Input::amount("Amount", "amount").required())
        .with(date_input("date"))
        .with(Input::new_id("id", "chargeback").shown_as("Id"))
        .with(reason_input())
}

fn cancel_form(order: &Order) -> Form {
    let effect = match order.disbursement_reference {
        Some(_) => "Its amount is taken back, and its commission returned. This cannot be undone.",
        None => "It is left out of every payout, and its id stays used. This cannot be undone.",
    };
    let action = link::order(&order.id) + "/cancel";
    undoing(Form::new("Cancel the order", action, "Cancel this order").explained(effect))
}

async fn add(context: Context) -> Page {
    let added = async {
        let request: CreateOrderRequest =
            context.request(&[("merchant_reference", context.id())])?;
        context.call(orders::CREATE_ORDER, request).await
    };
    match context.attempt(added.await).and_then(|receipt| receipt.order) {
        Some(order) => go_to(&Notice::Recorded.at(&link::order(&order.id))),
        None => merchant_page(context).await,
    }
}

async fn refund(context: Context) -> Page {
    let refunded = async {
        let request: CreateRefundRequest = context.request(&[("order_id", context.id())])?;
        context.call(orders::CREATE_REFUND, request).await
    };
    let outcome = refunded.await.map(|_| Notice::Recorded);
    back_to_order(context, outcome).await
}

async fn charge_back(context: Context) -> Page {
    let order = ("order_id", context.id());
    let recorded = adjustments::record(&context, "-chargeback", order).await;
    back_to_order(context, recorded.map(|_| Notice::Recorded)).await
}

async fn cancel(context: Context) -> Page {
    let cancelled = async { context.call(orders::CANCEL_ORDER, correction(&context)?).await };
    let outcome = cancelled.await.map(|_| Notice::OrderCancelled);
    back_to_order(context, outcome).await
}

async fn back_to_order(context: Context, outcome: Result<Notice, Problem>) -> Page {
    match context.attempt(outcome) {
        Some(done) => go_to(&done.at(&link::order(&context.id()))),
        None => open(context).await,
    }
}
