//! The words and figures of the statement lines for orders, refunds and adjustments.

use jiff::civil::Date;
use money::Currency;
use proto::disbursement::StatementLine;
use rules::{
    item::Kind,
    pricing::{Commission, Limit},
};

use super::{
    Lines, Place,
    store::{PaidAdjustment, PaidRefund},
};
use crate::{payouts::paid_orders::PaidOrder, sales::Origin};

/// A line that says no more than its kind's title.
pub fn plain(kind: Kind, date: Date, amount: i64, currency: Currency) -> StatementLine {
    StatementLine {
        kind: kind.to_string(),
        date: Some(date.to_string()),
        description: kind.title().to_owned(),
        amount: currency.format(amount),
        ..StatementLine::default()
    }
}

/// Says on a line how the commission on `gross` came about.
pub fn explain(line: &mut StatementLine, gross: i64, commission: Commission, currency: Currency) {
    let Commission { fee, tier, limit } = commission;
    line.gross = Some(currency.format(gross));
    line.rate = Some(tier.rate.to_string());
    line.fixed = (tier.fixed != 0).then(|| currency.format(tier.fixed));
    line.fee = Some(currency.format(fee));
    line.description.push_str(match limit {
        None => "",
        Some(Limit::Minimum) => " (the minimum commission applies)",
        Some(Limit::Maximum) => " (the maximum commission applies)",
        Some(Limit::Amount) => " (commission is at most the amount)",
    });
}

pub fn of_order(order: PaidOrder, currency: Currency) -> (Place, StatementLine) {
    let net = order.amount - order.commission.map_or(0, |commission| commission.fee);
    let mut line = plain(Kind::Order, order.place.0, net, currency);
    line.id = order.id;
    line.gross = Some(currency.format(order.amount));
    if let Some(commission) = order.commission {
        explain(&mut line, order.amount, commission, currency);
    }
    (Place::Order(order.place), line)
}

pub fn of_refund(refund: PaidRefund, currency: Currency) -> Lines {
    let PaidRefund { day, key, written_id, order_id, amount, commission_returned } = refund;
    let line = StatementLine {
        id: written_id,
        description: format!("Refund of order {order_id}"),
        ..plain(Kind::Refund, *day, -amount, currency)
    };
    let commission = commission_line(&line, commission_returned, &order_id, currency);
    let mut lines = vec![(Place::Refund(*day, key.clone()), line)];
    lines.extend(commission.map(|line| (Place::RefundCommission(*day, key), line)));
    lines
}

pub fn of_adjustment(adjustment: PaidAdjustment, currency: Currency) -> Lines {
    let PaidAdjustment { id, origin, kind, day, amount, commission_returned, .. } = adjustment;
    let reversed = match origin {
        Origin::Reversal | Origin::OffsetReversal => " reversed",
        Origin::Entered | Origin::RefundReversal | Origin::Cancellation | Origin::Offset => "",
    };
    let order = adjustment.order_id.as_ref().map(|order_id| format!(" of order {order_id}"));
    let order = order.unwrap_or_default();
    let line = StatementLine {
        id: adjustment.written_id,
        description: format!("{}{order}{reversed}: {}", kind.title(), adjustment.reason),
        reason: Some(adjustment.reason),
        ..plain(kind, day, amount, currency)
    };
    let order_id = adjustment.order_id.unwrap_or_default();
    let commission = commission_line(&line, commission_returned, &order_id, currency);
    let mut lines = vec![(Place::Adjustment(day, id), line)];
    lines.extend(commission.map(|line| (Place::AdjustmentCommission(day, id), line)));
    lines
}

/// The commission that goes with a correction, if there is any.
fn commission_line(
    correction: &StatementLine,
    returned: i64,
    order_id: &str,
    currency: Currency,
) -> Option<StatementLine> {
    if returned == 0 {
        return None;
    }
    let title =
        if returned > 0 { Kind::CommissionReturned.title() } else { "Commission taken again" };
    let reason = correction.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
    Some(StatementLine {
        kind: Kind::CommissionReturned.to_string(),
        description: format!("{title} on order {order_id}{reason}"),
        amount: currency.format(returned),
        ..correction.clone()
    })
}
