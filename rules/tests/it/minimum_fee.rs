use rules::{
    contract::Contract,
    item::Kind,
    minimum_fee::{FeeMode, MinimumFee},
    schedule::Schedule,
};

use crate::shop::{Shop, day, euros, plain};

fn with_minimum(mode: FeeMode) -> Contract {
    Contract { minimum_fee: MinimumFee { minimum: 1000, mode }, ..plain() }
}

/// Of each month that is assessed.
fn fees(shop: &Shop) -> Vec<String> {
    let assessed = shop.position.months.values().filter(|month| month.assessed.is_some());
    assessed.map(|month| euros(month.fee())).collect()
}

#[test]
fn a_recorded_fee_is_what_commission_falls_short_by_and_is_taken_from_no_payout() {
    let mut shop = Shop::new(with_minimum(FeeMode::Record));
    shop.order("100.00", "2023-01-31");
    assert_eq!(shop.paid("2023-03-01"), ["2023-02-01 99.05"]);
    assert_eq!(fees(&shop), ["9.05", "10.00"]);
}

#[test]
fn a_deducted_fee_waits_for_a_payout_and_a_late_order_earns_a_credit() {
    let mut shop = Shop::new(with_minimum(FeeMode::Deduct));
    shop.order("100.00", "2023-02-04");
    assert_eq!(shop.paid("2023-02-05"), ["2023-02-05 89.05"]);
    shop.order("200.00", "2023-01-15");
    assert_eq!(shop.paid("2023-02-06"), ["2023-02-06 200.00"]);
    assert_eq!(fees(&shop), ["8.10"]);
}

#[test]
fn a_month_is_assessed_once_an_order_of_its_last_day_is_due() {
    let schedule = Schedule { delay_days: 10, ..plain().schedule };
    let mut shop = Shop::new(Contract { schedule, ..with_minimum(FeeMode::Record) });
    shop.run("2023-02-10");
    assert_eq!(fees(&shop), [""; 0]);
    shop.run("2023-02-11");
    assert_eq!(fees(&shop), ["10.00"]);
}

#[test]
fn commission_that_is_given_back_still_counts() {
    let mut shop = Shop::new(with_minimum(FeeMode::Record));
    shop.order("100.00", "2023-01-10");
    shop.correct(Kind::Refund, "-100.00", "0.95", "2023-01-11");
    shop.run("2023-02-01");
    assert_eq!(fees(&shop), ["9.05"]);
}

#[test]
fn the_months_after_a_merchant_leaves_have_no_fee() {
    let ends_on = Some(day("2023-02-01"));
    let mut shop = Shop::new(Contract { ends_on, ..with_minimum(FeeMode::Record) });
    shop.run("2023-04-01");
    assert_eq!(fees(&shop), ["10.00", "10.00", "0.00"]);
}
