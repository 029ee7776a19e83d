use std::sync::{Arc, Mutex};

use axum::{Router, http::StatusCode, routing::get};
use jiff::{SignedDuration, Timestamp};
use payment_svc::rates::ecb;
use platform::input::utc_date;
use proto::payment::Rates;
use testkit::eventually;

use crate::support::*;

/// Each day is how many days ago it was, and its dollar rate.
fn document(days: &[(i64, &str)]) -> String {
    let day = |&(ago, usd): &(i64, &str)| {
        let date = utc_date(Timestamp::now() - SignedDuration::from_hours(24 * ago));
        format!(
            "<Cube time='{date}'><Cube currency='USD' rate='{usd}'/>\n\
             <Cube currency='HRK' rate='7.5'/><Cube currency='JPY' rate='150.00'/></Cube>"
        )
    };
    format!(
        "<?xml version='1.0' encoding='UTF-8'?><gesmes:Envelope xmlns:gesmes='urn:g' xmlns='urn:e'>\
         <gesmes:subject>Rates</gesmes:subject><Cube>{}</Cube></gesmes:Envelope>",
        days.iter().map(day).collect::<String>()
    )
}

#[test]
fn the_latest_day_is_read_without_withdrawn_currencies() {
    let sheet = ecb::parse(document(&[(3, "1.3"), (1, "1.1"), (2, "1.2")]).as_bytes()).unwrap();
    let prices: Vec<_> = sheet.prices.iter().map(|(code, at)| format!("{code} {at}")).collect();
    assert_eq!(prices, ["JPY 150", "USD 1.1"]);
}

#[test]
fn a_document_cut_off_anywhere_is_refused() {
    let whole = document(&[(1, "1.1")]);
    for end in 0..whole.len() {
        assert!(ecb::parse(&whole.as_bytes()[..end]).is_err(), "{}", &whole[..end]);
    }
}

#[test]
#[ignore = "needs the outside data"]
fn outside_data_both_forms_of_the_ecb_give_the_same_rates() {
    let [daily, quarter] = ["daily", "hist-90d"].map(|form| {
        let path =
            testkit::shared_data().join(format!("data/rates/eurofxref-{form}-2018-06-11.xml"));
        ecb::parse(&std::fs::read(path).unwrap()).unwrap()
    });
    assert_eq!(daily, quarter);
    assert_eq!(daily.as_of.to_string(), "2018-06-11T00:00:00Z");
    assert!(daily.prices.len() >= 30);
}

async fn rates_once(bank: &Bank, what: &str, holds: impl Fn(&Rates) -> bool) -> Rates {
    eventually(what, async || Some(bank.rates().await).filter(&holds)).await
}

#[tokio::test]
async fn a_failing_feed_is_reported_and_leaves_the_last_good_rates() {
    let served = Arc::new(Mutex::new((StatusCode::OK, document(&[(2, "1.25")]))));
    let serve = |status, body: String| *served.lock().unwrap() = (status, body);
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/rates?key=hush", listener.local_addr().unwrap());
    let answer = served.clone();
    let page = get(async move || ([("connection", "close")], answer.lock().unwrap().clone()));
    let server = axum::serve(listener, Router::new().route("/rates", page));
    let server = tokio::spawn(server.into_future());

    let env = [("REMIT_RATE_FEED_URL", url.as_str()), ("REMIT_RATE_FEED_SECONDS", "1")];
    let bank = Bank::start(1, &env).await;
    let good = rates_once(&bank, "a first poll", |rates| rates.feed_polled_at.is_some()).await;
    assert_eq!((&*good.rates["USD"], &good.feed_error), ("1.25", &None));

    let failures = [
        (StatusCode::BAD_GATEWAY, document(&[(1, "9")]), "502"),
        (StatusCode::OK, String::new(), "no rates"),
        (StatusCode::OK, "<html>\0 back soon</html>".into(), "not XML"),
        (StatusCode::OK, document(&[(1, "0")]), "above zero"),
        (StatusCode::OK, document(&[(-2, "9")]), "future"),
        (StatusCode::OK, document(&[(30, "9")]), "too old"),
        (StatusCode::OK, " ".repeat(3 << 20), "over 2 MiB"),
    ];
    for (status, body, cause) in failures {
        serve(status, body);
        let rates = rates_once(&bank, cause, |rates| rates.feed_error().contains(cause)).await;
        assert_eq!(rates.data, good.data);
    }

    serve(StatusCode::OK, document(&[(1, "1.5")]));
    let mended = rates_once(&bank, "recovery", |rates| rates.feed_error.is_none()).await;
    assert_eq!(mended.rates["USD"], "1.5");

    server.abort();
    let down = rates_once(&bank, "an outage", |rates| rates.feed_error.is_some()).await;
    bank.open_all(&[("usd", "USD", "0"), ("jpy", "JPY", "0")]).await;
    assert_eq!(bank.quote("usd", "jpy", "1").await.unwrap().target_amount, "100");
    assert!(!down.feed_error().contains("hush") && !bank.replicas[0].log().contains("hush"));
}
