//! Adding and withdrawing plans. Neither may change what a stored order is charged.

use jiff::civil::Date;
use money::{Currency, Money};
use platform::{Result, approvals::Gate, audit::Entry, copy::column, input};
use proto::disbursement as wire;
use rules::{calendar::add_days, pricing::Plan};
use sqlx::{PgConnection, PgPool};

use super::lots;
use crate::{
    database, locks,
    merchants::{self, terms::check_currency},
    plans::{self, Plans, store::Listed},
    rejection::Rejection,
};

const LOTS_AT_ONCE: usize = 200;

pub async fn add(
    pool: &PgPool,
    gate: &Gate,
    request: &wire::CreatePlanRequest,
) -> Result<wire::Plan> {
    let caller = gate.caller();
    let mut transaction = pool.begin().await?;
    // No order is priced between the check for stored ones and the commit.
    locks::stop_orders(&mut transaction).await?;
    let Listed { mut plan, merchant_reference } = parse(&mut transaction, request).await?;
    // A request that is sent again finds its plan, and adds nothing.
    let newest = plans::store::newest_of_same_start(&mut transaction, &plan).await?;
    if let Some(same) = newest.filter(|newest| newest.plan.prices == plan.prices) {
        return Ok(same.into());
    }
    check_reprices_nothing(&mut transaction, &plan).await?;
    plan.id = plans::store::insert(&mut transaction, &plan).await?;

    let added = Listed { plan, merchant_reference };
    let proposal = plans::proposal::of_new(&mut transaction, &added).await?;
    let entry = Entry::new("plan.created", added.subject()).detail(added.describe());
    let added = wire::Plan::from(added);
    entry.after(&added).record(&mut transaction, caller).await?;
    gate.commit(transaction, Some(proposal)).await?;
    Ok(added)
}

pub async fn withdraw(pool: &PgPool, gate: &Gate, id: &str) -> Result<wire::Plan> {
    let caller = gate.caller();
    let unknown = || Rejection::UnknownPlan(id.to_owned());
    let id: i32 = id.parse().map_err(|_| unknown())?;
    if id == plans::store::BUILT_IN {
        return Err(Rejection::BuiltInPlan.into());
    }
    let mut transaction = pool.begin().await?;
    locks::stop_orders(&mut transaction).await?;
    let found = plans::store::find(&mut *transaction, id).await?.ok_or_else(unknown)?;
    if lots::store::any_priced_by(&mut transaction, id).await? {
        return Err(Rejection::PlanInUse(id).into());
    }
    plans::store::delete(&mut transaction, id).await?;
    let proposal = plans::proposal::of_withdrawal(&mut transaction, &found).await?;
    let entry = Entry::new("plan.withdrawn", found.subject()).detail(found.describe());
    let withdrawn = wire::Plan::from(found);
    entry.before(&withdrawn).record(&mut transaction, caller).await?;
    gate.commit(transaction, Some(proposal)).await?;
    Ok(withdrawn)
}

/// Refuses what `add` would, and otherwise gives the plan with its examples. It has no id.
pub async fn rehearse(pool: &PgPool, request: &wire::CreatePlanRequest) -> Result<wire::Plan> {
    let mut snapshot = database::begin_snapshot(pool).await?;
    let proposed = parse(&mut snapshot, request).await?;
    let currency = proposed.plan.currency;
    let asked = request.example_amount.as_deref();
    let asked = asked.map(|text| input::positive_amount("example_amount", text, currency));
    let examples = plans::examples::of(&proposed.plan, asked.transpose()?.map(Money::minor));
    check_reprices_nothing(&mut snapshot, &proposed.plan).await?;
    Ok(wire::Plan { id: String::new(), examples, ..proposed.into() })
}

async fn parse(connection: &mut PgConnection, request: &wire::CreatePlanRequest) -> Result<Listed> {
    let effective_from = input::date("effective_from", &request.effective_from)?;
    let given = request.currency.as_ref().map(|code| input::currency("currency", code));
    let given = given.transpose()?;
    let merchant = match &request.merchant_reference {
        Some(reference) => Some(merchants::get(connection, reference).await?),
        None => None,
    };
    let own_currency = merchant.as_ref().map(|merchant| merchant.terms.currency);
    let currency = own_currency.or(given).unwrap_or(Currency::EUR);
    check_currency(given.map_or("", Currency::code), currency)?;
    let plan = Plan {
        id: 0,
        merchant_id: merchant.as_ref().map(|merchant| merchant.id),
        currency,
        effective_from,
        prices: plans::wire::prices(request, currency)?,
    };
    Ok(Listed { plan, merchant_reference: merchant.map(|merchant| merchant.terms.reference) })
}

async fn check_reprices_nothing(transaction: &mut PgConnection, plan: &Plan) -> Result<()> {
    let Some((lot_id, day)) = last_repriced(transaction, plan).await? else { return Ok(()) };
    // From a later date the plan may take over from another plan, and so meet other orders.
    let mut later = Plan { effective_from: add_days(day, 1), ..plan.clone() };
    while let Some((_, day)) = last_repriced(transaction, &later).await? {
        later.effective_from = add_days(day, 1);
    }
    let merchant = lots::store::merchant_reference(transaction, lot_id).await?;
    Err(Rejection::WouldReprice { merchant, day, accepted_from: later.effective_from }.into())
}

/// The id and day of the latest lot with an order that the plan would charge differently.
async fn last_repriced(transaction: &mut PgConnection, plan: &Plan) -> Result<Option<(i64, Date)>> {
    for ids in lots::store::ids_under(transaction, plan).await?.chunks(LOTS_AT_ONCE) {
        let lots = lots::store::by_ids(transaction, ids).await?;
        let plans = Plans::load(&mut *transaction, column(&lots, |lot| lot.plan_id)).await?;
        for lot in &lots {
            let charged = &plans.get(lot.plan_id)?.prices;
            let orders = lot.unpack()?;
            if !orders.iter().all(|(_, line)| charged.charges_same(&plan.prices, line.amount)) {
                return Ok(Some((lot.id, *lot.day)));
            }
        }
    }
    Ok(None)
}
