//! Prices: the standard plans and each merchant's own, with a worked example beside their form.

mod form;

use platform::page::MAX_LIMIT;
use proto::{
    common::RecordId,
    disbursement::{ListMerchantPlansRequest, ListPlansRequest, Merchant, Plan, PlanList},
    rpc::merchants,
};

use super::prelude::*;

const PLANS: &str = "/console/plans";

pub fn routes() -> Vec<Route> {
    vec![
        get(PLANS, |context| show_all(context, None)),
        post(PLANS, add_standard_plan),
        post("/console/plans/withdraw", withdraw),
        get("/console/merchants/{reference}/plans", |context| show_own(context, None)),
        post("/console/merchants/{reference}/plans", add_own_plan),
    ]
}

#[derive(Template)]
#[template(path = "plans.html")]
struct PricesPage<'a> {
    context: &'a Context,
    /// Whose prices these are. None for the list of all plans.
    merchant: Option<Merchant>,
    plans: PlanList,
    form: Option<Form>,
    /// The plan as it was typed, where a preview was asked for.
    preview: Option<Plan>,
}

impl PricesPage<'_> {
    fn worked_example(&self) -> Option<&Plan> {
        self.preview.as_ref().or(in_force(&self.plans)).filter(|plan| !plan.examples.is_empty())
    }

    /// A standard plan is not withdrawn from one merchant's page.
    fn may_withdraw(&self, plan: &Plan) -> bool {
        let is_here = self.merchant.is_none() || plan.merchant_reference.is_some();
        is_here && self.context.may("withdraw_plan")
    }
}

pub(super) fn in_force(plans: &PlanList) -> Option<&Plan> {
    plans.data.iter().find(|plan| plan.standing() == "in_force")
}

/// The plans that price a merchant's orders on some day, the latest first.
pub(super) async fn of_merchant(context: &Context, reference: &str) -> Result<PlanList, Problem> {
    let reference = reference.to_owned();
    let all = ListMerchantPlansRequest { reference, limit: Some(MAX_LIMIT), cursor: None };
    let mut plans = context.call(merchants::LIST_MERCHANT_PLANS, all).await?;
    plans.data.retain(|plan| plan.standing() != "replaced");
    plans.data.sort_by(|a, b| b.effective_from.cmp(&a.effective_from));
    Ok(plans)
}

async fn show_all(context: Context, preview: Option<Plan>) -> Page {
    let request =
        ListPlansRequest { merchant_reference: None, limit: PAGE_ROWS, cursor: context.cursor() };
    let plans = context.listing(context.call(merchants::LIST_PLANS, request).await)?;
    let form = context.offer("create_plan", form::standard(&context, PLANS));
    context.show(PricesPage { context: &context, merchant: None, plans, form, preview })
}

async fn show_own(context: Context, preview: Option<Plan>) -> Page {
    let merchant = context.call(merchants::GET_MERCHANT, context.record_id()).await?;
    let plans = of_merchant(&context, &merchant.reference).await?;
    let form = context.offer("create_plan", form::own(&context, &merchant, in_force(&plans)));
    context.show(PricesPage { context: &context, merchant: Some(merchant), plans, form, preview })
}

async fn add_standard_plan(context: Context) -> Page {
    match context.attempt(add(&context, None).await) {
        Some(plan) if !form::is_preview(&context) => go_to(&Notice::PlanAdded.at(&page_of(&plan))),
        preview => show_all(context, preview).await,
    }
}

async fn add_own_plan(context: Context) -> Page {
    match context.attempt(add(&context, Some(context.id())).await) {
        Some(plan) if !form::is_preview(&context) => go_to(&Notice::PlanAdded.at(&page_of(&plan))),
        preview => show_own(context, preview).await,
    }
}

async fn add(context: &Context, merchant_reference: Option<String>) -> Result<Plan, Problem> {
    context.call(merchants::CREATE_PLAN, form::request(context, merchant_reference)?).await
}

async fn withdraw(context: Context) -> Page {
    let id = RecordId { id: context.typed("id") };
    match context.attempt(context.call(merchants::WITHDRAW_PLAN, id).await) {
        Some(plan) => go_to(&Notice::PlanWithdrawn.at(&page_of(&plan))),
        None => show_all(context, None).await,
    }
}

fn page_of(plan: &Plan) -> String {
    plan.merchant_reference.as_deref().map_or_else(|| PLANS.to_owned(), link::prices)
}
