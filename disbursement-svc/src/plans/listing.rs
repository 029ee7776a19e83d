//! Lists of plans, each with the days that it prices.

use jiff::civil::Date;
use platform::{Result, page::Page};
use proto::disbursement as wire;
use rules::calendar::add_days;
use sqlx::PgPool;

use super::{
    examples,
    store::{self, Listed},
};
use crate::merchants::Merchant;

/// With a merchant: its own plans and the defaults of its currency, as they apply to it.
pub async fn list(
    pool: &PgPool,
    merchant: Option<&Merchant>,
    page: Page<i32>,
    today: Date,
) -> Result<wire::PlanList> {
    let mut rows = store::page(pool, merchant, &page).await?;
    let next_cursor = page.finish(&mut rows, |listed| listed.plan.id);
    let merchant_id = merchant.map(|merchant| merchant.id);
    let owners = rows.iter().filter_map(|listed| listed.plan.merchant_id);
    let prices = store::price_list(pool, &Vec::from_iter(owners.chain(merchant_id))).await?;

    let show = |listed: Listed| {
        let plan = &listed.plan;
        let taken_over_on = prices.taken_over_on(plan, merchant_id);
        let prices_some_day = |ends: &Date| *ends > plan.effective_from;
        wire::Plan {
            standing: Some(standing(plan.effective_from, taken_over_on, today).to_owned()),
            effective_to: taken_over_on
                .filter(prices_some_day)
                .map(|ends| add_days(ends, -1).to_string()),
            examples: if merchant.is_some() { examples::of(plan, None) } else { Vec::new() },
            ..listed.into()
        }
    };
    Ok(wire::PlanList { data: rows.into_iter().map(show).collect(), next_cursor })
}

fn standing(starts: Date, taken_over_on: Option<Date>, today: Date) -> &'static str {
    match taken_over_on {
        Some(ends) if ends <= starts => "replaced",
        Some(ends) if ends <= today => "past",
        _ if starts > today => "future",
        _ => "in_force",
    }
}
