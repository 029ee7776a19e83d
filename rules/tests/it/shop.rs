//! One merchant, run without a database.

use jiff::civil::Date;
use money::{Currency, Money, Rate};
use rules::{
    contract::Contract,
    item::{Item, Kind, Source},
    payout::Payout,
    pricing::{Plan, Prices, Tier},
    settlement::{Position, Progress, settle},
    waiting::{Correction, Lot},
};

pub fn cents(amount: &str) -> i64 {
    Money::parse(amount, Currency::EUR).unwrap().minor()
}

pub fn euros(cents: i64) -> String {
    Currency::EUR.format(cents)
}

pub fn day(text: &str) -> Date {
    text.parse().unwrap()
}

pub fn rate(text: &str) -> Rate {
    text.parse().unwrap()
}

/// Each tier is its lowest amount, its rate and its fixed part.
pub fn prices(tiers: &[(&str, &str, &str)]) -> Prices {
    let tier = |&(from, fraction, fixed): &(&str, &str, &str)| Tier {
        from: cents(from),
        rate: rate(fraction),
        fixed: cents(fixed),
    };
    Prices { tiers: tiers.iter().map(tier).collect(), ..Prices::default() }
}

pub fn default_prices() -> Prices {
    prices(&[("0", "0.01", "0"), ("50", "0.0095", "0"), ("300", "0.0085", "0")])
}

pub fn card_prices() -> Prices {
    prices(&[("0", "0.0249", "0.35")])
}

pub fn plan(id: i32, merchant_id: Option<i32>, from: &str, prices: Prices) -> Plan {
    Plan { id, merchant_id, currency: Currency::EUR, effective_from: day(from), prices }
}

/// Live from 1 January 2023, and paid daily.
pub fn plain() -> Contract {
    Contract::plain(day("2023-01-01"))
}

pub struct Shop {
    pub position: Position,
    pub plan: Plan,
}

impl Shop {
    pub fn new(contract: Contract) -> Self {
        let plan = plan(1, None, "1900-01-01", default_prices());
        Self { position: Position::new(contract, Progress::default()), plan }
    }

    pub fn order(&mut self, amount: &str, date: &str) {
        let gross = cents(amount);
        let fees = self.plan.prices.order_commission(gross).map_or(0, |charged| charged.fee);
        let lot = Lot { id: 1, day: day(date), order_count: 1, gross, fees };
        self.position.waiting.add_lot(lot, &self.plan);
    }

    /// Both amounts are above zero in the merchant's favour.
    pub fn correct(&mut self, kind: Kind, amount: &str, commission_returned: &str, date: &str) {
        let source = Source::Adjustment { id: 1 };
        self.position.waiting.add_correction(Correction {
            item: Item { kind, date: day(date), amount: cents(amount), source },
            commission_returned: cents(commission_returned),
            unpaid_order: None,
        });
    }

    pub fn run(&mut self, through: &str) -> Vec<Payout> {
        let settlement = settle(self.position.clone(), day(through)).unwrap();
        self.position = settlement.position;
        settlement.payouts
    }

    /// Each payout of a run, as its date and amount.
    pub fn paid(&mut self, through: &str) -> Vec<String> {
        let show = |payout: &Payout| format!("{} {}", payout.date, euros(payout.figures.amount));
        self.run(through).iter().map(show).collect()
    }
}
