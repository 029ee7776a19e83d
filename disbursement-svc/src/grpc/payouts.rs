use jiff::Timestamp;
use platform::{
    Error,
    identity::Caller,
    input::{self, DateRange},
    page::Page,
};
use proto::{
    common::{Empty, RecordId},
    disbursement::{
        Disbursement, DisbursementList, DisbursementPageRequest, ListDisbursementsRequest,
        ListMonthlyFeesRequest, ListRunsRequest, MonthlyFeeList, Overview, PaidOrderList, Report,
        ReportRequest, Run, RunList, StartRunRequest, Statement,
        disbursements_server::Disbursements, reports_server::Reports, runs_server::Runs,
    },
};
use tonic::{Request, Response};

use super::{Reply, STAFF, STAFF_OR_OWNER};
use crate::{
    app::App,
    disbursement::{self, Status, list, orders, statement},
    merchant, overview,
    rejection::Rejection,
    report::{self, Grouping},
    run::{self, summary},
};

#[tonic::async_trait]
impl Runs for App {
    async fn start_run(&self, request: Request<StartRunRequest>) -> Reply<Run> {
        let (_, asked) = (Caller::of(&request, STAFF)?, request.into_inner());
        let through = input::date("through", &asked.through)?;
        // An empty reference is unknown, and never a run for everyone.
        let merchant = match &asked.merchant_reference {
            Some(reference) => Some(merchant::get(&self.pool, reference).await?),
            None => None,
        };
        let request = run::Request { through, backfill: asked.backfill(), merchant };
        Ok(Response::new(match asked.dry_run() {
            true => run::dry(self, &request, Timestamp::now()).await?,
            false => run::manual(self, &request, Timestamp::now()).await?,
        }))
    }

    async fn get_run(&self, request: Request<RecordId>) -> Reply<Run> {
        let (_, RecordId { id }) = (Caller::of(&request, STAFF)?, request.into_inner());
        let id = id.parse().map_err(|_| Error::from(Rejection::UnknownRun(id)))?;
        let mut connection = self.pool.acquire().await.map_err(Error::from)?;
        Ok(Response::new(summary::get(&mut connection, id).await?))
    }

    async fn list_runs(&self, request: Request<ListRunsRequest>) -> Reply<RunList> {
        let (_, query) = (Caller::of(&request, STAFF)?, request.into_inner());
        let page = Page::new(query.limit, query.cursor.as_deref())?;
        let mut connection = self.pool.acquire().await.map_err(Error::from)?;
        Ok(Response::new(summary::list(&mut connection, page, query.newest_first()).await?))
    }
}

#[tonic::async_trait]
impl Disbursements for App {
    async fn list_disbursements(
        &self,
        request: Request<ListDisbursementsRequest>,
    ) -> Reply<DisbursementList> {
        let (caller, query) = (Caller::of(&request, STAFF_OR_OWNER)?, request.into_inner());
        let page = Page::new(query.limit, query.cursor.as_deref())?;
        let filter = list::Filter {
            dates: DateRange::parse(query.from.as_deref(), query.to.as_deref())?,
            status: query.status.as_deref().map(Status::parse).transpose()?,
            merchant: merchant::scope(self, &caller, query.merchant_reference.as_deref()).await?,
            newest_first: query.newest_first(),
        };
        Ok(Response::new(list::page(&self.pool, filter, page).await?))
    }

    async fn get_disbursement(&self, request: Request<RecordId>) -> Reply<Disbursement> {
        let (caller, RecordId { id }) =
            (Caller::of(&request, STAFF_OR_OWNER)?, request.into_inner());
        Ok(Response::new(disbursement::get_visible(&self.pool, &caller, &id).await?.into()))
    }

    async fn list_disbursement_orders(
        &self,
        request: Request<DisbursementPageRequest>,
    ) -> Reply<PaidOrderList> {
        let (caller, query) = (Caller::of(&request, STAFF_OR_OWNER)?, request.into_inner());
        let page = Page::new(query.limit, query.cursor.as_deref())?;
        let found = disbursement::get_visible(&self.pool, &caller, &query.reference).await?;
        Ok(Response::new(orders::page(&self.pool, &found, page).await?))
    }

    async fn get_statement(&self, request: Request<DisbursementPageRequest>) -> Reply<Statement> {
        let (caller, query) = (Caller::of(&request, STAFF_OR_OWNER)?, request.into_inner());
        let page = Page::new(query.limit, query.cursor.as_deref())?;
        let found = disbursement::get_visible(&self.pool, &caller, &query.reference).await?;
        Ok(Response::new(statement::page(&self.pool, found, page).await?))
    }

    async fn list_monthly_fees(
        &self,
        request: Request<ListMonthlyFeesRequest>,
    ) -> Reply<MonthlyFeeList> {
        let (caller, query) = (Caller::of(&request, STAFF_OR_OWNER)?, request.into_inner());
        let page = Page::new(query.limit, query.cursor.as_deref())?;
        let merchant = merchant::scope(self, &caller, query.merchant_reference.as_deref()).await?;
        Ok(Response::new(report::monthly_fees(&self.pool, merchant.map(|m| m.id), page).await?))
    }
}

#[tonic::async_trait]
impl Reports for App {
    async fn get_yearly_report(&self, request: Request<ReportRequest>) -> Reply<Report> {
        totals(self, request, Grouping::Year).await
    }

    async fn get_monthly_report(&self, request: Request<ReportRequest>) -> Reply<Report> {
        totals(self, request, Grouping::Month).await
    }

    async fn get_merchant_report(&self, request: Request<ReportRequest>) -> Reply<Report> {
        totals(self, request, Grouping::Merchant).await
    }

    async fn get_overview(&self, request: Request<Empty>) -> Reply<Overview> {
        Caller::of(&request, STAFF)?;
        Ok(Response::new(overview::get(self, Timestamp::now()).await?))
    }
}

async fn totals(app: &App, request: Request<ReportRequest>, grouping: Grouping) -> Reply<Report> {
    let (caller, query) = (Caller::of(&request, STAFF)?, request.into_inner());
    let period = report::period(query.year, query.month.as_deref())?;
    let merchant = merchant::scope(app, &caller, query.merchant_reference.as_deref()).await?;
    Ok(Response::new(report::totals(&app.pool, grouping, period, merchant.map(|m| m.id)).await?))
}
