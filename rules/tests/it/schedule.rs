use rules::{
    contract::Contract,
    schedule::{Frequency, Schedule},
};

use crate::shop::{Shop, day, plain};

fn schedule(live_on: &str, frequency: Frequency, chosen_day: Option<i32>) -> Schedule {
    Schedule { live_on: day(live_on), frequency, chosen_day, delay_days: 0 }
}

#[test]
fn payout_days_come_after_going_live_on_its_day_or_the_chosen_one() {
    use Frequency::{Daily, Monthly, Weekly};
    for (schedule, from, expected) in [
        (schedule("2023-01-04", Daily, None), "2023-01-01", "2023-01-05"),
        (schedule("2023-01-04", Weekly, None), "2023-01-01", "2023-01-11"),
        (schedule("2023-01-04", Weekly, Some(1)), "2023-01-09", "2023-01-09"),
        (schedule("2023-01-04", Weekly, Some(7)), "2023-01-09", "2023-01-15"),
        (schedule("2023-01-04", Monthly, None), "2023-01-01", "2023-02-04"),
        (schedule("2023-01-04", Monthly, Some(31)), "2023-02-01", "2023-02-28"),
        (schedule("2023-01-31", Monthly, None), "2024-02-01", "2024-02-29"),
        (schedule("2023-01-04", Monthly, Some(15)), "2023-12-16", "2024-01-15"),
    ] {
        assert_eq!(schedule.first_payout_from(day(from)), day(expected), "{schedule:?}");
    }
}

#[test]
fn a_day_takes_the_orders_dated_before_it_less_the_delay() {
    let mut shop =
        Shop::new(Contract { schedule: Schedule { delay_days: 7, ..plain().schedule }, ..plain() });
    shop.order("10.00", "2023-01-10");
    assert_eq!(shop.paid("2023-01-31"), ["2023-01-18 9.90"]);
}

#[test]
fn a_correction_has_no_delay_but_does_not_overtake_its_order() {
    let delayed = Schedule { delay_days: 7, ..plain().schedule };
    let dated = day("2023-01-12");
    assert_eq!(delayed.correction_due_from(dated, None), day("2023-01-13"));
    assert_eq!(delayed.correction_due_from(dated, Some(day("2023-01-10"))), day("2023-01-18"));
}

#[test]
fn an_order_that_arrives_after_its_day_was_run_goes_into_the_next_payout() {
    let mut shop = Shop::new(plain());
    assert_eq!(shop.paid("2023-01-20"), [""; 0]);
    shop.order("10.00", "2023-01-05");
    assert_eq!(shop.paid("2023-01-20"), [""; 0]);
    assert_eq!(shop.paid("2023-01-25"), ["2023-01-21 9.90"]);
}

#[test]
fn a_day_that_the_frequency_does_not_have_is_refused() {
    for (frequency, day) in
        [(Frequency::Monthly, 32), (Frequency::Weekly, 8), (Frequency::Daily, 1)]
    {
        let refused = schedule("2023-01-01", frequency, Some(day)).check().unwrap_err();
        assert_eq!(refused.field, "payout_day");
    }
}
