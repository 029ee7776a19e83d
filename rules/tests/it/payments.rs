use jiff::civil::date;
use rules::payments::{Owed, is_below_minimum, transfers};

fn owed(day: i8, unsent: i64, attempts: i32) -> Owed {
    let reference = format!("AAAAAAAAAAAA202703{day:02}");
    Owed { reference, date: date(2027, 3, day), unsent, attempts }
}

fn ids_and_amounts(together: &[Owed], maximum: i64) -> Vec<String> {
    let transfers = transfers(together, maximum);
    transfers.iter().map(|one| format!("{} {}", &one.end_to_end_id[12..], one.amount())).collect()
}

#[test]
fn a_combined_transfer_is_named_after_its_last_and_first_disbursements() {
    let together = [owed(1, 100, 0), owed(2, 200, 0), owed(4, 400, 2)];
    assert_eq!(ids_and_amounts(&together, 700), ["20270304-3-20270301 700"]);
    assert_eq!(ids_and_amounts(&together[..1], 700), ["20270301-1 100"]);
}

#[test]
fn what_is_above_the_maximum_is_split_and_no_id_comes_twice() {
    assert_eq!(
        ids_and_amounts(&[owed(1, 250, 1), owed(2, 120, 0)], 100),
        ["20270301-2 100", "20270301-3 100", "20270302-1-20270301 100", "20270302-2 70"]
    );
}

#[test]
fn a_minimum_payout_holds_until_the_merchant_has_left() {
    let today = date(2027, 3, 5);
    assert!(is_below_minimum(4999, 5000, None, today));
    assert!(is_below_minimum(4999, 5000, Some(today), today));
    assert!(!is_below_minimum(4999, 5000, Some(date(2027, 3, 4)), today));
    assert!(!is_below_minimum(5000, 5000, None, today));
}
