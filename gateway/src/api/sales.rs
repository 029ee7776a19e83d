//! Orders, and the corrections made to them.

use proto::rpc::orders;

use super::prelude::*;

pub(super) fn operations() -> Vec<Operation> {
    [order_operations(), refund_operations(), adjustment_operations()]
        .into_iter()
        .flatten()
        .collect()
}

fn order_operations() -> Vec<Operation> {
    vec![
        post("create_order", "/v1/orders", STAFF_OR_INGEST)
            .calls(orders::CREATE_ORDER, Reply::Stored)
            .summary("Add an order")
            .example(
                r#"{"id": "order-1001", "merchant_reference": "corner_books", "amount": "64.90",
                "created_at": "2024-05-14"}"#,
            )
            .refuses(&[UNKNOWN, CONFLICT, RULE]),
        get("list_orders", "/v1/orders", STAFF_OR_MERCHANT)
            .calls(orders::LIST_ORDERS, Reply::Rows)
            .summary("List orders")
            .refuses(&[UNKNOWN]),
        get("get_order", "/v1/orders/{id}", STAFF_OR_MERCHANT)
            .calls(orders::GET_ORDER, Reply::Record)
            .summary("Get an order, its fee and its payout"),
        post("cancel_order", "/v1/orders/{id}/cancel", STAFF)
            .calls(orders::CANCEL_ORDER, Reply::Record)
            .summary("Cancel an order")
            .describe(
                "An order that is in no disbursement is left out of all of them. One that was \
                 paid is taken back, and its commission is returned. An order with a refund or a \
                 chargeback in force cannot be cancelled. A repeat changes nothing.",
            )
            .example(r#"{"reason": "Sent to us by mistake"}"#)
            .refuses(&[CONFLICT, RULE]),
    ]
}

fn refund_operations() -> Vec<Operation> {
    vec![
        post("create_refund", "/v1/refunds", STAFF_OR_INGEST)
            .calls(orders::CREATE_REFUND, Reply::Stored)
            .summary("Refund an order")
            .describe(
                "An order's refunds and chargebacks never add up to more than it. Commission is \
                 given back only under a plan with `on_refund: return`.",
            )
            .example(
                r#"{"id": "refund-17", "order_id": "order-1001", "amount": "20.00",
                "created_at": "2024-05-16"}"#,
            )
            .refuses(&[UNKNOWN, CONFLICT, RULE]),
        get("list_refunds", "/v1/refunds", STAFF_OR_MERCHANT)
            .calls(orders::LIST_REFUNDS, Reply::Rows)
            .summary("List refunds")
            .refuses(&[UNKNOWN]),
        get("get_refund", "/v1/refunds/{id}", STAFF_OR_MERCHANT)
            .calls(orders::GET_REFUND, Reply::Record)
            .summary("Get a refund"),
        post("reverse_refund", "/v1/refunds/{id}/reversal", STAFF)
            .calls(orders::REVERSE_REFUND, Reply::Record)
            .may_wait()
            .summary("Reverse a refund")
            .describe(
                "Gives the amount back to the merchant, and takes again any commission that the \
                 refund returned. A repeat changes nothing.",
            )
            .example(r#"{"reason": "Entered against the wrong order"}"#)
            .refuses(&[CONFLICT, RULE]),
    ]
}

fn adjustment_operations() -> Vec<Operation> {
    vec![
        post("create_adjustment", "/v1/adjustments", STAFF)
            .calls(orders::CREATE_ADJUSTMENT, Reply::Stored)
            .may_wait()
            .summary("Adjust what a merchant is paid")
            .describe("It is due on the merchant's first payout day after its date.")
            .example(
                r#"{"id": "dispute-204", "merchant_reference": "corner_books", "kind": "chargeback",
                "amount": "-44.90", "order_id": "order-1001", "reason": "Goods not received"}"#,
            )
            .refuses(&[UNKNOWN, CONFLICT, RULE]),
        get("list_adjustments", "/v1/adjustments", STAFF_OR_MERCHANT)
            .calls(orders::LIST_ADJUSTMENTS, Reply::Rows)
            .summary("List adjustments")
            .refuses(&[UNKNOWN]),
        get("get_adjustment", "/v1/adjustments/{id}", STAFF_OR_MERCHANT)
            .calls(orders::GET_ADJUSTMENT, Reply::Record)
            .summary("Get an adjustment"),
        post("reverse_adjustment", "/v1/adjustments/{id}/reversal", STAFF)
            .calls(orders::REVERSE_ADJUSTMENT, Reply::Record)
            .may_wait()
            .summary("Reverse an adjustment")
            .describe("This is how a chargeback is won. A repeat changes nothing.")
            .example(r#"{"reason": "The dispute was decided for the merchant"}"#)
            .refuses(&[CONFLICT, RULE]),
    ]
}
