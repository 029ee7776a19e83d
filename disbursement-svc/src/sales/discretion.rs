//! What the `ingest` role is told. It may read no stored record, so an answer repeats what it sent
//! and says why that was refused, but quotes no stored amount, date, commission or payout.

use money::Currency;
use platform::{
    Error, Result,
    identity::{Caller, Role},
};
use proto::disbursement::{Order, OrderReceipt, Refund, RefundReceipt, RowNote};

/// For each code whose usual detail quotes a stored record, one that does not.
fn discreet_detail(code: &str) -> Option<&'static str> {
    Some(match code {
        "conflict" => {
            "this id is already known with other content. If each shop numbers its own orders, \
             send the file with ids=per_merchant"
        }
        "refund_before_order" => "the refund is dated before its order",
        "refund_exceeds_order" => "the refunds would be more than their order's amount",
        "merchant_ended" => "created_at is after the merchant's last day",
        "possible_duplicate" => {
            "this row may be stored already, in another form. If it is new, send it alone with \
             append=true"
        }
        "refunded_total_shrank" => {
            "more of the order is refunded already than this row says. Nothing was changed"
        }
        "refund_not_taken" => "the new part of refunded was not taken, as its order forbids it",
        "early_date" => {
            "created_at was read as over a year before the merchant went live. If that is wrong, \
             have this import voided, and send it with date_order=dmy or date_order=mdy"
        }
        _ => return None,
    })
}

pub fn note(role: Role, note: &mut RowNote) {
    if let Some(detail) = discreet_detail(&note.code).filter(|_| role == Role::Ingest) {
        note.detail = detail.to_owned();
    }
}

pub fn order(caller: &Caller, answer: Result<OrderReceipt>) -> Result<OrderReceipt> {
    if caller.role != Role::Ingest {
        return answer;
    }
    let receipt = answer.map_err(refusal)?;
    let as_sent = |order: Order| Order {
        refunded: zero(&order.currency),
        charged_back: zero(&order.currency),
        commission_returned: zero(&order.currency),
        id: order.id,
        merchant_reference: order.merchant_reference,
        amount: order.amount,
        currency: order.currency,
        created_at: order.created_at,
        ..Order::default()
    };
    Ok(OrderReceipt { order: receipt.order.map(as_sent), ..receipt })
}

pub fn refund(caller: &Caller, answer: Result<RefundReceipt>) -> Result<RefundReceipt> {
    if caller.role != Role::Ingest {
        return answer;
    }
    let receipt = answer.map_err(refusal)?;
    let as_sent = |refund: Refund| Refund {
        commission_returned: zero(&refund.currency),
        id: refund.id,
        order_id: refund.order_id,
        amount: refund.amount,
        currency: refund.currency,
        created_at: refund.created_at,
        ..Refund::default()
    };
    Ok(RefundReceipt { refund: receipt.refund.map(as_sent), ..receipt })
}

fn refusal(mut error: Error) -> Error {
    if let Error::Refused(refusal) = &mut error
        && let Some(detail) = discreet_detail(&refusal.code)
    {
        refusal.detail = detail.to_owned();
    }
    error
}

fn zero(currency: &str) -> String {
    currency.parse::<Currency>().map_or_else(|_| "0".to_owned(), |currency| currency.format(0))
}
