//! Price plans: how commission is charged from a date on.

pub mod pricing;
pub mod store;

use money::Currency;
use platform::{Result, audit, identity::Caller, input};
use proto::disbursement as wire;

use self::{
    pricing::{Basis, Plan, Rounding, Tiers},
    store::Listed,
};
use crate::{app::App, lock, merchant, order::rules::check_currency, rejection::Rejection};

pub async fn create(
    app: &App,
    caller: &Caller,
    request: wire::CreatePlanRequest,
) -> Result<wire::Plan> {
    let effective_from = input::date("effective_from", &request.effective_from)?;
    let rounding = request.rounding.as_deref().map_or(Ok(Rounding::HalfUp), Rounding::parse)?;
    let basis = request.basis.as_deref().map_or(Ok(Basis::Order), Basis::parse)?;
    let given = request.currency.map(|code| input::currency("currency", &code)).transpose()?;

    let mut transaction = app.pool.begin().await?;
    // No order is priced between the check for stored ones and the commit.
    lock::stop_orders(&mut transaction).await?;
    let merchant = match &request.merchant_reference {
        Some(reference) => Some(merchant::get(&mut *transaction, reference).await?),
        None => None,
    };
    let currency = merchant.as_ref().map(|m| m.terms.currency).or(given).unwrap_or(Currency::EUR);
    check_currency(given.map_or("", Currency::code), currency)?;
    let tiers = request.tiers.iter().map(|tier| (tier.from.as_str(), tier.rate.as_str()));
    let tiers = Tiers::parse(tiers, currency)?;
    let merchant_id = merchant.as_ref().map(|merchant| merchant.id);
    let mut plan = Plan { id: 0, merchant_id, currency, effective_from, tiers, rounding, basis };
    if let Some((merchant, day)) = store::last_repriced(&mut transaction, &plan).await? {
        return Err(Rejection::WouldReprice { merchant, day: *day }.into());
    }
    plan.id = store::insert(&mut transaction, &plan).await?;

    let merchant_reference = merchant.map(|merchant| merchant.terms.reference);
    let created = wire::Plan::from(Listed { plan, merchant_reference });
    let subject = created.merchant_reference.as_deref().unwrap_or(currency.code());
    audit::record(&mut transaction, caller, "plan.created", subject, &describe(&created)).await?;
    transaction.commit().await?;
    Ok(created)
}

fn describe(plan: &wire::Plan) -> String {
    let wire::Plan { id, currency, effective_from, rounding, basis, .. } = plan;
    let tier = |tier: &wire::Tier| format!("{} from {} {currency}", tier.rate, tier.from);
    let tiers = plan.tiers.iter().map(tier).collect::<Vec<_>>().join(", ");
    format!("plan {id} from {effective_from}, per {basis}, rounded {rounding}: {tiers}")
}

impl From<Listed> for wire::Plan {
    fn from(Listed { plan, merchant_reference }: Listed) -> Self {
        let tier = |tier: &pricing::Tier| wire::Tier {
            from: plan.currency.format(tier.from),
            rate: tier.rate.to_string(),
        };
        Self {
            id: plan.id.to_string(),
            merchant_reference,
            currency: plan.currency.to_string(),
            effective_from: plan.effective_from.to_string(),
            tiers: plan.tiers.iter().map(tier).collect(),
            rounding: plan.rounding.as_str().to_owned(),
            basis: plan.basis.as_str().to_owned(),
        }
    }
}
