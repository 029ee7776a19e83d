//! The gRPC service for disbursements and their statements.

use platform::{Result, identity::Caller, input::DateRange, page::Page};
use proto::{
    common::RecordId,
    disbursement::{
        Disbursement, DisbursementList, DisbursementPageRequest, ListDisbursementsRequest,
        ListMonthlyFeesRequest, MonthlyFeeList, PaidOrderList, Statement,
        disbursements_server::Disbursements,
    },
};
use sqlx::PgPool;
use tonic::{Request, Response};
use uuid::Uuid;

use crate::{
    access::{Reply, STAFF_OR_OWNER},
    merchants,
    payouts::{
        disbursements::{self, store::Filter},
        monthly_fees, paid_orders, statement,
    },
    rejection::{Rejection, word},
};

pub struct DisbursementsService {
    pub pool: PgPool,
}

#[tonic::async_trait]
impl Disbursements for DisbursementsService {
    async fn list_disbursements(
        &self,
        request: Request<ListDisbursementsRequest>,
    ) -> Reply<DisbursementList> {
        let caller = Caller::of(&request, STAFF_OR_OWNER)?;
        let query = request.into_inner();
        let page = Page::new(query.limit, query.cursor.as_deref())?;
        let reference = query.merchant_reference.as_deref();
        let filter = Filter {
            dates: DateRange::parse(query.from.as_deref(), query.to.as_deref())?,
            status: query.status.as_deref().map(|text| word("status", text)).transpose()?,
            merchant: merchants::scope(&self.pool, &caller, reference).await?,
            run_id: query.run_id.as_deref().map(run_id).transpose()?,
            newest_first: query.newest_first(),
        };
        Ok(Response::new(disbursements::list(&self.pool, filter, page).await?))
    }

    async fn get_disbursement(&self, request: Request<RecordId>) -> Reply<Disbursement> {
        let caller = Caller::of(&request, STAFF_OR_OWNER)?;
        let found = disbursements::get_visible(&self.pool, &caller, &request.get_ref().id).await?;
        Ok(Response::new(found.into()))
    }

    async fn list_disbursement_orders(
        &self,
        request: Request<DisbursementPageRequest>,
    ) -> Reply<PaidOrderList> {
        let caller = Caller::of(&request, STAFF_OR_OWNER)?;
        let query = request.into_inner();
        let page = Page::new(query.limit, query.cursor.as_deref())?;
        let found = disbursements::get_visible(&self.pool, &caller, &query.reference).await?;
        Ok(Response::new(paid_orders::page(&self.pool, &found, page).await?))
    }

    async fn get_statement(&self, request: Request<DisbursementPageRequest>) -> Reply<Statement> {
        let caller = Caller::of(&request, STAFF_OR_OWNER)?;
        let query = request.into_inner();
        let page = Page::new(query.limit, query.cursor.as_deref())?;
        let found = disbursements::get_visible(&self.pool, &caller, &query.reference).await?;
        Ok(Response::new(statement::page(&self.pool, found, page).await?))
    }

    async fn list_monthly_fees(
        &self,
        request: Request<ListMonthlyFeesRequest>,
    ) -> Reply<MonthlyFeeList> {
        let caller = Caller::of(&request, STAFF_OR_OWNER)?;
        let query = request.into_inner();
        let page = Page::new(query.limit, query.cursor.as_deref())?;
        let reference = query.merchant_reference.as_deref();
        let merchant = merchants::scope(&self.pool, &caller, reference).await?;
        let merchant_id = merchant.map(|merchant| merchant.id);
        Ok(Response::new(monthly_fees::list(&self.pool, merchant_id, page).await?))
    }
}

fn run_id(text: &str) -> Result<Uuid> {
    Ok(text.parse::<Uuid>().map_err(|_| Rejection::UnknownRun(text.to_owned()))?)
}
