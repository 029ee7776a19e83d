use proto::{
    common::Empty,
    payment::{CreateQuoteRequest, PayQuoteRequest, PutRatesRequest},
};

use super::{
    Operation,
    answer::Created,
    ledger::booked,
    operation::refusals::{CONFLICT, RULE, UNKNOWN},
};

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::write("put_rates", "Set rates", |session, rates: PutRatesRequest| async move {
            Ok(session.conversion().put_rates(rates).await?)
        })
        .describe("An older rate never replaces a newer one.")
        .example(r#"{"base": "EUR", "rates": {"USD": "1.0850", "JPY": "162.40"}}"#)
        .refuses(&[RULE]),
        Operation::report(
            "get_rates",
            "Get the rates in force",
            &[],
            |session, _: Empty| async move { Ok(session.conversion().get_rates(Empty {}).await?) },
        ),
        Operation::write(
            "create_quote",
            "Price a payment in another currency",
            |session, quote: CreateQuoteRequest| async move {
                Ok(Created(session.conversion().create_quote(quote).await?))
            },
        )
        .describe("Fixes the rate and both amounts until `expires_at`. No money moves yet.")
        .example(r#"{"sender_id": "alice", "recipient_id": "kenji", "amount": "100.00"}"#)
        .refuses(&[UNKNOWN, RULE]),
        Operation::write(
            "pay_quote",
            "Pay a quote",
            |session, payment: PayQuoteRequest| async move {
                booked(session.conversion().pay_quote(payment).await?.into_inner())
            },
        )
        .describe("A quote is paid once, by its sender: 409 if it is used, 422 if it has expired.")
        .path("id", "quote_id")
        .idempotent()
        .example(r#"{"message": "Invoice 17"}"#)
        .refuses(&[CONFLICT]),
    ]
}
