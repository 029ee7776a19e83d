//! Applies the rules to some merchants. A run writes the result, and a dry run only adds it up.

use platform::{Error, Result};
use rules::{
    calendar::add_days,
    payout::{Figures, TooLarge},
    settlement::{self, Position, Settlement},
};
use sqlx::PgConnection;
use tokio::task::spawn_blocking;

use crate::{
    merchants::Merchant,
    payouts::positions::{self, Cutoff},
    rejection::Rejection,
};

pub struct Settled {
    pub merchant: Merchant,
    pub settlement: Settlement,
    /// Why the settlement stops short of the run's last day, if it does.
    pub failure: Option<Rejection>,
}

pub async fn settle(
    connection: &mut PgConnection,
    merchants: Vec<Merchant>,
    cutoff: Cutoff,
) -> Result<Vec<Settled>> {
    let positions = positions::load(connection, &merchants, cutoff).await?;
    let all = merchants.into_iter().zip(positions);
    let one = move |(merchant, position)| settle_one(merchant, &position, cutoff);
    Ok(spawn_blocking(move || all.map(one).collect()).await?)
}

/// A payout that is too large holds up its own day and the later ones, and no earlier day.
fn settle_one(merchant: Merchant, position: &Position, cutoff: Cutoff) -> Settled {
    let mut through = cutoff.through;
    let mut failure = None;
    loop {
        match settlement::settle(position.clone(), through) {
            Ok(settlement) => return Settled { merchant, settlement, failure },
            Err(TooLarge { date }) => {
                failure =
                    Some(Rejection::PayoutTooLarge { date, currency: merchant.terms.currency });
                through = add_days(date, -1);
            }
        }
    }
}

/// What a run came to for one merchant.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Totals {
    pub disbursements: i64,
    pub orders: i64,
    pub gross: i64,
    pub fees: i64,
    pub refunds: i64,
    pub adjustments: i64,
    pub vat: i64,
    pub reserve_held: i64,
    pub reserve_released: i64,
    pub amount: i64,
    pub monthly_fees: i64,
    pub monthly_fees_amount: i64,
}

impl Totals {
    pub fn of(settlement: &Settlement) -> Result<Self> {
        let Settlement { payouts, monthly_fees, .. } = settlement;
        let sum = |figure: fn(&Figures) -> i64| {
            checked_sum(payouts.iter().map(|payout| figure(&payout.figures)))
        };
        Ok(Self {
            disbursements: payouts.len() as i64,
            orders: sum(|figures| figures.order_count)?,
            gross: sum(|figures| figures.gross)?,
            fees: sum(|figures| figures.fees)?,
            refunds: sum(|figures| figures.refunds)?,
            adjustments: sum(|figures| figures.adjustments)?,
            vat: sum(|figures| figures.vat)?,
            reserve_held: sum(|figures| figures.reserve_held)?,
            reserve_released: sum(|figures| figures.reserve_released)?,
            amount: sum(|figures| figures.amount)?,
            monthly_fees: monthly_fees.len() as i64,
            monthly_fees_amount: checked_sum(monthly_fees.iter().copied())?,
        })
    }
}

fn checked_sum(mut amounts: impl Iterator<Item = i64>) -> Result<i64> {
    let sum = amounts.try_fold(0, i64::checked_add);
    sum.ok_or_else(|| Error::internal("a merchant's totals for one run overflow"))
}
