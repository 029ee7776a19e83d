//! Where each operation is published and who may call it: as it is declared, or as an operator's
//! own endpoints file says.

mod built_in;
mod size;

use std::{fs, ops::Range, path::Path};

use anyhow::Context;
pub use built_in::built_in_file;
use http::Method;
use percent_encoding::percent_decode_str;
use platform::identity::Role;
use serde::Deserialize;
pub use size::ByteSize;
use toml::Spanned;

use self::built_in::FIRST_RELEASE;
use crate::api::{self, DEFAULT_BODY_LIMIT, Operation};

const METHODS: [Method; 5] =
    [Method::GET, Method::POST, Method::PUT, Method::PATCH, Method::DELETE];
/// Stands in `roles` for an operation that needs no key.
const ANYONE: &str = "anyone";

pub struct Endpoint {
    pub method: Method,
    pub path: String,
    pub operation: &'static Operation,
    /// Empty where no key is needed.
    pub roles: Vec<Role>,
    pub body_limit: u64,
    /// The method and the path, which name the request's span.
    pub title: String,
    line: usize,
}

pub struct Endpoints {
    list: Vec<Endpoint>,
    /// A router for each of `METHODS`, since one path may name its parameter differently for each.
    routers: [matchit::Router<usize>; METHODS.len()],
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct Mistake {
    pub line: usize,
    pub cause: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    endpoints: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    method: Spanned<String>,
    path: Spanned<String>,
    operation: Spanned<String>,
    roles: Spanned<Vec<Spanned<String>>>,
    body_limit: Option<ByteSize>,
}

/// Where in the file a mistake is, and what it is.
type Fault = (Range<usize>, String);

impl Endpoints {
    pub fn built_in() -> Result<Self, Mistake> {
        Self::parse(&built_in_file())
    }

    pub fn load(file: Option<&Path>) -> anyhow::Result<Self> {
        let Some(file) = file else { return Ok(Self::built_in()?) };
        let name = file.display();
        let text = fs::read_to_string(file).with_context(|| format!("read {name}"))?;
        Self::parse(&text).map_err(|mistake| {
            let line = text.lines().nth(mistake.line - 1).unwrap_or_default();
            anyhow::anyhow!("{name}, {mistake}\n    {}", line.trim())
        })
    }

    pub fn parse(text: &str) -> Result<Self, Mistake> {
        let line = |span: &Range<usize>| {
            text.bytes().take(span.start).filter(|byte| *byte == b'\n').count() + 1
        };
        let mistake = |(span, cause): Fault| Mistake { line: line(&span), cause };
        let file: File = toml::from_str(text)
            .map_err(|error| mistake((error.span().unwrap_or(0..0), error.message().into())))?;
        let mut endpoints = Self { list: Vec::new(), routers: Default::default() };
        for entry in file.endpoints {
            endpoints.add(&entry, line(&entry.path.span())).map_err(mistake)?;
        }
        Ok(endpoints)
    }

    fn add(&mut self, entry: &Entry, line: usize) -> Result<(), Fault> {
        let name = entry.operation.get_ref();
        let operation = api::operation(name)
            .ok_or_else(|| (entry.operation.span(), format!("there is no operation {name:?}")))?;
        let slot = method_slot(entry.method.get_ref(), operation)
            .map_err(|cause| (entry.method.span(), cause))?;
        let method = METHODS[slot].clone();
        let path = entry.path.get_ref().clone();
        check_path(&path, operation).map_err(|cause| (entry.path.span(), cause))?;
        let roles = roles(&entry.roles, operation)?;

        if let Err(error) = self.routers[slot].insert(&path, self.list.len()) {
            let same = |other: &&Endpoint| {
                other.method == method && path_shape(&other.path) == path_shape(&path)
            };
            let cause = match self.list.iter().find(same) {
                Some(other) => {
                    format!("{} is already published on line {}", other.title, other.line)
                }
                None => error.to_string(),
            };
            return Err((entry.path.span(), cause));
        }
        let body_limit = entry.body_limit.map_or(DEFAULT_BODY_LIMIT, |size| size.0);
        let title = format!("{method} {path}");
        self.list.push(Endpoint { method, path, operation, roles, body_limit, title, line });
        Ok(())
    }

    pub fn iter(&self) -> impl Iterator<Item = &Endpoint> {
        self.list.iter()
    }

    /// The endpoint that serves a request, and the value of its path parameter if it has one.
    pub fn find(&self, method: &Method, path: &str) -> Option<(&Endpoint, Option<String>)> {
        let is_head = method == Method::HEAD;
        let method = if is_head { &Method::GET } else { method };
        let found = self.routers[METHODS.iter().position(|m| m == method)?].at(path).ok()?;
        if is_head && !self.list[*found.value].operation.takes_head {
            return None;
        }
        let parameter = found.params.iter().next();
        let parameter = parameter.map(|(_, value)| percent_decode_str(value).decode_utf8_lossy());
        Some((&self.list[*found.value], parameter.map(Into::into)))
    }

    /// The methods that something is published for at `path`.
    pub fn methods_at(&self, path: &str) -> Vec<Method> {
        METHODS.into_iter().filter(|method| self.find(method, path).is_some()).collect()
    }

    /// The names of the operations that nothing publishes.
    pub fn left_out(&self) -> Vec<&'static str> {
        let names = api::operations().iter().map(|operation| operation.name);
        names.filter(|name| !self.publishes(name)).collect()
    }

    /// The body limit under which the console lets `role` use the named operation, if it does.
    ///
    /// The console follows the file. But a file cannot have meant to withhold an operation that is
    /// newer than it may be, so there the roles that the operation is declared with hold.
    pub fn console_limit(&self, role: Role, name: &str) -> Option<u64> {
        debug_assert!(api::operation(name).is_some(), "there is no operation {name}");
        if self.publishes(name) || FIRST_RELEASE.split_whitespace().any(|old| old == name) {
            let permits = |it: &&Endpoint| it.operation.name == name && it.roles.contains(&role);
            return self.iter().find(permits).map(|endpoint| endpoint.body_limit);
        }
        let operation = api::operation(name)?;
        operation.roles.contains(&role).then_some(operation.body_limit)
    }

    fn publishes(&self, name: &str) -> bool {
        self.iter().any(|endpoint| endpoint.operation.name == name)
    }
}

/// A path with its parameter's name left out. Paths of one shape match the same requests.
pub fn path_shape(path: &str) -> String {
    let segments = path.split('/').map(|part| if part.starts_with('{') { "{}" } else { part });
    segments.collect::<Vec<_>>().join("/")
}

fn method_slot(method: &str, operation: &Operation) -> Result<usize, String> {
    let slot = METHODS.iter().position(|known| known.as_str() == method);
    let slot = slot.ok_or(format!("{method:?} is not GET, POST, PUT, PATCH or DELETE"))?;
    if method == Method::GET && !operation.only_reads() {
        return Err(format!(
            "{} takes a body or changes data, so GET cannot serve it",
            operation.name
        ));
    }
    Ok(slot)
}

fn check_path(path: &str, operation: &Operation) -> Result<(), String> {
    let segments = path.strip_prefix('/').ok_or(format!("the path {path:?} must start with /"))?;
    let mut parameters = Vec::new();
    for segment in segments.split('/') {
        let plain = |c: char| c.is_ascii_alphanumeric() || "-._~".contains(c);
        match segment.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
            Some(name) => parameters.push(name),
            None if !segment.is_empty() && segment.chars().all(plain) => {}
            None => {
                return Err(format!(
                    "each part of {path:?} must be a {{parameter}}, or letters, digits and -._~"
                ));
            }
        }
    }
    match operation.path_parameter.map(|parameter| parameter.name) {
        expected if parameters == expected.as_slice() => Ok(()),
        Some(name) => Err(format!("the path of {} needs {{{name}}} alone", operation.name)),
        None => Err(format!("the path of {} takes no parameter", operation.name)),
    }
}

fn roles(
    listed: &Spanned<Vec<Spanned<String>>>,
    operation: &Operation,
) -> Result<Vec<Role>, Fault> {
    let name = operation.name;
    let roles = listed.get_ref();
    if operation.is_open() {
        return match roles.as_slice() {
            [role] if role.get_ref() == ANYONE => Ok(Vec::new()),
            _ => {
                Err((listed.span(), format!("{name} takes no key, so its roles are [{ANYONE:?}]")))
            }
        };
    }
    if roles.is_empty() {
        return Err((listed.span(), format!("{name} has no roles; remove the endpoint instead")));
    }
    let parse = |role: &Spanned<String>| {
        let cause = |refusal| format!("{refusal} for {name}, and is {:?}", role.get_ref());
        role.get_ref().parse().map_err(|refusal| (role.span(), cause(refusal)))
    };
    roles.iter().map(parse).collect()
}
