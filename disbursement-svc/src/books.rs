//! Closing months, invoices, reports, and the overview of where payouts stand.

pub mod accounting;
mod balances;
pub(crate) mod checklist;
pub(crate) mod company;
mod cover;
pub mod invoices;
mod overview;
pub mod periods;
mod receivables;
mod rendering;
mod reports;
mod revenue;
pub(crate) mod search;
mod sellers;
mod statement_pdf;
mod store;
mod upcoming;
mod vat_report;

use jiff::Timestamp;
use platform::{identity::Caller, page::Page};
use proto::{
    common::Empty,
    disbursement::{
        MerchantReport, MerchantReportRequest, Overview, Report, ReportRequest,
        reports_server::Reports,
    },
};
use sqlx::PgPool;
use tonic::{Request, Response};

use self::reports::Grouping;
use crate::{
    access::{Reply, STAFF},
    merchants,
    payouts::schedule::DailyRun,
};

pub struct ReportsService {
    pub pool: PgPool,
    pub daily_run: Option<DailyRun>,
}

#[tonic::async_trait]
impl Reports for ReportsService {
    async fn get_yearly_report(&self, request: Request<ReportRequest>) -> Reply<Report> {
        self.report(request, Grouping::Year).await
    }

    async fn get_monthly_report(&self, request: Request<ReportRequest>) -> Reply<Report> {
        self.report(request, Grouping::Month).await
    }

    async fn get_merchant_report(&self, request: Request<ReportRequest>) -> Reply<Report> {
        self.report(request, Grouping::Merchant).await
    }

    async fn list_merchant_report(
        &self,
        request: Request<MerchantReportRequest>,
    ) -> Reply<MerchantReport> {
        let caller = Caller::of(&request, STAFF)?;
        let query = request.into_inner();
        let period = reports::period(query.year, query.month.as_deref())?;
        let page = Page::new(query.limit, query.cursor.as_deref())?;
        let reference = query.merchant_reference.as_deref();
        let merchant = merchants::scope(&self.pool, &caller, reference).await?;
        let merchant_id = merchant.map(|merchant| merchant.id);
        Ok(Response::new(reports::by_merchant(&self.pool, period, merchant_id, page).await?))
    }

    async fn get_overview(&self, request: Request<Empty>) -> Reply<Overview> {
        Caller::of(&request, STAFF)?;
        Ok(Response::new(overview::get(&self.pool, self.daily_run, Timestamp::now()).await?))
    }
}

impl ReportsService {
    async fn report(&self, request: Request<ReportRequest>, grouping: Grouping) -> Reply<Report> {
        let caller = Caller::of(&request, STAFF)?;
        let query = request.into_inner();
        let period = reports::period(query.year, query.month.as_deref())?;
        let reference = query.merchant_reference.as_deref();
        let merchant = merchants::scope(&self.pool, &caller, reference).await?;
        let merchant_id = merchant.map(|merchant| merchant.id);
        Ok(Response::new(reports::totals(&self.pool, grouping, period, merchant_id).await?))
    }
}
