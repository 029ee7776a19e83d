//! The commit of work that may need a second person.

use std::sync::atomic::{AtomicBool, Ordering};

use futures::future::BoxFuture;
use serde::de::DeserializeOwned;
use sqlx::PgTransaction;

use super::{
    Approvals, Kind, Proposal, Status,
    decision::{self, Decision},
    store,
};
use crate::{Error, Result, error::Refusal, identity::Caller};

pub struct Gate {
    approvals: Approvals,
    requester: Caller,
    request: String,
    /// None while the request is new.
    approval: Option<Decision>,
    has_committed: AtomicBool,
}

impl Gate {
    pub(super) fn asking(approvals: Approvals, requester: Caller, request: String) -> Self {
        Self { approvals, requester, request, approval: None, has_committed: false.into() }
    }

    pub(super) fn approving(approvals: Approvals, approval: Decision) -> Self {
        let (requester, request) = (&approval.stored.requester.0, &approval.stored.request);
        let gate = Self::asking(approvals, requester.clone(), request.clone());
        Self { approval: Some(approval), ..gate }
    }

    /// Who asked. The work is done in that person's name, also on approval.
    pub fn caller(&self) -> &Caller {
        &self.requester
    }

    /// For work that its requester may only ask for. None while the request is new.
    pub fn approver(&self) -> Option<&Caller> {
        self.approval.as_ref().map(|approval| &approval.decider)
    }

    /// What `Approvals::gate` was given. One that only a later release knows is an error.
    pub fn request<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(&self.request).map_err(Error::internal)
    }

    /// Whether a proposal of this kind would be looked at. If not, none need be made.
    pub fn watches(&self, kind: Kind) -> bool {
        self.approval.is_some() || self.approvals.requires(kind)
    }

    /// Commits the work, unless it must wait. Then the work is undone, the request is stored, and
    /// the answer is a refusal that has its `approval_id`.
    ///
    /// `None` is for work that needs no second person.
    pub fn commit<'a>(
        &'a self,
        transaction: PgTransaction<'a>,
        proposal: Option<Proposal>,
    ) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            match &self.approval {
                Some(approval) => self.commit_approved(transaction, approval, proposal).await,
                None => self.commit_or_file(transaction, proposal).await,
            }
        })
    }

    async fn commit_or_file(
        &self,
        transaction: PgTransaction<'_>,
        proposal: Option<Proposal>,
    ) -> Result<()> {
        let kind = proposal.as_ref().and_then(|it| self.approvals.first_required(&it.kinds));
        let (Some(proposal), Some(kind)) = (proposal, kind) else {
            return Ok(transaction.commit().await?);
        };
        transaction.rollback().await?;

        let Self { approvals, requester, request, .. } = self;
        let mut filing = approvals.pool.begin().await?;
        let filed = approvals.file_json(&mut filing, requester, request, kind, &proposal).await?;
        filing.commit().await?;
        let detail = format!(
            "nothing has changed yet: request {} waits for a second person with the {} role",
            filed.id, proposal.role
        );
        Err(Error::from(Refusal {
            approval_id: Some(filed.id),
            replayed: filed.repeated && proposal.request_key.is_some(),
            ..Refusal::by_rule("approval_pending", detail)
        }))
    }

    async fn commit_approved(
        &self,
        mut transaction: PgTransaction<'_>,
        approval: &Decision,
        proposal: Option<Proposal>,
    ) -> Result<()> {
        let Some(proposal) = proposal.filter(|it| it.digest() == approval.stored.digest) else {
            return Err(Refusal::conflict(decision::OUTDATED, decision::SUBJECT_CHANGED).into());
        };
        approval.record(&mut transaction, Status::Approved).await?;
        if proposal.outdates_rivals {
            store::outdate_rivals(&mut transaction, &approval.stored).await?;
        }
        transaction.commit().await?;
        self.has_committed.store(true, Ordering::Release);
        Ok(())
    }

    pub(super) fn has_committed_approval(&self) -> bool {
        self.has_committed.load(Ordering::Acquire)
    }
}
