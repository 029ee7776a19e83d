#![allow(clippy::unwrap_used)]

use money::{AmountError, Currency, MAX_MINOR_UNITS, Money, Number, Rate, Rounding};
use proptest::{prelude::*, test_runner::RngSeed};

fn minor(text: &str, currency: &str) -> Result<i64, AmountError> {
    Money::parse(text, currency.parse().unwrap()).map(Money::minor)
}

#[test]
fn amounts_follow_their_currencys_decimals() {
    assert_eq!(minor("110.7", "EUR"), Ok(11_070));
    assert_eq!(minor("5.000000000000000000000000000000000", "eur"), Ok(500));
    assert_eq!(minor("100", "JPY"), Ok(100));
    assert_eq!(minor("-1.005", "KWD"), Ok(-1_005));
    assert_eq!(minor("10000000000000.00", "EUR"), Ok(MAX_MINOR_UNITS));
}

#[test]
fn amounts_are_refused_rather_than_rounded() {
    for (text, currency) in [("1.005", "EUR"), ("100.5", "JPY"), ("1.0000000000000001", "SGD")] {
        assert!(matches!(minor(text, currency), Err(AmountError::TooPrecise(_))), "{text}");
    }
    for text in ["10000000000000.01", "99999999999999999999999"] {
        assert_eq!(minor(text, "EUR"), Err(AmountError::TooLarge(Currency::EUR)));
    }
    for text in ["", "-", ".5", "5.", "1e3", "+1", "1_000", "1,5", " 1", "NaN", "1.2.3", "١"] {
        assert_eq!(minor(text, "EUR"), Err(AmountError::Malformed), "{text:?}");
    }
}

#[test]
fn json_exponents_are_read_exactly() {
    for (json, plain) in [("1e3", "1000"), ("1.5E+2", "150"), ("125e-2", "1.25"), ("0.10", "0.1")] {
        assert_eq!(Number::from_json(json).unwrap().to_string(), plain);
    }
    for json in ["1e400", "1e-400", "1e99999999999"] {
        assert!(Number::from_json(json).is_err(), "{json}");
    }
}

#[test]
fn only_currencies_in_use_are_taken_but_stored_ones_still_open() {
    for code in ["XAU", "XTS", "HRK", "USN", "EURO", ""] {
        assert!(code.parse::<Currency>().is_err(), "{code}");
    }
    assert_eq!("VES".parse::<Currency>().unwrap().format(150), "1.50");
    assert_eq!(Currency::from_stored("HRK").unwrap().format(150), "1.50");
}

#[test]
fn a_rate_rounds_once_in_the_way_asked() {
    let rate: Rate = "0.0095".parse().unwrap();
    assert_eq!(rate.of(5_000, Rounding::HalfUp), Some(48));
    assert_eq!(rate.of(5_000, Rounding::Down), Some(47));
    assert_eq!(rate.of(29_900, Rounding::HalfUp), Some(284));
    assert_eq!(rate.of(29_900, Rounding::Up), Some(285));
    assert_eq!("2".parse::<Rate>().unwrap().of(i64::MAX, Rounding::Down), None);
    assert!("-0.1".parse::<Rate>().is_err());
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn a_written_amount_reads_back(
        units in -MAX_MINOR_UNITS..=MAX_MINOR_UNITS,
        code in prop::sample::select(&["JPY", "EUR", "KWD"][..]),
    ) {
        let written = code.parse::<Currency>().unwrap().format(units);
        prop_assert_eq!(minor(&written, code), Ok(units));
    }
}
