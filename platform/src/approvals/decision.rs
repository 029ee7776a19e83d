//! Approving and rejecting.

use serde::de::DeserializeOwned;
use sqlx::{PgConnection, PgPool};
use tonic::Code;

use super::{
    Approvals, Gate, Status,
    store::{self, Stored},
};
use crate::{
    Error, Result, audit,
    error::Refusal,
    identity::{Caller, Person, Role},
};

pub const OUTDATED: &str = "approval_outdated";
pub const SUBJECT_CHANGED: &str = "its subject has changed since it was asked for";

/// A service's own part in deciding its requests.
#[tonic::async_trait]
pub trait Applier: Send + Sync {
    /// Does the work of `gate.request()` again, and commits it through the gate. It may find the
    /// work done, by another approver: it then refuses, or returns without a commit.
    async fn apply(&self, gate: &Gate) -> Result<()>;

    /// Records a rejection. Most requests have left nothing that must be undone with it.
    async fn reject(&self, rejecting: &Rejecting) -> Result<()> {
        rejecting.commit_alone().await
    }
}

/// One person's word on a request, not yet recorded.
pub struct Decision {
    pub stored: Stored,
    pub decider: Caller,
    pub note: Option<String>,
}

impl Decision {
    /// Of two that race, the second waits here for the first's commit, and is then refused.
    pub async fn record(&self, transaction: &mut PgConnection, status: Status) -> Result<()> {
        let Some(decided) = store::decide(transaction, self, status).await? else {
            return Err(not_pending(&store::get(transaction, self.stored.id).await?).into());
        };
        let action =
            if status == Status::Approved { "approval.approved" } else { "approval.rejected" };
        let (requester, decider) = (&decided.requested_by, &self.decider.subject);
        audit::Entry::new(action, decided.id)
            .detail(format!("{}: asked by {requester}, {status} by {decider}", decided.summary))
            .before(&self.stored.for_audit_log())
            .after(&decided.for_audit_log())
            .record(transaction, &self.decider)
            .await
    }
}

/// A rejection that is allowed, and not yet recorded.
pub struct Rejecting {
    pool: PgPool,
    decision: Decision,
}

impl Rejecting {
    pub fn rejecter(&self) -> &Caller {
        &self.decision.decider
    }

    pub fn request<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(&self.decision.stored.request).map_err(Error::internal)
    }

    /// Call it in the transaction that undoes what the request has left.
    pub async fn record(&self, transaction: &mut PgConnection) -> Result<()> {
        self.decision.record(transaction, Status::Rejected).await
    }

    pub async fn commit_alone(&self) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        self.record(&mut transaction).await?;
        Ok(transaction.commit().await?)
    }
}

pub async fn approve(
    approvals: &Approvals,
    applier: &dyn Applier,
    approval: Decision,
) -> Result<()> {
    check_may_approve(&approval.stored, &approval.decider)?;
    let id = approval.stored.id;
    let gate = Gate::approving(approvals.clone(), approval);
    let outcome = applier.apply(&gate).await;
    if gate.has_committed_approval() {
        return Ok(());
    }
    // The same request passed when it was made. So if it is refused now, or finds nothing left to
    // do, then something has changed. That may be another approver's commit.
    let why = match outcome {
        Ok(()) => SUBJECT_CHANGED.to_owned(),
        Err(Error::Refused(refusal)) if is_lasting(&refusal) => refusal.detail,
        Err(error) => return Err(error),
    };
    let mut connection = approvals.pool.acquire().await?;
    store::outdate(&mut connection, id, &why).await?;
    Err(not_pending(&store::get(&mut connection, id).await?).into())
}

/// The requester may reject too, which withdraws the request.
pub async fn reject(
    approvals: &Approvals,
    applier: &dyn Applier,
    decision: Decision,
) -> Result<()> {
    let Decision { stored, decider, .. } = &decision;
    if !is_requester(stored, decider) {
        check_role(stored, decider)?;
    }
    if !matches!(stored.status, Status::Pending | Status::Outdated) {
        return Err(not_pending(stored).into());
    }
    applier.reject(&Rejecting { pool: approvals.pool.clone(), decision }).await
}

pub fn check_may_approve(stored: &Stored, approver: &Caller) -> Result<(), Refusal> {
    check_role(stored, approver)?;
    if is_requester(stored, approver) {
        let detail = format!(
            "a second person must approve this, and you count as {}, who asked for it",
            stored.requested_by
        );
        return Err(Refusal::forbidden("same_person", detail));
    }
    if stored.status != Status::Pending {
        return Err(not_pending(stored));
    }
    Ok(())
}

fn check_role(stored: &Stored, decider: &Caller) -> Result<(), Refusal> {
    if decider.role != Role::Admin && decider.role.as_str() != stored.role {
        let detail = format!("deciding this request needs the {} role", stored.role);
        return Err(Refusal::forbidden("forbidden", detail));
    }
    Ok(())
}

fn is_requester(stored: &Stored, caller: &Caller) -> bool {
    caller.person().is_same_as(&Person::from_names(stored.requester_names.clone()))
}

fn is_lasting(refusal: &Refusal) -> bool {
    !matches!(refusal.kind, Code::Unavailable | Code::ResourceExhausted | Code::Internal)
}

fn not_pending(stored: &Stored) -> Refusal {
    let Stored { id, status, decided_by, note, .. } = stored;
    match decided_by {
        Some(decider) => {
            let detail = format!("request {id} was already {status} by {decider}");
            Refusal::conflict("approval_decided", detail)
        }
        None => {
            let why = note.as_deref().unwrap_or(SUBJECT_CHANGED);
            Refusal::conflict(OUTDATED, format!("request {id} must be asked again: {why}"))
        }
    }
}
