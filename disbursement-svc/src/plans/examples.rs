//! A plan worked out on some amounts, so that a person can see what it charges.

use proto::disbursement::PriceExample;
use rules::pricing::Plan;

/// The example of the first tier, in whole units of the currency, where that tier reaches so far.
const USUAL_AMOUNT: i64 = 100;

/// An amount of each tier, and `asked`, from the lowest.
pub fn of(plan: &Plan, asked: Option<i64>) -> Vec<PriceExample> {
    let later_tiers = plan.prices.tiers.iter().skip(1).map(|tier| tier.from);
    let mut amounts: Vec<i64> = later_tiers.collect();
    let usual = USUAL_AMOUNT * 10_i64.pow(plan.currency.decimals());
    amounts.push(match amounts.first() {
        Some(&second_tier) if second_tier <= usual => second_tier / 2,
        _ => usual,
    });
    amounts.extend(asked);
    amounts.sort_unstable();
    amounts.dedup();
    amounts.into_iter().map(|amount| worked_out(plan, amount)).collect()
}

fn worked_out(plan: &Plan, amount: i64) -> PriceExample {
    let commission = plan.prices.commission(amount);
    PriceExample {
        amount: plan.currency.format(amount),
        rate: commission.tier.rate.to_string(),
        fixed: plan.currency.format(commission.tier.fixed),
        limited_by: commission.limit.map(|limit| limit.to_string()),
        fee: plan.currency.format(commission.fee),
        net: plan.currency.format(amount - commission.fee),
    }
}
