use futures::{StreamExt, stream::BoxStream};
use platform::identity::{Caller, DISBURSEMENT_SVC};
use proto::{
    common::Empty,
    payment::{
        LedgerChecks, PostResponse, PostingKeys, PostingList, RefusedPosting,
        postings_server::Postings,
    },
};
use sqlx::PgPool;
use tonic::{Request, Status};

use super::{Reply, book_valid, check_batch_size, reply};
use crate::{ledger::Writer, posting, verify};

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
        let keys: Vec<String> = postings.iter().map(|posting| posting.key.clone()).collect();
        let checked = postings.into_iter().map(posting::instruction);
        let outcomes = book_valid(&self.writer, checked).await?;
        let refused = keys.into_iter().zip(outcomes).filter_map(|(key, outcome)| {
            let refusal = outcome.err()?;
            Some(RefusedPosting { key, code: refusal.code.into(), detail: refusal.detail })
        });
        reply(PostResponse { refused: refused.collect() })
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

    async fn verify_ledger(&self, request: Request<Empty>) -> Reply<LedgerChecks> {
        Caller::require_service(&request, DISBURSEMENT_SVC)?;
        reply(LedgerChecks { checks: verify::ledger(&self.pool).await? })
    }
}
