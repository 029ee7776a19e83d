use jiff::{SignedDuration, Timestamp};
use platform::identity::Role;
use proto::common::{ListAuditEntriesRequest, audit_log_client::AuditLogClient};

use crate::support::*;

const ACCOUNTS: [(&str, &str, &str); 3] =
    [("eur", "EUR", "100"), ("jpy", "JPY", "0"), ("usd", "USD", "0")];

fn hours_ago(hours: i64) -> Option<String> {
    Some((Timestamp::now() - SignedDuration::from_hours(hours)).to_string())
}

#[tokio::test]
async fn a_hundred_euros_go_to_yen_and_back_whole() {
    let bank = Bank::with(2, &ACCOUNTS).await;
    bank.put_rates("EUR", &[("JPY", "186.75")], None).await.unwrap();
    let there = bank.quote("eur", "jpy", "100").await.unwrap();
    assert_eq!(
        [&there.source_amount, &there.rate, &there.target_amount],
        ["100.00", "186.75", "18675"]
    );

    bank.put_rates("EUR", &[("JPY", "1")], None).await.unwrap();
    let paid = booked(bank.pay("there", &there.id).await);
    assert_eq!(
        [paid.rate(), paid.target_amount(), paid.target_currency()],
        ["186.75", "18675", "JPY"]
    );
    let line = bank.history("jpy").await.remove(0);
    assert_eq!([line.rate(), &line.amount, line.change()], ["186.75", "100.00", "18675"]);

    bank.put_rates("EUR", &[("JPY", "186.75")], None).await.unwrap();
    let back = bank.quote("jpy", "eur", "18675").await.unwrap();
    assert_eq!(booked(bank.pay("back", &back.id).await).rate(), back.rate);
    assert_eq!(bank.history("eur").await[2].rate(), back.rate);
    assert_eq!([bank.balance("eur").await, bank.balance("jpy").await], ["100.00", "0"]);
    bank.assert_sound().await;
}

#[tokio::test]
async fn a_spread_is_revenue_and_a_reversal_returns_it_at_the_original_rate() {
    let bank = Bank::start(1, &[("REMIT_SPREAD", "0.005")]).await;
    bank.open_all(&ACCOUNTS).await;
    bank.put_rates("EUR", &[("JPY", "186.75")], None).await.unwrap();
    let quote = bank.quote("eur", "jpy", "100").await.unwrap();
    let paid = booked(bank.pay("p", &quote.id).await);
    assert_eq!([bank.balance("jpy").await, bank.balance("system:revenue").await], ["18581", "94"]);
    bank.assert_sound().await;

    bank.put_rates("EUR", &[("JPY", "200")], None).await.unwrap();
    let back = booked(bank.reverse("r", &paid.transaction_id).await);
    assert_eq!([&back.amount, back.rate(), back.target_amount()], ["18581", "186.75", "100.00"]);
    assert_eq!([bank.balance("eur").await, bank.balance("system:revenue").await], ["100.00", "0"]);
    assert_eq!(refused(bank.pay("again", &quote.id).await), "409 quote_used");
    bank.assert_sound().await;
}

#[tokio::test]
async fn an_expired_quote_is_refused_but_its_payment_replays() {
    let bank = Bank::start(1, &[("REMIT_QUOTE_SECONDS", "600")]).await;
    bank.open_all(&ACCOUNTS).await;
    bank.put_rates("EUR", &[("USD", "1.1684")], None).await.unwrap();
    let quote = async |amount| bank.quote("eur", "usd", amount).await.unwrap();
    let (used, unused, dear) = (quote("1").await, quote("1").await, quote("101").await);
    let left = used.expires_at.parse::<Timestamp>().unwrap().duration_since(Timestamp::now());
    assert!((400..=600).contains(&left.as_secs()));

    let paid = booked(bank.pay("p", &used.id).await);
    assert_eq!(refused(bank.pay("p", &unused.id).await), "422 idempotency_conflict");
    assert_eq!(refused(bank.pay("dear", &dear.id).await), "422 insufficient_funds");
    booked(bank.deposit("top-up", "eur", "100").await);
    assert_eq!(refused(bank.pay("dear", &dear.id).await), "422 insufficient_funds");
    booked(bank.pay("dear-again", &dear.id).await);

    bank.sql("update quotes set expires_at = now() - interval '1 second'").await;
    assert_eq!(booked(bank.pay("p", &used.id).await), paid);
    assert_eq!(refused(bank.pay("q", &used.id).await), "409 quote_used");
    assert_eq!(refused(bank.pay("q", &unused.id).await), "422 quote_expired");
    for unknown in [&fresh(), "nonsense"] {
        assert_eq!(refused(bank.pay("q", unknown).await), "404 unknown_quote");
    }
}

#[tokio::test]
async fn a_quote_needs_a_fresh_rate_and_two_currencies() {
    let bank = Bank::with(1, &ACCOUNTS).await;
    bank.create("eur2", "EUR").await.unwrap();
    assert_eq!(refused(bank.quote("eur", "usd", "1").await), "422 missing_rate");
    bank.put_rates("EUR", &[("USD", "1.25"), ("JPY", "200")], hours_ago(145)).await.unwrap();
    assert_eq!(refused(bank.quote("eur", "usd", "1").await), "422 stale_rate");
    let rates = bank.put_rates("EUR", &[("USD", "1.25")], hours_ago(143)).await.unwrap();
    assert_eq!(rates.data.iter().map(|rate| rate.stale).collect::<Vec<_>>(), [true, false]);
    assert_eq!(bank.quote("eur", "usd", "1").await.unwrap().target_amount, "1.25");
    assert_eq!(refused(bank.quote("usd", "jpy", "1").await), "422 stale_rate");
    bank.put_rates("EUR", &[("JPY", "200")], None).await.unwrap();
    assert_eq!(bank.quote("usd", "jpy", "1").await.unwrap().target_amount, "160");

    let cases = [
        ("jpy", "eur", "1", "422 target_zero"),
        ("eur", "jpy", "10000000000000", "422 target_too_large"),
        ("eur", "eur2", "1", "422 same_currency"),
        ("eur", "eur", "1", "400 self_payment"),
        ("jpy", "eur", "100.5", "400 invalid_amount"),
        ("eur", "nobody", "1", "404 unknown_account"),
        ("eur", "system:funding", "1", "422 reserved_account"),
    ];
    for (from, to, amount, expected) in cases {
        assert_eq!(refused(bank.quote(from, to, amount).await), expected);
    }
}

#[tokio::test]
async fn only_sound_and_newer_rates_are_kept_and_audited() {
    let bank = Bank::start(1, &[]).await;
    assert_eq!(bank.rates().await.base, None);
    bank.put_rates("EUR", &[("USD", "1.1684"), ("EUR", "1.0")], hours_ago(1)).await.unwrap();
    bank.put_rates("EUR", &[("USD", "2")], Some("2020-01-01".into())).await.unwrap();

    let put = async |rates: &[_], as_of| refused(bank.put_rates("EUR", rates, as_of).await);
    assert_eq!(put(&[("USD", "2")], hours_ago(-1)).await, "422 future_rate");
    assert_eq!(put(&[("USD", "2")], Some("soon".into())).await, "400 invalid_date");
    assert_eq!(put(&[("USD", "2"), ("ZZZ", "1")], None).await, "400 unknown_currency");
    assert_eq!(put(&[], None).await, "400 invalid_rate");
    for bad in [
        ("JPY", "0"),
        ("JPY", "-1"),
        ("JPY", "NaN"),
        ("JPY", "1000000001"),
        ("EUR", "2"),
        ("usd", "3"),
    ] {
        assert_eq!(put(&[("USD", "2"), bad], None).await, "400 invalid_rate");
    }
    assert_eq!(bank.rates().await.rates, [("USD".into(), "1.1684".into())].into());

    let mut log = AuditLogClient::new(bank.channel(Role::Admin, "root"));
    let entries = log.list_audit_entries(ListAuditEntriesRequest { after: 0, limit: 10 }).await;
    let [entry] = &entries.unwrap().into_inner().data[..] else { panic!("not one audit entry") };
    assert_eq!([&entry.actor, &entry.action, &entry.subject], ["root", "rates.changed", "EUR"]);
    assert!(entry.detail.ends_with("USD 1.1684"));
}
