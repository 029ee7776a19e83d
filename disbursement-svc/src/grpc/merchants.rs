use platform::{identity::Caller, input, page::Page};
use proto::{
    common::RecordId,
    disbursement::{
        CreateMerchantRequest, CreatePlanRequest, ListMerchantsRequest, ListPlansRequest, Merchant,
        MerchantList, Plan, PlanList, UpdateMerchantRequest, merchants_server::Merchants,
    },
};
use tonic::{Request, Response};

use super::{Reply, STAFF, STAFF_OR_OWNER};
use crate::{
    app::App,
    merchant::{
        self, HoldChange,
        store::Filter,
        terms::{BankDetails, Draft},
    },
    plan,
};

const MAX_SEARCH_CHARS: usize = 254;

#[tonic::async_trait]
impl Merchants for App {
    async fn create_merchant(&self, request: Request<CreateMerchantRequest>) -> Reply<Merchant> {
        let (caller, new) = (Caller::of(&request, STAFF)?, request.into_inner());
        let draft = Draft {
            reference: new.reference,
            external_id: new.id,
            email: new.email,
            live_on: Some(new.live_on),
            frequency: Some(new.disbursement_frequency),
            minimum_monthly_fee: Some(new.minimum_monthly_fee),
            minimum_fee_mode: new.minimum_fee_mode,
            currency: new.currency,
            bank: BankDetails { name: new.name, iban: new.iban, bic: new.bic },
            ..Draft::default()
        };
        Ok(Response::new(merchant::create(self, &caller, draft).await?.into()))
    }

    async fn get_merchant(&self, request: Request<RecordId>) -> Reply<Merchant> {
        let caller = Caller::of(&request, STAFF_OR_OWNER)?;
        Ok(Response::new(merchant::get_visible(self, &caller, &request.get_ref().id).await?.into()))
    }

    async fn list_merchants(&self, request: Request<ListMerchantsRequest>) -> Reply<MerchantList> {
        let (caller, query) = (Caller::of(&request, STAFF_OR_OWNER)?, request.into_inner());
        let page = Page::new(query.limit, query.cursor.as_deref())?;
        let search =
            query.search.as_deref().map(|text| input::text("search", text, MAX_SEARCH_CHARS));
        let id = merchant::scope(self, &caller, None).await?.map(|own| own.id);
        let filter = Filter { id, search: search.transpose()?, on_hold: query.on_hold };
        let mut rows = merchant::store::page(&self.pool, &filter, &page).await?;
        let next_cursor = page.finish(&mut rows, |merchant| merchant.id);
        let data = rows.into_iter().map(Into::into).collect();
        Ok(Response::new(MerchantList { data, next_cursor }))
    }

    async fn update_merchant(&self, request: Request<UpdateMerchantRequest>) -> Reply<Merchant> {
        let (caller, change) = (Caller::of(&request, STAFF)?, request.into_inner());
        let draft = Draft {
            reference: change.reference,
            email: change.email,
            live_on: change.live_on,
            frequency: change.disbursement_frequency,
            minimum_monthly_fee: change.minimum_monthly_fee,
            minimum_fee_mode: change.minimum_fee_mode,
            currency: change.currency,
            bank: BankDetails { name: change.name, iban: change.iban, bic: change.bic },
            ..Draft::default()
        };
        let hold = HoldChange { on_hold: change.on_hold, reason: change.hold_reason };
        Ok(Response::new(merchant::update(self, &caller, draft, hold).await?.into()))
    }

    async fn create_plan(&self, request: Request<CreatePlanRequest>) -> Reply<Plan> {
        let caller = Caller::admin(&request)?;
        Ok(Response::new(plan::create(self, &caller, request.into_inner()).await?))
    }

    async fn list_plans(&self, request: Request<ListPlansRequest>) -> Reply<PlanList> {
        let (caller, query) = (Caller::of(&request, STAFF)?, request.into_inner());
        let page = Page::new(query.limit, query.cursor.as_deref())?;
        let merchant = merchant::scope(self, &caller, query.merchant_reference.as_deref()).await?;
        let mut rows = plan::store::page(&self.pool, merchant.as_ref(), &page).await?;
        let next_cursor = page.finish(&mut rows, |listed| listed.plan.id);
        Ok(Response::new(PlanList {
            data: rows.into_iter().map(Into::into).collect(),
            next_cursor,
        }))
    }
}
