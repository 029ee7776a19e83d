//! Who may send which files, and see which imports. An admin may do everything, and is in no list.

use platform::{
    error::Refusal,
    identity::{Caller, Role},
};

use crate::{
    imports::{Import, Status},
    kind::Kind,
};

pub const STAFF: &[Role] = &[Role::Operator];
/// The `ingest` role sees only its own imports.
pub const STAFF_OR_SENDER: &[Role] = &[Role::Operator, Role::Ingest];

pub fn check_kind(caller: &Caller, kind: Kind) -> Result<(), Refusal> {
    if caller.role == Role::Ingest && !matches!(kind, Kind::Orders | Kind::Refunds) {
        let detail = format!("the ingest role may send orders and refunds, and not {kind}");
        return Err(Refusal::forbidden("forbidden", detail));
    }
    Ok(())
}

/// The subject whose imports alone the caller sees, if it does not see all. It is not the key, so
/// that a shop keeps its history when its key is replaced.
pub fn confined_to(caller: &Caller) -> Option<&str> {
    (caller.role == Role::Ingest).then_some(&caller.subject)
}

pub fn is_visible(caller: &Caller, import: &Import) -> bool {
    confined_to(caller)
        .is_none_or(|subject| import.actor == subject && import.actor_role == Role::Ingest.as_str())
}

/// A viewer gets no bank file, and what was sent as a statement and could not be read may be one.
pub fn check_download(caller: &Caller, import: &Import) -> Result<(), Refusal> {
    let is_statement = import.kind == Kind::BankStatements.name();
    if caller.role == Role::Viewer && is_statement && import.status != Status::Completed {
        let detail = "the viewer role may download a bank's file only once it has been read";
        return Err(Refusal::forbidden("forbidden", detail));
    }
    Ok(())
}
