//! Balances at a date, the trial balance and the journal.

use std::collections::BTreeMap;

use jiff::{ToSpan, civil::date};
use money::Money;
use proto::{common::Empty, payment::*};
use rand::{RngExt, SeedableRng, rngs::StdRng};

use crate::support::*;

async fn journal(bank: &Bank, mut request: ListJournalRequest) -> Vec<JournalLine> {
    let mut lines = Vec::new();
    loop {
        let page = bank.journal().list_journal(request.clone()).await.unwrap().into_inner();
        lines.extend(page.data);
        request.cursor = page.next_cursor;
        if request.cursor.is_none() {
            return lines;
        }
    }
}

fn days(from: &str, to: &str) -> ListJournalRequest {
    ListJournalRequest { from: Some(from.into()), to: Some(to.into()), ..Default::default() }
}

type Balances = BTreeMap<(String, String), i64>;

fn minor(amount: &str, currency: &str) -> i64 {
    Money::parse(amount, currency.parse().unwrap()).unwrap().minor()
}

/// By account and currency, without those that are zero.
async fn trial_balance(bank: &Bank, day: &str) -> Balances {
    let mut request =
        TrialBalanceRequest { as_of: Some(day.into()), limit: Some(4), ..Default::default() };
    let mut balances = Balances::new();
    loop {
        let page = bank.journal().get_trial_balance(request.clone()).await.unwrap().into_inner();
        for AccountBalance { account, currency, balance } in page.data {
            let balance = minor(&balance, &currency);
            balances.insert((account, currency), balance);
        }
        request.cursor = page.next_cursor;
        if request.cursor.is_none() {
            balances.retain(|_, balance| *balance != 0);
            return balances;
        }
    }
}

fn added_up(lines: &[JournalLine]) -> Balances {
    let mut balances = Balances::new();
    for JournalLine { account, currency, debit, credit, .. } in lines {
        let change = minor(credit, currency) - minor(debit, currency);
        *balances.entry((account.clone(), currency.clone())).or_default() += change;
    }
    balances.retain(|_, balance| *balance != 0);
    balances
}

fn shown(line: &JournalLine) -> String {
    let JournalLine { kind, account, debit, credit, .. } = line;
    format!("{kind} {account}#{} [{}] {debit} {credit}", line.category(), line.code())
}

fn entry(request_id: &str, debited: &str, credited: &str) -> JournalEntryRequest {
    let amount = Some("500".to_owned());
    JournalEntryRequest {
        request_id: request_id.into(),
        date: "2024-01-01".into(),
        currency: "EUR".into(),
        reason: "Opening balance".into(),
        legs: vec![
            JournalEntryLeg {
                account: debited.into(),
                debit: amount.clone(),
                ..Default::default()
            },
            JournalEntryLeg { account: credited.into(), credit: amount, ..Default::default() },
        ],
    }
}

#[tokio::test]
async fn at_any_date_the_trial_balance_is_the_journal_added_up() {
    let bank = Bank::start(1, &[("REMIT_SPREAD", "0.01")]).await;
    bank.open_all(&[("a", "SGD", "100"), ("b", "SGD", "0"), ("yen", "JPY", "0")]).await;
    bank.put_rates("SGD", &[("JPY", "110")], None).await.unwrap();
    for reverse in [true, false] {
        let quote = bank.quote("a", "yen", "20").await.unwrap();
        let paid = booked(bank.pay(&fresh(), &quote.id).await);
        if reverse {
            booked(bank.reverse("undo", &paid.transaction_id).await);
        }
    }
    let held = booked(bank.send(hold("hold", "a", "b", "9")).await);
    booked(bank.capture("capture", &held.transaction_id, Some("7")).await);
    booked(bank.send(hold("open", "a", "b", "3")).await);
    booked(bank.send(transfer("transfer", "a", "b", "2")).await);
    booked(bank.withdraw("withdrawal", "b", "1").await);

    let mut random = StdRng::seed_from_u64(1);
    let mut expected_revenue = BTreeMap::<String, i64>::new();
    let postings = (0..60).map(|n| {
        let day = (date(2024, 1, 1) + random.random_range(0..20).days()).to_string();
        let fee = random.random_range(1..100);
        *expected_revenue.entry(day.clone()).or_default() += fee;
        let merchant = format!("merchant:shop-{}", n % 5);
        let legs =
            [(&*merchant, 1000 - fee), ("system:clearing", -1000), ("system:revenue#fee", fee)];
        Posting { effective_date: day, ..posting(&format!("p{n}"), &legs) }
    });
    assert_eq!(bank.post(postings.collect()).await, [""; 0]);

    for day in ["2023-12-31", "2024-01-01", "2024-01-10", "2024-01-20", "2999-12-31"] {
        let balances = trial_balance(&bank, day).await;
        let lines =
            journal(&bank, ListJournalRequest { limit: Some(7), ..days("2000-01-01", day) });
        assert_eq!(balances, added_up(&lines.await), "{day}");
        assert_eq!(balances.values().sum::<i64>(), 0);

        let revenue: i64 = expected_revenue.range(..=day.to_owned()).map(|(_, fee)| fee).sum();
        let request = GetAccountRequest {
            id: "system:revenue".into(),
            currency: Some("EUR".into()),
            as_of: Some(day.into()),
        };
        let account = bank.ledger().get_account(request).await.unwrap().into_inner();
        assert_eq!(minor(&account.balance, "EUR"), revenue);
    }
    assert_eq!(trial_balance(&bank, "2999-12-31").await[&("b".into(), "SGD".into())], 800);

    let all = || ListJournalRequest { limit: Some(7), ..Default::default() };
    let mut lines = journal(&bank, all()).await;
    for line in lines.iter_mut().filter(|line| line.account.starts_with("merchant:")) {
        line.account = "merchant:*".into();
    }
    let summary = journal(&bank, ListJournalRequest { summary: Some(true), ..all() }).await;
    assert_eq!(added_up(&summary), added_up(&lines));
    let of_postings = summary.iter().filter(|line| line.currency == "EUR");
    assert_eq!(of_postings.count(), 3 * expected_revenue.len());
    let yen = journal(&bank, ListJournalRequest { currency: Some("JPY".into()), ..all() }).await;
    assert_eq!(shown(&yen[1]), "conversion system:revenue#spread [] 0 22");
}

#[tokio::test]
async fn a_users_balance_at_a_date_takes_the_whole_day() {
    let bank = Bank::with(1, &[("a", "SGD", "0")]).await;
    for time in ["2024-05-01 23:59:59.999999", "2024-05-02 00:00:00"] {
        let id = booked(bank.deposit(time, "a", "1").await).transaction_id;
        bank.sql(&format!("update entries set at = '{time}' where transaction_id = '{id}'")).await;
    }
    for (day, balance) in [("2024-04-30", "0.00"), ("2024-05-01", "1.00"), ("2024-05-02", "2.00")] {
        let request = GetAccountRequest { id: "a".into(), currency: None, as_of: Some(day.into()) };
        assert_eq!(bank.ledger().get_account(request).await.unwrap().get_ref().balance, balance);
    }
}

#[tokio::test]
async fn lines_have_the_most_particular_code() {
    let bank = Bank::start(1, &[]).await;
    let legs = [
        ("merchant:shop", 700),
        ("system:clearing", -1000),
        ("system:revenue#commission", 200),
        ("system:revenue#minimum_fee", 100),
    ];
    assert_eq!(bank.post(vec![posting("p", &legs)]).await, [""; 0]);
    let code = |account: &str, category: Option<&str>, code: &str| AccountCode {
        account: account.into(),
        category: category.map(Into::into),
        code: code.into(),
    };
    let codes = vec![
        code("*", None, "1700"),
        code("merchant:*", None, "1600"),
        code("system:revenue", None, "4999"),
        code("system:revenue", Some("commission"), "4000"),
    ];
    bank.journal().put_account_codes(AccountCodes { codes: codes.clone() }).await.unwrap();
    let twice = AccountCodes { codes: vec![code("*", None, "1"), code("*", None, "2")] };
    assert_eq!(refused(bank.journal().put_account_codes(twice).await), "400 duplicate_code");
    assert_eq!(bank.journal().get_account_codes(Empty {}).await.unwrap().into_inner().codes, codes);

    let lines = journal(&bank, days("2024-01-31", "2024-01-31")).await;
    let expected = [
        "disbursement merchant:shop# [1600] 0.00 7.00",
        "disbursement system:clearing# [] 10.00 0.00",
        "disbursement system:revenue#commission [4000] 0.00 2.00",
        "disbursement system:revenue#minimum_fee [4999] 0.00 1.00",
    ];
    assert_eq!(lines.iter().map(shown).collect::<Vec<_>>(), expected);
    assert_eq!(lines[0].actor(), "schedule");
    assert_eq!(journal(&bank, days("2024-02-01", "2024-02-29")).await, []);
    let audited = sqlx::query_scalar::<_, String>("select detail from audit_log");
    let audited = audited.fetch_one(&bank.database.pool).await.unwrap();
    assert!(audited.contains("system:revenue (commission) = 4000"), "{audited}");
}

#[tokio::test]
async fn an_admins_entry_is_booked_once_and_only_where_no_merchant_is_touched() {
    let bank = Bank::with(1, &[("user", "EUR", "0")]).await;
    let post = async |entry| bank.journal().post_journal_entry(entry).await.map(|r| r.into_inner());
    let good = || entry("r", "system:bank", "system:opening");
    let mut lopsided = good();
    lopsided.legs[1].credit = Some("499".into());
    let mut both_sides = good();
    both_sides.legs[1].debit = Some("1".into());
    let cases = [
        (entry("r", "system:bank", "user"), "422 reserved_account"),
        (entry("r", "system:bank", "merchant:shop"), "422 reserved_account"),
        (entry("r", "system:bank", "system:reserve"), "422 reserved_account"),
        (entry("r", "system:bank", "system:Debt"), "422 reserved_account"),
        (JournalEntryRequest { date: "2999-01-01".into(), ..good() }, "422 future_date"),
        (JournalEntryRequest { reason: " ".into(), ..good() }, "400 missing_value"),
        (lopsided, "400 invalid_posting"),
        (both_sides, "400 invalid_posting"),
    ];
    for (request, expected) in cases {
        assert_eq!(refused(post(request).await), expected);
    }

    let first = booked(post(good()).await);
    assert_eq!(booked(post(good()).await), first);
    let other_day = JournalEntryRequest { date: "2024-01-02".into(), ..good() };
    assert_eq!(refused(post(other_day).await), "422 idempotency_conflict");
    let lines = journal(&bank, days("2024-01-01", "2024-01-01")).await;
    let expected =
        ["journal system:bank# [] 500.00 0.00", "journal system:opening# [] 0.00 500.00"];
    assert_eq!(lines.iter().map(shown).collect::<Vec<_>>(), expected);
    assert_eq!([lines[0].actor(), &lines[0].message], ["root", "Opening balance"]);
    // disbursement-svc would take it for a posting that it has lost.
    let mut postings = bank.postings().stream_postings(Empty {}).await.unwrap().into_inner();
    assert_eq!(postings.message().await.unwrap(), None);

    let payment = posting("payment", &[("system:bank", 7), ("system:clearing", -7)]);
    assert_eq!(bank.post(vec![payment]).await, [""; 0]);
    for (through, expected) in [("2023-12-31", vec![]), ("2024-12-31", vec![-50_000])] {
        let request = SumJournalEntriesRequest {
            account_id: "system:bank".into(),
            currency: "EUR".into(),
            through: through.into(),
        };
        let sums = bank.postings().sum_journal_entries(request).await.unwrap().into_inner();
        assert_eq!(sums.legs.iter().map(|leg| leg.change).collect::<Vec<_>>(), expected);
    }
    bank.assert_sound().await;
}
