//! Single values, in every spelling.

use import_svc::cell::{
    amount,
    date::{self, Moment},
    email, id,
};

use crate::reader::{Read, read};

fn orders(query: &str, cells: &[&str], row: impl Fn(&str) -> String) -> Read {
    let rows: String = cells.iter().map(|cell| row(cell) + "\n").collect();
    read(query, format!("id;merchant_reference;amount;created_at\n{rows}")).unwrap()
}

/// Each cell's value, or the code that rejects it.
fn outcomes(read: Read, word: usize) -> Vec<String> {
    let values = read.rows.iter().map(|row| row.split(' ').nth(word).unwrap());
    let mut all: Vec<_> = read.lines.iter().copied().zip(values).chain(read.codes()).collect();
    all.sort();
    all.into_iter().map(|(_, outcome)| outcome.to_owned()).collect()
}

fn amounts(query: &str, cells: &[&str]) -> Vec<String> {
    outcomes(orders(query, cells, |cell| format!("a;shop;{cell};2023-01-31")), 2)
}

fn dates(query: &str, cells: &[&str]) -> Vec<String> {
    outcomes(orders(query, cells, |cell| format!("a;shop;1;{cell}")), 3)
}

#[test]
fn amounts_are_read_exactly() {
    #[rustfmt::skip]
    let cases = [
        ("110.7", "110.7"), ("110,70", "110.7"), ("1,234.56", "1234.56"), ("1.234,56", "1234.56"),
        ("1 234,56", "1234.56"), ("1\u{202f}234", "1234"), ("1'234.50", "1234.5"),
        ("1,234,567", "1234567"), ("12,34,567.80", "1234567.8"), ("€12.50", "12.5"),
        ("12,50 €", "12.5"), ("EUR 12.50", "12.5"), ("$1.50 USD", "1.5"), ("Fr.50", "50"),
        (".5", "0.5"), ("+3", "3"), ("(12.50)", "-12.5"), ("-€4", "-4"), ("4-", "-4"),
        ("12,-", "12"), ("1.234,-- €", "1234"), ("Fr. 12.–", "12"),
        ("0.500", "0.5"), ("1234.500", "1234.5"), ("9999999999999.99", "9999999999999.99"),
    ];
    for (written, value) in cases {
        assert_eq!(amounts("orders", &[written]), [value], "{written}");
    }
    #[rustfmt::skip]
    let bad = [
        "abc", "1e3", "1.2.3", "12,34.56", "1,2,3", "1 2", "12%", "5k", "--1", "1-2", "NaN", "1.5 0",
        "€5 USD", "1.", "(5", "0x10", "99999999999999999999",
    ];
    for written in bad {
        assert_eq!(amounts("orders", &[written]), ["invalid_amount"], "{written}");
    }
}

#[test]
fn a_sign_narrows_the_currency() {
    let sign = |text| amount::read(text).unwrap().sign;
    assert_eq!(sign("5 €").0, "EUR");
    assert!(sign("$5").allows("SGD".parse().unwrap()) && !sign("$5").allows(money::Currency::EUR));
    let file = "merchant_reference,amount,created_at,currency\n\
                shop,£5,2023-01-31,EUR\nshop,£5,2023-01-31,gbp\nshop,5,2023-01-31,XYZ\n";
    assert_eq!(
        read("orders", file).unwrap().codes(),
        [(2, "currency_mismatch"), (4, "unknown_currency")]
    );
}

#[test]
fn three_digits_after_a_mark_are_never_guessed() {
    const OPEN: &str = "ambiguous_amount";
    assert_eq!(amounts("orders", &["1.000", "7"]), [OPEN, "7"]);
    assert_eq!(amounts("orders", &["1.000", "12,50"]), ["1000", "12.5"]);
    assert_eq!(amounts("orders", &["1,000", "12.50"]), ["1000", "12.5"]);
    assert_eq!(amounts("orders", &["1.000", "1.005", "12.50"]), [OPEN, "1.005", "12.5"]);
    assert_eq!(amounts("orders", &["1.250", "0.750"]), ["1.25", "0.75"]);
    assert_eq!(amounts("orders", &["1.000", "19.990000000000002"])[0], OPEN);
    assert_eq!(amounts("orders", &["1,000", "2.5", "3,5"]), [OPEN, "2.5", "3.5"]);
    assert_eq!(amounts("orders decimal=point", &["1.000", "1,000"]), ["1", "1000"]);
    assert_eq!(amounts("orders decimal=,", &["1.000", "1,000"]), ["1000", "1"]);
    let read = orders("orders", &["1.000"], |cell| format!("a;shop;{cell};2023-01-31"));
    assert!(read.rejected[0].1.detail.contains("decimal=comma"));
}

#[test]
fn dates_are_read_in_their_usual_spellings() {
    #[rustfmt::skip]
    let cases = [
        "2023-01-31", "2023/1/31", "20230131", "31.01.2023", "31.1.23", "31 Jan 2023", "31-JAN-23",
        "Jan 31, 2023", "Tuesday, January 31st, 2023", "31/01/2023", "1/31/23", "31-01-2023", "31-01-23",
        "2023-01-31 23:59:59.999", "2023-02-01T00:30:00+01:00", "2023-01-30 19:00 -0500",
        "1/31/2023 11:59 PM", "2023-01-31 08:00:00 UTC",
    ];
    for written in cases {
        assert_eq!(dates("orders", &[written]), ["2023-01-31"], "{written}");
    }
    #[rustfmt::skip]
    let bad = [
        "2023-02-29", "2023-13-01", "31/31/2023", "44957", "0001-01-01", "2023-01-31T24:00:00Z",
        "2023-01-31 08:00 CST", "yesterday", "2023-01", "2023-01-31 x",
    ];
    for written in bad {
        assert_eq!(dates("orders", &[written]), ["invalid_date"], "{written}");
    }
    assert_eq!(dates("orders date_order=dmy", &["31-01-23"]), ["2023-01-31"]);
    let zoned = orders("orders", &["2023-01-31 08:00 CET"], |cell| format!("a;shop;1;{cell}"));
    assert!(zoned.rejected[0].1.detail.contains("offset"));
    let noon_and_midnight = ["1 Jan 1970 12:00 PM", "1 Jan 1970 12:00:01 am"];
    let seconds = [43_200, 1].map(|seconds| Some(Moment::Certain(seconds, None)));
    assert_eq!(
        noon_and_midnight.map(|text| date::read(text, &date::DateStyle::default())),
        seconds
    );
}

#[test]
fn the_whole_column_settles_the_order_of_day_and_month() {
    const OPEN: &str = "ambiguous_date";
    assert_eq!(dates("orders", &["02/03/2023", "13/03/2023"]), ["2023-03-02", "2023-03-13"]);
    assert_eq!(dates("orders", &["02/03/2023", "03/13/2023"]), ["2023-02-03", "2023-03-13"]);
    assert_eq!(dates("orders", &["02/03/2023", "04/04/2023"]), [OPEN, "2023-04-04"]);
    assert_eq!(dates("orders", &["2/3/2023", "13/3/2023", "3/13/2023"])[0], OPEN);
    assert_eq!(dates("orders", &["2/3/2023", "31/2/2023"]), [OPEN, "invalid_date"]);
    let stated = dates("orders date_order=MM/DD/YYYY", &["02/03/2023", "13/03/2023"]);
    assert_eq!(stated, ["2023-02-03", "invalid_date"]);

    let mut far_apart = vec!["02/03/2023"; 15_000];
    far_apart.push("03/13/2023");
    assert_eq!(dates("orders", &far_apart)[0], "2023-02-03");
}

#[test]
fn ids_that_a_spreadsheet_damaged_are_told_from_good_ones() {
    for damaged in ["1.23E+11", "1,23E+11", "4E+11", "4.64366e+63", "1.5E10"] {
        assert!(id::is_damaged(damaged), "{damaged}");
    }
    for formatted in ["114,985", "1.578.268", "7\u{a0}922\u{a0}750", "114985.0", "1,234.00"] {
        assert!(id::is_formatted(formatted), "{formatted}");
    }
    for good in ["464366128e55", "1e5", "000123", "a+b", "1.2", "v1.2e3", "2023.10", "1-234", ""] {
        assert!(!id::is_damaged(good) && !id::is_formatted(good), "{good}");
    }
    let read =
        orders("orders", &["000123", "1.23E+11", "=\"007\""], |id| format!("{id};s;1;2023-01-31"));
    assert!(read.rejected[0].1.detail.contains("spreadsheet"));
    assert_eq!(outcomes(read, 0), ["000123", "damaged_id", "007"]);
    let shown = ["#N/A", "########", "#1001", "'007"];
    let read = orders("orders", &shown, |id| format!("{id};s;1;2023-01-31"));
    assert_eq!(outcomes(read, 0), ["damaged_id", "damaged_id", "#1001", "007"]);
    assert_eq!(["007", "000", "0a1"].map(id::identity), ["7", "0", "0a1"]);
}

#[test]
fn each_change_to_an_email_is_a_warning() {
    let (address, changes) = email::clean(" Jo.O'Neil@O'Neil-Tiles.COM ");
    assert_eq!((&*address, changes.len()), ("Jo.O'Neil@oneil-tiles.com", 3));
    assert_eq!(email::clean("  "), (String::new(), vec![]));
    let file = "reference,email\na,ok@example.com\nb,\nc,nobody\nd,x@EXAMPLE.com\n";
    let read = read("merchants update", file).unwrap();
    assert_eq!((read.codes(), read.warnings.len()), (vec![(4, "invalid_email")], 1));
    assert!(read.rows[0].contains("live_on: None"), "a column that the file lacks stays absent");
}

#[test]
fn any_space_in_a_name_becomes_a_plain_one() {
    let read = read("merchants update", "reference,name\na,\"Moss\u{a0}and\r\nSons\"\n").unwrap();
    assert!(read.rows[0].contains("\"Moss and Sons\""), "{read:?}");
}
