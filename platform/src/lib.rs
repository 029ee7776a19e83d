//! What every service needs once: errors, identity, the database, gRPC and telemetry.
//!
//! Large futures are boxed here. An `async fn` would be compiled again in each crate that awaits it.

pub mod digest;
pub mod error;
pub mod grpc;
pub mod identity;
pub mod input;
pub mod page;
pub mod process;
pub mod secret;
pub mod shares;
pub mod spreadsheet;
pub mod telemetry;

#[cfg(feature = "service")]
pub mod approvals;
#[cfg(feature = "service")]
pub mod audit;
#[cfg(feature = "service")]
mod commit_order;
#[cfg(feature = "service")]
pub mod copy;
#[cfg(feature = "service")]
pub mod db;
#[cfg(feature = "service")]
pub mod events;
#[cfg(feature = "service")]
pub mod health;
#[cfg(feature = "service")]
pub mod seals;
#[cfg(feature = "service")]
pub mod service;

pub use error::{Error, Result};
