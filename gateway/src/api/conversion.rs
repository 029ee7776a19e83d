use proto::{
    common::Empty,
    payment::{CreateQuoteRequest, PayQuoteRequest, PutRatesRequest},
};

use super::{
    Operation,
    answer::created,
    ledger::booked,
    operation::refusals::{CONFLICT, RULE, UNKNOWN},
};

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::write("put_rates", rpc!(conversion.put_rates(PutRatesRequest)))
            .summary("Set rates")
            .describe("An older rate never replaces a newer one.")
            .example(r#"{"base": "EUR", "rates": {"USD": "1.0850", "JPY": "162.40"}}"#)
            .refuses(&[RULE]),
        Operation::report("get_rates", &[], rpc!(conversion.get_rates(Empty)))
            .summary("Get the rates in force"),
        Operation::write(
            "create_quote",
            rpc!(conversion.create_quote(CreateQuoteRequest), created),
        )
        .summary("Price a payment in another currency")
        .describe("Fixes the rate and both amounts until `expires_at`. No money moves yet.")
        .example(r#"{"sender_id": "alice", "recipient_id": "kenji", "amount": "100.00"}"#)
        .refuses(&[UNKNOWN, RULE]),
        Operation::write("pay_quote", rpc!(conversion.pay_quote(PayQuoteRequest), booked))
            .summary("Pay a quote")
            .describe(
                "A quote is paid once, by its sender: 409 if it is used, 422 if it has expired.",
            )
            .path("id", "quote_id")
            .idempotent()
            .example(r#"{"message": "Invoice 17"}"#)
            .refuses(&[CONFLICT]),
    ]
}
