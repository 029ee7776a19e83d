//! One request for a page: who asks, at which address, and what went wrong on the way.

mod forms;

use std::sync::{Arc, OnceLock};

use askama::Template;
use axum::extract::Query;
use bytes::Bytes;
use futures::{FutureExt, future::BoxFuture};
use http::{StatusCode, Uri};
use platform::identity::Role;
use prost::Message;
use proto::{
    common::{Chunk, RecordId},
    rpc::{Method, Rpc, Streamed},
};
use serde::de::DeserializeOwned;
use url::form_urlencoded;

use super::{
    Page,
    failure::Failure,
    go_to_waiting, link,
    notice::Notice,
    render,
    routing::invalid_form,
    sections::{Section, sections},
};
use crate::{
    Problem, Session,
    api::{self, Operation, rows::List},
    grpc,
    streaming::Pieces,
};

const CURSOR: &str = "cursor";

#[derive(Clone)]
pub struct Context {
    /// The values of the `{parameters}` in the page's path.
    pub parameters: Vec<String>,
    /// The form that was sent, if one was.
    pub form: Option<Bytes>,
    /// The scheme and host that the browser sent it from. Empty if it did not say.
    pub origin: String,
    session: Session,
    uri: Uri,
    /// The first thing that failed without stopping the page. It is shown under the heading.
    failure: Arc<OnceLock<Failure>>,
}

impl Context {
    pub fn new(session: Session, uri: Uri) -> Self {
        Self {
            parameters: Vec::new(),
            form: None,
            origin: String::new(),
            session,
            uri,
            failure: Arc::default(),
        }
    }

    /// The id or reference in the page's path.
    pub fn id(&self) -> String {
        self.parameters.first().cloned().unwrap_or_default()
    }

    pub fn record_id(&self) -> RecordId {
        RecordId { id: self.id() }
    }

    pub fn query<T: DeserializeOwned>(&self) -> Result<T, Problem> {
        let query = Query::try_from_uri(&self.uri);
        query.map(|Query(query)| query).map_err(|error| invalid_form(error.body_text()))
    }

    pub fn form<T: DeserializeOwned>(&self) -> Result<T, Problem> {
        serde_urlencoded::from_bytes(self.form.as_deref().unwrap_or_default()).map_err(invalid_form)
    }

    pub fn role(&self) -> Role {
        self.session.identity.role
    }

    pub fn subject(&self) -> &str {
        &self.session.identity.subject
    }

    /// Whether the API would let this person call the named operation.
    pub fn may(&self, operation: &str) -> bool {
        self.session.may(operation)
    }

    pub fn may_search(&self) -> bool {
        self.may("list_merchants") || self.may("search")
    }

    /// The session to call an operation with, or a 403. Its pass is fresh, even after a long run.
    pub async fn permit(&self, operation: &str) -> Result<Session, Problem> {
        self.session.require(operation)?;
        self.session.renewed().await
    }

    /// Makes the call, if an operation that this person may use makes it. Otherwise it is a 403.
    pub async fn call<Input: Message, Output: Message + Default>(
        &self,
        rpc: Rpc<Input, Output>,
        request: Input,
    ) -> Result<Output, Problem> {
        grpc::decode(self.call_encoded(rpc.method, request.encode_to_vec()).await?)
    }

    fn call_encoded(
        &self,
        method: Method,
        request: Vec<u8>,
    ) -> BoxFuture<'_, Result<Bytes, Problem>> {
        async move { self.session_for(method).await?.call_encoded(method, request).await }.boxed()
    }

    /// As `call`, for a file that a service sends.
    pub async fn download<Input: Message>(
        &self,
        rpc: Rpc<Input, Streamed<Chunk>>,
        request: Input,
    ) -> Result<Pieces<Chunk>, Problem> {
        self.session_for(rpc.method).await?.download(rpc, request).await
    }

    /// Every page of a list, as a CSV file.
    pub fn csv<Input: Message, Output>(
        &self,
        filename: &str,
        rpc: Rpc<Input, Output>,
        request: Input,
    ) -> BoxFuture<'_, Page> {
        self.csv_encoded(filename.to_owned(), rpc.method, request.encode_to_vec())
    }

    fn csv_encoded(
        &self,
        filename: String,
        method: Method,
        request: Vec<u8>,
    ) -> BoxFuture<'_, Page> {
        async move {
            let session = self.session_for(method).await?;
            let without = self.operation_for(method)?.left_out_of_csv();
            List::of(method)?.without(without).csv(session, request, &filename).await
        }
        .boxed()
    }

    async fn session_for(&self, method: Method) -> Result<Session, Problem> {
        self.permit(self.operation_for(method)?.name).await
    }

    fn operation_for(&self, method: Method) -> Result<&'static Operation, Problem> {
        let mut callers = api::operations().iter().filter(|it| it.rpcs.contains(&method.path));
        callers.find(|operation| self.may(operation.name)).ok_or_else(|| self.session.forbidden())
    }

    pub fn sections(&self) -> Vec<Section> {
        sections(&self.session, self.uri.path())
    }

    /// For a form or a lesser part of a page: a refusal is shown on the page, and does not stop it.
    pub fn attempt<T>(&self, outcome: Result<T, Problem>) -> Option<T> {
        outcome.map_err(|problem| self.failure.get_or_init(|| problem.into())).ok()
    }

    /// For a list: a bad filter is shown beside the filters, and any other refusal stops the page.
    pub fn listing<T: Default>(&self, answer: Result<T, Problem>) -> Result<T, Problem> {
        match answer {
            Err(problem) if !problem.is_bad_input_or_unknown() => Err(problem),
            answer => Ok(self.attempt(answer).unwrap_or_default()),
        }
    }

    /// This context, with `failure` in place of any earlier one.
    pub fn failed(&self, failure: Failure) -> Self {
        Self { failure: Arc::new(failure.into()), ..self.clone() }
    }

    pub fn failure(&self) -> Option<&Failure> {
        self.failure.get()
    }

    pub fn notice(&self) -> Option<&'static str> {
        Notice::in_query(self.uri.query()?).filter(|_| self.failure().is_none()).map(Notice::text)
    }

    /// After a form whose request waits for a second person, that request is shown instead.
    pub fn show(&self, page: impl Template) -> Page {
        if let Some(approval_id) = self.failure().and_then(|failure| failure.approval_id) {
            return Ok(go_to_waiting(approval_id));
        }
        render(self.failure().map_or(StatusCode::OK, |failure| failure.status), page)
    }

    pub fn cursor(&self) -> Option<String> {
        self.query_pairs().find(|(name, _)| name == CURSOR).map(|(_, cursor)| cursor.into_owned())
    }

    pub fn is_past_first_page(&self) -> bool {
        self.cursor().is_some()
    }

    pub fn first_page(&self) -> String {
        self.same_query_at(self.uri.path())
    }

    /// Another address with this page's filters.
    pub fn same_query_at(&self, path: &str) -> String {
        link::with_query(
            path,
            &self.query_pairs().filter(|(name, _)| name != CURSOR).collect::<Vec<_>>(),
        )
    }

    /// This address with one parameter set.
    pub fn with_query(&self, name: &str, value: &str) -> String {
        let others = self.query_pairs().filter(|(other, _)| other != name);
        let query: Vec<_> = others.chain([(name.into(), value.into())]).collect();
        link::with_query(self.uri.path(), &query)
    }

    fn query_pairs(&self) -> form_urlencoded::Parse<'_> {
        form_urlencoded::parse(self.uri.query().unwrap_or_default().as_bytes())
    }
}
