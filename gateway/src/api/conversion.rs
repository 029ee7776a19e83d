//! Rates and quotes.

use proto::rpc::conversion;

use super::prelude::*;

pub(super) fn operations() -> Vec<Operation> {
    vec![
        put("put_rates", "/v1/rates", ADMIN)
            .calls(conversion::PUT_RATES, Reply::Record)
            .summary("Set rates")
            .describe("An older rate never replaces a newer one.")
            .example(r#"{"base": "EUR", "rates": {"USD": "1.0850", "JPY": "162.40"}}"#)
            .refuses(&[RULE]),
        get("get_rates", "/v1/rates", ADMIN_OR_USER)
            .calls(conversion::GET_RATES, Reply::Rows)
            .summary("Get the rates in force"),
        post("create_quote", "/v1/quotes", ADMIN_OR_USER)
            .calls(conversion::CREATE_QUOTE, Reply::Created)
            .summary("Price a payment in another currency")
            .describe("Fixes the rate and both amounts until `expires_at`. No money moves yet.")
            .example(r#"{"sender_id": "alice", "recipient_id": "kenji", "amount": "100.00"}"#)
            .refuses(&[UNKNOWN, RULE]),
        post("pay_quote", "/v1/quotes/{id}/pay", ADMIN_OR_USER)
            .calls(conversion::PAY_QUOTE, Reply::Replayable)
            .summary("Pay a quote")
            .describe(
                "A quote is paid once, by its sender: 409 if it is used, 422 if it has expired.",
            )
            .path_fills("quote_id")
            .idempotent()
            .example(r#"{"message": "Invoice 17"}"#)
            .refuses(&[CONFLICT]),
    ]
}
