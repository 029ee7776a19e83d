use proto::{
    common::RecordId,
    disbursement::{
        CreateMerchantRequest, CreateOrderRequest, CreatePlanRequest, CreateRefundRequest,
        ListMerchantsRequest, ListPlansRequest, UpdateMerchantRequest,
    },
};

use super::{
    Operation,
    answer::{Created, Stored, present},
    operation::refusals::{CONFLICT, RULE, UNKNOWN},
};

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::write(
            "create_merchant",
            "Add a merchant",
            |session, merchant: CreateMerchantRequest| async move {
                Ok(Created(session.merchants().create_merchant(merchant).await?))
            },
        )
        .example(
            r#"{"reference": "corner_books", "email": "accounts@example.com",
                "live_on": "2024-01-01", "disbursement_frequency": "DAILY",
                "minimum_monthly_fee": "15.00"}"#,
        )
        .refuses(&[CONFLICT, RULE]),
        Operation::list(
            "list_merchants",
            "List merchants",
            |session, filter: ListMerchantsRequest| async move {
                Ok(session.merchants().list_merchants(filter).await?)
            },
        ),
        Operation::read(
            "get_merchant",
            "Get a merchant",
            |session, reference: RecordId| async move {
                Ok(session.merchants().get_merchant(reference).await?)
            },
        )
        .path("reference", "id"),
        Operation::write(
            "update_merchant",
            "Change a merchant, or put it on hold",
            |session, changes: UpdateMerchantRequest| async move {
                Ok(session.merchants().update_merchant(changes).await?)
            },
        )
        .describe("New terms apply to what is not yet run. Only an admin changes bank details.")
        .path("reference", "reference")
        .example(r#"{"on_hold": true, "hold_reason": "Checking new bank details"}"#)
        .refuses(&[CONFLICT, RULE]),
        Operation::write(
            "create_plan",
            "Add a price plan",
            |session, plan: CreatePlanRequest| async move {
                Ok(Created(session.merchants().create_plan(plan).await?))
            },
        )
        .describe("A plan that would change the price of a stored order is refused.")
        .example(
            r#"{"merchant_reference": "corner_books", "effective_from": "2024-06-01",
                "tiers": [{"from": "0", "rate": "0.012"}, {"from": "100.00", "rate": "0.009"}]}"#,
        )
        .refuses(&[UNKNOWN, CONFLICT, RULE]),
        Operation::list(
            "list_plans",
            "List price plans",
            |session, filter: ListPlansRequest| async move {
                Ok(session.merchants().list_plans(filter).await?)
            },
        )
        .refuses(&[UNKNOWN]),
        Operation::write(
            "create_order",
            "Add an order",
            |session, order: CreateOrderRequest| async move {
                let receipt = session.orders().create_order(order).await?.into_inner();
                Ok(Stored { record: present(receipt.order)?, repeated: receipt.repeated })
            },
        )
        .example(
            r#"{"id": "order-1001", "merchant_reference": "corner_books", "amount": "64.90",
                "created_at": "2024-05-14"}"#,
        )
        .refuses(&[UNKNOWN, CONFLICT, RULE]),
        Operation::read(
            "get_order",
            "Get an order, its fee and its payout",
            |session, id: RecordId| async move { Ok(session.orders().get_order(id).await?) },
        )
        .by_id(),
        Operation::write(
            "create_refund",
            "Refund an order",
            |session, refund: CreateRefundRequest| async move {
                let receipt = session.orders().create_refund(refund).await?.into_inner();
                Ok(Stored { record: present(receipt.refund)?, repeated: receipt.repeated })
            },
        )
        .describe("An order's refunds never add up to more than it. Commission is not returned.")
        .example(
            r#"{"id": "refund-17", "order_id": "order-1001", "amount": "20.00",
                "created_at": "2024-05-16"}"#,
        )
        .refuses(&[UNKNOWN, CONFLICT, RULE]),
    ]
}
