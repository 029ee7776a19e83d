use jiff::{SignedDuration, Timestamp};
use money::{Currency, MAX_MINOR_UNITS, Money};
use payment_svc::{
    ledger::Exchange,
    rates::rules::{CrossRate, Spread, StoredRate},
    rejection::Rejection,
};
use proptest::{prelude::*, test_runner::RngSeed};

const NOW: Timestamp = Timestamp::UNIX_EPOCH;

fn rate(base: &str, currency: &str, price: &str, hours_old: i64) -> StoredRate {
    StoredRate {
        base: base.parse().unwrap(),
        currency: currency.parse().unwrap(),
        price: price.parse().unwrap(),
        as_of: NOW - SignedDuration::from_hours(hours_old),
    }
}

fn convert(
    rates: &[StoredRate],
    from: Money,
    to: &str,
    spread: &str,
) -> Result<Exchange, Rejection> {
    let pair = [from.currency(), to.parse().unwrap()];
    let rate = CrossRate::choose(rates, pair, NOW, SignedDuration::from_hours(24))?;
    rate.convert(from, spread.parse().unwrap())
}

fn money(minor: i64, currency: &str) -> Money {
    Money::new(minor, currency.parse().unwrap()).unwrap()
}

#[test]
fn conversions_round_down_once() {
    let prices =
        [("JPY", "186.75"), ("USD", "1.1684"), ("KWD", "0.3"), ("IDR", "19000.123456789012")];
    let rates = prices.map(|(currency, price)| rate("EUR", currency, price, 0));
    let cases = [
        (money(10000, "EUR"), "JPY", "0", 18675, "186.75"),
        (money(18675, "JPY"), "EUR", "0", 10000, "0.00535475234270415"),
        (money(18674, "JPY"), "EUR", "0", 9999, "0.00535475234270415"),
        (money(11684, "USD"), "JPY", "0", 18675, "159.833960972270"),
        (money(3000, "KWD"), "EUR", "0", 1000, "3.33333333333334"),
        (money(1, "EUR"), "JPY", "0.4", 1, "186.75"),
        (money(100, "EUR"), "IDR", "0", 1_900_012, "19000.123456789012"),
    ];
    for (source, to, spread, amount, shown) in cases {
        let target = convert(&rates, source, to, spread).unwrap();
        assert_eq!((target.amount, target.rate), (amount, shown.parse().unwrap()), "{source}");
    }
}

#[test]
fn extreme_rates_and_amounts_do_not_overflow() {
    let prices = [("USD", "1000000000"), ("GBP", "1000000000"), ("KWD", "0.000000000001")];
    let rates = prices.map(|(currency, price)| rate("EUR", currency, price, 0));
    let most = |currency| money(MAX_MINOR_UNITS, currency);
    let halved = convert(&rates, most("USD"), "GBP", "0.500001").unwrap();
    assert_eq!((halved.amount, halved.spread), (499_999_000_000_000, 500_001_000_000_000));
    assert!(matches!(convert(&rates, most("KWD"), "USD", "0"), Err(Rejection::TargetTooLarge(..))));
    assert!(matches!(convert(&rates, most("USD"), "KWD", "0"), Err(Rejection::TargetZero(..))));
    for spread in ["1", "-0.1", "0.0000001", "1%"] {
        assert!(spread.parse::<Spread>().is_err());
    }
}

#[test]
fn the_most_recent_base_is_used_and_bases_are_not_chained() {
    let dollars = |rates: &[_]| convert(rates, money(100, "EUR"), "USD", "0").map(|to| to.amount);
    assert_eq!(dollars(&[rate("EUR", "USD", "2", 5), rate("USD", "EUR", "0.25", 1)]), Ok(400));
    assert_eq!(dollars(&[rate("EUR", "USD", "2", 1), rate("USD", "EUR", "0.25", 1)]), Ok(200));
    let chain = [rate("EUR", "GBP", "2", 0), rate("GBP", "USD", "2", 0)];
    assert_eq!(dollars(&chain), Err(Rejection::MissingRate(Currency::EUR, "USD".parse().unwrap())));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// Inputs are small enough here for the formula to be written out as it stands.
    #[test]
    fn a_cross_rate_equals_the_plain_formula(
        fils in 10_000..1_000_000_000_i64,
        dinar in 1000..9999_u128,
        yen in 1_000_000..9_999_999_u128,
        spread in 0..9000_u128,
    ) {
        let yen_price = format!("{}.{:04}", yen / 10_000, yen % 10_000);
        let rates = [rate("EUR", "KWD", &format!("0.{dinar}"), 0), rate("EUR", "JPY", &yen_price, 0)];
        let target = convert(&rates, money(fils, "KWD"), "JPY", &format!("0.{spread:04}")).unwrap();
        let worth = |share: u128| (fils as u128 * yen * share / (dinar * 1000 * 10_000)) as i64;
        prop_assert_eq!(target.amount, worth(10_000 - spread));
        prop_assert_eq!(target.amount + target.spread, worth(10_000));
    }
}
