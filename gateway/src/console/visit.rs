//! One request for a page: who asks, at which address, and what went wrong on the way.

use std::sync::{Arc, OnceLock};

use askama::Template;
use axum::extract::FromRequestParts;
use http::{StatusCode, Uri, request::Parts};
use platform::identity::Role;
use tonic::{Code, Status};
use url::form_urlencoded;

use super::{
    Page,
    failure::Failure,
    link,
    notice::Notice,
    render,
    sections::{Section, sections},
};
use crate::{Problem, Session};

const CURSOR: &str = "cursor";

type Answer<T> = Result<tonic::Response<T>, Status>;

#[derive(Clone)]
pub struct Visit {
    session: Session,
    uri: Uri,
    /// The first thing that failed without stopping the page. It is shown under the heading.
    failure: Arc<OnceLock<Failure>>,
}

impl<S: Sync> FromRequestParts<S> for Visit {
    type Rejection = Problem;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self, Problem> {
        request.extensions.remove().ok_or_else(|| Problem::internal("a page is outside the door"))
    }
}

impl Visit {
    pub fn new(session: Session, uri: Uri) -> Self {
        Self { session, uri, failure: Arc::default() }
    }

    pub fn role(&self) -> Role {
        self.session.identity.role
    }

    pub fn subject(&self) -> &str {
        &self.session.identity.subject
    }

    /// Whether the API would let this visitor call the named operation.
    pub fn may(&self, operation: &str) -> bool {
        self.session.may(operation)
    }

    pub fn may_search(&self) -> bool {
        ["list_merchants", "get_order", "get_disbursement"].into_iter().any(|it| self.may(it))
    }

    /// The session to call an operation with, or a 403. Its pass is fresh, even after a long run.
    pub async fn permit(&self, operation: &str) -> Result<Session, Problem> {
        self.session.require(operation)?;
        self.session.renewed().await
    }

    /// The session for a part of a page that is left out where its operation is not allowed.
    pub fn session_if(&self, operation: &str) -> Option<&Session> {
        self.may(operation).then_some(&self.session)
    }

    pub fn sections(&self) -> Vec<Section> {
        sections(&self.session, self.uri.path())
    }

    /// For a form or a lesser part of a page: a refusal is shown on the page, and does not stop it.
    pub fn attempt<T>(&self, answer: Answer<T>) -> Option<T> {
        self.note(answer.map(tonic::Response::into_inner).map_err(Problem::from))
    }

    /// As `attempt`, for work that is more than one call.
    pub fn note<T>(&self, outcome: Result<T, Problem>) -> Option<T> {
        outcome.map_err(|problem| self.failure.get_or_init(|| problem.into())).ok()
    }

    /// For a list: a bad filter is shown beside the filters, and any other refusal stops the page.
    pub fn listing<T: Default>(&self, answer: Answer<T>) -> Result<T, Problem> {
        match answer {
            Err(status) if !matches!(status.code(), Code::InvalidArgument | Code::NotFound) => {
                Err(status.into())
            }
            answer => Ok(self.attempt(answer).unwrap_or_default()),
        }
    }

    /// This visit, with `failure` in place of any earlier one.
    pub fn failed(&self, failure: Failure) -> Self {
        Self { failure: Arc::new(failure.into()), ..self.clone() }
    }

    pub fn failure(&self) -> Option<&Failure> {
        self.failure.get()
    }

    pub fn notice(&self) -> Option<&'static str> {
        Notice::in_query(self.uri.query()?).filter(|_| self.failure().is_none()).map(Notice::text)
    }

    pub fn show(&self, page: impl Template) -> Page {
        render(self.failure().map_or(StatusCode::OK, |failure| failure.status), page)
    }

    pub fn cursor(&self) -> Option<String> {
        self.query().find(|(name, _)| name == CURSOR).map(|(_, cursor)| cursor.into_owned())
    }

    pub fn is_past_first_page(&self) -> bool {
        self.cursor().is_some()
    }

    pub fn first_page(&self) -> String {
        self.same_query_at(self.uri.path())
    }

    /// Another address with this page's filters.
    pub fn same_query_at(&self, path: &str) -> String {
        link::with_query(path, &self.query().filter(|(name, _)| name != CURSOR).collect::<Vec<_>>())
    }

    /// This address with one parameter set.
    pub fn with_query(&self, name: &str, value: &str) -> String {
        let others = self.query().filter(|(other, _)| other != name);
        let query: Vec<_> = others.chain([(name.into(), value.into())]).collect();
        link::with_query(self.uri.path(), &query)
    }

    fn query(&self) -> form_urlencoded::Parse<'_> {
        form_urlencoded::parse(self.uri.query().unwrap_or_default().as_bytes())
    }
}
