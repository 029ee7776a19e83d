//! The `Seals` calls, which every service serves for its own database.

use proto::common::{
    AcceptRepairRequest, AcceptedRepair, ChainHead, Empty, SealReport, SealReportRequest,
    seals_server::Seals,
};
use sqlx::PgPool;
use tonic::{Request, Response, Status};

use super::{Sealing, repair, sealer, store::chain, verify};
use crate::{
    Result,
    digest::database_of,
    identity::{Caller, Role},
};

/// The hash chain of one service.
#[derive(Clone)]
pub struct Chain {
    service: &'static str,
    pool: PgPool,
    sealing: Sealing,
}

impl Chain {
    pub(crate) fn new(service: &'static str, pool: PgPool, sealing: Sealing) -> Self {
        Self { service, pool, sealing }
    }

    /// Seals all that is committed, and gives the end of the chain.
    pub async fn head(&self) -> Result<ChainHead> {
        sealer::seal_all(&self.pool).await?;
        let (seal, hash) = chain::head(&self.pool).await?.unwrap_or_default();
        Ok(ChainHead { seal, hash: hash.into(), key_mark: self.sealing.key.mark().into() })
    }

    /// `since` is the seal at which a digest was made.
    pub async fn report(&self, since: Option<i64>) -> Result<SealReport> {
        verify::report(&self.pool, &self.sealing, database_of(self.service), since).await
    }
}

#[tonic::async_trait]
impl Seals for Chain {
    async fn get_chain_head(&self, request: Request<Empty>) -> Result<Response<ChainHead>, Status> {
        Caller::of(&request, &[Role::Operator, Role::Service])?;
        Ok(Response::new(self.head().await?))
    }

    async fn get_seal_report(
        &self,
        request: Request<SealReportRequest>,
    ) -> Result<Response<SealReport>, Status> {
        Caller::of(&request, &[Role::Operator, Role::Service])?;
        Ok(Response::new(self.report(request.get_ref().since).await?))
    }

    async fn accept_repair(
        &self,
        request: Request<AcceptRepairRequest>,
    ) -> Result<Response<AcceptedRepair>, Status> {
        let caller = Caller::admin(&request)?;
        let accepted = repair::accept(&self.pool, &self.sealing, &caller, request.get_ref());
        Ok(Response::new(accepted.await?))
    }
}
