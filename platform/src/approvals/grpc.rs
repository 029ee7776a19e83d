//! The gRPC service for one service's requests. The gateway lists all of them together.

use std::{str::FromStr, sync::Arc};

use proto::common::{
    Approval, ApprovalDecision, ApprovalList, ListOwnApprovalsRequest, RecordId, approvals_server,
};
use strum::VariantNames;
use tonic::{Request, Response};

use super::{
    Applier, Approvals, Kind,
    decision::{self, Decision},
    store::{self, Filter, Stored},
};
use crate::{
    Error, Result,
    error::Refusal,
    identity::{Caller, Role},
    input::{self, quoted},
    page::Page,
};

const MAX_NOTE_CHARS: usize = 500;

type Reply<T> = Result<Response<T>, tonic::Status>;

pub(crate) struct Inbox {
    pub approvals: Approvals,
    /// None in a service that makes no request wait.
    pub applier: Option<Arc<dyn Applier>>,
}

impl Inbox {
    async fn find(&self, caller: &Caller, id: &str) -> Result<Stored> {
        let id = id.parse().map_err(|_| store::unknown(id))?;
        let stored = store::get(&mut *self.approvals.pool.acquire().await?, id).await?;
        if hidden_from(caller).is_some_and(|kind| kind.to_string() == stored.kind) {
            let detail = format!("the {} role may not see or decide this request", caller.role);
            return Err(Refusal::forbidden("forbidden", detail).into());
        }
        Ok(stored)
    }

    async fn decision(&self, decider: &Caller, request: &ApprovalDecision) -> Result<Decision> {
        let note = input::text("note", request.note().trim(), MAX_NOTE_CHARS)?;
        Ok(Decision {
            stored: self.find(decider, &request.id).await?,
            decider: decider.clone(),
            note: Some(note.to_owned()).filter(|note| !note.is_empty()),
        })
    }

    fn applier(&self) -> Result<&dyn Applier> {
        self.applier.as_deref().ok_or_else(|| Error::internal("this service applies no requests"))
    }

    fn shown_to(&self, caller: &Caller, stored: Stored) -> Approval {
        let may_approve = Some(decision::check_may_approve(&stored, caller).is_ok());
        Approval { may_approve, ..stored.into_wire(self.approvals.service) }
    }

    async fn reply(&self, caller: &Caller, id: &str) -> Reply<Approval> {
        Ok(Response::new(self.shown_to(caller, self.find(caller, id).await?)))
    }
}

#[tonic::async_trait]
impl approvals_server::Approvals for Inbox {
    async fn list_approvals(
        &self,
        request: Request<ListOwnApprovalsRequest>,
    ) -> Reply<ApprovalList> {
        // disbursement-svc asks before it closes a month.
        let caller = Caller::of(&request, &[Role::Operator, Role::Service])?;
        let query = request.into_inner();
        let page = Page::new(query.limit, query.cursor.as_deref())?;
        let filter = Filter {
            status: word("status", query.status.as_deref())?,
            kind: word("kind", query.kind.as_deref())?,
            hidden: hidden_from(&caller),
            through: query.through.map(|day| input::date("through", &day)).transpose()?,
            newest_first: query.newest_first,
        };
        let pool = &self.approvals.pool;
        let mut rows = store::page(pool, &filter, &page).await?;
        let next_cursor = page.finish(&mut rows, |stored| stored.sequence);
        Ok(Response::new(ApprovalList {
            data: rows.into_iter().map(|stored| self.shown_to(&caller, stored)).collect(),
            next_cursor,
            pending: store::count_pending(pool, filter.hidden).await?.unsigned_abs(),
        }))
    }

    async fn get_approval(&self, request: Request<RecordId>) -> Reply<Approval> {
        let caller = Caller::of(&request, &[Role::Operator])?;
        self.reply(&caller, &request.get_ref().id).await
    }

    async fn approve(&self, request: Request<ApprovalDecision>) -> Reply<Approval> {
        let caller = Caller::of(&request, &[Role::Operator])?;
        let approval = self.decision(&caller, request.get_ref()).await?;
        decision::approve(&self.approvals, self.applier()?, approval).await?;
        self.reply(&caller, &request.get_ref().id).await
    }

    async fn reject(&self, request: Request<ApprovalDecision>) -> Reply<Approval> {
        let caller = Caller::of(&request, &[Role::Operator])?;
        let rejection = self.decision(&caller, request.get_ref()).await?;
        decision::reject(&self.approvals, self.applier()?, rejection).await?;
        self.reply(&caller, &request.get_ref().id).await
    }
}

/// Whoever may not list keys is not shown the requests for them.
fn hidden_from(caller: &Caller) -> Option<Kind> {
    (!caller.role.reads_everything()).then_some(Kind::Keys)
}

fn word<T: FromStr + VariantNames>(field: &str, given: Option<&str>) -> Result<Option<T>, Refusal> {
    let Some(text) = given.filter(|text| !text.is_empty()) else { return Ok(None) };
    text.parse().map(Some).map_err(|_| {
        let detail = format!("{field} {} is not one of {}", quoted(text), T::VARIANTS.join(", "));
        Refusal { code: format!("invalid_{field}").into(), ..Refusal::invalid("", detail) }
    })
}
