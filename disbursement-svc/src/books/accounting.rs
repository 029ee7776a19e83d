//! The accountant's reports over gRPC.

use platform::{
    error::Refusal,
    identity::Caller,
    input::{self, DateRange},
    page::Page,
};
use proto::disbursement::{
    BalancesReport, BalancesRequest, CoverReport, CoverRequest, ListSellersRequest, RevenueBridge,
    RevenueReport, RevenueRequest, SellerList, accounting_server::Accounting,
};
use sqlx::PgPool;
use tonic::{Request, Response};

use super::{balances, cover, reports, revenue, sellers};
use crate::{
    access::{Reply, STAFF},
    journal::Journal,
    merchants,
};

pub struct AccountingService {
    pub pool: PgPool,
    pub journal: Journal,
}

fn days_of(year: Option<i32>) -> Result<DateRange, Refusal> {
    reports::period(year.or(Some(input::today().year().into())), None)
}

#[tonic::async_trait]
impl Accounting for AccountingService {
    async fn get_balances(&self, request: Request<BalancesRequest>) -> Reply<BalancesReport> {
        let caller = Caller::of(&request, STAFF)?;
        let query = request.into_inner();
        let days = DateRange::parse(query.from.as_deref(), query.to.as_deref())?;
        let reference = query.merchant_reference.as_deref();
        let merchant = merchants::scope(&self.pool, &caller, reference).await?;
        Ok(Response::new(balances::report(&self.pool, days, merchant.as_ref()).await?))
    }

    async fn get_cover(&self, request: Request<CoverRequest>) -> Reply<CoverReport> {
        Caller::of(&request, STAFF)?;
        let as_of = request.into_inner().as_of;
        let day = as_of.map_or(Ok(input::today()), |day| input::date("as_of", &day))?;
        Ok(Response::new(cover::report(&self.pool, day).await?))
    }

    async fn get_revenue(&self, request: Request<RevenueRequest>) -> Reply<RevenueReport> {
        Caller::of(&request, STAFF)?;
        let year = days_of(request.into_inner().year)?;
        Ok(Response::new(revenue::report(&self.pool, &self.journal, year).await?))
    }

    async fn get_revenue_bridge(&self, request: Request<RevenueRequest>) -> Reply<RevenueBridge> {
        Caller::of(&request, STAFF)?;
        let year = days_of(request.into_inner().year)?;
        Ok(Response::new(revenue::bridge(&self.pool, &self.journal, year).await?))
    }

    async fn list_sellers(&self, request: Request<ListSellersRequest>) -> Reply<SellerList> {
        Caller::of(&request, STAFF)?;
        let query = request.into_inner();
        let page = Page::new(query.limit, query.cursor.as_deref())?;
        Ok(Response::new(sellers::list(&self.pool, days_of(query.year)?, page).await?))
    }
}
