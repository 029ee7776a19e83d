//! How commission is worked out, and which plan does it.

use std::sync::Arc;

use foldhash::HashMap;
use jiff::civil::Date;
use money::{Currency, Rate};
use platform::{
    error::Refusal,
    input::{self, quoted},
};

use crate::{choice::choice, rejection::Rejection};

const MAX_TIERS: usize = 50;

choice!(Rounding for "rounding" { HalfUp = "half_up", Up = "up" });
choice!(
    /// Whether each order is charged on its own, or a disbursement's orders together.
    Basis for "basis" { Order = "order", Payout = "payout" }
);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Tier {
    pub from: i64,
    pub rate: Rate,
}

/// Tiers that start at zero and rise, with rates of at most 1.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tiers(Vec<Tier>);

impl Tiers {
    pub fn new(mut tiers: Vec<Tier>) -> Result<Self, Refusal> {
        tiers.sort_by_key(|tier| tier.from);
        let fault = if tiers.is_empty() || tiers.len() > MAX_TIERS {
            format!("a plan needs from 1 to {MAX_TIERS} tiers, and this has {}", tiers.len())
        } else if tiers[0].from != 0 {
            "the lowest tier must be from 0".to_owned()
        } else if tiers.windows(2).any(|pair| pair[0].from == pair[1].from) {
            "two tiers are from the same amount".to_owned()
        } else if let Some(tier) = tiers.iter().find(|t| t.rate.numerator() > t.rate.denominator())
        {
            format!("rate {} is above 1; it is a fraction, so 0.95% is 0.0095", tier.rate)
        } else {
            return Ok(Self(tiers));
        };
        Err(Refusal::invalid("invalid_tiers", fault))
    }

    /// Takes the `from` and `rate` of each.
    pub fn parse<'a>(
        tiers: impl Iterator<Item = (&'a str, &'a str)>,
        currency: Currency,
    ) -> Result<Self, Refusal> {
        let tier = |(from, rate): (&str, &str)| {
            let rate = rate.parse().map_err(|error| {
                Refusal::invalid("invalid_tiers", format!("rate {} {error}", quoted(rate)))
            })?;
            Ok(Tier { from: input::amount("from", from, currency)?.minor(), rate })
        };
        Self::new(tiers.map(tier).collect::<Result<_, Refusal>>()?)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Tier> {
        self.0.iter()
    }
}

#[derive(Debug, Clone)]
pub struct Plan {
    pub id: i32,
    /// None for a currency's default.
    pub merchant_id: Option<i32>,
    pub currency: Currency,
    pub effective_from: Date,
    pub tiers: Tiers,
    pub rounding: Rounding,
    pub basis: Basis,
}

impl Plan {
    pub fn rate(&self, amount: i64) -> Rate {
        let Tiers(tiers) = &self.tiers;
        tiers[tiers.partition_point(|tier| tier.from <= amount).saturating_sub(1)].rate
    }

    /// The commission on an amount that is not below zero.
    pub fn commission(&self, amount: i64) -> i64 {
        let rounding = match self.rounding {
            Rounding::HalfUp => money::Rounding::HalfUp,
            Rounding::Up => money::Rounding::Up,
        };
        self.rate(amount).of(amount, rounding).expect("a rate of at most 1 cannot overflow")
    }

    /// None where orders have no fee of their own.
    pub fn order_fee(&self, amount: i64) -> Option<i64> {
        (self.basis == Basis::Order).then(|| self.commission(amount))
    }

    pub fn order_rate(&self, amount: i64) -> Option<Rate> {
        (self.basis == Basis::Order).then(|| self.rate(amount))
    }
}

/// Plans by whose they are, each list in the order in which they take over.
#[derive(Debug, Default)]
pub struct PriceList(HashMap<(Option<i32>, Currency), Vec<Arc<Plan>>>);

impl PriceList {
    pub fn new(mut plans: Vec<Plan>) -> Self {
        plans.sort_by_key(|plan| (plan.effective_from, plan.id));
        let mut list = Self::default();
        for plan in plans {
            list.0.entry((plan.merchant_id, plan.currency)).or_default().push(Arc::new(plan));
        }
        list
    }

    /// The merchant's own plan for that day, or else its currency's default.
    pub fn in_force(
        &self,
        merchant_id: i32,
        currency: Currency,
        day: Date,
    ) -> Result<&Arc<Plan>, Rejection> {
        let latest = |owner| {
            self.0.get(&(owner, currency))?.iter().rev().find(|plan| plan.effective_from <= day)
        };
        latest(Some(merchant_id))
            .or_else(|| latest(None))
            .ok_or(Rejection::NoPlan { currency, day })
    }
}
