//! How the console writes figures and lays out the forecast.

use gateway::console::{
    form::typed,
    format,
    grid::{MAX_CELLS, grids},
};
use jiff::{ToSpan, civil::Date};
use proto::imports::ForecastRow;

#[test]
fn amounts_keep_every_digit() {
    for (amount, currency, text) in [
        ("150000.23", "GBP", "£150,000.23"),
        ("0.00", "EUR", "€0.00"),
        ("-999.90", "EUR", "−€999.90"),
        ("18675", "JPY", "¥18,675"),
        ("1000.005", "KWD", "KWD\u{a0}1,000.005"),
        ("90071992547409930001.01", "USD", "$90,071,992,547,409,930,001.01"),
    ] {
        assert_eq!(format::money(amount, currency).text(), text);
    }
    assert_eq!(format::money("100000.00", "GBP").short().text(), "£100,000");
    assert_eq!(format::money("100000.10", "GBP").short().text(), "£100,000.10");
    for (amount, text) in [("1.50", "−€1.50"), ("-1.50", "€1.50"), ("0.00", "€0.00")] {
        assert_eq!(format::money(amount, "EUR").negated().text(), text);
    }
}

#[test]
fn rates_are_exact_percentages() {
    for (rate, text) in [
        ("0.0095", "0.95%"),
        ("0.01", "1.00%"),
        ("0.012345", "1.2345%"),
        ("0.100000", "10.00%"),
        ("0", "0.00%"),
        ("1", "100.00%"),
    ] {
        assert_eq!(format::percent(rate), text);
    }
}

#[test]
fn a_form_reads_amounts_as_people_type_them_and_guesses_nothing() {
    let read = |text, currency: &str| typed::amount("amount", text, currency.parse().ok()).ok();
    for (text, amount) in [
        ("29,50", "29.50"),
        ("-29.5", "-29.5"),
        ("1.234,50", "1234.50"),
        ("1,234.50", "1234.50"),
        ("1 234,5", "1234.5"),
        ("1,234,567", "1234567"),
        ("1234.500", "1234.500"),
        ("7", "7"),
    ] {
        assert_eq!(read(text, "EUR").as_deref(), Some(amount), "{text}");
    }
    for text in ["1.000", "1,000", "1,2,3", "12,34.50", "1.234,567.890", "0,123.50"] {
        assert_eq!(read(text, "EUR"), None, "{text}");
    }
    assert_eq!(read("15.000", "KWD").as_deref(), Some("15.000"));
    assert_eq!(typed::percentage("rate", "2,49 %").unwrap(), "0.0249");
    assert!(typed::percentage("rate", "some").is_err());
}

fn row(day: &str, id: &str, name: &str, amount: &str, currency: &str) -> ForecastRow {
    ForecastRow {
        day: day.into(),
        merchant_id: id.into(),
        merchant: name.into(),
        currency: currency.into(),
        amount: amount.into(),
        count: 1,
    }
}

#[test]
fn the_forecast_keeps_currencies_and_namesakes_apart() {
    let grids = grids(vec![
        row("2024-03-05", "1", "Shop", "0.20", "GBP"),
        row("2024-03-04", "1", "Shop", "0.10", "GBP"),
        row("2024-03-04", "1", "Shop", "500", "JPY"),
        row("2024-03-04", "2", "Shop", "1.00", "GBP"),
        row("2024-03-05", "3", "bakery", "7.00", "GBP"),
    ])
    .unwrap();
    let [pounds, yen] = grids.as_slice() else { panic!("one grid for each currency") };
    let columns: Vec<_> = pounds.merchants.iter().map(|m| (m.id.as_str(), m.total)).collect();
    assert_eq!(columns, [("3", 700), ("1", 30), ("2", 100)]);
    assert_eq!(pounds.days[0].cells, [None, Some(10), Some(100)]);
    assert_eq!((pounds.days[0].total, pounds.days[1].total, pounds.total), (110, 720, 830));
    assert_eq!(yen.figure(&yen.total).text(), "¥500");

    let chart = pounds.chart().to_string();
    assert!(chart.contains("Tue 5 Mar 2024: £7.20") && chart.contains(">8</text>"), "{chart}");
}

#[test]
fn a_forecast_too_large_for_a_page_stops_at_a_whole_day() {
    let day = |index: usize| Date::constant(2024, 1, 1).saturating_add((index as i64).days());
    let rows = (0..500).map(|n| row(&day(n).to_string(), &n.to_string(), "Shop", "1.00", "EUR"));
    let grid = grids(rows.collect()).unwrap().remove(0);
    let shown = MAX_CELLS / 500;
    assert_eq!((grid.days.len(), grid.total), (shown, shown as i128 * 100));
    assert_eq!(grid.continues_on, Some(day(shown).to_string()));
}
