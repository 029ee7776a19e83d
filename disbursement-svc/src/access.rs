//! Who may make a gRPC call. An admin may do everything, and a viewer may make every call
//! that only reads, so neither is in a list.

use platform::identity::Role;
use tonic::{Response, Status};

pub type Reply<T> = Result<Response<T>, Status>;

pub const STAFF: &[Role] = &[Role::Operator];
/// A merchant sees only its own records.
pub const STAFF_OR_OWNER: &[Role] = &[Role::Operator, Role::Merchant];
/// `sales::discretion` says what the `ingest` role is told.
pub const STAFF_OR_INGEST: &[Role] = &[Role::Operator, Role::Ingest];
