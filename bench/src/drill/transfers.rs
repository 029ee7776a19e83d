//! Transfers among a few accounts, and the proof that the ledger holds exactly those acknowledged.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeSet,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde::Deserialize;
use serde_json::json;

use crate::api::{Api, cents, euros};

const ACCOUNTS: usize = 8;
/// In cents. No drill sends enough to empty an account.
const OPENING_BALANCE: i64 = 1_000_000_000;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
struct Transaction {
    request_id: String,
    transaction_id: String,
    sender_id: String,
    recipient_id: String,
    amount: String,
}

pub struct Transfers {
    random: RefCell<StdRng>,
    sent: Cell<usize>,
    acknowledged: RefCell<BTreeSet<Transaction>>,
    pub longest_wait: Cell<Duration>,
}

fn account(number: usize) -> String {
    format!("drill-{}", number % ACCOUNTS)
}

impl Transfers {
    pub async fn open_accounts(api: &Api, seed: u64) -> Result<Self> {
        for id in (0..ACCOUNTS).map(account) {
            api.open_account(&id, OPENING_BALANCE).await?;
        }
        let (sent, acknowledged, longest_wait) = Default::default();
        Ok(Self { random: StdRng::seed_from_u64(seed).into(), sent, acknowledged, longest_wait })
    }

    pub fn count(&self) -> usize {
        self.acknowledged.borrow().len()
    }

    pub async fn send_one(&self, api: &Api) -> Result<()> {
        let draw = |range| self.random.borrow_mut().random_range::<usize, _>(range);
        let (sender, started) = (draw(0..ACCOUNTS), Instant::now());
        let mut asked = Transaction {
            request_id: format!("transfer-{}", self.sent.replace(self.sent.get() + 1)),
            transaction_id: String::new(),
            sender_id: account(sender),
            recipient_id: account(sender + draw(1..ACCOUNTS)),
            amount: euros(draw(1..10_000).try_into()?),
        };
        let body = json!({
            "sender_id": asked.sender_id,
            "recipient_id": asked.recipient_id,
            "amount": asked.amount,
            "currency": "EUR",
        });
        let answer: Transaction = api.post_once("/v1/transfers", &asked.request_id, &body).await?;
        asked.transaction_id = answer.transaction_id;
        self.acknowledged.borrow_mut().insert(asked);
        self.longest_wait.set(self.longest_wait.get().max(started.elapsed()));
        Ok(())
    }

    /// Every request was sent until it was answered, so the ledger may hold no others.
    pub async fn check(&self, api: &Api) -> Result<()> {
        let mut booked = BTreeSet::new();
        for id in (0..ACCOUNTS).map(account) {
            let history = api.list(&format!("/v1/accounts/{id}/transactions")).await?;
            booked.extend(history.into_iter().filter(|row: &Transaction| row.sender_id == id));
        }
        let acknowledged = self.acknowledged.borrow().clone();
        let missing: Vec<_> = acknowledged.difference(&booked).take(5).collect();
        ensure!(missing.is_empty(), "acknowledged transfers are missing: {missing:?}");
        let doubled: Vec<_> = booked.difference(&acknowledged).take(5).collect();
        ensure!(doubled.is_empty(), "transfers were booked twice: {doubled:?}");

        for id in (0..ACCOUNTS).map(account) {
            let mut expected = OPENING_BALANCE;
            for transfer in &acknowledged {
                let sign =
                    i64::from(transfer.recipient_id == id) - i64::from(transfer.sender_id == id);
                expected += sign * cents(&transfer.amount)?;
            }
            let balance = api.balance(&id).await?;
            ensure!(balance == expected, "{id} holds {balance} cents and not {expected}");
        }
        println!("{} transfers acknowledged: none missing, none doubled", acknowledged.len());
        Ok(())
    }
}
