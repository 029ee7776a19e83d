//! Pending transfers, and the proof that each one ended as its requests were told.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use reqwest::StatusCode;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::api::{Api, GIVE_UP_AFTER, RETRY_EVERY, euros};

const BUYER: &str = "drill-buyer";
const SELLER: &str = "drill-seller";
/// In cents, as are the next two.
const OPENING_BALANCE: i64 = 1_000_000_000;
const SET_ASIDE: i64 = 500;
const CAPTURED: i64 = 321;
/// Short enough for an outage to make a capture or a release race with the expiry.
const SHORT_SECONDS: u32 = 2;
const LONGER_THAN_A_DRILL: u32 = 24 * 3600;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Pending,
    Captured,
    Released,
    Expired,
}

/// What the drill aims for, in turn.
const AIMS: [Status; 4] = [Status::Captured, Status::Released, Status::Expired, Status::Pending];

#[derive(Deserialize)]
struct Listed {
    transaction_id: String,
    status: Status,
}

#[derive(Default)]
pub struct PendingTransfers {
    sent: Cell<usize>,
    /// By transaction id.
    expected: RefCell<BTreeMap<String, Status>>,
}

impl PendingTransfers {
    pub async fn open_accounts(api: &Api) -> Result<Self> {
        api.open_account(BUYER, OPENING_BALANCE).await?;
        api.open_account(SELLER, 0).await?;
        Ok(Self::default())
    }

    pub async fn send_one(&self, api: &Api) -> Result<()> {
        let number = self.sent.replace(self.sent.get() + 1);
        let aim = AIMS[number % AIMS.len()];
        let transfer = json!({
            "sender_id": BUYER,
            "recipient_id": SELLER,
            "amount": euros(SET_ASIDE),
            "currency": "EUR",
            "pending": true,
            "expires_in": if aim == Status::Pending { LONGER_THAN_A_DRILL } else { SHORT_SECONDS },
        });
        let request_id = format!("pending-{number}");
        let made: Value = api.post_once("/v1/transfers", &request_id, &transfer).await?;
        let id = made["transaction_id"].as_str().context("a transfer without an id")?;

        let end = async |action: &str, body: Value| {
            let path = format!("/v1/transfers/{id}/{action}");
            let ended = api.post_unless(StatusCode::CONFLICT, &path, &request_id, &body).await?;
            // Nobody else ends it, so only its expiry can have come first.
            anyhow::Ok(if ended.is_some() { aim } else { Status::Expired })
        };
        let status = match aim {
            Status::Captured => end("capture", json!({"amount": euros(CAPTURED)})).await?,
            Status::Released => end("release", json!({})).await?,
            Status::Expired | Status::Pending => aim,
        };
        self.expected.borrow_mut().insert(id.to_owned(), status);
        Ok(())
    }

    pub async fn check(&self, api: &Api) -> Result<()> {
        let expected = self.expected.borrow().clone();
        let count = |status| expected.values().filter(|each| **each == status).count();
        let stored = once_the_due_have_expired(api, count(Status::Pending)).await?;
        let wrong = expected.iter().find(|(id, status)| stored.get(*id) != Some(status));
        ensure!(wrong.is_none(), "a pending transfer is not stored as it was answered: {wrong:?}");
        ensure!(stored.len() == expected.len(), "pending transfers were made twice");

        let paid = CAPTURED * i64::try_from(count(Status::Captured))?;
        let held = SET_ASIDE * i64::try_from(count(Status::Pending))?;
        ensure!(api.balance(SELLER).await? == paid, "{SELLER} does not hold {paid} cents");
        let buyer: Value = api.get(&format!("/v1/accounts/{BUYER}")).await?;
        let balance = OPENING_BALANCE - paid;
        ensure!(
            buyer["balance"] == euros(balance) && buyer["available"] == euros(balance - held),
            "{BUYER} should hold {balance} cents, with {held} set aside: {buyer}"
        );
        let [captured, released, expired, open] = AIMS.map(count);
        println!(
            "Pending transfers: {captured} captured, {released} released and {expired} expired, \
             each once; {open} still open"
        );
        Ok(())
    }
}

/// The status of every pending transfer, once no more than `lasting` are open.
async fn once_the_due_have_expired(api: &Api, lasting: usize) -> Result<BTreeMap<String, Status>> {
    let started = Instant::now();
    loop {
        let listed: Vec<Listed> = api.list("/v1/pending-transfers").await?;
        let open = listed.iter().filter(|each| each.status == Status::Pending).count();
        if open <= lasting {
            return Ok(listed.into_iter().map(|each| (each.transaction_id, each.status)).collect());
        }
        ensure!(started.elapsed() < GIVE_UP_AFTER, "{open} transfers are pending, not {lasting}");
        sleep(RETRY_EVERY).await;
    }
}
