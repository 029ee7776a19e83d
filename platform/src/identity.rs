//! Who is calling, what they may do, and the pass that proves it between services.

mod algorithms;
mod pass;
mod pass_key;
mod person;
mod role;

use std::sync::Arc;

pub use algorithms::ALGORITHMS;
use jiff::Timestamp;
pub use pass::Passes;
pub use pass_key::{PrivatePassKey, PublicPassKey};
pub use person::Person;
pub use role::Role;
use serde::{Deserialize, Serialize};

use crate::error::Refusal;

pub const AUTH_SVC: &str = "auth-svc";
pub const PAYMENT_SVC: &str = "payment-svc";
pub const DISBURSEMENT_SVC: &str = "disbursement-svc";
pub const IMPORT_SVC: &str = "import-svc";

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Caller {
    /// The key's id. For someone who signed in through the provider, that of the session.
    pub key_id: String,
    pub role: Role,
    /// An account id, a merchant's reference, a member of staff or a service's name.
    pub subject: String,
    /// The names beside `subject` that this caller counts as. See `Person`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<String>,
}

/// The server puts this on a request whose call changes nothing: see `proto::rpc::only_reads`.
#[derive(Clone, Copy)]
pub struct OnlyReads;

impl Caller {
    pub fn new(key_id: impl Into<String>, role: Role, subject: impl Into<String>) -> Self {
        Self { key_id: key_id.into(), role, subject: subject.into(), also: Vec::new() }
    }

    pub fn service(name: &str) -> Self {
        Self::new("", Role::Service, name)
    }

    /// Who this is, where a rule asks for two people.
    pub fn person(&self) -> Person {
        Person::from_names(self.also.iter().chain([&self.subject]).cloned().collect())
    }

    /// The caller that the server verified, if its role is admin or one of `roles`. A viewer
    /// passes too if the call only reads.
    pub fn of<T>(request: &tonic::Request<T>, roles: &[Role]) -> Result<Arc<Self>, Refusal> {
        let caller = Self::verified(request)?;
        if caller.role == Role::Viewer && request.extensions().get::<OnlyReads>().is_some() {
            return Ok(caller);
        }
        caller.in_role(roles)
    }

    /// The caller that the server verified, if it is an admin, or a viewer who only reads.
    pub fn admin<T>(request: &tonic::Request<T>) -> Result<Arc<Self>, Refusal> {
        Self::of(request, &[])
    }

    /// As `of`, for a pass that came inside a message.
    pub fn of_pass(passes: &Passes, pass: &str, roles: &[Role]) -> Result<Arc<Self>, Refusal> {
        passes.verify(pass, Timestamp::now()).ok_or_else(no_identity)?.in_role(roles)
    }

    fn in_role(self: Arc<Self>, roles: &[Role]) -> Result<Arc<Self>, Refusal> {
        if self.role != Role::Admin && !roles.contains(&self.role) {
            let detail = format!("the {} role may not do this", self.role);
            return Err(Refusal::forbidden("forbidden", detail));
        }
        Ok(self)
    }

    /// Lets only the named service through, and not even an admin.
    pub fn require_service<T>(request: &tonic::Request<T>, name: &str) -> Result<(), Refusal> {
        if *Self::verified(request)? != Self::service(name) {
            return Err(Refusal::forbidden("forbidden", format!("only {name} may do this")));
        }
        Ok(())
    }

    fn verified<T>(request: &tonic::Request<T>) -> Result<Arc<Self>, Refusal> {
        request.extensions().get().cloned().ok_or_else(no_identity)
    }
}

pub(crate) fn no_identity() -> Refusal {
    Refusal::unauthenticated("unauthenticated", "the call has no valid caller or service identity")
}
