//! Commission plans: the list, adding one, and withdrawing one that has priced nothing.

use platform::input::today;
use proto::{
    common::RecordId,
    disbursement::{CreatePlanRequest, ListPlansRequest, Merchant, Plan, PlanList, Tier},
    rpc::merchants,
};

use super::{merchants::open as merchant_page, prelude::*};
use crate::console::form::typed;

const PLANS: &str = "/console/plans";
/// A plan with more tiers is made with the API or the `remit` command.
const TIER_ROWS: usize = 5;

const BASES: &[(&str, &str)] = &[("order", "Each order"), ("payout", "Each payout's total")];
const ROUNDINGS: &[(&str, &str)] = &[("half_up", "Half up"), ("up", "Up")];
const ON_REFUND: &[(&str, &str)] = &[("keep", "Kept"), ("return", "Given back")];

pub fn routes() -> Vec<Route> {
    vec![
        get(PLANS, list),
        post(PLANS, add_standard_plan),
        post("/console/plans/withdraw", withdraw),
        post("/console/merchants/{reference}/plans", add_own_plan),
    ]
}

#[derive(Template)]
#[template(path = "plans.html")]
struct ListPage<'a> {
    context: &'a Context,
    plans: PlanList,
    add_form: Option<Form>,
}

async fn list(context: Context) -> Page {
    let request =
        ListPlansRequest { merchant_reference: None, limit: PAGE_ROWS, cursor: context.cursor() };
    let plans = context.listing(context.call(merchants::LIST_PLANS, request).await)?;
    let add_form = context.offer("create_plan", standard_plan_form());
    context.show(ListPage { context: &context, plans, add_form })
}

fn standard_plan_form() -> Form {
    let form = Form::new("Add a standard plan", PLANS.to_owned(), "Add the plan")
        .explained("For each merchant in this currency that has no plan of its own.")
        .with(Input::text("Currency", "currency").value("EUR").required());
    with_prices(form)
}

pub(super) fn own_plan_form(merchant: &Merchant) -> Form {
    let action = link::merchant(&merchant.reference) + "/plans";
    let form = Form::new("Add a plan", action, "Add the plan")
        .explained("An order that is already stored keeps its price.")
        .with(Input::hidden("currency", &merchant.currency));
    with_prices(form)
}

fn with_prices(form: Form) -> Form {
    let mut form = form
        .with(
            Input::date("For orders from", "effective_from").value(&today().to_string()).required(),
        )
        .with(Input::choice("Charged on", "basis", BASES))
        .with(Input::choice("Rounded", "rounding", ROUNDINGS))
        .with(Input::amount("At least (optional)", "minimum").on_new_row())
        .with(Input::amount("At most (optional)", "maximum"))
        .with(Input::choice("On a refund it is", "on_refund", ON_REFUND));
    for row in 1..=TIER_ROWS {
        let [from, rate, fixed] = tier_fields(row);
        let lowest = Input::amount(&format!("Tier {row}, from"), &from).on_new_row();
        form = form
            .with(if row == 1 { lowest.value("0") } else { lowest })
            .with(Input::percentage("Rate", &rate, ""))
            .with(Input::amount("Fixed part", &fixed));
    }
    form
}

fn tier_fields(row: usize) -> [String; 3] {
    ["from", "rate", "fixed"].map(|field| format!("tier_{row}_{field}"))
}

/// None for a row that was left empty.
fn typed_tier(context: &Context, row: usize) -> Result<Option<Tier>, Problem> {
    let [from_field, rate_field, fixed_field] = tier_fields(row);
    let from = context.typed_amount(&from_field)?;
    let rate = given(&context.typed(&rate_field));
    let fixed = context.typed_amount(&fixed_field)?;
    match (from, rate, fixed) {
        (None, None, None) => Ok(None),
        (Some(from), Some(rate), fixed) => {
            Ok(Some(Tier { from, rate: typed::percentage(&rate_field, &rate)?, fixed }))
        }
        _ => {
            let detail =
                format!("tier {row} needs its lowest amount and its rate; either may be 0");
            Err(Problem::invalid("missing_value", detail))
        }
    }
}

async fn add(context: &Context, merchant_reference: Option<String>) -> Result<Plan, Problem> {
    let mut tiers = Vec::new();
    for row in 1..=TIER_ROWS {
        tiers.extend(typed_tier(context, row)?);
    }
    let chosen = |field| given(&context.typed(field));
    let request = CreatePlanRequest {
        // A merchant's plan is in the merchant's currency.
        currency: chosen("currency").filter(|_| merchant_reference.is_none()),
        merchant_reference,
        effective_from: context.typed("effective_from"),
        tiers,
        rounding: chosen("rounding"),
        basis: chosen("basis"),
        minimum: context.typed_amount("minimum")?,
        maximum: context.typed_amount("maximum")?,
        on_refund: chosen("on_refund"),
    };
    context.call(merchants::CREATE_PLAN, request).await
}

async fn add_standard_plan(context: Context) -> Page {
    match context.attempt(add(&context, None).await) {
        Some(plan) => go_to(&Notice::PlanAdded.at(&page_of(&plan))),
        None => list(context).await,
    }
}

async fn add_own_plan(context: Context) -> Page {
    match context.attempt(add(&context, Some(context.id())).await) {
        Some(plan) => go_to(&Notice::PlanAdded.at(&page_of(&plan))),
        None => merchant_page(context).await,
    }
}

async fn withdraw(context: Context) -> Page {
    let id = RecordId { id: context.typed("id") };
    match context.attempt(context.call(merchants::WITHDRAW_PLAN, id).await) {
        Some(plan) => go_to(&Notice::PlanWithdrawn.at(&page_of(&plan))),
        None => list(context).await,
    }
}

fn page_of(plan: &Plan) -> String {
    plan.merchant_reference.as_deref().map_or_else(|| PLANS.to_owned(), link::merchant)
}
