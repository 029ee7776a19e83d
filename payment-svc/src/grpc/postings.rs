use futures::{StreamExt, stream::BoxStream};
use platform::{
    identity::{Caller, DISBURSEMENT_SVC},
    input,
};
use proto::{
    common::Empty,
    payment::{
        LedgerChecks, Leg, LegList, PostResponse, PostingKeys, PostingList, PostingTally,
        SumJournalEntriesRequest, postings_server::Postings,
    },
};
use sqlx::PgPool;
use tonic::{Request, Status};

use super::{Reply, check_batch_size, reply};
use crate::{account::AccountId, journal, ledger::Writer, posting, verify};

pub struct PostingsApi {
    pub pool: PgPool,
    pub writer: Writer,
}

#[tonic::async_trait]
impl Postings for PostingsApi {
    async fn post(&self, request: Request<PostingList>) -> Reply<PostResponse> {
        Caller::require_service(&request, DISBURSEMENT_SVC)?;
        let postings = request.into_inner().postings;
        check_batch_size("postings", postings.len())?;
        reply(PostResponse { refused: posting::post(&self.pool, &self.writer, postings).await? })
    }

    async fn find_postings(&self, request: Request<PostingKeys>) -> Reply<PostingList> {
        Caller::require_service(&request, DISBURSEMENT_SVC)?;
        let keys = &request.get_ref().keys;
        check_batch_size("keys", keys.len())?;
        reply(PostingList { postings: posting::store::find(&self.pool, keys).await? })
    }

    type StreamPostingsStream = BoxStream<'static, Result<PostingList, Status>>;

    async fn stream_postings(&self, request: Request<Empty>) -> Reply<Self::StreamPostingsStream> {
        Caller::require_service(&request, DISBURSEMENT_SVC)?;
        let pages = posting::store::all(self.pool.clone());
        reply(pages.map(|page| Ok(PostingList { postings: page? })).boxed())
    }

    async fn get_posting_tally(&self, request: Request<Empty>) -> Reply<PostingTally> {
        Caller::require_service(&request, DISBURSEMENT_SVC)?;
        reply(posting::store::tally(&self.pool).await?)
    }

    async fn sum_journal_entries(
        &self,
        request: Request<SumJournalEntriesRequest>,
    ) -> Reply<LegList> {
        Caller::require_service(&request, DISBURSEMENT_SVC)?;
        let query = request.into_inner();
        let account = AccountId::internal("account_id", &query.account_id)?;
        let currency = input::currency("currency", &query.currency)?;
        let through = input::date("through", &query.through)?;
        let sums = journal::store::sum_entries(&self.pool, &account, currency, through).await?;
        let leg =
            |(category, change)| Leg { account_id: query.account_id.clone(), category, change };
        reply(LegList { legs: sums.into_iter().map(leg).collect() })
    }

    async fn verify_ledger(&self, request: Request<Empty>) -> Reply<LedgerChecks> {
        Caller::require_service(&request, DISBURSEMENT_SVC)?;
        reply(LedgerChecks { checks: verify::ledger(&self.pool).await? })
    }
}
