//! Rows altered by hand, one at a time.

use crate::support::*;

/// A ledger with a transaction of each kind.
async fn busy_bank() -> Bank {
    let bank = Bank::start(1, &[("REMIT_SPREAD", "0.01")]).await;
    bank.open_all(&[("a", "SGD", "100"), ("b", "SGD", "0"), ("yen", "JPY", "0")]).await;
    booked(bank.send(transfer("transfer", "a", "b", "10")).await);
    booked(bank.withdraw("withdrawal", "b", "1").await);
    bank.put_rates("SGD", &[("JPY", "110")], None).await.unwrap();
    let quote = bank.quote("a", "yen", "20").await.unwrap();
    let paid = booked(bank.pay("conversion", &quote.id).await);
    booked(bank.reverse("reversal", &paid.transaction_id).await);
    booked(bank.send(hold("open", "a", "b", "5")).await);
    let captured = booked(bank.send(hold("captured", "a", "b", "5")).await);
    booked(bank.capture("capture", &captured.transaction_id, None).await);
    let released = booked(bank.send(hold("released", "a", "b", "5")).await);
    booked(bank.release("release", &released.transaction_id).await);
    let payout = posting("payout", &[("system:clearing", -500), ("merchant:shop", 500)]);
    assert_eq!(bank.post(vec![payout, posting("empty", &[])]).await, [""; 0]);
    bank.assert_sound().await;
    bank
}

async fn complaints(bank: &Bank) -> String {
    bank.failed_checks().await.into_iter().map(|check| check.detail + "\n").collect()
}

#[tokio::test]
async fn every_altered_figure_is_caught_and_named() {
    let bank = busy_bank().await;
    let of_transaction = "case kind when 'posting' then request_id else id::text end";
    let of_leg = &*format!("(select {of_transaction} from transactions where id = transaction_id)");
    let account = "(select id from accounts where number = entries.account)";
    let tables = [
        ("accounts", "number", "id", &["balance"][..]),
        ("internal_legs", "(transaction_id, account)", of_leg, &["change", "effective_date"]),
        ("entries", "(account, at)", account, &["change", "balance_after"]),
        (
            "transactions",
            "id",
            of_transaction,
            &["amount", "target_amount", "spread_amount", "rate", "expires_in"],
        ),
        ("quotes", "id", "id", &["source_amount", "target_amount", "spread_amount", "rate"]),
    ];
    for (table, key, name, columns) in tables {
        for column in columns {
            // A pending transfer's amount shows in what is set aside, and has cases of its own below.
            let has_figure = match (table, *column) {
                ("transactions", "amount") => "kind <> 'pending'".to_owned(),
                _ => format!("{column} is not null"),
            };
            let rows = format!("select {key}::text, {name}::text from {table} where {has_figure}");
            let rows = sqlx::query_as(sqlx::AssertSqlSafe(rows)).fetch_all(&bank.database.pool);
            let rows: Vec<(String, String)> = rows.await.unwrap();
            assert!(!rows.is_empty());
            for (row, name) in rows {
                let add = |n| {
                    format!(
                        "update {table} set {column} = {column} + {n} where {key}::text = '{row}'"
                    )
                };
                bank.sql(&add(1)).await;
                assert!(complaints(&bank).await.contains(&name), "{table}.{column} of {name}");
                bank.sql(&add(-1)).await;
            }
        }
    }
    bank.assert_sound().await;
}

#[tokio::test]
async fn missing_redirected_and_wild_rows_are_caught() {
    let bank = busy_bank().await;
    bank.sql(
        "create table saved_accounts as table accounts; create table saved_entries as table entries;
         create table saved_transactions as table transactions;
         create table saved_pending as table pending_transfers",
    )
    .await;
    let cases = [
        ("delete from transactions where kind = 'transfer'", "disagrees with its entries"),
        ("delete from transactions where request_id = 'payout'", "posting"),
        ("delete from entries where of_posting", "posting payout"),
        ("delete from accounts where id = 'yen'", "does not exist"),
        ("update accounts set currency = 'USD' where id = 'b'", "the USD balances"),
        ("update transactions set recipient_id = 'yen' where kind = 'transfer'", "transaction"),
        ("update transactions set currency = 'USD' where request_id = 'payout'", "posting payout"),
        ("update transactions set amount = 9223372036854775807", "transaction"),
        ("update accounts set held = 0", "account a has set aside 0"),
        ("update accounts set held = 1 where id = 'b'", "account b has set aside 1"),
        ("update transactions set amount = 1 where request_id = 'open'", "account a has set aside"),
        ("update transactions set amount = 1 where request_id = 'captured'", "capture"),
        ("update transactions set kind = 'expiry' where kind = 'release'", "expiry"),
        ("delete from transactions where kind = 'release'", "account a has set aside"),
        ("update pending_transfers set status = 'expired'", "is listed wrongly"),
        ("update entries set change = 9223372036854775807", "account a"),
        (
            "update accounts set balance = balance + case id when 'a' then 1 else -1 end
             where id in ('a', 'b')",
            "account b",
        ),
        (
            "insert into accounts (id, currency, balance)
             select 'new' || n, 'SGD', 1 from generate_series(1, 25) as n",
            "and 5 more",
        ),
    ];
    for (damage, named) in cases {
        bank.sql(damage).await;
        let complaints = complaints(&bank).await;
        assert!(complaints.contains(named), "{damage}: {complaints}");
        bank.sql(
            "delete from accounts; delete from entries; delete from transactions;
             insert into accounts overriding system value table saved_accounts;
             insert into entries table saved_entries;
             insert into transactions table saved_transactions;
             delete from pending_transfers; insert into pending_transfers table saved_pending",
        )
        .await;
        bank.assert_sound().await;
    }
}
