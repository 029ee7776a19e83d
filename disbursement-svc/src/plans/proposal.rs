//! What the approver of a plan is shown: the prices on its first day, with it and without it.

use platform::{
    Result,
    approvals::{Kind, Proposal, change, differences},
    identity::Role,
};
use rules::pricing::{Plan, Tier};
use rust_decimal::Decimal;
use serde_json::{Value, json};
use sqlx::PgConnection;

use super::store::{self, Listed};

pub async fn of_new(transaction: &mut PgConnection, added: &Listed) -> Result<Proposal> {
    let other = store::otherwise_in_force(transaction, &added.plan).await?;
    let summary = format!("Set {} from {}", whose(added), added.plan.effective_from);
    let basis = json!(other.as_ref().map(|plan| plan.id));
    Ok(Proposal {
        summary,
        basis,
        ..between("plan.create", added, other.as_ref(), Some(&added.plan))
    })
}

pub async fn of_withdrawal(transaction: &mut PgConnection, gone: &Listed) -> Result<Proposal> {
    let other = store::otherwise_in_force(transaction, &gone.plan).await?;
    let summary = format!("Withdraw {} from {}", whose(gone), gone.plan.effective_from);
    let basis = json!([Some(gone.plan.id), other.as_ref().map(|plan| plan.id)]);
    Ok(Proposal {
        summary,
        basis,
        ..between("plan.withdraw", gone, Some(&gone.plan), other.as_ref())
    })
}

fn between(
    action: &'static str,
    listed: &Listed,
    before: Option<&Plan>,
    after: Option<&Plan>,
) -> Proposal {
    let record = listed.subject();
    let mut changes = vec![change(record, "effective_from", listed.plan.effective_from)];
    changes.extend(differences(record, before.map(prices).as_ref(), after.map(prices).as_ref()));
    Proposal { changes, ..Proposal::new(action, Kind::Plans, Role::Admin, record) }
}

fn whose(listed: &Listed) -> String {
    match &listed.merchant_reference {
        Some(reference) => format!("the plan of {reference}"),
        None => format!("the default plan for {}", listed.plan.currency),
    }
}

fn prices(plan: &Plan) -> Value {
    let money = |minor: i64| format!("{} {}", plan.currency.format(minor), plan.currency);
    let tier = |tier: &Tier| {
        let percent = (Decimal::from(tier.rate) * Decimal::ONE_HUNDRED).normalize();
        match tier.fixed {
            0 => format!("{percent}% from {}", money(tier.from)),
            fixed => format!("{percent}% + {} from {}", money(fixed), money(tier.from)),
        }
    };
    let prices = &plan.prices;
    json!({
        "commission": prices.tiers.iter().map(tier).collect::<Vec<_>>().join("; "),
        "basis": prices.basis.to_string(),
        "rounding": prices.rounding.to_string(),
        "minimum": prices.minimum.map(money),
        "maximum": prices.maximum.map(money),
        "on_refund": prices.on_refund.to_string(),
    })
}
