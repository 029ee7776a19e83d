//! Running Postgres and the five programs on this machine, for `remit up` and for tests.

mod child;
mod data_dir;
mod local_stack;
mod ports;
mod postgres;
mod replica;
mod scram;
mod supervisor;
pub mod up;

pub use child::Child;
pub use data_dir::{ADMIN_KEY, default_data_dir};
pub use local_stack::LocalStack;
pub use ports::free_address;
pub use postgres::{Cluster, postgres_binaries};
pub use supervisor::gateway_url;
