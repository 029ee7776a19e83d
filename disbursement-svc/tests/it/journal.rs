//! Delivery, to a stand-in ledger that notes what it is sent.

use std::sync::{Arc, Mutex};

use disbursement_svc::journal::{self, Journal};
use platform::grpc::Upstream;
use proto::{
    common::Empty,
    payment::{
        LedgerChecks, LegList, PostResponse, PostingKeys, PostingList, PostingTally,
        RefusedPosting, SumJournalEntriesRequest,
        postings_server::{Postings, PostingsServer},
    },
};
use testkit::{Database, eventually};
use tonic::{
    Request, Response, Status,
    transport::{Server, server::TcpIncoming},
};

use crate::harness::Answer;

/// The keys of each call. It refuses the key `7`.
#[derive(Clone, Default)]
struct Calls(Arc<Mutex<Vec<Vec<String>>>>);

#[tonic::async_trait]
impl Postings for Calls {
    type StreamPostingsStream = tokio_stream::Empty<Answer<PostingList>>;

    async fn post(&self, request: Request<PostingList>) -> Answer<Response<PostResponse>> {
        let keys: Vec<_> = request.into_inner().postings.into_iter().map(|p| p.key).collect();
        let refuse = |key: &String| RefusedPosting { key: key.clone(), ..Default::default() };
        let refused = keys.iter().filter(|key| *key == "7").map(refuse).collect();
        self.0.lock().unwrap().push(keys);
        Ok(Response::new(PostResponse { refused }))
    }

    async fn find_postings(&self, _: Request<PostingKeys>) -> Answer<Response<PostingList>> {
        Err(Status::unimplemented("delivery only posts"))
    }

    async fn stream_postings(
        &self,
        _: Request<Empty>,
    ) -> Answer<Response<Self::StreamPostingsStream>> {
        Err(Status::unimplemented("delivery only posts"))
    }

    async fn get_posting_tally(&self, _: Request<Empty>) -> Answer<Response<PostingTally>> {
        Err(Status::unimplemented("delivery only posts"))
    }

    async fn sum_journal_entries(
        &self,
        _: Request<SumJournalEntriesRequest>,
    ) -> Answer<Response<LegList>> {
        Err(Status::unimplemented("delivery only posts"))
    }

    async fn verify_ledger(&self, _: Request<Empty>) -> Answer<Response<LedgerChecks>> {
        Err(Status::unimplemented("delivery only posts"))
    }
}

#[tokio::test]
async fn two_replicas_deliver_interleaved_postings_in_order_and_in_bulk_past_a_refusal() {
    let database = Database::migrated(&disbursement_svc::MIGRATIONS).await;
    let queue = sqlx::raw_sql(
        "insert into merchants (reference, key, code, external_id, email, live_on, frequency,
                                minimum_monthly_fee, minimum_fee_mode, currency)
         values ('shop', 'shop', 'SHOP00000000', '', '', '2023-01-01', 'DAILY', 0, 'record', 'EUR');
         insert into postings (key, kind, effective_date, booked_on, actor, merchant_id, currency,
                               message, legs, traceparent)
         select n, 'disbursement', '2023-01-02', '2023-01-02', '', 1, 'EUR', '', '[]', n % 2
         from generate_series(1, 2500) n",
    );
    queue.execute(&database.pool).await.unwrap();
    let (calls, incoming) =
        (Calls::default(), TcpIncoming::bind(([127, 0, 0, 1], 0).into()).unwrap());
    let ledger = Upstream::new("ledger", &incoming.local_addr().unwrap().to_string());
    tokio::spawn(
        Server::builder().serve_with_incoming(PostingsServer::new(calls.clone()), incoming),
    );
    for _ in 0..2 {
        tokio::spawn(journal::deliver_forever(Journal::new(database.pool.clone(), ledger.clone())));
    }

    let parked = eventually("the queue to empty", async || {
        let left = sqlx::query_as("select key, refusal from postings where posted_at is null");
        let left: Vec<(String, Option<String>)> = left.fetch_all(&database.pool).await.unwrap();
        left.iter().all(|(_, refusal)| refusal.is_some()).then_some(left)
    })
    .await;
    assert_eq!(parked.iter().map(|(key, _)| key).collect::<Vec<_>>(), ["7"]);
    let calls = calls.0.lock().unwrap();
    assert_eq!(calls.iter().map(Vec::len).collect::<Vec<_>>(), [1000, 1000, 500]);
    assert!(calls.concat().into_iter().eq((1..=2500).map(|n| n.to_string())));
}
