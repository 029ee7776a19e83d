//! One authenticated request to an operation, taken apart.

use std::borrow::Cow;

use axum::{
    body::{Body, HttpBody},
    response::Response,
};
use bytes::Bytes;
use futures::{Stream, StreamExt};
use http::{HeaderMap, header::CONTENT_TYPE, request::Parts};
use platform::input::quoted;

use super::{
    Handler, Operation, cursor,
    input::{self, Input, Sources},
    operation::{IdempotencyKey, Source, Switch},
};
use crate::{
    Problem, Session,
    endpoints::Endpoint,
    places::BULK_BYTES,
    upload::{broken_off, check_size},
};

pub(super) const MAX_IDEMPOTENCY_KEY_CHARS: usize = 255;

pub(crate) struct Call {
    pub(super) session: Session,
    pub(super) operation: &'static Operation,
    pub(super) body_limit: u64,
    /// The fields of the request, once `answer` has read them.
    pub(super) input: Input,
    /// Fields that the path and the headers give.
    bound: Vec<(&'static str, String)>,
    query: Vec<(String, String)>,
    switch: Option<String>,
    body: Body,
}

impl Call {
    pub fn new(
        session: Session,
        endpoint: &Endpoint,
        parameter: Option<String>,
        head: &Parts,
        body: Body,
    ) -> Result<Self, Problem> {
        let Endpoint { operation, body_limit, .. } = *endpoint;
        check_size(body.size_hint().lower(), body_limit)?;
        if operation.source == Source::File {
            refuse_form(&head.headers)?;
        }
        let mut bound = Vec::from_iter(operation.path_parameter.map(|it| it.field).zip(parameter));
        match (operation.idempotency_key, idempotency_key(&head.headers)) {
            (IdempotencyKey::Unused, _) => {}
            (IdempotencyKey::Required, Ok(None)) => return Err(missing_idempotency_key()),
            (_, key) => bound.push((input::REQUEST_ID, key?.unwrap_or_default())),
        }

        let query = head.uri.query().filter(|_| operation.source != Source::LenientJson);
        let query = url::form_urlencoded::parse(query.unwrap_or_default().as_bytes());
        let mut query: Vec<_> = query.into_owned().collect();
        let is_switch = |name: &str| operation.switch.map(Switch::name) == Some(name);
        let switch = query.extract_if(.., |(name, _)| is_switch(name)).last().map(|(_, it)| it);
        cursor::restore_filters(&mut query)?;
        let input = Input::default();
        Ok(Self { session, operation, body_limit, input, bound, query, switch, body })
    }

    /// Reads the request's fields, and runs the operation's handler.
    pub async fn answer(mut self) -> Result<Response, Problem> {
        self.input = self.read_input().await?;
        let operation = self.operation;
        if operation.idempotency_key == IdempotencyKey::UnlessDryRun
            && self.input.value(input::REQUEST_ID)? == ""
            && self.input.value("dry_run")? != true
        {
            return Err(missing_idempotency_key());
        }
        match &operation.handler {
            // Boxed, so that a transfer does not carry this much larger future.
            Handler::Forward(method, reply) => Box::pin(reply.send(*method, self)).await,
            Handler::Own(handler) => handler(self).await,
            Handler::Open(_) => Err(Problem::internal("an open operation takes no call")),
        }
    }

    async fn read_input(&mut self) -> Result<Input, Problem> {
        let json = self.read_json().await?;
        let Operation { input, source, items_fail_alone, .. } = *self.operation;
        let schema = input.ok_or_else(|| Problem::internal("the request has no JSON form"))?;
        let strict = matches!(source, Source::Json | Source::File);
        let sources = Sources {
            bound: &self.bound,
            query: &self.query,
            json: &json,
            strict,
            items_fail_alone,
        };
        Input::read(schema, &sources)
    }

    /// The whole body, whatever its `Content-Type`. Empty where the operation takes no JSON.
    async fn read_json(&mut self) -> Result<Vec<u8>, Problem> {
        let mut json = Vec::new();
        if matches!(self.operation.source, Source::Json | Source::LenientJson) {
            let mut pieces = self.take_body();
            while let Some(piece) = pieces.next().await {
                let piece = piece.map_err(broken_off)?;
                check_size((json.len() + piece.len()) as u64, self.body_limit)?;
                let was_small = json.len() <= BULK_BYTES;
                json.extend_from_slice(&piece);
                if was_small && json.len() > BULK_BYTES {
                    // Boxed, so that a transfer does not carry this larger future.
                    self.session = Box::pin(self.session.with_bulk_turn()).await?;
                }
            }
        }
        Ok(json)
    }

    pub(super) fn take_body(&mut self) -> impl Stream<Item = Result<Bytes, axum::Error>> + use<> {
        std::mem::take(&mut self.body).into_data_stream()
    }

    pub(super) fn path_parameter(&self) -> Option<&str> {
        self.operation.path_parameter?;
        self.bound.first().map(|(_, value)| value.as_str())
    }

    /// What the query says of which rows a list holds, and in which order.
    pub(super) fn filters(&self) -> Vec<(String, String)> {
        let is_filter = |name: &str| {
            !["limit", "cursor"].contains(&name)
                && self.operation.input.is_some_and(|input| input.field(name).is_some())
        };
        self.query.iter().filter(|(name, _)| is_filter(name)).cloned().collect()
    }

    pub(super) fn format(&self) -> Option<&str> {
        self.switch.as_deref()
    }

    pub(super) fn wants_csv(&self) -> Result<bool, Problem> {
        match self.switch.as_deref() {
            None | Some("json") => Ok(false),
            Some("csv") => Ok(true),
            Some(other) => {
                let detail = format!("format must be json or csv, and is {}", quoted(other));
                Err(Problem::invalid("invalid_field", detail))
            }
        }
    }

    pub(super) fn wants_to_wait(&self) -> Result<bool, Problem> {
        self.switch.as_deref().map_or(Ok(false), |text| input::boolean("wait", text))
    }

    /// A name for the answer as a file, such as `statement-ABC123.csv`.
    pub(super) fn csv_name(&self) -> String {
        let name = self.operation.name;
        let subject = name.split_once('_').map_or(name, |(_verb, rest)| rest).replace('_', "-");
        match self.path_parameter() {
            Some(record) => format!("{subject}-{record}.csv"),
            None => format!("{subject}.csv"),
        }
    }
}

fn missing_idempotency_key() -> Problem {
    let detail = "send an Idempotency-Key header, so that a retry cannot do this twice";
    Problem::invalid("missing_idempotency_key", detail)
}

/// The key may be bare, or quoted as a structured field's string (RFC 9651).
fn idempotency_key(headers: &HeaderMap) -> Result<Option<String>, Problem> {
    let Some(header) = headers.get("idempotency-key") else { return Ok(None) };
    let key = str::from_utf8(header.as_bytes()).unwrap_or_default();
    let key: Cow<str> = match key.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inner) => serde_json::from_str(key).map_or(inner.into(), Cow::Owned),
        None => key.into(),
    };
    if !(1..=MAX_IDEMPOTENCY_KEY_CHARS).contains(&key.chars().count()) {
        let detail = format!("Idempotency-Key must be 1 to {MAX_IDEMPOTENCY_KEY_CHARS} characters");
        return Err(Problem::invalid("invalid_idempotency_key", detail));
    }
    Ok(Some(key.into_owned()))
}

/// A form's boundaries would be read as rows of the file.
fn refuse_form(headers: &HeaderMap) -> Result<(), Problem> {
    if headers.get(CONTENT_TYPE).is_some_and(|it| it.as_bytes().starts_with(b"multipart/")) {
        let detail = "send the file itself as the body, not a form: curl --data-binary @FILE";
        return Err(Problem::invalid("invalid_body", detail));
    }
    Ok(())
}
