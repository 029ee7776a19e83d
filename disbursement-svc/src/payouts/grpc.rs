//! The gRPC services for merchants, runs and disbursements.

mod disbursements;
mod merchants;
mod runs;

pub use disbursements::DisbursementsService;
pub use merchants::MerchantsService;
