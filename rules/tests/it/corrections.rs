use money::Currency;
use rules::{
    correction::{Forbidden, Standing, check_write_off},
    item::Kind,
    pricing::OnRefund,
};

use crate::shop::{cents, day, euros};

/// 100.00, which paid 2.84.
fn order(on_refund: OnRefund) -> Standing {
    Standing {
        day: day("2023-01-10"),
        currency: Currency::EUR,
        amount: 10_000,
        fee: 284,
        on_refund,
        refunded: 0,
        charged_back: 0,
        commission_returned: 0,
        cancelled: false,
    }
}

#[test]
fn commission_comes_back_in_step_with_the_refunds_where_the_plan_returns_it() {
    for (on_refund, expected) in
        [(OnRefund::Return, ["0.95", "0.94", "0.95"]), (OnRefund::Keep, ["0.00"; 3])]
    {
        let mut order = order(on_refund);
        let refund = |amount| euros(order.refund(cents(amount), day("2023-01-10")).unwrap());
        assert_eq!(["33.33", "33.33", "33.34"].map(refund), expected);
    }
}

#[test]
fn refunds_and_chargebacks_together_are_at_most_the_order() {
    let mut order = order(OnRefund::Keep);
    let date = order.day;
    order.refund(6000, date).unwrap();
    assert!(matches!(
        order.charge_back(4001, date),
        Err(Forbidden::MoreThanOrder { left: 4000, .. })
    ));
    order.charge_back(4000, date).unwrap();
    assert!(matches!(order.refund(1, date), Err(Forbidden::MoreThanOrder { left: 0, .. })));
}

#[test]
fn nothing_is_taken_back_before_its_order_or_of_a_cancelled_one() {
    let mut order = order(OnRefund::Keep);
    assert!(matches!(order.refund(1, day("2023-01-09")), Err(Forbidden::BeforeOrder { .. })));
    order.cancelled = true;
    assert_eq!(order.refund(1, order.day), Err(Forbidden::OrderCancelled(Kind::Refund)));
}

#[test]
fn an_order_with_a_refund_in_force_cannot_be_cancelled() {
    let mut order = order(OnRefund::Keep);
    assert_eq!(order.check_cancellation(order.day), Ok(()));
    order.refund(1, order.day).unwrap();
    assert_eq!(order.check_cancellation(order.day), Err(Forbidden::OrderCorrected));
}

#[test]
fn each_kind_of_adjustment_has_its_sign() {
    for (kind, below_zero, above_zero) in [
        (Kind::Chargeback, true, false),
        (Kind::Fee, true, true),
        (Kind::Goodwill, false, true),
        (Kind::WriteOff, false, true),
        (Kind::Repayment, false, true),
        (Kind::OpeningBalance, true, true),
    ] {
        let allowed = |amount| kind.adjustment_sign().unwrap().check(kind, amount).is_ok();
        assert_eq!([-1, 0, 1].map(allowed), [below_zero, false, above_zero], "{kind}");
    }
}

#[test]
fn a_write_off_is_at_most_the_debt() {
    assert_eq!(check_write_off(500, 500, Currency::EUR), Ok(()));
    assert!(check_write_off(501, 500, Currency::EUR).is_err());
}
