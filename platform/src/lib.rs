//! What every service needs once: errors, identity, the database, gRPC and telemetry.

pub mod audit;
pub mod copy;
pub mod db;
pub mod error;
pub mod events;
pub mod grpc;
pub mod health;
pub mod identity;
pub mod input;
pub mod page;
pub mod process;
pub mod secret;
pub mod service;
pub mod spreadsheet;
pub mod telemetry;

pub use error::{Error, Result};
