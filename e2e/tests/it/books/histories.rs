//! Seeded random histories, with payments, closes and reopenings, against the real ledger.

use std::collections::BTreeSet;

use jiff::{
    ToSpan,
    civil::{Date, date},
};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::{Value, json};

use super::{Books, minor, text};

const START: Date = date(2023, 11, 10);
const SHOPS: [&str; 4] = ["daily", "weekly", "monthly", "backfilled"];
const STEPS: usize = 70;

struct History {
    books: Books,
    random: StdRng,
    today: Date,
    /// Each order's id and day.
    orders: Vec<(String, Date)>,
    /// The first day of the next month to close.
    open_month: Date,
    /// The steps that were not refused.
    taken: BTreeSet<&'static str>,
}

impl History {
    async fn new(seed: u64) -> Self {
        let books = Books::new().await;
        let terms = [
            json!({"minimum_monthly_fee": 15, "minimum_fee_mode": "deduct", "vat_rate": "0.21"}),
            json!({"disbursement_frequency": "WEEKLY", "minimum_monthly_fee": 8, "vat_rate": "0.19",
                   "reserve_rate": "0.1", "reserve_days": 20}),
            json!({"disbursement_frequency": "MONTHLY", "payout_delay_days": 9, "currency": "GBP"}),
        ];
        for (shop, terms) in SHOPS.into_iter().zip(terms) {
            books.shop(shop, &START.to_string(), terms).await;
        }
        let tiers = json!([{"from": "0", "rate": "0.0249", "fixed": "0.35"}]);
        for plan in [
            json!({"currency": "GBP", "basis": "payout", "effective_from": START, "tiers": tiers}),
            json!({"currency": "EUR", "on_refund": "return", "effective_from": START, "tiers": tiers}),
        ] {
            books.admin.post("/v1/plans", plan).await.expect(201);
        }
        let (random, open_month) = (StdRng::seed_from_u64(seed), START.first_of_month());
        Self { books, random, today: START, orders: Vec::new(), open_month, taken: BTreeSet::new() }
    }

    /// A rule may refuse it, which is part of the history too.
    async fn attempt(&mut self, step: &'static str, path: &str, key: &str, body: Value) -> Value {
        let reply = self.books.admin.post_once(path, key, body).await;
        assert!(matches!(reply.status, 200 | 201 | 404 | 409 | 422), "{step}: {}", reply.text());
        if reply.status < 300 {
            self.taken.insert(step);
        }
        reply.expect(reply.status)
    }

    async fn step(&mut self, number: usize) {
        let id = format!("n{number}");
        let shop = SHOPS[self.random.random_range(0..3)];
        let day = START.max(self.today - self.random.random_range(0..25).days());
        let amount = self.random.random_range(1..300);
        match self.random.random_range(0..12) {
            0..=3 => {
                let order = json!({"id": id, "merchant_reference": shop, "amount": amount, "created_at": day});
                self.attempt("order", "/v1/orders", &id, order).await;
                self.orders.push((id, day));
            }
            4 if !self.orders.is_empty() => {
                let (order, ordered) =
                    self.orders[self.random.random_range(0..self.orders.len())].clone();
                let refund = json!({
                    "id": id, "order_id": order, "amount": amount / 4 + 1, "created_at": day.max(ordered),
                });
                self.attempt("refund", "/v1/refunds", &id, refund).await;
            }
            4..=6 => {
                let (kind, amount) =
                    if amount % 3 == 0 { ("goodwill", 9) } else { ("fee", -amount) };
                let adjustment = json!({
                    "id": id, "merchant_reference": shop, "kind": kind, "amount": amount,
                    "date": day, "reason": "agreed",
                });
                self.attempt("adjustment", "/v1/adjustments", &id, adjustment).await;
            }
            7 | 8 => {
                let method = ["bank", "processor", "offset"][self.random.random_range(0..3)];
                let payment = json!({
                    "method": method, "paid_on": self.today, "note": "by hand", "from": START,
                    "to": day, "merchant_reference": shop,
                });
                let paid = self.attempt(method, "/v1/external-payments", &id, payment).await;
                if let Some(paid) = paid["id"].as_str().filter(|_| amount % 4 == 0) {
                    let path = format!("/v1/external-payments/{paid}/reverse");
                    self.attempt("reversal", &path, &id, json!({})).await;
                }
            }
            _ => self.go_on().await,
        }
    }

    async fn go_on(&mut self) {
        self.today += self.random.random_range(1..14).days();
        self.books.run(&self.today.to_string()).await;
        if self.open_month.last_of_month() > self.today {
            return;
        }
        let month = self.open_month.strftime("%Y-%m").to_string();
        self.books.close(&month).await;
        if self.open_month.year() == 2023
            && self.open_month.month() == 12
            && self.taken.insert("backfill")
        {
            self.books.shop(SHOPS[3], &START.to_string(), json!({"minimum_monthly_fee": 3})).await;
            self.books.order(SHOPS[3], "60.00", "2023-12-05").await;
            self.books.run(&self.today.to_string()).await;
            self.books.period(&month, "reopen", json!({})).await.expect(200);
            return;
        }
        self.open_month += 1.month();
    }

    /// Cuts all time into ranges at random days, and checks each for all merchants and for each one.
    async fn check_balances(&mut self) {
        let span = (self.today - START).get_days();
        let mut ends: BTreeSet<Date> =
            (0..5).map(|_| START + self.random.random_range(0..span).days()).collect();
        ends.extend([date(2023, 12, 31), date(2024, 1, 1), self.today, platform::input::today()]);
        let mut from = START;
        let mut closings = std::collections::BTreeMap::new();
        for to in ends {
            let ledger = self.books.trial_balance(&to.to_string()).await;
            let path = format!("/v1/reports/balances?from={from}&to={to}");
            let (mut of_all, mut of_each) = (Vec::new(), Vec::new());
            for shop in [""].into_iter().chain(SHOPS) {
                for row in self.books.rows(&format!("{path}&merchant_reference={shop}")).await {
                    let (figure, currency) =
                        (|name: &str| minor(&row[name]), text(&row["currency"]));
                    let taken = ["refunds", "fees", "minimum_fees", "vat", "paid_out"].map(figure);
                    let moved = figure("gross") + figure("adjustments") - taken.iter().sum::<i64>();
                    assert_eq!(figure("opening") + moved, figure("closing"), "{path} {shop} {row}");
                    let parts = ["unsent", "reserves", "debts", "upcoming"].map(figure);
                    assert_eq!(parts[0] + parts[1] - parts[2], figure("closing"));
                    let before = closings.insert((shop, currency.to_owned()), figure("closing"));
                    assert_eq!(before.unwrap_or(0), figure("opening"), "{path} {shop}");

                    let in_ledger = |prefix: &str| -> i64 {
                        let own = ledger.iter().filter(|((account, held_in), _)| {
                            account.starts_with(prefix) && held_in == currency
                        });
                        own.map(|(_, balance)| balance).sum()
                    };
                    assert_eq!(parts[0], in_ledger(&format!("merchant:{shop}")), "{path} {shop}");
                    if shop.is_empty() {
                        assert_eq!(parts[1], in_ledger("system:reserve"), "{path}");
                        assert_eq!(parts[2], -in_ledger("system:debt"), "{path}");
                    }
                    if shop.is_empty() { &mut of_all } else { &mut of_each }.push(parts);
                }
            }
            for part in 0..4 {
                let sum = |rows: &[[i64; 4]]| rows.iter().map(|parts| parts[part]).sum::<i64>();
                assert_eq!(sum(&of_all), sum(&of_each), "{path}");
            }
            from = to + 1.day();
        }
    }

    async fn check_revenue(&self) {
        for year in [2023, 2024] {
            let bridge = self.books.rows(&format!("/v1/reports/revenue-bridge?year={year}")).await;
            let yearly = self.books.rows(&format!("/v1/reports/yearly?year={year}")).await;
            assert!(!yearly.is_empty());
            for row in &bridge {
                assert_eq!(row["unexplained"], "0.00", "{row}");
            }
            for row in yearly {
                let start = bridge.iter().find(|it| it["currency"] == row["currency"]);
                let start = |name| start.map_or(0, |it| minor(&it[name]));
                assert_eq!(start("order_fees"), minor(&row["order_fees"]));
                assert_eq!(start("monthly_fees"), minor(&row["monthly_fees_amount"]));
            }
        }
    }
}

#[tokio::test]
async fn merchant_balances_add_up_follow_on_and_tie_to_the_ledger() {
    let one = async |seed| {
        let mut history = History::new(seed).await;
        for number in 0..STEPS {
            history.step(number).await;
        }
        while history.open_month < date(2024, 2, 1) {
            history.go_on().await;
        }
        history.books.expect_verified().await;
        history.check_balances().await;
        history.check_revenue().await;
        history.taken
    };
    let (mut taken, more) = tokio::join!(one(1), one(2));
    taken.extend(more);
    let all =
        ["adjustment", "backfill", "bank", "offset", "order", "processor", "refund", "reversal"];
    assert_eq!(Vec::from_iter(taken), all);
}
