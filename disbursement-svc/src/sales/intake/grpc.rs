//! The gRPC service that import-svc alone may call.

use std::sync::Arc;

use futures::{StreamExt, TryStreamExt};
use platform::{
    Error, Result,
    approvals::Approvals,
    identity::{Caller, IMPORT_SVC, Role},
    input::today,
};
use proto::{
    common::{Empty, RecordId},
    disbursement::{IntakeRequest, VoidIntakeRequest, intake_server::Intake},
};
use sqlx::PgPool;
use tokio::sync::Semaphore;
use tonic::{Request, Response, Streaming};
use tracing::Instrument;

use super::{Header, answer::Answer, parts::Parts, void};
use crate::{access::Reply, sales::discretion};

/// How many files one replica works on. More wait their turn, which bounds its memory.
const MAX_AT_ONCE: usize = 3;

pub struct IntakeService {
    pool: PgPool,
    approvals: Approvals,
    turns: Arc<Semaphore>,
}

impl IntakeService {
    pub fn new(pool: PgPool, approvals: Approvals) -> Self {
        Self { pool, approvals, turns: Arc::new(Semaphore::new(MAX_AT_ONCE)) }
    }

    async fn take(&self, mut parts: Parts) -> Result<Answer> {
        let turn = self.turns.clone().acquire_owned().await.map_err(Error::internal)?;
        let header = Header::parse(parts.header().await?, today(), self.approvals.clone())?;
        let received = super::receive(&self.pool, &header, parts).await?;
        // A caller that dies now will send the file again, and then finds it stored.
        let (pool, role) = (self.pool.clone(), header.actor.role);
        let storing = async move {
            let _turn = turn;
            super::take(&pool, &header, &received).await
        };
        let answer = tokio::spawn(storing.in_current_span()).await??;
        let told = answer.map_ok(move |mut message| {
            message.notes.iter_mut().for_each(|note| discretion::note(role, note));
            message
        });
        Ok(told.boxed())
    }
}

#[tonic::async_trait]
impl Intake for IntakeService {
    type TakeRowsStream = Answer;

    async fn take_rows(&self, request: Request<Streaming<IntakeRequest>>) -> Reply<Answer> {
        Caller::require_service(&request, IMPORT_SVC)?;
        Ok(Response::new(self.take(Parts::new(request.into_inner())).await?))
    }

    async fn void_intake(&self, request: Request<VoidIntakeRequest>) -> Reply<Empty> {
        Caller::require_service(&request, IMPORT_SVC)?;
        let asked = request.into_inner();
        let actor = match asked.actor.as_str() {
            "" => Caller::service(IMPORT_SVC),
            _ => Caller::new(asked.actor_key_id, Role::Admin, asked.actor),
        };
        void::void(&self.pool, &self.approvals, &actor, &asked.import_id, asked.confirm).await?;
        Ok(Response::new(Empty {}))
    }

    async fn void_orders(&self, request: Request<RecordId>) -> Reply<Empty> {
        let unconfirmed =
            |RecordId { id }| VoidIntakeRequest { import_id: id, ..Default::default() };
        self.void_intake(request.map(unconfirmed)).await
    }
}
