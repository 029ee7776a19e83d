//! What the approver of an adjustment or of a reversal is shown.

use money::Currency;
use platform::{
    approvals::{Change, Kind, Proposal, change},
    identity::Role,
};

use super::store::{Adjustment, Shown};

pub fn of_new(shown: &Shown) -> Proposal {
    let Shown { adjustment, merchant_reference, currency, order_id, .. } = shown;
    let amount = signed(adjustment.amount, **currency);
    let summary = format!("Adjust {merchant_reference} by {amount} ({})", adjustment.kind);
    let mut proposal = describe("adjustment.create", adjustment, merchant_reference, **currency);
    proposal.changes.extend(order_id.iter().map(|id| change(merchant_reference, "order_id", id)));
    Proposal { summary, ..proposal }
}

/// `what` is `refund` or `adjustment`.
pub fn of_reversal(
    what: &str,
    reversal: &Adjustment,
    merchant_reference: &str,
    currency: Currency,
) -> Proposal {
    let (id, amount) = (&reversal.written_id, signed(reversal.amount, currency));
    Proposal {
        summary: format!("Reverse the {what} {id}, which adjusts {merchant_reference} by {amount}"),
        ..describe("correction.reverse", reversal, merchant_reference, currency)
    }
}

/// One of many from a file, on one line.
pub fn as_one_change(shown: &Shown) -> Change {
    let Shown { adjustment, merchant_reference, currency, order_id, .. } = shown;
    let Adjustment { kind, written_id, day, reason, .. } = adjustment;
    let amount = signed(adjustment.amount, **currency);
    let order = order_id.as_ref().map(|id| format!(", on order {id}")).unwrap_or_default();
    let described = format!("{written_id}: {amount}, dated {day}{order}. {reason}");
    change(merchant_reference, &kind.to_string(), described)
}

fn describe(
    action: &'static str,
    adjustment: &Adjustment,
    record: &str,
    currency: Currency,
) -> Proposal {
    let mut changes = vec![
        change(record, "id", &adjustment.written_id),
        change(record, "kind", adjustment.kind),
        change(record, "amount", signed(adjustment.amount, currency)),
        change(record, "date", adjustment.day),
        change(record, "reason", &adjustment.reason),
    ];
    if adjustment.commission_returned != 0 {
        let returned = signed(adjustment.commission_returned, currency);
        changes.push(change(record, "commission_returned", returned));
    }
    let proposal = Proposal::new(action, Kind::Adjustments, Role::Operator, record);
    Proposal { changes, day: adjustment.day, ..proposal }
}

/// Above zero is in the merchant's favour, which the approver should not have to infer.
fn signed(amount: i64, currency: Currency) -> String {
    let plus = if amount > 0 { "+" } else { "" };
    format!("{plus}{} {currency}", currency.format(amount))
}
