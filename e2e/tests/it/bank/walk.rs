//! Takes every step at random, against a bank that runs each file that is downloaded. People tell
//! the truth, and the bank's files come late, twice, or out of order.

use std::collections::HashMap;

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::{Value, json};

use super::{
    IBAN, Office,
    simple_bank::{Bank, Transfer, reject},
    text,
};

const SHOPS: [&str; 2] = ["ada", "bo"];
const STEPS: usize = 250;

struct Walk {
    office: Office,
    bank: Bank,
    random: StdRng,
    days_run: i64,
    files: Vec<Value>,
    uploaded: Vec<Value>,
    executed: Vec<Value>,
    /// What merchants have been paid, and has not come back.
    received: Vec<Transfer>,
    returned: Vec<Transfer>,
    /// The disbursements of each payment.
    paid_for: HashMap<String, Vec<String>>,
    mail: Vec<String>,
}

impl Walk {
    async fn step(&mut self, number: usize) {
        let file = self.files.iter().rev().take(3).collect::<Vec<_>>();
        let file = file.choose(&mut self.random).map(|file| (*file).clone());
        match (self.random.random_range(0..14), file) {
            (0 | 10 | 11, _) => self.sell().await,
            (1 | 2, _) => self.make_file(&number.to_string()).await,
            (3 | 4, Some(file)) => self.upload(file).await,
            (5, Some(file)) => {
                let is_unknown_to_bank = !self.executed.contains(&file);
                self.press(&file, "cancel", json!({"confirm": is_unknown_to_bank})).await;
            }
            (6, Some(file)) if self.executed.contains(&file) => {
                self.press(&file, "paid", json!({})).await;
            }
            (7, _) => self.send_back().await,
            (8, _) => {
                let shop = SHOPS.choose(&mut self.random).unwrap();
                self.office.change_shop(shop, json!({"on_hold": false})).await;
            }
            (9, _) => self.mail.push(self.bank.statement()),
            _ => {
                if let Some(letter) = self.mail.choose(&mut self.random) {
                    self.office.hear(letter).await;
                }
            }
        }
    }

    async fn sell(&mut self) {
        let day =
            |days: i64| (jiff::civil::date(2024, 3, 5) + jiff::Span::new().days(days)).to_string();
        for shop in SHOPS {
            let id = format!("{shop}{}", self.days_run);
            self.office.order(&id, shop, "10.00", &day(self.days_run)).await;
        }
        self.days_run += 1;
        self.office.run(&day(self.days_run)).await;
    }

    async fn make_file(&mut self, key: &str) {
        let request = json!({"to": "2024-12-31", "combine": self.random.random_bool(0.5)});
        let answer = self.office.create(key, request).await;
        if answer.status == 422 {
            return;
        }
        let file = answer.expect(201);
        for payment in file["payments"].as_array().unwrap() {
            let references = serde_json::from_value(payment["disbursements"].clone()).unwrap();
            self.paid_for.insert(text(&payment["end_to_end_id"]).to_owned(), references);
        }
        self.files.push(file);
    }

    async fn upload(&mut self, file: Value) {
        let path = format!("/v1/bank-files/{}/xml?confirm=true", text(&file["id"]));
        let download = self.office.admin.get(&path).await;
        if download.status == 409 {
            return;
        }
        let order = self.bank.read(&download.text());
        if self.uploaded.contains(&file) {
            return self.mail.push(reject(&order, None, "DU01"));
        }
        self.uploaded.push(file.clone());
        let mut transfers = order.transfers.clone();
        match self.random.random_range(0..5) {
            0 => return self.mail.push(reject(&order, None, "FF01")),
            1 if transfers.len() > 1 => {
                self.mail.push(reject(&order, Some(&transfers.remove(0)), "AC01"));
            }
            _ => {}
        }
        if self.random.random_bool(0.5) {
            self.mail.push(self.bank.debit_batch(&order, &transfers));
        } else {
            self.mail.extend(transfers.iter().map(|transfer| self.bank.debit(transfer)));
        }
        self.executed.push(file);
        self.received.extend(transfers);
    }

    async fn send_back(&mut self) {
        if self.received.is_empty() {
            return;
        }
        let transfer = self.received.remove(self.random.random_range(0..self.received.len()));
        self.mail.push(self.bank.send_back(&transfer, self.random.random_range(0..2) * 100));
        if self.random.random_bool(0.5) {
            let reference = &self.paid_for[&transfer.id][0];
            let payment = json!({"reference": reference, "end_to_end_id": transfer.id});
            self.office.send_back(&payment).await.expect(200);
        }
        self.returned.push(transfer);
    }

    async fn press(&self, file: &Value, button: &str, body: Value) {
        let answer = self.office.settle(file, button, body).await;
        assert!([200, 409].contains(&answer.status), "{}", answer.text());
    }

    /// The references of the disbursements whose money the merchants hold.
    fn paid(&self) -> Vec<&str> {
        let references = self.received.iter().flat_map(|transfer| &self.paid_for[&transfer.id]);
        let mut references: Vec<&str> = references.map(String::as_str).collect();
        references.sort_unstable();
        references
    }
}

#[tokio::test]
async fn no_payout_is_paid_twice_whatever_the_order_of_steps() {
    let mut walk = Walk {
        office: Office::with_two_shops(&[]).await,
        bank: Bank::new(IBAN, "EUR"),
        random: StdRng::seed_from_u64(1),
        days_run: 0,
        files: Vec::new(),
        uploaded: Vec::new(),
        executed: Vec::new(),
        received: Vec::new(),
        returned: Vec::new(),
        paid_for: HashMap::new(),
        mail: Vec::new(),
    };
    let account = walk.office.paying_account(json!({})).await;
    for number in 0..STEPS {
        walk.step(number).await;
        let paid = walk.paid();
        assert!(paid.windows(2).all(|pair| pair[0] != pair[1]), "step {number}: {paid:?}");
    }
    let (paid, returned) = (walk.paid().len(), walk.returned.len());
    assert!(paid > 5 && returned > 5, "{paid} paid and {returned} returned");

    for letter in walk.mail.iter().chain([&walk.bank.statement()]) {
        walk.office.hear(letter).await;
    }
    let paid = walk.office.admin.list("/v1/disbursements?status=paid").await;
    let mut paid: Vec<&str> = paid.iter().map(|payout| text(&payout["reference"])).collect();
    paid.sort_unstable();
    assert_eq!(paid, walk.paid());
    assert!(walk.office.admin.list("/v1/bank-entries?status=unmatched").await.is_empty());
    walk.office.reconciliation(&account).await;
    assert_eq!(walk.office.complaints().await, "");
}
