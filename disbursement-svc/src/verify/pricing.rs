//! Works out every commission again from the plan that it was charged under. As a second opinion,
//! it does not call `rules::pricing`.

use foldhash::HashMap;
use futures::TryStreamExt;
use platform::{Result, input::quoted};
use proto::common::Check;
use sqlx::PgConnection;

use super::{
    faults::Faults,
    store::{self, PayoutCommission, Plan},
};
use crate::sales::lots::lines::Line;

pub struct Repricing {
    plans: HashMap<i32, Plan>,
    faults: Faults,
}

impl Repricing {
    pub async fn start(snapshot: &mut PgConnection) -> Result<Self> {
        let plans = store::plans(snapshot).await?.into_iter().map(|plan| (plan.id, plan));
        Ok(Self { plans: plans.collect(), faults: Faults::default() })
    }

    /// Takes the orders of one lot.
    pub fn price(&mut self, plan_id: i32, lines: &[Line]) {
        let plan = self.plans.get(&plan_id);
        for line in lines {
            let fee =
                |plan: &Plan| if plan.per_order { commission(plan, line.amount) } else { Some(0) };
            if plan.and_then(fee) != Some(line.fee) {
                let id = quoted(line.id);
                self.faults.add(format!("the fee of order {id} does not follow plan {plan_id}"));
            }
        }
    }

    /// Adds the commissions that are charged on a whole payout.
    pub async fn finish(mut self, snapshot: &mut PgConnection) -> Result<Check> {
        let mut rows = store::payout_commissions(snapshot);
        while let Some(charged) = rows.try_next().await? {
            let PayoutCommission { disbursement, plan_id, gross, fee } = charged;
            if self.plans.get(&plan_id).and_then(|plan| commission(plan, gross)) != Some(fee) {
                self.faults.add(format!(
                    "the commission line of disbursement {disbursement} does not follow plan {plan_id}"
                ));
            }
        }
        Ok(self.faults.into_check("fees_follow_plans", "each commission is what its plan gives"))
    }
}

/// None where the plan or the amount has been damaged beyond pricing.
fn commission(plan: &Plan, amount: i64) -> Option<i64> {
    let tier = plan.tier_starts.iter().rposition(|&start| start <= amount)?;
    let rate = plan.tier_rates.get(tier)?;
    let divisor = 10_i128.pow(rate.scale());
    let rounding = if plan.rounds_up { divisor - 1 } else { divisor / 2 };
    let product = rate.mantissa().checked_mul(amount.into())?;
    let share = i64::try_from(product.checked_add(rounding)? / divisor).ok()?;
    let fee = share.checked_add(*plan.tier_fixed.get(tier)?)?;
    Some(fee.max(plan.minimum.unwrap_or(0)).min(plan.maximum.unwrap_or(amount)).min(amount))
}
