//! Months over gRPC.

use platform::{Error, error::Refusal, identity::Caller, page::Page};
use proto::disbursement::{
    ListPeriodsRequest, PeriodChange, PeriodList, PeriodRequest, periods_server::Periods,
};
use tonic::{Request, Response};

use super::{Closer, close, reopen, shown, store};
use crate::{
    access::{Reply, STAFF},
    books::reports,
};

fn checked(request: PeriodRequest) -> Result<super::Request, Refusal> {
    let month = reports::month("month", &request.month)?;
    Ok(super::Request { month, is_dry_run: request.dry_run(), is_confirmed: request.confirm() })
}

#[tonic::async_trait]
impl Periods for Closer {
    async fn close_period(&self, request: Request<PeriodRequest>) -> Reply<PeriodChange> {
        let caller = Caller::admin(&request)?;
        Ok(Response::new(close::close(self, &caller, checked(request.into_inner())?).await?))
    }

    async fn reopen_period(&self, request: Request<PeriodRequest>) -> Reply<PeriodChange> {
        let caller = Caller::admin(&request)?;
        Ok(Response::new(reopen::reopen(self, &caller, checked(request.into_inner())?).await?))
    }

    async fn list_periods(&self, request: Request<ListPeriodsRequest>) -> Reply<PeriodList> {
        Caller::of(&request, STAFF)?;
        let query = request.into_inner();
        let page = Page::new(query.limit, query.cursor.as_deref())?;
        let mut connection = self.pool.acquire().await.map_err(Error::from)?;
        let mut periods = store::page(&mut connection, &page, query.newest_first()).await?;
        let next_cursor = page.finish(&mut periods, |period| *period.month);
        Ok(Response::new(PeriodList { data: shown(&mut connection, periods).await?, next_cursor }))
    }
}
