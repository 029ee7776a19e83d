//! Orders, and the corrections made to them.

use proto::rpc::orders;

use super::prelude::*;

pub(super) fn operations() -> Vec<Operation> {
    vec![
        post("create_order", "/v1/orders", STAFF)
            .calls(orders::CREATE_ORDER, Reply::Stored)
            .summary("Add an order")
            .example(
                r#"{"id": "order-1001", "merchant_reference": "corner_books", "amount": "64.90",
                "created_at": "2024-05-14"}"#,
            )
            .refuses(&[UNKNOWN, CONFLICT, RULE]),
        get("get_order", "/v1/orders/{id}", STAFF_OR_MERCHANT)
            .calls(orders::GET_ORDER, Reply::Record)
            .summary("Get an order, its fee and its payout"),
        post("create_refund", "/v1/refunds", STAFF)
            .calls(orders::CREATE_REFUND, Reply::Stored)
            .summary("Refund an order")
            .describe(
                "An order's refunds never add up to more than it. Commission is not returned.",
            )
            .example(
                r#"{"id": "refund-17", "order_id": "order-1001", "amount": "20.00",
                "created_at": "2024-05-16"}"#,
            )
            .refuses(&[UNKNOWN, CONFLICT, RULE]),
    ]
}
