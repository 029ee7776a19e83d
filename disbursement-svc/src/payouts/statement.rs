//! A disbursement's statement: its orders, its refunds, its adjustments, and then the lines that
//! close it. The lines of all its pages add up to its amount.

mod closing;
mod lines;
mod store;

use jiff::civil::Date;
use platform::{Result, page::Page};
use proto::disbursement::{self as wire, StatementLine};
use serde::{Deserialize, Serialize};
use sqlx::PgPool;

use super::{disbursements::Disbursement, paid_orders};
use crate::sales::lots;

/// Where a line is in its statement. Commission that is given back follows its correction.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Place {
    Order(lots::Place),
    Refund(Date, String),
    RefundCommission(Date, String),
    Adjustment(Date, i64),
    AdjustmentCommission(Date, i64),
    Closing(u32),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    Orders,
    Refunds,
    Adjustments,
    Closing,
}

impl Place {
    fn section(&self) -> Section {
        match self {
            Self::Order(_) => Section::Orders,
            Self::Refund(..) | Self::RefundCommission(..) => Section::Refunds,
            Self::Adjustment(..) | Self::AdjustmentCommission(..) => Section::Adjustments,
            Self::Closing(_) => Section::Closing,
        }
    }
}

type Lines = Vec<(Place, StatementLine)>;

pub async fn page(
    pool: &PgPool,
    disbursement: Disbursement,
    page: Page<Place>,
) -> Result<wire::Statement> {
    let after = page.after.as_ref();
    let first_section = after.map_or(Section::Orders, Place::section);
    let mut lines = Lines::new();
    for section in [Section::Orders, Section::Refunds, Section::Adjustments, Section::Closing] {
        if section < first_section || lines.len() > page.limit {
            continue;
        }
        let mut found = read(pool, &disbursement, section, after, page.limit + 1).await?;
        if let Some(seen) = found.iter().position(|(place, _)| Some(place) == after) {
            found.drain(..=seen);
        }
        lines.extend(found);
    }
    let next_cursor = page.finish(&mut lines, |(place, _)| place.clone());
    let lines = lines.into_iter().map(|(_, line)| line).collect();
    Ok(wire::Statement { disbursement: Some(disbursement.into()), lines, next_cursor })
}

/// At least the `count` lines of a section that follow `after`. It may start with that line itself.
async fn read(
    pool: &PgPool,
    disbursement: &Disbursement,
    section: Section,
    after: Option<&Place>,
    count: usize,
) -> Result<Lines> {
    let &Disbursement { ref reference, currency, .. } = disbursement;
    let records = count as i64 + 1;
    Ok(match section {
        Section::Orders => {
            let after = match after {
                Some(Place::Order(place)) => Some(*place),
                _ => None,
            };
            let orders = paid_orders::read(pool, reference, after, count).await?;
            orders.into_iter().map(|order| lines::of_order(order, currency)).collect()
        }
        Section::Refunds => {
            let from = match after {
                Some(Place::Refund(day, key) | Place::RefundCommission(day, key)) => {
                    Some((*day, key.as_str()))
                }
                _ => None,
            };
            let refunds = store::refunds(pool, reference, from, records).await?;
            refunds.into_iter().flat_map(|refund| lines::of_refund(refund, currency)).collect()
        }
        Section::Adjustments => {
            let from = match after {
                Some(&(Place::Adjustment(day, id) | Place::AdjustmentCommission(day, id))) => {
                    Some((day, id))
                }
                _ => None,
            };
            let adjustments = store::adjustments(pool, reference, from, records).await?;
            adjustments.into_iter().flat_map(|one| lines::of_adjustment(one, currency)).collect()
        }
        Section::Closing => {
            let lines = closing::lines(pool, disbursement).await?;
            (0..).map(Place::Closing).zip(lines).collect()
        }
    })
}
