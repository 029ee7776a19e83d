//! Works out every commission again from the plan that it was charged under.

use foldhash::HashMap;
use futures::TryStreamExt;
use platform::{Result, input::quoted};
use proto::common::Check;
use sqlx::{FromRow, PgConnection};

use super::faults::Faults;
use crate::{lot::lines::Line, plan::pricing::Plan};

pub struct Repricing {
    plans: HashMap<i32, Plan>,
    faults: Faults,
}

impl Repricing {
    pub async fn start(snapshot: &mut PgConnection) -> Result<Self> {
        let rows = sqlx::query("select * from plans").fetch_all(snapshot).await?;
        // A plan that no longer reads as one counts as missing, and so fails what was priced by it.
        let plans = rows.iter().filter_map(|row| Plan::from_row(row).ok());
        Ok(Self { plans: plans.map(|plan| (plan.id, plan)).collect(), faults: Faults::default() })
    }

    /// Takes the orders of one lot.
    pub fn price(&mut self, plan_id: i32, lines: &[Line]) {
        let plan = self.plans.get(&plan_id);
        for line in lines {
            let plan = plan.filter(|_| line.amount > 0);
            if plan.map(|plan| plan.order_fee(line.amount).unwrap_or(0)) != Some(line.fee) {
                let id = quoted(line.id);
                self.faults.add(format!("the fee of order {id} does not follow plan {plan_id}"));
            }
        }
    }

    /// Adds the commissions that are charged on a whole payout.
    pub async fn finish(mut self, snapshot: &mut PgConnection) -> Result<Check> {
        let query = "select disbursement, plan_id, gross, fee from payout_commissions";
        let mut rows = sqlx::query_as::<_, (String, i32, i64, i64)>(query).fetch(snapshot);
        while let Some((reference, plan_id, gross, fee)) = rows.try_next().await? {
            if self.plans.get(&plan_id).map(|plan| plan.commission(gross)) != Some(fee) {
                self.faults.add(format!(
                    "the commission line of disbursement {reference} does not follow plan {plan_id}"
                ));
            }
        }
        Ok(self.faults.into_check("fees_follow_plans", "each commission is what its plan gives"))
    }
}
