//! How commission is worked out, and which plan does it.

use std::sync::Arc;

use foldhash::HashMap;
use jiff::civil::Date;
use money::{Currency, Rate};
use strum::{Display, EnumString, IntoStaticStr, VariantNames};

use crate::contract::{BadTerm, check_fraction, fraction_of};

pub const MAX_TIERS: usize = 50;

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Display, EnumString, IntoStaticStr, VariantNames,
)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Rounding {
    #[default]
    HalfUp,
    Up,
}

/// Whether each order is charged on its own, or a disbursement's orders together.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Display, EnumString, IntoStaticStr, VariantNames,
)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Basis {
    #[default]
    Order,
    Payout,
}

/// What becomes of an order's commission when it is refunded.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Display, EnumString, IntoStaticStr, VariantNames,
)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum OnRefund {
    #[default]
    Keep,
    Return,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Tier {
    /// The lowest amount in the tier.
    pub from: i64,
    pub rate: Rate,
    pub fixed: i64,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Prices {
    pub tiers: Vec<Tier>,
    pub rounding: Rounding,
    pub basis: Basis,
    pub minimum: Option<i64>,
    pub maximum: Option<i64>,
    pub on_refund: OnRefund,
}

/// A commission, and how it came about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Commission {
    pub fee: i64,
    pub tier: Tier,
    /// What made the fee differ from the tier's rate and fixed part.
    pub limit: Option<Limit>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Display)]
#[strum(serialize_all = "snake_case")]
pub enum Limit {
    Minimum,
    Maximum,
    /// A commission is never more than what it is charged on.
    Amount,
}

impl Prices {
    /// Puts the tiers in order. Only prices that have passed this may be used.
    pub fn checked(mut self) -> Result<Self, BadTerm> {
        self.tiers.sort_by_key(|tier| tier.from);
        check_tiers(&self.tiers).map_err(|bad| BadTerm { field: "tiers", ..bad })?;
        if self.minimum.is_some_and(|minimum| minimum < 0) {
            return Err(BadTerm::new("minimum", "must not be below zero"));
        }
        if self.maximum.is_some_and(|maximum| maximum < 0) {
            return Err(BadTerm::new("maximum", "must not be below zero"));
        }
        if self.minimum.zip(self.maximum).is_some_and(|(minimum, maximum)| minimum > maximum) {
            return Err(BadTerm::new("minimum", "must not be above maximum"));
        }
        if self.on_refund == OnRefund::Return && self.basis != Basis::Order {
            return Err(BadTerm::new("on_refund", "can be return only where basis is order"));
        }
        Ok(self)
    }

    /// The commission on an amount that is not below zero.
    pub fn commission(&self, amount: i64) -> Commission {
        let reached = self.tiers.partition_point(|tier| tier.from <= amount);
        let tier = self.tiers[reached.saturating_sub(1)];
        let rounding = match self.rounding {
            Rounding::HalfUp => money::Rounding::HalfUp,
            Rounding::Up => money::Rounding::Up,
        };
        let mut fee = fraction_of(amount, tier.rate, rounding) + tier.fixed;
        let mut limit = None;
        if let Some(minimum) = self.minimum.filter(|&minimum| fee < minimum) {
            (fee, limit) = (minimum, Some(Limit::Minimum));
        }
        if let Some(maximum) = self.maximum.filter(|&maximum| fee > maximum) {
            (fee, limit) = (maximum, Some(Limit::Maximum));
        }
        if fee > amount {
            (fee, limit) = (amount, Some(Limit::Amount));
        }
        Commission { fee, tier, limit }
    }

    /// None where orders have no fee of their own.
    pub fn order_commission(&self, amount: i64) -> Option<Commission> {
        (self.basis == Basis::Order).then(|| self.commission(amount))
    }

    /// Whether an order costs its merchant the same under both, refunded or not.
    pub fn charges_same(&self, other: &Self, amount: i64) -> bool {
        match (self.order_commission(amount), other.order_commission(amount)) {
            (Some(own), Some(others)) => own.fee == others.fee && self.on_refund == other.on_refund,
            // It depends on the other orders of the payout, so only equal prices are sure to.
            _ => self == other,
        }
    }
}

fn check_tiers(tiers: &[Tier]) -> Result<(), BadTerm> {
    if !(1..=MAX_TIERS).contains(&tiers.len()) {
        let fault = format!("must number from 1 to {MAX_TIERS}, and there are {}", tiers.len());
        return Err(BadTerm::new("tiers", fault));
    }
    if tiers[0].from != 0 {
        return Err(BadTerm::new("tiers", "must start with one from 0"));
    }
    if tiers.windows(2).any(|pair| pair[0].from == pair[1].from) {
        return Err(BadTerm::new("tiers", "has two that are from the same amount"));
    }
    if tiers.iter().any(|tier| tier.fixed < 0) {
        return Err(BadTerm::new("fixed", "must not be below zero"));
    }
    tiers.iter().try_for_each(|tier| check_fraction("rate", tier.rate))
}

/// Prices from a date on.
#[derive(Debug, Clone)]
pub struct Plan {
    pub id: i32,
    /// None for a currency's default.
    pub merchant_id: Option<i32>,
    pub currency: Currency,
    pub effective_from: Date,
    pub prices: Prices,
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
    pub fn in_force(&self, merchant_id: i32, currency: Currency, day: Date) -> Option<&Arc<Plan>> {
        let latest = |owner| {
            let plans = self.0.get(&(owner, currency))?;
            plans.iter().rfind(|plan| plan.effective_from <= day)
        };
        latest(Some(merchant_id)).or_else(|| latest(None))
    }

    /// The day on which another plan takes over from this one. For a merchant, its first own plan
    /// also takes over from every default.
    pub fn taken_over_on(&self, plan: &Plan, merchant_id: Option<i32>) -> Option<Date> {
        let plans_of = |owner| self.0.get(&(owner, plan.currency)).into_iter().flatten();
        let is_later =
            |other: &&Arc<Plan>| (other.effective_from, other.id) > (plan.effective_from, plan.id);
        let next = plans_of(plan.merchant_id).find(is_later);
        let is_default_for_merchant = plan.merchant_id.is_none() && merchant_id.is_some();
        let first_own = plans_of(merchant_id).next().filter(|_| is_default_for_merchant);
        next.into_iter().chain(first_own).map(|other| other.effective_from).min()
    }
}
