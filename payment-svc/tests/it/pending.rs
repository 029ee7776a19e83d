//! Money that is set aside, and its three ends.

use futures::future::join_all;
use jiff::{SignedDuration, Timestamp};
use platform::identity::Role;
use proto::payment::{
    ListPendingTransfersRequest, PendingTransfer, TransferRequest, ledger_client::LedgerClient,
};
use testkit::eventually;

use crate::support::*;

const TWO_USERS: [(&str, &str, &str); 2] = [("a", "SGD", "100"), ("b", "SGD", "0")];

fn lasting(seconds: u32, request: TransferRequest) -> TransferRequest {
    TransferRequest { expires_in: Some(seconds), ..request }
}

async fn ended(bank: &Bank, id: &str) -> PendingTransfer {
    eventually("the pending transfer to end", async || {
        Some(bank.pending(id).await).filter(|pending| pending.status != "pending")
    })
    .await
}

#[tokio::test]
async fn a_capture_pays_a_part_and_frees_the_rest() {
    let bank = Bank::with(1, &TWO_USERS).await;
    let held = booked(bank.send(hold("h", "a", "b", "60")).await);
    let id = &held.transaction_id;
    let time = |text: &str| text.parse::<Timestamp>().unwrap();
    let lasts = time(held.expires_at()).duration_since(time(&held.created_at));
    assert_eq!(lasts, SignedDuration::from_hours(7 * 24));
    assert_eq!(bank.funds("a").await, ["100.00", "40.00"]);
    assert_eq!(bank.funds("b").await, ["0.00", "0.00"]);
    assert_eq!(refused(bank.reverse("undo", id).await), "422 not_reversible");
    assert_eq!(refused(bank.capture("c", id, Some("60.01")).await), "422 capture_too_large");
    assert_eq!(refused(bank.capture("c", id, Some("0")).await), "400 invalid_amount");

    let paid = booked(bank.capture("c", id, Some("25")).await);
    assert_eq!([&*paid.kind, &paid.amount, paid.pending_id()], ["capture", "25.00", id]);
    assert_eq!(bank.funds("a").await, ["75.00", "75.00"]);
    assert_eq!(bank.history("b").await[0].transaction_id, paid.transaction_id);
    let pending = bank.pending(id).await;
    let end = [&*pending.status, pending.captured_amount(), pending.ended_by()];
    assert_eq!(end, ["captured", "25.00", "root"]);

    assert_eq!(booked(bank.capture("c", id, Some("25.00")).await), paid);
    assert_eq!(booked(bank.send(hold("h", "a", "b", "60")).await), held);
    assert_eq!(refused(bank.capture("c", id, None).await), "422 idempotency_conflict");
    assert_eq!(refused(bank.capture("again", id, None).await), "409 already_captured");
    assert_eq!(refused(bank.release("again", id).await), "409 already_captured");

    assert_eq!(booked(bank.reverse("undo", id).await).reverses(), paid.transaction_id);
    assert_eq!(refused(bank.reverse("twice", &paid.transaction_id).await), "409 already_reversed");
    assert_eq!(bank.funds("a").await, ["100.00", "100.00"]);
    bank.assert_sound().await;
}

#[tokio::test]
async fn only_the_recipient_ends_it_and_under_ids_of_its_own() {
    let bank = Bank::with(1, &TWO_USERS).await;
    let id = booked(bank.send(hold("h", "a", "b", "60")).await).transaction_id;
    let as_user = |subject| LedgerClient::new(bank.channel(Role::User, subject));
    assert_eq!(refused(as_user("a").release(release("r", &id)).await), "403 forbidden");
    assert_eq!(refused(as_user("a").capture(capture("r", &id, None)).await), "403 forbidden");

    as_user("b").release(release("h", &id)).await.unwrap();
    assert_eq!(bank.funds("a").await, ["100.00", "100.00"]);
    assert_eq!(bank.history("b").await, []);
    assert_eq!(refused(bank.capture("c", &id, None).await), "409 already_released");
    bank.assert_sound().await;
}

#[tokio::test]
async fn a_pending_transfer_is_checked_like_any_other() {
    let bank = Bank::with(1, &[("a", "SGD", "100"), ("b", "SGD", "0"), ("e", "EUR", "0")]).await;
    let paid = booked(bank.send(transfer("paid", "a", "b", "1")).await);
    booked(bank.send(hold("held", "a", "b", "1")).await);
    let cases = [
        (hold("r", "a", "nobody", "1"), "404 unknown_account"),
        (hold("r", "a", "e", "1"), "422 currency_mismatch"),
        (lasting(0, hold("r", "a", "b", "1")), "400 invalid_expiry"),
        (lasting(u32::MAX, hold("r", "a", "b", "1")), "400 invalid_expiry"),
        (lasting(60, transfer("r", "a", "b", "1")), "400 invalid_expiry"),
        (hold("paid", "a", "b", "1"), "422 idempotency_conflict"),
        (transfer("held", "a", "b", "1"), "422 idempotency_conflict"),
        (lasting(60, hold("held", "a", "b", "1")), "422 idempotency_conflict"),
        (hold("large", "a", "b", "98.01"), "422 insufficient_funds"),
    ];
    for (request, expected) in cases {
        assert_eq!(refused(bank.send(request).await), expected);
    }
    let not_pending = TransferRequest { pending: Some(false), ..transfer("paid", "a", "b", "1") };
    assert_eq!(booked(bank.send(not_pending).await), paid);
    for id in [&paid.transaction_id, "no such id"] {
        assert_eq!(refused(bank.capture("c", id, None).await), "404 unknown_pending_transfer");
    }
}

#[tokio::test]
async fn of_twenty_holds_five_fit_and_then_nothing_more_can_leave() {
    let bank = Bank::with(2, &[("a", "SGD", "0"), ("b", "SGD", "0"), ("yen", "JPY", "0")]).await;
    let deposit = booked(bank.deposit("deposit", "a", "5000").await);
    let holds = (0..20).map(|_| bank.send(hold(&fresh(), "a", "b", "1000")));
    let (won, lost): (Vec<_>, Vec<_>) = join_all(holds).await.into_iter().partition(Result::is_ok);
    assert_eq!(won.len(), 5);
    assert_eq!(bank.funds("a").await, ["5000.00", "0.00"]);

    bank.put_rates("SGD", &[("JPY", "110")], None).await.unwrap();
    let quote = bank.quote("a", "yen", "0.01").await.unwrap();
    let more = [
        bank.send(transfer("send", "a", "b", "0.01")).await,
        bank.withdraw("withdraw", "a", "0.01").await,
        bank.pay("convert", &quote.id).await,
        bank.reverse("reverse", &deposit.transaction_id).await,
    ];
    for answer in lost.into_iter().chain(more) {
        assert_eq!(refused(answer), "422 insufficient_funds");
    }
    bank.assert_sound().await;
}

#[tokio::test]
async fn expiry_needs_no_request_and_survives_a_restart() {
    let mut bank = Bank::with(1, &TWO_USERS).await;
    let id = booked(bank.send(hold("h", "a", "b", "60")).await).transaction_id;
    booked(bank.send(hold("stays", "a", "b", "10")).await);
    bank.replicas[0].kill();
    // It falls due while no replica is running.
    bank.sql(&format!(
        "update transactions set expires_in = 0 where id = '{id}';
         update pending_transfers set expires_at = created_at where id = '{id}'"
    ))
    .await;
    bank.replicas[0].restart().await;

    assert_eq!(ended(&bank, &id).await.status, "expired");
    assert_eq!(bank.funds("a").await, ["100.00", "90.00"]);
    assert_eq!(refused(bank.capture("c", &id, None).await), "409 already_expired");
    bank.assert_sound().await;
}

#[tokio::test]
async fn a_capture_that_comes_late_is_refused_before_any_sweep() {
    let bank = Bank::with(1, &TWO_USERS).await;
    let id = booked(bank.send(hold("h", "a", "b", "60")).await).transaction_id;
    // The sweep goes by `pending_transfers`, where it is not yet due.
    bank.sql("update transactions set expires_in = 0 where kind = 'pending'").await;
    assert_eq!(refused(bank.capture("c", &id, None).await), "409 already_expired");
    assert_eq!(bank.funds("a").await, ["100.00", "100.00"]);
}

#[tokio::test]
async fn capture_release_and_expiry_racing_end_each_transfer_once() {
    let bank = Bank::with(2, &TWO_USERS).await;
    // The requests are spread from well before the expiry until after it.
    let race = async |turn: u64| {
        let id = booked(bank.send(lasting(1, hold(&fresh(), "a", "b", "1"))).await).transaction_id;
        tokio::time::sleep(std::time::Duration::from_millis(turn * 20)).await;
        let keys = [fresh(), fresh(), fresh()];
        let (first, second, third) = tokio::join!(
            bank.capture(&keys[0], &id, None),
            bank.release(&keys[1], &id),
            bank.capture(&keys[2], &id, None),
        );
        let status = ended(&bank, &id).await.status;
        let (won, lost): (Vec<_>, Vec<_>) =
            [first, second, third].into_iter().partition(Result::is_ok);
        assert_eq!(won.len(), usize::from(status != "expired"));
        for answer in lost {
            assert_eq!(refused(answer), format!("409 already_{status}"));
        }
        status
    };
    let statuses = join_all((0..80).map(race)).await;
    let captured = statuses.iter().filter(|status| *status == "captured").count();
    assert!(statuses.contains(&"expired".to_owned()));
    assert_eq!(bank.balance("b").await, format!("{captured}.00"));
    let left = format!("{}.00", 100 - captured);
    assert_eq!(bank.funds("a").await, [&*left, &left]);
    bank.assert_sound().await;
}

#[tokio::test]
async fn they_are_listed_by_account_and_status() {
    let bank = Bank::with(1, &[("a", "SGD", "9"), ("b", "SGD", "9"), ("c", "SGD", "9")]).await;
    for (request_id, from, to) in [("1", "a", "b"), ("2", "b", "c"), ("3", "c", "a")] {
        booked(bank.send(hold(request_id, from, to, "1")).await);
    }
    let released = booked(bank.send(hold("4", "a", "c", "1")).await);
    booked(bank.release("r", &released.transaction_id).await);

    let list = async |role, subject, account_id: Option<&str>, status: Option<&str>| {
        let mut request = ListPendingTransfersRequest {
            account_id: account_id.map(Into::into),
            status: status.map(Into::into),
            limit: Some(2),
            cursor: None,
        };
        let mut ledger = LedgerClient::new(bank.channel(role, subject));
        let mut request_ids = String::new();
        loop {
            let page = ledger.list_pending_transfers(request.clone()).await?.into_inner();
            request_ids.extend(page.data.into_iter().map(|pending| pending.request_id));
            request.cursor = page.next_cursor;
            if request.cursor.is_none() {
                return Answer::Ok(request_ids);
            }
        }
    };
    assert_eq!(list(Role::Admin, "root", None, None).await.unwrap(), "1234");
    assert_eq!(list(Role::Admin, "root", Some("c"), Some("pending")).await.unwrap(), "23");
    assert_eq!(list(Role::User, "a", None, None).await.unwrap(), "134");
    assert_eq!(list(Role::User, "a", None, Some("released")).await.unwrap(), "4");
    assert_eq!(refused(list(Role::User, "a", None, Some("open")).await), "400 invalid_status");
}
