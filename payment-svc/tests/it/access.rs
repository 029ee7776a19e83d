//! Every call against every kind of caller.

use std::collections::BTreeSet;

use platform::{
    grpc::Upstream,
    identity::{DISBURSEMENT_SVC, IMPORT_SVC, Role},
};
use proto::{
    common::{Empty, PageRequest, RecordId},
    payment::{
        closed_months_client::ClosedMonthsClient, conversion_client::ConversionClient,
        journal_client::JournalClient, ledger_client::LedgerClient,
        postings_client::PostingsClient, *,
    },
};
use tonic::Code;

use crate::support::*;

const ADMIN: &[&str] = &["admin"];
const OWNER: &[&str] = &["admin", "owner"];
const USERS: &[&str] = &["admin", "owner", "stranger"];
const KEYS: &[&str] = &["admin", "owner", "stranger", "operator", "merchant"];
const STAFF: &[&str] = &["admin", "operator"];
const SERVICE: &[&str] = &["disbursements"];

/// Makes each call about account `a`, and gives its name, who may make it, and its status.
async fn call_all(
    channel: Upstream,
    quote_id: &str,
    pending_id: &str,
) -> Vec<(&'static str, &'static [&'static str], Code)> {
    let mut ledger = LedgerClient::new(channel.clone());
    let mut conversion = ConversionClient::new(channel.clone());
    let mut journal = JournalClient::new(channel.clone());
    let mut months = ClosedMonthsClient::new(channel.clone());
    let mut postings = PostingsClient::new(channel);
    let (sender_id, recipient_id, amount) = ("a".into(), "yen".into(), "1".into());
    let (request_id, quote_id) = ("pay".into(), quote_id.into());
    macro_rules! calls {
        ($($allowed:ident: $client:ident.$call:ident($request:expr),)*) => {
            vec![$((
                stringify!($call),
                $allowed,
                $client.$call($request).await.map_or_else(|status| status.code(), |_| Code::Ok),
            )),*]
        };
    }
    calls! {
        ADMIN: ledger.create_account(CreateAccountRequest::default()),
        OWNER: ledger.get_account(GetAccountRequest { id: "a".into(), ..Default::default() }),
        ADMIN: ledger.list_accounts(PageRequest::default()),
        ADMIN: ledger.deposit(funds("deposit", "a", "1")),
        ADMIN: ledger.withdraw(funds("withdraw", "a", "1")),
        OWNER: ledger.transfer(transfer("transfer", "a", "b", "1")),
        USERS: ledger.transfer_batch(TransferBatchRequest::default()),
        KEYS: ledger.relay_transfers(RelayedTransfers::default()),
        ADMIN: ledger.reverse(ReverseRequest::default()),
        OWNER: ledger.capture(capture("capture", pending_id, Some("-1"))),
        OWNER: ledger.release(release("release", pending_id)),
        OWNER: ledger.get_pending_transfer(RecordId { id: pending_id.into() }),
        OWNER: ledger.list_pending_transfers(ListPendingTransfersRequest {
            account_id: Some("a".into()),
            ..Default::default()
        }),
        OWNER: ledger.list_payments(ListPaymentsRequest { user_id: "a".into(), cursor: None }),
        OWNER: ledger.list_history(history_of("a")),
        OWNER: ledger.stream_payments(RecordId { id: "a".into() }),
        ADMIN: conversion.put_rates(PutRatesRequest::default()),
        USERS: conversion.get_rates(Empty {}),
        OWNER: conversion.create_quote(CreateQuoteRequest { sender_id, recipient_id, amount }),
        OWNER: conversion.pay_quote(PayQuoteRequest { request_id, quote_id, message: None }),
        STAFF: journal.get_trial_balance(TrialBalanceRequest::default()),
        STAFF: journal.list_journal(ListJournalRequest::default()),
        STAFF: journal.get_whole_trial_balance(TrialBalanceRequest::default()),
        STAFF: journal.get_whole_summary(ListJournalRequest::default()),
        ADMIN: journal.post_journal_entry(JournalEntryRequest::default()),
        ADMIN: journal.put_account_codes(AccountCodes::default()),
        STAFF: journal.get_account_codes(Empty {}),
        SERVICE: postings.post(PostingList::default()),
        SERVICE: postings.find_postings(PostingKeys::default()),
        SERVICE: postings.stream_postings(Empty {}),
        SERVICE: postings.sum_journal_entries(SumJournalEntriesRequest::default()),
        SERVICE: postings.get_posting_tally(Empty {}),
        SERVICE: postings.verify_ledger(Empty {}),
        SERVICE: months.set_lock(SetLockRequest::default()),
        SERVICE: months.get_lock(Empty {}),
        SERVICE: months.sum_by_month(SumByMonthRequest::default()),
    }
}

#[tokio::test]
async fn each_call_admits_only_its_callers() {
    let bank = Bank::with(1, &[("a", "SGD", "100"), ("b", "SGD", "0"), ("yen", "JPY", "0")]).await;
    bank.put_rates("SGD", &[("JPY", "110")], None).await.unwrap();
    let quote = bank.quote("a", "yen", "1").await.unwrap().id;
    bank.open_all(&[("c", "SGD", "1")]).await;
    let pending = booked(bank.send(hold("hold", "c", "a", "1")).await).transaction_id;

    let anonymous = call_all(bank.replicas[0].anonymous(), &quote, &pending).await;
    assert!(anonymous.iter().all(|call| call.2 == Code::Unauthenticated), "{anonymous:?}");
    let contract = include_str!("../../../proto/remit/payment/v1/payment.proto").to_lowercase();
    let declared =
        contract.lines().filter_map(|line| line.strip_prefix("  rpc ")?.split('(').next());
    let tried: BTreeSet<_> = anonymous.iter().map(|call| call.0.replace('_', "")).collect();
    assert_eq!(tried, declared.map(String::from).collect());

    let callers = [
        ("admin", Role::Admin, "root"),
        ("owner", Role::User, "a"),
        ("stranger", Role::User, "b"),
        ("operator", Role::Operator, "a"),
        ("merchant", Role::Merchant, "a"),
        ("disbursements", Role::Service, DISBURSEMENT_SVC),
        ("imports", Role::Service, IMPORT_SVC),
    ];
    for (who, role, subject) in callers {
        for (call, allowed, code) in call_all(bank.channel(role, subject), &quote, &pending).await {
            let expected: &[Code] = match allowed.contains(&who) {
                true => &[Code::Ok, Code::InvalidArgument],
                false => &[Code::PermissionDenied],
            };
            assert!(expected.contains(&code), "{who} got {code:?} from {call}");
        }
    }
}

#[tokio::test]
async fn a_user_can_neither_probe_nor_occupy_what_is_anothers() {
    let bank = Bank::with(1, &[("a", "SGD", "100"), ("b", "SGD", "5")]).await;
    booked(bank.send(transfer("used", "a", "b", "1")).await);
    let mut b = LedgerClient::new(bank.channel(Role::User, "b"));
    let transfers = vec![
        transfer("used", "a", "b", "1"),
        transfer("free", "a", "b", "1000"),
        transfer("free", "nobody", "b", "1"),
        transfer("free", "system:funding", "b", "1"),
        transfer("used", "b", "a", "2"),
    ];
    let whole = TransferBatchRequest { transfers: transfers.clone(), atomic: Some(true) };
    assert_eq!(refused(b.transfer_batch(whole).await), "403 forbidden");
    let results = b
        .transfer_batch(TransferBatchRequest { transfers, atomic: None })
        .await
        .unwrap()
        .into_inner();
    let codes: Vec<_> = results.results.iter().map(code_of).collect();
    assert_eq!(codes, ["forbidden", "forbidden", "forbidden", "forbidden", "ok"]);
    booked(bank.send(transfer("free", "a", "b", "1")).await);

    let mut odd = LedgerClient::new(bank.channel(Role::User, "system:funding"));
    assert_eq!(refused(odd.list_history(history_of("system:funding")).await), "403 forbidden");
}
