//! A random workload from many clients, checked against a plain model.
//!
//! Each client has two accounts of its own that nobody else touches, so the model knows every answer
//! about them beforehand. They also pay into shared accounts, which all clients spend from at once.
//! There the model takes the service's word on who got the money, and checks the totals.

use std::collections::HashMap;

use futures::future::join_all;
use money::{Currency, Money};
use proto::payment::{Transaction, TransferRequest};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};

use crate::support::*;

const CLIENTS: u64 = 64;
const STEPS: usize = 50;
const SHARED: [(&str, &str); 4] = [("s0", "SGD"), ("s1", "SGD"), ("e0", "EUR"), ("e1", "EUR")];

fn cents(text: &str) -> i64 {
    Money::parse(text, Currency::EUR).unwrap().minor()
}

struct Client<'a> {
    bank: &'a Bank,
    rng: StdRng,
    currency: &'static str,
    own: [String; 2],
    /// What this client's requests have added to each account.
    balances: HashMap<String, i64>,
    sent: Vec<(TransferRequest, Option<Transaction>)>,
    reversible: Vec<Transaction>,
    /// Pending transfers from its own accounts that have not ended.
    holds: Vec<Transaction>,
}

impl<'a> Client<'a> {
    async fn run(bank: &'a Bank, seed: u64) -> HashMap<String, i64> {
        let mut client = Self {
            bank,
            rng: StdRng::seed_from_u64(seed),
            currency: if seed.is_multiple_of(2) { "SGD" } else { "EUR" },
            own: [format!("{seed}-x"), format!("{seed}-y")],
            balances: HashMap::new(),
            sent: Vec::new(),
            reversible: Vec::new(),
            holds: Vec::new(),
        };
        for id in &client.own {
            bank.create(id, client.currency).await.unwrap();
        }
        for _ in 0..STEPS {
            client.step().await;
        }
        client.balances
    }

    async fn step(&mut self) {
        let side = self.rng.random_range(0..2);
        let (mine, other) = (self.own[side].clone(), self.own[1 - side].clone());
        let shared: Vec<_> = SHARED.iter().filter(|shared| shared.1 == self.currency).collect();
        let (shared, shared_other) = (shared[side].0, shared[1 - side].0);
        let amount = Currency::EUR.format(self.rng.random_range(1..5000_i64));
        match self.rng.random_range(0..16) {
            0 | 1 => self.apply(&booked(self.bank.deposit(&fresh(), &mine, &amount).await)),
            2 => {
                let answer = self.bank.withdraw(&fresh(), &mine, &amount).await;
                self.settle(&mine, &amount, answer);
            }
            3 => {
                let sent = self.send(&mine, &other, &amount).await;
                self.reversible.extend(sent);
            }
            4 => drop(self.send(&mine, shared, &amount).await),
            5 => drop(self.send(shared, shared_other, &amount).await),
            6 => drop(self.send(shared, &mine, &amount).await),
            7 => self.repeat().await,
            8 => self.reverse().await,
            9 => self.hold(&mine, shared, &amount).await,
            10 => self.hold(&mine, &other, &amount).await,
            11 => self.capture().await,
            12 => self.release().await,
            13 | 14 => self.atomic([&mine, &other, shared], &amount).await,
            _ => self.read(&mine, shared).await,
        }
    }

    fn request(&self, from: &str, to: &str, amount: &str) -> TransferRequest {
        TransferRequest { currency: self.currency.into(), ..transfer(&fresh(), from, to, amount) }
    }

    async fn hold(&mut self, from: &str, to: &str, amount: &str) {
        let request = TransferRequest { pending: Some(true), ..self.request(from, to, amount) };
        let answer = self.bank.send(request.clone()).await;
        assert_eq!(answer.is_ok(), self.available(from) >= cents(amount), "{answer:?}");
        let held = answer.ok().and_then(|receipt| receipt.transaction);
        self.holds.extend(held.clone());
        self.sent.push((request, held));
    }

    async fn capture(&mut self) {
        let Some(held) = self.holds.pop() else { return };
        let part = Currency::EUR.format(self.rng.random_range(1..=cents(&held.amount)));
        let paid = booked(self.bank.capture(&fresh(), &held.transaction_id, Some(&part)).await);
        assert_eq!(paid.amount, part);
        self.apply(&paid);
    }

    async fn release(&mut self) {
        let Some(held) = self.holds.pop() else { return };
        booked(self.bank.release(&fresh(), &held.transaction_id).await);
    }

    /// The second transfer may need what the first brings in.
    async fn atomic(&mut self, [first, second, third]: [&str; 3], amount: &str) {
        let onward = self.rng.random_range(1..5000_i64);
        let batch = vec![
            self.request(first, second, amount),
            self.request(second, third, &Currency::EUR.format(onward)),
        ];
        let funded = self.available(first) >= cents(amount)
            && self.available(second) + cents(amount) >= onward;
        let answer = self.bank.atomic(batch).await;
        if !funded {
            return assert_eq!(refused(answer), "422 insufficient_funds");
        }
        for receipt in answer.unwrap() {
            self.apply(&booked(Ok(receipt)));
        }
    }

    async fn send(&mut self, from: &str, to: &str, amount: &str) -> Option<Transaction> {
        let request = self.request(from, to, amount);
        let answer = self.bank.send(request.clone()).await;
        let outcome = self.settle(from, amount, answer);
        self.sent.push((request, outcome.clone()));
        outcome
    }

    fn settle(&mut self, from: &str, amount: &str, answer: Answer) -> Option<Transaction> {
        if self.own.iter().any(|id| id == from) {
            assert_eq!(answer.is_ok(), self.available(from) >= cents(amount), "{answer:?}");
        }
        if answer.is_err() {
            assert_eq!(refused(answer), "422 insufficient_funds");
            return None;
        }
        let transaction = booked(answer);
        assert_eq!([&*transaction.sender_id, &transaction.amount], [from, amount]);
        self.apply(&transaction);
        Some(transaction)
    }

    async fn repeat(&mut self) {
        let Some((request, first)) = self.sent.choose(&mut self.rng) else { return };
        let again = self.bank.send(request.clone()).await;
        match first {
            Some(first) => assert_eq!(&booked(again), first),
            None => assert_eq!(refused(again), "422 insufficient_funds"),
        }
    }

    async fn reverse(&mut self) {
        let Some(original) = self.reversible.pop() else { return };
        let answer = self.bank.reverse(&fresh(), &original.transaction_id).await;
        self.settle(&original.recipient_id, &original.amount, answer);
    }

    async fn read(&self, mine: &str, shared: &str) {
        let funds = self.bank.funds(mine).await.map(|amount| cents(&amount));
        assert_eq!(funds, [self.balance(mine), self.available(mine)]);
        assert_eq!(add_up(&self.bank.history(mine).await), self.balance(mine));
        add_up(&self.bank.history(shared).await);
    }

    fn balance(&self, id: &str) -> i64 {
        self.balances.get(id).copied().unwrap_or(0)
    }

    fn available(&self, id: &str) -> i64 {
        let own_holds = self.holds.iter().filter(|held| held.sender_id == id);
        self.balance(id) - own_holds.map(|held| cents(&held.amount)).sum::<i64>()
    }

    fn apply(&mut self, transaction: &Transaction) {
        let amount = cents(&transaction.amount);
        *self.balances.entry(transaction.sender_id.clone()).or_default() -= amount;
        *self.balances.entry(transaction.recipient_id.clone()).or_default() += amount;
    }
}

/// The final balance of a history, which must have no gap and never go below zero.
fn add_up(history: &[Transaction]) -> i64 {
    history.iter().fold(0, |before, line| {
        let after = before + cents(line.change());
        assert!(after >= 0 && after == cents(line.balance_after()), "{before}, then {line:?}");
        after
    })
}

#[tokio::test]
async fn a_random_workload_agrees_with_the_model() {
    let bank = Bank::with(2, &SHARED.map(|(id, currency)| (id, currency, "0"))).await;
    let mut model = HashMap::<String, i64>::new();
    for changes in join_all((0..CLIENTS).map(|seed| Client::run(&bank, seed))).await {
        changes.into_iter().for_each(|(id, change)| *model.entry(id).or_default() += change);
    }
    let all = proto::common::PageRequest { limit: Some(1000), cursor: None };
    let mut totals = HashMap::<String, i64>::new();
    for account in bank.ledger().list_accounts(all).await.unwrap().into_inner().data {
        *totals.entry(account.currency).or_default() += cents(&account.balance);
        if account.id != "system:funding" {
            let expected = model.get(&account.id).copied().unwrap_or(0);
            assert_eq!(cents(&account.balance), expected, "{}", account.id);
        }
    }
    assert_eq!(totals, [("SGD".into(), 0), ("EUR".into(), 0)].into());
    assert!(bank.history("s0").await.len() > 20);
    bank.assert_sound().await;
}
