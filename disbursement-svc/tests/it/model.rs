//! Feeds the same random history to the service and to a plain model of the rules.

mod plain;

use std::collections::BTreeSet;

use disbursement_svc::calendar::{add_days, month_name};
use jiff::civil::{Date, date};
use money::Currency;
use proto::disbursement::{
    CreatePlanRequest, Disbursement, ReportRequest, StartRunRequest, Tier, UpdateMerchantRequest,
    reports_client::ReportsClient,
};
use rand::{RngExt, SeedableRng, rngs::StdRng};

use self::plain::{Item, Plan, Shop, in_force};
use crate::harness::{Office, backfill, cents, new_merchant, new_plan};

const START: Date = date(2023, 11, 10);
const SHOPS: usize = 4;

fn euros(cents: i64) -> String {
    Currency::EUR.format(cents)
}

fn figures(d: &Disbursement) -> (Date, [i64; 8]) {
    let amounts =
        [&d.gross, &d.fees, &d.refunds, &d.minimum_fees, &d.debt_in, &d.debt_out, &d.amount];
    let all = [d.order_count as i64].into_iter().chain(amounts.map(|amount| cents(amount)));
    (d.date.parse().unwrap(), all.collect::<Vec<_>>().try_into().unwrap())
}

struct History {
    random: StdRng,
    office: Office,
    today: Date,
    shops: Vec<Shop>,
    plans: Vec<Plan>,
    /// Each order's shop, date, and what is left to refund. Its index is its id.
    orders: Vec<(usize, Date, i64)>,
}

impl History {
    async fn new(seed: u64) -> Self {
        let tiers = vec![(0, 100), (5000, 95), (30_000, 85)];
        let (from, round_up, on_payout) = (Date::MIN, false, false);
        let mut history = Self {
            random: StdRng::seed_from_u64(seed),
            office: Office::with(&[]).await,
            today: START,
            shops: Vec::new(),
            plans: vec![Plan { serial: 0, merchant: None, from, tiers, round_up, on_payout }],
            orders: Vec::new(),
        };
        for index in 0..SHOPS {
            let live_on = history.day(-20, 20);
            let merchant = new_merchant(&format!("shop{index} {live_on} DAILY 0"));
            history.office.merchants().create_merchant(merchant).await.unwrap();
            history.shops.push(Shop { live_on, run_through: live_on, ..Shop::default() });
            history.change_terms(index).await;
        }
        history
    }

    fn day(&mut self, earliest: i32, latest: i32) -> Date {
        add_days(self.today, self.random.random_range(earliest..=latest))
    }

    async fn change_terms(&mut self, index: usize) {
        let shop = &mut self.shops[index];
        (shop.weekly, shop.deduct) = (self.random.random(), self.random.random());
        shop.minimum = [0, 500, 1500, 6000][self.random.random_range(0..4)];
        let change = UpdateMerchantRequest {
            reference: format!("shop{index}"),
            disbursement_frequency: Some(if shop.weekly { "WEEKLY" } else { "DAILY" }.into()),
            minimum_fee_mode: Some(if shop.deduct { "deduct" } else { "record" }.into()),
            minimum_monthly_fee: Some(euros(shop.minimum)),
            ..Default::default()
        };
        self.office.merchants().update_merchant(change).await.unwrap();
    }

    async fn add_plan(&mut self, merchant: Option<usize>) {
        let mut rate = || self.random.random_range(0..300);
        let tiers = vec![(0, rate()), (20_000, rate())];
        let (round_up, on_payout) = (self.random.random(), self.random.random());
        let (serial, from) = (self.plans.len(), self.day(-8, 8));
        let tier =
            |&(from, rate): &(i64, i64)| Tier { from: euros(from), rate: format!("0.{rate:04}") };
        let request = CreatePlanRequest {
            tiers: tiers.iter().map(tier).collect(),
            rounding: Some(if round_up { "up" } else { "half_up" }.into()),
            basis: Some(if on_payout { "payout" } else { "order" }.into()),
            ..new_plan(merchant.map(|m| format!("shop{m}")).as_deref(), &from.to_string(), &[])
        };
        self.plans.push(Plan { serial, merchant, from, tiers, round_up, on_payout });
        let mut priced_by =
            self.orders.iter().map(|&(shop, day, _)| in_force(&self.plans, shop, day));
        let reprices = priced_by.any(|plan| plan.serial == serial);
        assert_eq!(self.office.merchants().create_plan(request).await.is_err(), reprices);
        self.plans.truncate(serial + usize::from(!reprices));
    }

    fn new_order(&mut self) -> String {
        let day = if self.random.random_ratio(1, 4) { self.day(-60, 0) } else { self.day(0, 4) };
        let (shop, amount) =
            (self.random.random_range(0..SHOPS), self.random.random_range(1..45_000));
        self.shops[shop].orders.push(Item { day, amount, paid: false });
        self.orders.push((shop, day, amount));
        format!("{} shop{shop} {} {day}", self.orders.len() - 1, euros(amount))
    }

    async fn refund(&mut self, step: usize) {
        let order = self.random.random_range(0..self.orders.len());
        let (day, amount) = (self.day(-5, 5), self.random.random_range(1..25_000));
        let (shop, ordered, left) = &mut self.orders[order];
        let allowed = day >= *ordered && amount <= *left;
        let answer = self.office.refund(&format!("r{step} {order} {} {day}", euros(amount))).await;
        assert_eq!(answer.is_ok(), allowed, "{answer:?}");
        if allowed {
            *left -= amount;
            self.shops[*shop].refunds.push(Item { day, amount, paid: false });
        }
    }

    async fn step(&mut self, step: usize, may_run: bool) {
        let shop = self.random.random_range(0..SHOPS);
        match self.random.random_range(0..12) {
            0 => self.change_terms(shop).await,
            1 => self.add_plan(Some(shop)).await,
            2 => self.add_plan(None).await,
            3..=5 if !self.orders.is_empty() => self.refund(step).await,
            6 => {
                let row = self.new_order();
                self.office.order(&row).await.unwrap();
            }
            7 | 8 => {
                let rows: Vec<_> = (0..6).map(|_| self.new_order()).collect();
                assert_eq!(self.office.import(&rows).await.counts, (6, 0, 0));
            }
            _ => {
                self.today = self.day(0, 12);
                if may_run {
                    self.run(self.today).await;
                }
            }
        }
    }

    async fn run(&mut self, through: Date) {
        let dry = StartRunRequest { dry_run: Some(true), ..backfill(through) };
        let (dry, real) =
            (self.office.start_run(dry).await.unwrap(), self.office.run(through).await);
        assert_eq!((dry.totals, dry.monthly_fees), (real.totals, real.monthly_fees));
        for (index, shop) in self.shops.iter_mut().enumerate() {
            shop.run(index, &self.plans, through);
        }
    }

    /// Gives the kinds of statement line that came up.
    async fn compare(&self) -> BTreeSet<String> {
        let (mut kinds, mut fees) = (BTreeSet::new(), BTreeSet::new());
        for (index, shop) in self.shops.iter().enumerate() {
            let stored = self.office.disbursements(Some(&format!("shop{index}"))).await;
            assert_eq!(stored.iter().map(figures).collect::<Vec<_>>(), shop.payouts);
            for disbursement in stored {
                let lines = self.office.statement(&disbursement.reference, 2).await;
                let sum: i64 = lines.iter().map(|line| cents(&line.amount)).sum();
                assert_eq!(sum, cents(&disbursement.amount), "{lines:?}");
                kinds.extend(lines.into_iter().map(|line| line.kind));
            }
            for (&month, &(.., fee)) in shop.assessed.iter().filter(|(_, (.., fee))| *fee > 0) {
                fees.insert(format!("shop{index} {} {}", month_name(month), euros(fee)));
            }
        }
        assert_eq!(BTreeSet::from_iter(self.office.monthly_fees().await), fees);

        let mut reports = ReportsClient::new(self.office.admin());
        let report = reports.get_yearly_report(ReportRequest::default()).await.unwrap();
        assert_eq!(report.get_ref().data.len(), 2);
        for row in report.into_inner().data {
            let payouts = self.shops.iter().flat_map(|shop| &shop.payouts);
            let of_year = payouts.filter(|(date, _)| i32::from(date.year()) == row.year);
            let sums =
                of_year.fold((0, 0, 0), |sum, (_, f)| (sum.0 + 1, sum.1 + f[7], sum.2 + f[2]));
            assert_eq!(
                (row.disbursements, cents(&row.amount_disbursed), cents(&row.order_fees)),
                sums
            );
        }
        kinds
    }
}

#[tokio::test]
async fn the_service_agrees_with_a_plain_model_and_a_dry_run_with_the_real_one() {
    let one = async |seed| {
        let mut history = History::new(seed).await;
        for step in 0..100 {
            history.step(step, true).await;
        }
        history.compare().await
    };
    let kinds = futures::future::join_all((1..=5).map(one)).await;
    let kinds: BTreeSet<_> = kinds.into_iter().flatten().collect();
    assert_eq!(kinds.len(), 7, "the histories miss a kind of line: {kinds:?}");
}

#[tokio::test]
async fn one_long_run_equals_a_run_each_day() {
    let (mut long, mut daily) = tokio::join!(History::new(6), History::new(6));
    for step in 0..50 {
        tokio::join!(long.step(step, false), daily.step(step, false));
    }
    let end = long.today.max(date(2024, 2, 1));
    long.run(end).await;
    let mut day = add_days(START, -20);
    while day <= end {
        daily.office.run(day).await;
        day = add_days(day, 1);
    }
    long.compare().await;
    assert_eq!(long.office.disbursements(None).await, daily.office.disbursements(None).await);
    assert_eq!(long.office.monthly_fees().await, daily.office.monthly_fees().await);
}
