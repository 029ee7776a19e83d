//! A random history. Each step goes to the service and to the model, which says what is allowed.

use jiff::civil::{Date, date};
use money::Currency;
use proto::disbursement::{CreatePlanRequest, StartRunRequest, Tier, UpdateMerchantRequest};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use rules::calendar::add_days;

use super::plain::{Correction, Order, Plan, Prices, Shop, Terms, in_force};
use crate::harness::{Office, backfill, id, new_merchant, new_plan, undo};

pub const START: Date = date(2023, 11, 10);
const SHOPS: usize = 3;

pub fn euros(cents: i64) -> String {
    Currency::EUR.format(cents)
}

fn fraction(ten_thousandths: i64) -> String {
    format!("0.{ten_thousandths:04}")
}

pub struct History {
    random: StdRng,
    pub office: Office,
    pub today: Date,
    pub shops: Vec<Shop>,
    plans: Vec<Plan>,
    ids: usize,
}

impl History {
    pub async fn new(seed: u64) -> Self {
        let tiers = vec![(0, 100, 0), (5000, 95, 0), (30_000, 85, 0)];
        let prices = Prices { tiers, ..Prices::default() };
        let mut history = Self {
            random: StdRng::seed_from_u64(seed),
            office: Office::with(&[]).await,
            today: START,
            shops: Vec::new(),
            plans: vec![Plan { serial: 0, merchant: None, from: Date::MIN, prices }],
            ids: 0,
        };
        for index in 0..SHOPS {
            let live_on = history.day(-20, 20);
            let merchant = new_merchant(&format!("shop{index} {live_on} DAILY 0"));
            history.office.merchants().create_merchant(merchant).await.unwrap();
            let terms = Terms { live_on, ..Terms::default() };
            history.shops.push(Shop { terms, run_through: live_on, ..Shop::default() });
            history.change_terms(index).await;
            history.add_plan(Some(index), -60).await;
        }
        history
    }

    pub async fn step(&mut self, may_run: bool) {
        let shop = self.random.random_range(0..SHOPS);
        match self.random.random_range(0..24) {
            0 => self.change_terms(shop).await,
            1 => self.add_plan(Some(shop), -8).await,
            2 => self.add_plan(None, -8).await,
            3 | 4 => self.take_back(shop, "refund").await,
            5 => self.take_back(shop, "chargeback").await,
            6..=8 => self.adjust(shop).await,
            9 | 10 => self.reverse(shop).await,
            11 | 12 => self.cancel(shop).await,
            13 => self.release_reserve(shop).await,
            14 => {
                let (row, allowed) = self.new_order();
                assert_eq!(self.office.order(&row).await.is_ok(), allowed, "{row}");
            }
            15..=17 => {
                let (rows, allowed): (Vec<_>, Vec<_>) = (0..6).map(|_| self.new_order()).unzip();
                let accepted = allowed.into_iter().filter(|&allowed| allowed).count() as u64;
                assert_eq!(self.office.import(&rows).await.counts, (accepted, 0, 6 - accepted));
            }
            _ => {
                self.today = self.day(0, 12);
                if may_run {
                    self.run(self.today).await;
                }
            }
        }
    }

    pub async fn run(&mut self, through: Date) {
        let dry = StartRunRequest { dry_run: Some(true), ..backfill(through) };
        let dry = self.office.start_run(dry).await.unwrap();
        let real = self.office.run(through).await;
        assert_eq!((dry.totals, dry.monthly_fees), (real.totals, real.monthly_fees));
        self.shops.iter_mut().for_each(|shop| shop.run(through));
    }

    fn day(&mut self, earliest: i32, latest: i32) -> Date {
        add_days(self.today, self.random.random_range(earliest..=latest))
    }

    fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.random_range(0..choices.len())]
    }

    fn new_id(&mut self) -> String {
        self.ids += 1;
        format!("n{}", self.ids)
    }

    /// One of the last few of `count` records, so that corrections meet unpaid ones too.
    fn recent(&mut self, count: usize) -> Option<usize> {
        (count > 0).then(|| self.random.random_range(count.saturating_sub(5)..count))
    }

    async fn change_terms(&mut self, index: usize) {
        let before = self.shops[index].terms;
        let frequency = self.one_of(&["DAILY", "DAILY", "WEEKLY", "MONTHLY"]);
        let leaves = self.today > add_days(START, 40) && self.random.random();
        let terms = Terms {
            live_on: before.live_on,
            frequency,
            payout_day: self.one_of(if frequency == "WEEKLY" { &[1, 3, 7] } else { &[1, 15, 31] }),
            delay: self.one_of(&[0, 0, 3, 14, 40]),
            minimum: self.one_of(&[0, 500, 1500, 6000]),
            deduct: self.random.random(),
            reserve_rate: self.one_of(&[0, 500, 3333, 9999]),
            reserve_days: self.one_of(&[1, 10, 45]),
            vat_rate: self.one_of(&[0, 1900, 2100]),
            ends_on: before.ends_on.or(leaves.then_some(self.today)),
        };
        let change = UpdateMerchantRequest {
            reference: format!("shop{index}"),
            disbursement_frequency: Some(frequency.into()),
            payout_day: (frequency != "DAILY").then_some(terms.payout_day.into()),
            payout_delay_days: Some(terms.delay),
            minimum_fee_mode: Some(if terms.deduct { "deduct" } else { "record" }.into()),
            minimum_monthly_fee: Some(euros(terms.minimum)),
            reserve_rate: Some(fraction(terms.reserve_rate)),
            reserve_days: Some(terms.reserve_days),
            vat_rate: Some(fraction(terms.vat_rate)),
            ends_on: terms.ends_on.map(|day| day.to_string()),
            ..Default::default()
        };
        self.office.change(change).await.unwrap();
        self.shops[index].terms = terms;
    }

    async fn add_plan(&mut self, merchant: Option<usize>, earliest: i32) {
        let mut tier = |from| (from, self.random.random_range(0..300), self.one_of(&[0, 35]));
        let tiers = vec![tier(0), tier(20_000)];
        let on_payout = self.random.random_ratio(1, 3);
        let prices = Prices {
            tiers,
            minimum: self.one_of(&[None, Some(80)]),
            maximum: self.one_of(&[None, Some(400)]),
            round_up: self.random.random(),
            on_payout,
            returns_commission: !on_payout && self.random.random_ratio(2, 3),
        };
        let from = self.day(earliest, 8);
        let tier = |&(from, rate, fixed): &(i64, i64, i64)| Tier {
            from: euros(from),
            rate: fraction(rate),
            fixed: Some(euros(fixed)),
        };
        let request = CreatePlanRequest {
            tiers: prices.tiers.iter().map(tier).collect(),
            minimum: prices.minimum.map(euros),
            maximum: prices.maximum.map(euros),
            rounding: Some(if prices.round_up { "up" } else { "half_up" }.into()),
            basis: Some(if on_payout { "payout" } else { "order" }.into()),
            on_refund: Some(if prices.returns_commission { "return" } else { "keep" }.into()),
            ..new_plan(merchant.map(|m| format!("shop{m}")).as_deref(), &from.to_string(), &[])
        };

        let serial = self.plans.len();
        self.plans.push(Plan { serial, merchant, from, prices: prices.clone() });
        let reprices = self.shops.iter().enumerate().any(|(index, shop)| {
            let charged = shop.orders.iter().filter(|order| order.paid || !order.cancelled);
            let mut met =
                charged.filter(|one| in_force(&self.plans, index, one.day).serial == serial);
            met.any(|order| prices.reprices(order))
        });
        assert_eq!(self.office.merchants().create_plan(request).await.is_err(), reprices);
        if reprices {
            self.plans.pop();
        }
    }

    /// Its row, and whether it should be accepted.
    fn new_order(&mut self) -> (String, bool) {
        let day = if self.random.random_ratio(1, 4) { self.day(-60, 0) } else { self.day(0, 4) };
        let index = self.random.random_range(0..SHOPS);
        let highest = self.one_of(&[100, 45_000, 45_000]);
        let amount = self.random.random_range(1..highest);
        let id = self.new_id();
        let row = format!("{id} shop{index} {} {day}", euros(amount));
        let shop = &mut self.shops[index];
        let allowed = shop.terms.ends_on.is_none_or(|ends_on| day <= ends_on);
        if allowed {
            let plan = in_force(&self.plans, index, day).clone();
            shop.orders.push(Order { id, day, amount, plan, paid: false, cancelled: false });
        }
        (row, allowed)
    }

    /// A refund or a chargeback.
    async fn take_back(&mut self, index: usize, kind: &'static str) {
        let Some(named) = self.recent(self.shops[index].orders.len()) else { return };
        let (id, day) = (self.new_id(), self.day(-3, 5));
        let shop = &mut self.shops[index];
        let order = &shop.orders[named];
        let amount = self.random.random_range(1..=order.amount);
        let left = order.amount - shop.taken(named, &["refund", "chargeback"]);
        let allowed = !order.cancelled && day >= order.day && amount <= left;
        let (accepted, commission) = if kind == "refund" {
            let row = format!("{id} {} {} {day}", order.id, euros(amount));
            (self.office.refund(&row).await.is_ok(), shop.commission_on_refund(named, amount))
        } else {
            let row = format!("{id} shop{index} {kind} {} {day} {}", euros(-amount), order.id);
            (self.office.adjust(&row).await.is_ok(), 0)
        };
        assert_eq!(accepted, allowed, "{kind} {id}");
        if allowed {
            let (amount, order) = (-amount, Some(named));
            let new = Correction { id, kind, day, amount, commission, order, ..Default::default() };
            shop.corrections.push(new);
        }
    }

    async fn adjust(&mut self, index: usize) {
        let in_debt = self.shops[index].debt > 0;
        let kinds = ["fee", "goodwill", "write_off", "repayment", "opening_balance"];
        let kind = if in_debt { self.one_of(&kinds[2..4]) } else { self.one_of(&kinds) };
        let amount = match kind {
            "fee" => self.one_of(&[-1500, -333, 250]),
            "opening_balance" => self.one_of(&[-90_000, -40_000, 7000]),
            _ => self.random.random_range(1..5000),
        };
        let (id, day) = (self.new_id(), self.day(-5, 5));
        let shop = &mut self.shops[index];
        let allowed = kind != "write_off" || amount <= shop.debt_to_write_off();
        let row = format!("{id} shop{index} {kind} {} {day}", euros(amount));
        assert_eq!(self.office.adjust(&row).await.is_ok(), allowed, "{row}");
        if allowed {
            shop.corrections.push(Correction { id, kind, day, amount, ..Default::default() });
        }
    }

    async fn reverse(&mut self, index: usize) {
        let Some(named) = self.recent(self.shops[index].corrections.len()) else { return };
        let day = self.day(-1, 6);
        let shop = &mut self.shops[index];
        let original = shop.corrections[named].clone();
        if original.is_reversal || original.kind == "cancellation" {
            return;
        }
        let request = undo(&original.id, day);
        let (accepted, kind) = match original.kind {
            "refund" => {
                (self.office.sales().reverse_refund(request).await.is_ok(), "refund_reversal")
            }
            kind => (self.office.sales().reverse_adjustment(request).await.is_ok(), kind),
        };
        assert_eq!(accepted, original.reversed || day >= original.day, "{original:?}");
        if accepted && !original.reversed {
            shop.corrections[named].reversed = true;
            shop.corrections.push(Correction {
                kind,
                day,
                amount: -original.amount,
                commission: -original.commission,
                is_reversal: true,
                paid: false,
                ..original
            });
        }
    }

    async fn cancel(&mut self, index: usize) {
        let Some(named) = self.recent(self.shops[index].orders.len()) else { return };
        let day = self.day(0, 5);
        let shop = &mut self.shops[index];
        let order = shop.orders[named].clone();
        let allowed = shop.taken(named, &["refund", "chargeback"]) == 0 && day >= order.day;
        let accepted = self.office.cancel(&order.id, day).await.is_ok();
        assert_eq!(accepted, order.cancelled || allowed, "{order:?}");
        if order.cancelled || !allowed {
            return;
        }
        shop.orders[named].cancelled = true;
        if order.paid {
            shop.corrections.push(Correction {
                kind: "cancellation",
                day,
                amount: -order.amount,
                commission: order.fee(),
                order: Some(named),
                ..Default::default()
            });
        }
    }

    async fn release_reserve(&mut self, index: usize) {
        self.office.merchants().release_reserve(id(&format!("shop{index}"))).await.unwrap();
        self.shops[index].reserves.iter_mut().for_each(|(due, _)| *due = Date::MIN);
    }
}
