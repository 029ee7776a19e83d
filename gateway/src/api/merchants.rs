use proto::{
    common::RecordId,
    disbursement::{
        CreateMerchantRequest, CreateOrderRequest, CreatePlanRequest, CreateRefundRequest,
        ListMerchantsRequest, ListPlansRequest, Order, OrderReceipt, Refund, RefundReceipt,
        UpdateMerchantRequest,
    },
};

use super::{
    Operation,
    answer::{Stored, created, present},
    operation::refusals::{CONFLICT, RULE, UNKNOWN},
};
use crate::Problem;

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::write(
            "create_merchant",
            rpc!(merchants.create_merchant(CreateMerchantRequest), created),
        )
        .summary("Add a merchant")
        .example(
            r#"{"reference": "corner_books", "email": "accounts@example.com",
                "live_on": "2024-01-01", "disbursement_frequency": "DAILY",
                "minimum_monthly_fee": "15.00"}"#,
        )
        .refuses(&[CONFLICT, RULE]),
        Operation::list("list_merchants", rpc!(merchants.list_merchants(ListMerchantsRequest)))
            .summary("List merchants"),
        Operation::read("get_merchant", rpc!(merchants.get_merchant(RecordId)))
            .summary("Get a merchant")
            .path("reference", "id"),
        Operation::write("update_merchant", rpc!(merchants.update_merchant(UpdateMerchantRequest)))
            .summary("Change a merchant, or put it on hold")
            .describe(
                "New terms apply to what is not yet run. Only an admin changes bank details. Null \
                 or an empty string clears `email`, `name`, `iban`, `bic` or `hold_reason`.",
            )
            .path("reference", "reference")
            .example(r#"{"on_hold": true, "hold_reason": "Checking new bank details"}"#)
            .refuses(&[CONFLICT, RULE]),
        Operation::write("create_plan", rpc!(merchants.create_plan(CreatePlanRequest), created))
            .summary("Add a price plan")
            .describe("A plan that would take over the pricing of a stored order is refused.")
            .example(
                r#"{"merchant_reference": "corner_books", "effective_from": "2024-06-01",
                "tiers": [{"from": "0", "rate": "0.012"}, {"from": "100.00", "rate": "0.009"}]}"#,
            )
            .refuses(&[UNKNOWN, CONFLICT, RULE]),
        Operation::list("list_plans", rpc!(merchants.list_plans(ListPlansRequest)))
            .summary("List price plans")
            .refuses(&[UNKNOWN]),
        Operation::write(
            "create_order",
            rpc!(orders.create_order(CreateOrderRequest), stored_order),
        )
        .summary("Add an order")
        .example(
            r#"{"id": "order-1001", "merchant_reference": "corner_books", "amount": "64.90",
                "created_at": "2024-05-14"}"#,
        )
        .refuses(&[UNKNOWN, CONFLICT, RULE]),
        Operation::read("get_order", rpc!(orders.get_order(RecordId)))
            .summary("Get an order, its fee and its payout")
            .by_id(),
        Operation::write(
            "create_refund",
            rpc!(orders.create_refund(CreateRefundRequest), stored_refund),
        )
        .summary("Refund an order")
        .describe("An order's refunds never add up to more than it. Commission is not returned.")
        .example(
            r#"{"id": "refund-17", "order_id": "order-1001", "amount": "20.00",
                "created_at": "2024-05-16"}"#,
        )
        .refuses(&[UNKNOWN, CONFLICT, RULE]),
    ]
}

fn stored_order(receipt: OrderReceipt) -> Result<Stored<Order>, Problem> {
    Ok(Stored { record: present(receipt.order)?, repeated: receipt.repeated })
}

fn stored_refund(receipt: RefundReceipt) -> Result<Stored<Refund>, Problem> {
    Ok(Stored { record: present(receipt.refund)?, repeated: receipt.repeated })
}
