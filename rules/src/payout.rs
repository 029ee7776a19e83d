//! One merchant's payout for one day: a list of items, and what follows from it.

use jiff::civil::Date;
use money::MAX_MINOR_UNITS;

use crate::{
    contract::Contract,
    item::{self, Figure, Item, Kind, Source},
    posting::{Leg, Legs, MERCHANT},
    vat::MonthSoFar,
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Payout {
    pub date: Date,
    pub items: Vec<Item>,
    pub figures: Figures,
}

/// amount = gross - fees - refunds - minimum_fees - vat + adjustments
///          + reserve_released - reserve_held - debt_in + debt_out
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Figures {
    pub order_count: i64,
    pub gross: i64,
    pub fees: i64,
    pub refunds: i64,
    pub minimum_fees: i64,
    pub adjustments: i64,
    pub vat: i64,
    pub reserve_held: i64,
    pub reserve_released: i64,
    pub debt_in: i64,
    pub debt_out: i64,
    pub amount: i64,
    /// What VAT is due on.
    pub charges: i64,
}

/// A figure of that day's payout would pass the limit of one amount.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the payout of {date} is too large")]
pub struct TooLarge {
    pub date: Date,
}

pub(crate) fn one_amount(sum: i128, date: Date) -> Result<i64, TooLarge> {
    let within = |sum: &i64| (-MAX_MINOR_UNITS..=MAX_MINOR_UNITS).contains(sum);
    i64::try_from(sum).ok().filter(within).ok_or(TooLarge { date })
}

impl Payout {
    /// Completes the items that are due with VAT, the debt brought forward, the reserve, and the
    /// debt to carry, in that order.
    pub fn close(
        date: Date,
        due: Vec<Item>,
        debt_in: i64,
        contract: &Contract,
        vat_so_far: &mut MonthSoFar,
    ) -> Result<Self, TooLarge> {
        let mut payout = Self { date, items: due, figures: Figures::default() };
        let charges = -payout.sum(Kind::bears_vat)?;
        let vat = vat_so_far.charge(contract.vat.rate, date, charges);
        payout.add(Kind::Vat, -vat);
        payout.add(Kind::DebtIn, -debt_in);

        let gross = payout.figure(Figure::Gross)?;
        let net = payout.sum(|_| true)?;
        payout.add(Kind::ReserveHeld, -contract.reserve.to_hold(gross, net));
        payout.add(Kind::DebtOut, (-net).max(0));

        payout.figures = Figures {
            order_count: payout.items.iter().map(order_count).sum(),
            gross,
            fees: -payout.figure(Figure::Fees)?,
            refunds: -payout.figure(Figure::Refunds)?,
            minimum_fees: -payout.figure(Figure::MinimumFees)?,
            adjustments: payout.figure(Figure::Adjustments)?,
            vat,
            reserve_held: -payout.figure(Figure::ReserveHeld)?,
            reserve_released: payout.figure(Figure::ReserveReleased)?,
            debt_in,
            debt_out: payout.figure(Figure::DebtOut)?,
            amount: payout.sum(|_| true)?,
            charges,
        };
        payout.check_legs_fit()?;
        Ok(payout)
    }

    /// What the ledger books: each item moves between the merchant and its kind's other side.
    pub fn legs(&self) -> Vec<Leg> {
        let mut legs = Legs::default();
        for item in &self.items {
            legs.transfer(item.kind.other_side(), MERCHANT, item.amount);
        }
        legs.finish()
    }

    /// Items of both signs can come to small figures, and still to a leg that the ledger refuses.
    fn check_legs_fit(&self) -> Result<(), TooLarge> {
        let moved: i128 = self.items.iter().map(|item| i128::from(item.amount).abs()).sum();
        if one_amount(moved, self.date).is_ok() {
            return Ok(());
        }
        i64::try_from(moved).map_err(|_| TooLarge { date: self.date })?;
        self.legs().iter().try_for_each(|leg| one_amount(leg.change.into(), self.date).map(drop))
    }

    fn add(&mut self, kind: Kind, amount: i64) {
        if amount != 0 {
            self.items.push(Item { kind, date: self.date, amount, source: Source::Payout });
        }
    }

    fn figure(&self, figure: Figure) -> Result<i64, TooLarge> {
        self.sum(|kind| kind.figure() == figure)
    }

    fn sum(&self, counts: impl Fn(Kind) -> bool) -> Result<i64, TooLarge> {
        one_amount(item::sum(self.items.iter().filter(|item| counts(item.kind))), self.date)
    }
}

fn order_count(item: &Item) -> i64 {
    match (item.kind, &item.source) {
        (Kind::Order, &Source::Lot { order_count, .. }) => order_count.into(),
        _ => 0,
    }
}
