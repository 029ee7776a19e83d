//! The gRPC service for merchants and plans. It is here because a balance needs the payouts.

use platform::{approvals::Approvals, events::Events, identity::Caller, input, page::Page};
use proto::{
    common::RecordId,
    disbursement::{
        BankDetailsRequest, BankDetailsRequestList, CreateMerchantRequest, CreatePlanRequest,
        ListMerchantPlansRequest, ListMerchantsRequest, ListPlansRequest, Merchant,
        MerchantBalance, MerchantList, NewBankDetails, Plan, PlanList, UpdateMerchantRequest,
        merchants_server::Merchants,
    },
};
use sqlx::PgPool;
use tonic::{Request, Response};

use crate::{
    access::{Reply, STAFF, STAFF_OR_OWNER},
    asked::Asked,
    merchants::{self, bank_requests, holds::HoldChange, store::Filter},
    payouts::{balance, merchant_changes},
    plans,
    sales::plan_changes,
};

const MAX_SEARCH_CHARS: usize = 254;

pub struct MerchantsService {
    pub pool: PgPool,
    pub events: Events,
    pub approvals: Approvals,
}

#[tonic::async_trait]
impl Merchants for MerchantsService {
    async fn create_merchant(&self, request: Request<CreateMerchantRequest>) -> Reply<Merchant> {
        let caller = Caller::of(&request, STAFF)?;
        let request = request.into_inner();
        let gate = self.approvals.gate(&caller, &Asked::CreateMerchant(request.clone().into()))?;
        let draft = merchants::wire::new_terms(request);
        Ok(Response::new(merchants::create(&self.pool, &gate, draft).await?.into()))
    }

    async fn get_merchant(&self, request: Request<RecordId>) -> Reply<Merchant> {
        let caller = Caller::of(&request, STAFF_OR_OWNER)?;
        let merchant = merchants::get_visible(&self.pool, &caller, &request.get_ref().id).await?;
        Ok(Response::new(merchants::wire::shown_to(&caller, merchant)))
    }

    async fn list_merchants(&self, request: Request<ListMerchantsRequest>) -> Reply<MerchantList> {
        let caller = Caller::of(&request, STAFF_OR_OWNER)?;
        let query = request.into_inner();
        let page = Page::new(query.limit, query.cursor.as_deref())?;
        let search =
            query.search.as_deref().map(|text| input::text("search", text, MAX_SEARCH_CHARS));
        let id = merchants::scope(&self.pool, &caller, None).await?.map(|own| own.id);
        let filter = Filter { id, search: search.transpose()?, on_hold: query.on_hold };
        let mut rows = merchants::store::page(&self.pool, &filter, &page).await?;
        let next_cursor = page.finish(&mut rows, |merchant| merchant.id);
        let data = rows.into_iter().map(|row| merchants::wire::shown_to(&caller, row)).collect();
        Ok(Response::new(MerchantList { data, next_cursor }))
    }

    async fn update_merchant(&self, request: Request<UpdateMerchantRequest>) -> Reply<Merchant> {
        let caller = Caller::of(&request, STAFF)?;
        let change = request.into_inner();
        let gate = self.approvals.gate(&caller, &Asked::UpdateMerchant(change.clone().into()))?;
        let hold = HoldChange::parse(&change)?;
        let draft = merchants::wire::changed_terms(change);
        let changed = merchant_changes::update(&self.pool, self.events, &gate, &draft, &hold);
        Ok(Response::new(changed.await?))
    }

    async fn get_balance(&self, request: Request<RecordId>) -> Reply<MerchantBalance> {
        let caller = Caller::of(&request, STAFF_OR_OWNER)?;
        Ok(Response::new(balance::get(&self.pool, &caller, &request.get_ref().id).await?))
    }

    async fn release_reserve(&self, request: Request<RecordId>) -> Reply<MerchantBalance> {
        let caller = Caller::admin(&request)?;
        let reference = request.into_inner().id;
        let asked = Asked::ReleaseReserve { reference: reference.clone() };
        let gate = self.approvals.gate(&caller, &asked)?;
        balance::release_reserve(&self.pool, &gate, &reference).await?;
        Ok(Response::new(balance::get(&self.pool, &caller, &reference).await?))
    }

    async fn request_bank_details(
        &self,
        request: Request<NewBankDetails>,
    ) -> Reply<BankDetailsRequest> {
        let caller = Caller::of(&request, STAFF_OR_OWNER)?;
        let asked = bank_requests::ask(&self.pool, &self.approvals, &caller, request.into_inner());
        Ok(Response::new(asked.await?))
    }

    async fn list_bank_details_requests(
        &self,
        request: Request<RecordId>,
    ) -> Reply<BankDetailsRequestList> {
        let caller = Caller::of(&request, STAFF_OR_OWNER)?;
        let reference = request.into_inner().id;
        let data = bank_requests::list(&self.pool, &self.approvals, &caller, &reference).await?;
        Ok(Response::new(BankDetailsRequestList { data }))
    }

    async fn create_plan(&self, request: Request<CreatePlanRequest>) -> Reply<Plan> {
        let caller = Caller::admin(&request)?;
        if request.get_ref().dry_run() {
            return Ok(Response::new(plan_changes::rehearse(&self.pool, request.get_ref()).await?));
        }
        let gate = self.approvals.gate(&caller, &Asked::CreatePlan(request.get_ref().clone()))?;
        Ok(Response::new(plan_changes::add(&self.pool, &gate, request.get_ref()).await?))
    }

    async fn withdraw_plan(&self, request: Request<RecordId>) -> Reply<Plan> {
        let caller = Caller::admin(&request)?;
        let id = request.into_inner().id;
        let gate = self.approvals.gate(&caller, &Asked::WithdrawPlan { id: id.clone() })?;
        Ok(Response::new(plan_changes::withdraw(&self.pool, &gate, &id).await?))
    }

    async fn list_plans(&self, request: Request<ListPlansRequest>) -> Reply<PlanList> {
        let caller = Caller::of(&request, STAFF)?;
        let query = request.into_inner();
        let page = Page::new(query.limit, query.cursor.as_deref())?;
        let reference = query.merchant_reference.as_deref();
        let merchant = merchants::scope(&self.pool, &caller, reference).await?;
        let plans = plans::listing::list(&self.pool, merchant.as_ref(), page, input::today());
        Ok(Response::new(plans.await?))
    }

    async fn list_merchant_plans(
        &self,
        request: Request<ListMerchantPlansRequest>,
    ) -> Reply<PlanList> {
        let caller = Caller::of(&request, STAFF_OR_OWNER)?;
        let query = request.into_inner();
        let page = Page::new(query.limit, query.cursor.as_deref())?;
        let merchant = merchants::get_visible(&self.pool, &caller, &query.reference).await?;
        let plans = plans::listing::list(&self.pool, Some(&merchant), page, input::today());
        Ok(Response::new(plans.await?))
    }
}
