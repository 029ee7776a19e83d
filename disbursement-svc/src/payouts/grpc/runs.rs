//! The gRPC service for runs.

use jiff::Timestamp;
use platform::{Error, identity::Caller, input, page::Page};
use proto::{
    common::RecordId,
    disbursement::{ListRunsRequest, Run, RunList, StartRunRequest, runs_server::Runs},
};
use tonic::{Request, Response};

use crate::{
    access::{Reply, STAFF},
    database, merchants,
    payouts::runs::{self, Runner, summary},
    rejection::Rejection,
};

#[tonic::async_trait]
impl Runs for Runner {
    async fn start_run(&self, request: Request<StartRunRequest>) -> Reply<Run> {
        let caller = Caller::of(&request, STAFF)?;
        let asked = request.into_inner();
        let through = input::date("through", &asked.through)?;
        // An empty reference is unknown, and never a run for everyone.
        let merchant = match &asked.merchant_reference {
            Some(reference) => Some(merchants::get(&self.pool, reference).await?),
            None => None,
        };
        let actor = Caller::clone(&caller);
        // An empty digest fits no preview, and never lifts the check.
        let (backfill, digest) = (asked.backfill(), asked.digest.clone());
        let request = runs::Request { through, backfill, merchant, actor, digest };
        let run = if asked.dry_run() {
            runs::dry(self, &request, Timestamp::now()).await?
        } else {
            runs::manual(self, &request, Timestamp::now()).await?
        };
        Ok(Response::new(run))
    }

    async fn get_run(&self, request: Request<RecordId>) -> Reply<Run> {
        Caller::of(&request, STAFF)?;
        let RecordId { id } = request.into_inner();
        let id = id.parse().map_err(|_| Error::from(Rejection::UnknownRun(id)))?;
        let mut snapshot = database::begin_snapshot_by_index(&self.pool).await?;
        Ok(Response::new(summary::get(&mut snapshot, id).await?))
    }

    async fn list_runs(&self, request: Request<ListRunsRequest>) -> Reply<RunList> {
        Caller::of(&request, STAFF)?;
        let query = request.into_inner();
        let page = Page::new(query.limit, query.cursor.as_deref())?;
        let mut snapshot = database::begin_snapshot_by_index(&self.pool).await?;
        Ok(Response::new(summary::list(&mut snapshot, page, query.newest_first()).await?))
    }
}
