//! How an operation is declared. The .proto files give the fields of its request and its answer.

use std::{sync::Arc, time::Duration};

use axum::response::Response;
use futures::{FutureExt, future::ready};
use http::{HeaderValue, Method, StatusCode, header::CACHE_CONTROL};
use platform::identity::Role;
use proto::{
    common::AwaitingApproval,
    rpc::{self, Rpc},
    schema::{Described, Message},
};

use super::{
    Call,
    reply::{Content, Reply, Success},
};
use crate::{
    Gateway, Problem,
    grpc::{self, Pending},
    problem::{DEADLINE, LONG_DEADLINE, within},
};

pub(crate) const DEFAULT_BODY_LIMIT: u64 = 1 << 20;

pub(crate) enum Handler {
    /// Needs no key, and takes no input.
    Open(fn(Arc<Gateway>) -> Pending<Response>),
    /// Passes the request to one call of a service.
    Forward(rpc::Method, Reply),
    Own(Box<dyn Fn(Call) -> Pending<Response> + Send + Sync>),
}

/// Where an operation's fields come from, and what becomes of a name that it does not know.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    /// The query of a read. Unknown names are ignored.
    Query,
    /// A JSON body, or the query. Unknown names are refused: `dryrun` must not start a real run.
    Json,
    /// The JSON body of an original route, whose clients may send more than it reads.
    LenientJson,
    /// The query, beside a body that is a file. Unknown names are refused.
    File,
}

/// A `{name}` in the path, and the field of the request that it fills.
#[derive(Debug, Clone, Copy)]
pub(crate) struct PathParameter {
    pub name: &'static str,
    pub field: &'static str,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum IdempotencyKey {
    Unused,
    Required,
    UnlessDryRun,
}

/// A query parameter that the gateway acts on itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Switch {
    Format,
    /// As `Format`, and also takes `ledger`.
    JournalFormat,
    Wait,
}

impl Switch {
    pub fn name(self) -> &'static str {
        match self {
            Self::Format | Self::JournalFormat => "format",
            Self::Wait => "wait",
        }
    }
}

pub struct Operation {
    /// What the endpoints file, the metrics and the OpenAPI document call it.
    pub name: &'static str,
    pub method: Method,
    pub path: &'static str,
    /// The service behind it checks the role again.
    pub roles: Vec<Role>,
    pub(crate) body_limit: u64,
    pub(crate) handler: Handler,
    /// The paths of the gRPC calls that the console may make for whoever may use this operation.
    pub(crate) rpcs: Vec<&'static str>,
    pub(crate) path_parameter: Option<PathParameter>,
    pub(crate) handles_secrets: bool,
    pub(crate) is_probe: bool,
    pub(crate) takes_head: bool,
    pub(crate) group: &'static str,
    pub(super) summary: &'static str,
    pub(super) description: &'static str,
    pub(super) source: Source,
    pub(super) input: Option<&'static Message>,
    /// A list in the request of which an item that cannot be read does not cost the others.
    pub(super) items_fail_alone: Option<&'static str>,
    pub(super) idempotency_key: IdempotencyKey,
    pub(super) switch: Option<Switch>,
    pub(super) example: Option<&'static str>,
    pub(super) successes: Vec<Success>,
    /// The statuses that it refuses with, beside those that any operation may.
    pub(super) refusals: &'static [StatusCode],
    pub(super) deadline: Duration,
}

/// An operation that has yet to be given its handler.
pub(super) struct Route {
    name: &'static str,
    method: Method,
    path: &'static str,
    roles: Vec<Role>,
}

/// Each starts an operation from its name, its path and who may call it.
pub(super) mod declare {
    use super::{Method, Role, Route};

    /// A viewer may read whatever an admin may, so it is added to `roles`.
    pub(in crate::api) fn get(
        name: &'static str,
        path: &'static str,
        roles: &'static [Role],
    ) -> Route {
        let mut roles = roles.to_vec();
        if roles.contains(&Role::Admin) && !roles.contains(&Role::Viewer) {
            roles.push(Role::Viewer);
        }
        Route { name, method: Method::GET, path, roles }
    }

    pub(in crate::api) fn post(
        name: &'static str,
        path: &'static str,
        roles: &'static [Role],
    ) -> Route {
        Route { name, method: Method::POST, path, roles: roles.to_vec() }
    }

    pub(in crate::api) fn put(
        name: &'static str,
        path: &'static str,
        roles: &'static [Role],
    ) -> Route {
        Route { name, method: Method::PUT, path, roles: roles.to_vec() }
    }

    pub(in crate::api) fn patch(
        name: &'static str,
        path: &'static str,
        roles: &'static [Role],
    ) -> Route {
        Route { name, method: Method::PATCH, path, roles: roles.to_vec() }
    }

    pub(in crate::api) fn delete(
        name: &'static str,
        path: &'static str,
        roles: &'static [Role],
    ) -> Route {
        Route { name, method: Method::DELETE, path, roles: roles.to_vec() }
    }
}

pub(super) mod roles {
    use platform::identity::Role::{self, Admin, Ingest, Merchant, Operator, User};

    pub const ADMIN: &[Role] = &[Admin];
    pub const STAFF: &[Role] = &[Admin, Operator];
    pub const STAFF_OR_MERCHANT: &[Role] = &[Admin, Operator, Merchant];
    pub const STAFF_OR_INGEST: &[Role] = &[Admin, Operator, Ingest];
    pub const ADMIN_OR_USER: &[Role] = &[Admin, User];
    pub const ANY_KEY: &[Role] = &Role::OF_KEYS;
    pub const NO_KEY: &[Role] = &[];
}

/// Statuses for `Operation::refuses`.
pub(super) mod refusals {
    use http::StatusCode;

    pub const UNKNOWN: StatusCode = StatusCode::NOT_FOUND;
    pub const CONFLICT: StatusCode = StatusCode::CONFLICT;
    pub const RULE: StatusCode = StatusCode::UNPROCESSABLE_ENTITY;
}

impl Route {
    /// The request goes to `rpc` as it is, and `reply` says what becomes of the answer.
    pub fn calls<Input, Output>(self, rpc: Rpc<Input, Output>, reply: Reply) -> Operation {
        self.forward(rpc.method, reply)
    }

    fn forward(self, method: rpc::Method, reply: Reply) -> Operation {
        Operation {
            rpcs: vec![method.path],
            switch: reply.offers_csv().then_some(Switch::Format),
            successes: reply.successes(method.output),
            ..self.operation(Handler::Forward(method, reply), method.input)
        }
    }

    /// For work that is more than one call. Say what it gives with `Operation::answers`.
    pub fn handled_by<Input, Work>(self, handler: fn(Call, Input) -> Work) -> Operation
    where
        Input: prost::Message + Default + Described + 'static,
        Work: Future<Output = Result<Response, Problem>> + Send + 'static,
    {
        let run = move |call: Call| match grpc::decode(call.input.message.clone().into()) {
            Ok(input) => handler(call, input).boxed(),
            Err(problem) => ready(Err(problem)).boxed(),
        };
        self.operation(Handler::Own(Box::new(run)), Some(Input::schema()))
    }

    pub fn open(self, handler: fn(Arc<Gateway>) -> Pending<Response>) -> Operation {
        self.operation(Handler::Open(handler), None)
    }

    fn operation(self, handler: Handler, input: Option<&'static Message>) -> Operation {
        let Self { name, method, path, roles } = self;
        let parameter = path.split('/').find_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
        let path_parameter = parameter.map(|name| {
            let has_field = input.is_some_and(|input| input.field(name).is_some());
            PathParameter { name, field: if has_field { name } else { "id" } }
        });
        Operation {
            name,
            source: if method == Method::GET { Source::Query } else { Source::Json },
            method,
            path,
            roles,
            body_limit: DEFAULT_BODY_LIMIT,
            handler,
            rpcs: Vec::new(),
            path_parameter,
            handles_secrets: false,
            is_probe: false,
            takes_head: true,
            group: "",
            summary: "",
            description: "",
            input,
            items_fail_alone: None,
            idempotency_key: IdempotencyKey::Unused,
            switch: None,
            example: None,
            successes: Vec::new(),
            refusals: &[],
            deadline: DEADLINE,
        }
    }
}

impl Operation {
    pub(super) fn summary(self, summary: &'static str) -> Self {
        Self { summary, ..self }
    }

    pub(super) fn describe(self, description: &'static str) -> Self {
        Self { description, ..self }
    }

    /// The path's parameter fills the field of its own name, or else `id`. This names another.
    pub(super) fn path_fills(mut self, field: &'static str) -> Self {
        if let Some(parameter) = &mut self.path_parameter {
            parameter.field = field;
        }
        self
    }

    /// Takes the request's `request_id` from the `Idempotency-Key` header.
    pub(super) fn idempotent(self) -> Self {
        Self { idempotency_key: IdempotencyKey::Required, ..self }
    }

    pub(super) fn idempotent_unless_dry_run(self) -> Self {
        Self { idempotency_key: IdempotencyKey::UnlessDryRun, ..self }
    }

    /// The body is a file of at most `body_limit` bytes, and the fields come from the query.
    pub(super) fn takes_file(self, body_limit: u64) -> Self {
        Self { source: Source::File, body_limit, ..self }
    }

    pub(super) fn items_fail_alone(self, list: &'static str) -> Self {
        Self { items_fail_alone: Some(list), ..self }
    }

    pub(super) fn with(self, switch: Switch) -> Self {
        Self { switch: Some(switch), ..self }
    }

    /// Names a call that the operation's own handler makes, so that the console may make it too.
    pub(super) fn uses<Input, Output>(mut self, rpc: Rpc<Input, Output>) -> Self {
        self.rpcs.push(rpc.method.path);
        self
    }

    /// A request body, as JSON.
    pub(super) fn example(self, example: &'static str) -> Self {
        Self { example: Some(example), ..self }
    }

    /// For a handler that builds its own response.
    pub(super) fn answers(mut self, success: Success) -> Self {
        self.successes.push(success);
        self
    }

    /// `REMIT_APPROVALS` can make it wait for a second person.
    pub(super) fn may_wait(self) -> Self {
        let meaning = "Nothing has changed yet: it waits for a second person's approval.";
        self.answers(Success::json::<AwaitingApproval>(StatusCode::ACCEPTED, meaning))
    }

    /// For a handler whose answer is `List`, or its rows as CSV with `format=csv`.
    pub(super) fn answers_rows<List: Described>(self) -> Self {
        let successes = Reply::Rows.successes(Some(List::schema()));
        Self { successes, ..self.with(Switch::Format) }
    }

    pub(super) fn refuses(self, refusals: &'static [StatusCode]) -> Self {
        Self { refusals, ..self }
    }

    /// For a read that is withheld from viewers. Its gRPC call must not count as a read either.
    pub(super) fn not_for_viewers(mut self) -> Self {
        self.roles.retain(|role| *role != Role::Viewer);
        self
    }

    /// For a read that is not a GET. The service lets a viewer make only a call that reads.
    pub(super) fn for_viewers_too(mut self) -> Self {
        self.roles.push(Role::Viewer);
        self
    }

    /// Its work grows with the data.
    pub(super) fn slow(self) -> Self {
        Self { deadline: LONG_DEADLINE, ..self }
    }

    /// For a GET that is put on record, which a HEAD would be too without fetching anything.
    pub(super) fn refuses_head(self) -> Self {
        Self { takes_head: false, ..self }
    }

    /// Its answers are not to be cached, nor its path logged.
    pub(super) fn secret(self) -> Self {
        Self { handles_secrets: true, ..self }
    }

    pub fn is_open(&self) -> bool {
        matches!(self.handler, Handler::Open(_))
    }

    pub fn only_reads(&self) -> bool {
        self.source == Source::Query
    }

    /// The message that it answers with, if it is one of the .proto files.
    pub fn answer(&self) -> Option<&'static Message> {
        self.successes.iter().find_map(|success| match success.content {
            Content::Message(message) => Some(message),
            _ => None,
        })
    }

    /// The fields of a row that this report leaves empty.
    pub(crate) fn left_out_of_csv(&self) -> &'static [&'static str] {
        match self.handler {
            Handler::Forward(_, Reply::RowsWithout(fields) | Reply::AllRowsWithout(fields)) => {
                fields
            }
            _ => &[],
        }
    }

    /// Waits for a handler's work, for as long as this operation may take.
    pub(crate) async fn finish(&self, work: Pending<Response>) -> Result<Response, Problem> {
        let mut response = within(self.deadline, work).await?;
        if self.handles_secrets {
            response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
        }
        Ok(response)
    }
}
