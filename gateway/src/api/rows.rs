//! Lists and reports, which answer with JSON or with CSV.
//!
//! A list's request has `limit` and `cursor`, and its answer `next_cursor`. A report has none of
//! them. The rows are in `data`, or else in the answer's first list.

use std::sync::Arc;

use axum::{
    Json,
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use futures::{StreamExt, stream};
use http::HeaderValue;
use platform::page::MAX_LIMIT;
use proto::{
    rpc::Method,
    schema::{Cardinality, Field, Message},
};
use serde_json::Value;
use tracing::{Instrument, Span};

use super::{Call, cursor, reply::present};
use crate::{
    Problem, Session,
    csv::{self, Sheet},
    grpc::Pending,
    problem::{DEADLINE, within},
    streaming::{self, Pieces},
    wire,
};

/// Gives the encoded answer to an encoded request.
type Fetch = Arc<dyn Fn(Session, Vec<u8>) -> Pending<Bytes> + Send + Sync>;

#[derive(Clone)]
pub(crate) struct List {
    request: &'static Message,
    answer: &'static Message,
    rows: &'static Field,
    /// Fields of a row that get no CSV column.
    without: &'static [&'static str],
    fetch: Fetch,
}

/// Where a walk through the pages stands.
enum Position {
    Start,
    After(String),
    End,
}

impl List {
    pub fn of(method: Method) -> Result<Self, Problem> {
        let fetch = move |session: Session, request| session.call_encoded(method, request);
        Self::new(present(method.input)?, present(method.output)?, Arc::new(fetch))
    }

    pub fn new(
        request: &'static Message,
        answer: &'static Message,
        fetch: Fetch,
    ) -> Result<Self, Problem> {
        let is_list = |field: &&Field| field.cardinality == Cardinality::Repeated;
        let rows = present(answer.field("data").or(answer.fields.iter().find(is_list)))?;
        Ok(Self { request, answer, rows, without: &[], fetch })
    }

    pub fn without(self, without: &'static [&'static str]) -> Self {
        Self { without, ..self }
    }

    /// One page of JSON. CSV holds every page, unless the request has a limit: then it holds that
    /// page, with the next cursor in a header.
    pub(super) async fn answer(self, call: Call) -> Result<Response, Problem> {
        let filename = call.csv_name();
        let wants_csv = call.wants_csv()?;
        if wants_csv && call.input.value("limit")?.is_null() {
            return self.csv(call.session, call.input.message, &filename).await;
        }
        let filters = call.filters();
        let mut page = self.page(call.session, call.input.message).await?;
        for field in ["next_cursor", "resume_cursor"] {
            if let Some(Value::String(cursor)) = page.get_mut(field) {
                cursor::add_filters(cursor, &filters);
            }
        }
        if !wants_csv {
            return Ok(Json(page).into_response());
        }
        let rows = stream::iter([Ok(self.take_rows(&mut page))]).boxed();
        let mut response = csv::download(&filename, self.sheet()?, rows).await?;
        if let Some(Ok(cursor)) = page["next_cursor"].as_str().map(HeaderValue::try_from) {
            response.headers_mut().insert("x-next-cursor", cursor);
        }
        Ok(response)
    }

    /// As `answer`, but without a limit the JSON holds every page too.
    pub(super) async fn answer_whole(self, call: Call) -> Result<Response, Problem> {
        if call.wants_csv()? || !call.input.value("limit")?.is_null() {
            return self.answer(call).await;
        }
        let request = call.input.message;
        let mut first = self.page(call.session.clone(), self.full_page(&request, None)).await?;
        let Position::After(cursor) = position_after(&first) else {
            return Ok(Json(first).into_response());
        };
        let first_rows = self.take_rows(&mut first);
        let name = self.rows.name;
        if let Some(fields) = first.as_object_mut() {
            fields.retain(|field, _| field != name && field != "next_cursor");
        }

        // The object is left open, for the rows to follow as they are fetched.
        let mut opening = first.to_string();
        opening.pop();
        let comma = if opening == "{" { "" } else { "," };
        opening += &format!(r#"{comma}"{name}":["#);
        let rest = self.pages(call.session, request, Position::After(cursor));
        let pages = stream::iter([Ok(first_rows)]).chain(rest).boxed();
        let pieces = streaming::json_rows(opening.into(), pages, r#"],"next_cursor":null}"#);
        streaming::respond("application/json", pieces).await
    }

    /// A file of every row that the encoded `request` selects.
    pub async fn csv(
        self,
        session: Session,
        request: Vec<u8>,
        filename: &str,
    ) -> Result<Response, Problem> {
        csv::download(filename, self.sheet()?, self.pages(session, request, Position::Start)).await
    }

    fn pages(self, session: Session, request: Vec<u8>, from: Position) -> Pieces<Vec<Value>> {
        let span = Span::current();
        let next = move |position| {
            let request = match position {
                Position::Start => Some(self.full_page(&request, None)),
                Position::After(cursor) => Some(self.full_page(&request, Some(&cursor))),
                Position::End => None,
            };
            let list = self.clone();
            let session = session.clone();
            let page = async move {
                let Some(request) = request else { return Ok(None) };
                let session = session.with_bulk_turn().await?;
                let mut page = within(DEADLINE, list.page(session, request)).await?;
                Ok(Some((list.take_rows(&mut page), position_after(&page))))
            };
            page.instrument(span.clone())
        };
        stream::try_unfold(from, next).boxed()
    }

    async fn page(&self, session: Session, request: Vec<u8>) -> Result<Value, Problem> {
        wire::to_json(self.answer, &(self.fetch)(session, request).await?)
    }

    /// The same request for as many rows as a page can hold, from `cursor` if there is one.
    fn full_page(&self, request: &[u8], cursor: Option<&str>) -> Vec<u8> {
        let mut request = request.to_vec();
        if let Some(field) = self.request.field("limit") {
            wire::put_number(&mut request, field.number, MAX_LIMIT.into());
        }
        if let (Some(field), Some(cursor)) = (self.request.field("cursor"), cursor) {
            wire::put_bytes(&mut request, field.number, cursor.as_bytes());
        }
        request
    }

    fn take_rows(&self, page: &mut Value) -> Vec<Value> {
        page[self.rows.name].as_array_mut().map(std::mem::take).unwrap_or_default()
    }

    fn sheet(&self) -> Result<Sheet, Problem> {
        Ok(Sheet::of(present(self.rows.message())?, self.without))
    }
}

fn position_after(page: &Value) -> Position {
    page["next_cursor"].as_str().map_or(Position::End, |cursor| Position::After(cursor.to_owned()))
}
