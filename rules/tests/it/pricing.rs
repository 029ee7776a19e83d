use money::Currency;
use rules::pricing::{Basis, Limit, OnRefund, PriceList, Prices, Rounding};

use crate::shop::{Shop, card_prices, cents, day, default_prices, euros, plain, plan, prices};

fn fee(prices: &Prices, amount: &str) -> String {
    euros(prices.commission(cents(amount)).fee)
}

#[test]
fn the_default_plan_charges_each_order_by_its_tier() {
    for (amount, expected) in [
        ("0.01", "0.00"),
        ("10.99", "0.11"),
        ("49.99", "0.50"),
        ("50.00", "0.48"),
        ("150.00", "1.43"),
        ("299.00", "2.84"),
        ("299.99", "2.85"),
        ("300.00", "2.55"),
        ("300.01", "2.55"),
        ("301.00", "2.56"),
    ] {
        assert_eq!(fee(&default_prices(), amount), expected, "{amount}");
    }
}

#[test]
fn two_orders_of_40_pay_80_cents_on_their_own_and_76_together() {
    for (basis, expected) in [(Basis::Order, "0.80"), (Basis::Payout, "0.76")] {
        let mut shop = Shop::new(plain());
        shop.plan.prices.basis = basis;
        shop.order("40.00", "2023-01-01");
        shop.order("40.00", "2023-01-01");
        assert_eq!(euros(shop.run("2023-01-02")[0].figures.fees), expected);
    }
}

#[test]
fn rounding_up_takes_any_part_of_a_cent() {
    let prices = Prices { rounding: Rounding::Up, ..default_prices() };
    assert_eq!([fee(&prices, "0.01"), fee(&prices, "1.00")], ["0.01", "0.01"]);
}

#[test]
fn a_fixed_part_is_added_but_never_takes_more_than_the_amount() {
    assert_eq!(fee(&card_prices(), "100.00"), "2.84");
    assert_eq!(fee(&card_prices(), "0.20"), "0.20");
}

#[test]
fn a_commission_is_raised_to_the_minimum_and_lowered_to_the_maximum() {
    let prices = Prices { minimum: Some(100), maximum: Some(500), ..card_prices() };
    for (amount, fee, limit) in [
        ("0.50", 50, Some(Limit::Amount)),
        ("10.00", 100, Some(Limit::Minimum)),
        ("100.00", 284, None),
        ("1000.00", 500, Some(Limit::Maximum)),
    ] {
        let commission = prices.commission(cents(amount));
        assert_eq!((commission.fee, commission.limit), (fee, limit), "{amount}");
    }
}

#[test]
fn on_a_whole_payout_the_fixed_part_applies_once() {
    let mut shop = Shop::new(plain());
    shop.plan.prices = Prices { basis: Basis::Payout, ..card_prices() };
    shop.order("60.00", "2023-01-01");
    shop.order("40.00", "2023-01-01");
    assert_eq!(shop.paid("2023-01-02"), ["2023-01-02 97.16"]);
}

#[test]
fn unsound_prices_are_refused_by_the_name_of_their_field() {
    for (field, unsound) in [
        ("minimum", Prices { minimum: Some(2), maximum: Some(1), ..card_prices() }),
        ("maximum", Prices { maximum: Some(-1), ..card_prices() }),
        (
            "on_refund",
            Prices { on_refund: OnRefund::Return, basis: Basis::Payout, ..card_prices() },
        ),
        ("tiers", prices(&[("0", "1.01", "0")])),
        ("tiers", prices(&[("0", "0.01", "-1")])),
        ("tiers", prices(&[("5", "0.01", "0")])),
    ] {
        assert_eq!(unsound.checked().unwrap_err().field, field);
    }
}

#[test]
fn a_merchants_own_plan_comes_before_a_later_default() {
    let list = PriceList::new(vec![
        plan(3, None, "2023-03-01", card_prices()),
        plan(2, Some(7), "2023-02-01", card_prices()),
        plan(1, None, "2023-01-01", default_prices()),
    ]);
    let id = |merchant, date| list.in_force(merchant, Currency::EUR, day(date)).map(|plan| plan.id);
    assert_eq!(id(7, "2022-12-31"), None);
    assert_eq!(id(7, "2023-01-31"), Some(1));
    assert_eq!([id(7, "2023-03-01"), id(8, "2023-03-01")], [Some(2), Some(3)]);
}
