//! The form for a plan, and reading it.

use platform::input::today;
use proto::disbursement::{CreatePlanRequest, Merchant, Plan, Tier};

use crate::console::{form::typed, pages::prelude::*};

/// As many as a plan may have.
const MOST_TIERS: usize = 50;
/// Each preview offers this many more rows than are filled in.
const SPARE_TIERS: usize = 2;

const BASES: &[(&str, &str)] = &[("order", "Each order"), ("payout", "Each payout's total")];
const ROUNDINGS: &[(&str, &str)] = &[("half_up", "Half up"), ("up", "Up")];
const ON_REFUND: &[(&str, &str)] = &[("keep", "Kept"), ("return", "Given back")];

pub fn standard(context: &Context, action: &str) -> Form {
    let form = Form::new("Add a standard plan", action.to_owned(), "Save the prices")
        .explained("For each merchant in this currency that has no prices of its own.")
        .with(Input::text("Currency", "currency").value("EUR").required());
    with_prices(context, form, &Plan::default())
}

/// Filled in with the prices in force, so that only what changes is typed.
pub fn own(context: &Context, merchant: &Merchant, in_force: Option<&Plan>) -> Form {
    let form = Form::new("Change the prices", link::prices(&merchant.reference), "Save the prices")
        .explained("An order that is already stored keeps its price.")
        .unfolded()
        .with(Input::hidden("currency", &merchant.currency));
    with_prices(context, form, in_force.unwrap_or(&Plan::default()))
}

fn with_prices(context: &Context, form: Form, plan: &Plan) -> Form {
    let starts = Input::date("For orders from", "effective_from").value(&today().to_string());
    let mut form = form
        .with_preview()
        .with(starts.required())
        .with(Input::choice("Charged on", "basis", BASES).value(&plan.basis))
        .with(Input::choice("Rounded", "rounding", ROUNDINGS).value(&plan.rounding));
    let last_typed = (1..=MOST_TIERS).rfind(|&row| is_typed(context, row));
    let filled = last_typed.unwrap_or(plan.tiers.len()).max(1);
    for row in 1..=(filled + SPARE_TIERS).min(MOST_TIERS) {
        let lowest = Tier { from: "0".to_owned(), ..Tier::default() };
        let blank = if row == 1 { lowest } else { Tier::default() };
        let tier = plan.tiers.get(row - 1).unwrap_or(&blank);
        let [from, rate, fixed] = tier_fields(row);
        form = form
            .with(Input::amount(&format!("Tier {row}, from"), &from).value(&tier.from).on_new_row())
            .with(Input::percentage("Rate", &rate, &tier.rate))
            .with(Input::amount("Fixed part", &fixed).value(tier.fixed()));
    }
    form.with(Input::amount("At least (optional)", "minimum").value(plan.minimum()).on_new_row())
        .with(Input::amount("At most (optional)", "maximum").value(plan.maximum()))
        .with(Input::choice("On a refund it is", "on_refund", ON_REFUND).value(&plan.on_refund))
        .with(Input::amount("Try it on (optional)", "example_amount").on_new_row())
}

fn tier_fields(row: usize) -> [String; 3] {
    ["from", "rate", "fixed"].map(|field| format!("tier_{row}_{field}"))
}

fn is_typed(context: &Context, row: usize) -> bool {
    tier_fields(row).iter().any(|field| !context.typed(field).is_empty())
}

pub fn is_preview(context: &Context) -> bool {
    context.typed("preview") == "true"
}

pub fn request(
    context: &Context,
    merchant_reference: Option<String>,
) -> Result<CreatePlanRequest, Problem> {
    let rows = (1..=MOST_TIERS).filter(|&row| is_typed(context, row));
    let chosen = |field| given(&context.typed(field));
    Ok(CreatePlanRequest {
        // A merchant's plan is in the merchant's currency.
        currency: chosen("currency").filter(|_| merchant_reference.is_none()),
        merchant_reference,
        effective_from: context.typed("effective_from"),
        tiers: rows.map(|row| typed_tier(context, row)).collect::<Result<_, _>>()?,
        rounding: chosen("rounding"),
        basis: chosen("basis"),
        minimum: context.typed_amount("minimum")?,
        maximum: context.typed_amount("maximum")?,
        on_refund: chosen("on_refund"),
        dry_run: Some(is_preview(context)),
        example_amount: context.typed_amount("example_amount")?,
    })
}

fn typed_tier(context: &Context, row: usize) -> Result<Tier, Problem> {
    let [from_field, rate_field, fixed_field] = tier_fields(row);
    let from = context.typed_amount(&from_field)?;
    let Some((from, rate)) = from.zip(given(&context.typed(&rate_field))) else {
        let detail = format!("tier {row} needs its lowest amount and its rate; either may be 0");
        return Err(Problem::invalid("missing_value", detail));
    };
    let rate = typed::percentage(&rate_field, &rate)?;
    Ok(Tier { from, rate, fixed: context.typed_amount(&fixed_field)? })
}
