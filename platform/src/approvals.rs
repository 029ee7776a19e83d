//! Four eyes: requests that take effect only once a second person has approved them.
//!
//! A use case does all of its work, and then commits through a [`Gate`] with a [`Proposal`] of what
//! it changed. If that needs approval, the gate undoes the work and stores the request. To approve
//! it, the service's [`Applier`] runs the same use case again. This time the gate commits, together
//! with the approval, but only if the proposal is still the one that was shown.

mod decision;
mod gate;
mod grpc;
mod kind;
mod proposal;
mod store;

pub use decision::{Applier, Rejecting};
pub use gate::Gate;
pub(crate) use grpc::Inbox;
use jiff::civil::Date;
pub use kind::{Kind, Kinds};
pub use proposal::{Change, Proposal, change, differences};
use proto::common::{Approval, ListOwnApprovalsRequest, approvals_client::ApprovalsClient};
use serde::Serialize;
use serde_json::json;
use sqlx::{PgConnection, PgPool};
pub(crate) use store::FAULTS;
pub use store::outdate;
use strum::{Display, EnumString, VariantNames};
use uuid::Uuid;

use self::store::{Filter, Stored};
use crate::{
    Error, Result, audit,
    error::Refusal,
    events,
    grpc::Upstream,
    identity::{Caller, DISBURSEMENT_SVC},
    page::Page,
};

/// How many of each service's requests `waiting_through` names.
const MAX_NAMED: u32 = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString, VariantNames, sqlx::Type)]
#[strum(serialize_all = "lowercase")]
#[sqlx(type_name = "text", rename_all = "lowercase")]
pub enum Status {
    Pending,
    Approved,
    Rejected,
    /// What it would change has changed since.
    Outdated,
}

/// What needs a second person, and where one service keeps such requests. Cheap to clone.
#[derive(Clone)]
pub struct Approvals {
    service: &'static str,
    pool: PgPool,
    required: Kinds,
}

/// A request that is stored, and waits.
#[derive(Debug, Clone, Copy)]
pub struct Filed {
    pub id: Uuid,
    /// The same request was waiting already.
    pub repeated: bool,
}

impl Approvals {
    pub fn new(service: &'static str, pool: PgPool, required: Kinds) -> Self {
        Self { service, pool, required }
    }

    pub fn requires(&self, kind: Kind) -> bool {
        self.required.contains(kind)
    }

    /// The first of `kinds` that needs a second person.
    pub fn first_required(&self, kinds: &[Kind]) -> Option<Kind> {
        kinds.iter().copied().find(|&kind| self.requires(kind))
    }

    /// The gate for a new request. The service's `Applier` is given `request` back on approval.
    pub fn gate(&self, requester: &Caller, request: &impl Serialize) -> Result<Gate> {
        Ok(Gate::asking(self.clone(), requester.clone(), to_json(request)?))
    }

    /// Stores a request in the caller's own transaction, whatever `REMIT_APPROVALS` says. It is for
    /// work that goes ahead in part, as when a bank file is made and only its download waits.
    pub async fn file(
        &self,
        transaction: &mut PgConnection,
        requester: &Caller,
        request: &(impl Serialize + Sync),
        kind: Kind,
        proposal: &Proposal,
    ) -> Result<Filed> {
        self.file_json(transaction, requester, &to_json(request)?, kind, proposal).await
    }

    /// The latest requests of one action for one subject, newest first.
    pub async fn latest(
        &self,
        db: &mut PgConnection,
        action: &str,
        subject: &str,
        count: i64,
    ) -> Result<Vec<Approval>> {
        let rows = store::latest(db, action, subject, count).await?;
        Ok(rows.into_iter().map(|stored| stored.into_wire(self.service)).collect())
    }

    async fn file_json(
        &self,
        transaction: &mut PgConnection,
        requester: &Caller,
        request: &str,
        kind: Kind,
        proposal: &Proposal,
    ) -> Result<Filed> {
        store::take_turn(transaction).await?;
        if let Some(id) = earlier(transaction, requester, request, proposal).await? {
            return Ok(Filed { id, repeated: true });
        }
        let stored = store::insert(transaction, requester, request, kind, proposal).await?;
        audit::Entry::new("approval.requested", stored.id)
            .detail(stored.summary.clone())
            .after(&stored.for_audit_log())
            .record(transaction, requester)
            .await?;
        let id = stored.id;
        // A receiver is told that something waits, and no account number.
        let event = Approval { changes: Vec::new(), ..stored.into_wire(self.service) };
        events::emit(transaction, "approval.requested", &event).await?;
        Ok(Filed { id, repeated: false })
    }
}

/// The request that this one repeats, if any.
async fn earlier(
    transaction: &mut PgConnection,
    requester: &Caller,
    request: &str,
    proposal: &Proposal,
) -> Result<Option<Uuid>> {
    let Some(key) = &proposal.request_key else {
        return store::pending_twin(transaction, requester, proposal).await;
    };
    let Some(first) = store::by_request_key(transaction, proposal.action, key).await? else {
        return Ok(None);
    };
    if first.request != request && first.digest != proposal.digest() {
        let detail = format!("this Idempotency-Key was used for another request, {}", first.id);
        return Err(Refusal::by_rule("idempotency_conflict", detail).into());
    }
    // One that is approved was so a moment ago. The next repeat finds what it made.
    if matches!(first.status, Status::Rejected | Status::Outdated) {
        let Stored { id, status, .. } = first;
        let detail = format!(
            "this Idempotency-Key is that of request {id}, which is {status}; to ask again, use a \
             new one"
        );
        return Err(Refusal::conflict("approval_decided", detail).into());
    }
    Ok(Some(first.id))
}

/// For closing a month: the pending requests of disbursement-svc, whose database `pool` is, and of
/// the ledger, that would count for `last_day` or an earlier one.
pub async fn waiting_through(
    pool: &PgPool,
    ledger: Upstream,
    last_day: Date,
) -> Result<Vec<Approval>> {
    let filter =
        Filter { status: Some(Status::Pending), through: Some(last_day), ..Filter::default() };
    let own = store::page(pool, &filter, &Page::new(Some(MAX_NAMED), None)?).await?;
    let mut waiting: Vec<Approval> =
        own.into_iter().map(|stored| stored.into_wire(DISBURSEMENT_SVC)).collect();
    let request = ListOwnApprovalsRequest {
        status: Some(Status::Pending.to_string()),
        through: Some(last_day.to_string()),
        limit: Some(MAX_NAMED),
        ..ListOwnApprovalsRequest::default()
    };
    waiting.extend(ApprovalsClient::new(ledger).list_approvals(request).await?.into_inner().data);
    Ok(waiting)
}

fn to_json(request: &impl Serialize) -> Result<String> {
    serde_json::to_string(request).map_err(Error::internal)
}

impl Stored {
    fn for_audit_log(&self) -> serde_json::Value {
        json!({
            "status": self.status.to_string(),
            "kind": self.kind,
            "action": self.action,
            "subject": self.subject,
            "requested_by": self.requested_by,
            "decided_by": self.decided_by,
            "note": self.note,
        })
    }

    fn into_wire(self, service: &str) -> Approval {
        Approval {
            id: self.id.to_string(),
            status: self.status.to_string(),
            kind: self.kind,
            action: self.action,
            subject: self.subject,
            summary: self.summary,
            role: self.role,
            date: self.day.to_string(),
            requested_by: self.requested_by,
            requester_counts_as: self.requester_names,
            requested_at: self.requested_at.to_string(),
            decided_by: self.decided_by,
            decided_at: self.decided_at.map(|at| at.to_string()),
            note: self.note,
            may_approve: None,
            change_count: self.change_count.unsigned_abs(),
            changes: self.changes.0,
            service: service.to_owned(),
            sequence: self.sequence,
        }
    }
}
