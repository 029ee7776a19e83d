//! The gRPC services: each call checks its caller's role, and hands checked types to a use case.

mod merchants;
mod orders;
mod payouts;

use platform::identity::Role;
use proto::disbursement::{
    bank_files_server::BankFilesServer, books_server::BooksServer,
    disbursements_server::DisbursementsServer, intake_server::IntakeServer,
    merchants_server::MerchantsServer, orders_server::OrdersServer, reports_server::ReportsServer,
    runs_server::RunsServer,
};
use tonic::{Response, Status, service::Routes};

use crate::app::App;

type Reply<T> = Result<Response<T>, Status>;

/// An admin may do everything, and is in no list.
const STAFF: &[Role] = &[Role::Operator];
const STAFF_OR_OWNER: &[Role] = &[Role::Operator, Role::Merchant];

pub fn routes(app: &App) -> Routes {
    Routes::new(MerchantsServer::new(app.clone()))
        .add_service(OrdersServer::new(app.clone()))
        .add_service(IntakeServer::new(app.clone()))
        .add_service(RunsServer::new(app.clone()))
        .add_service(DisbursementsServer::new(app.clone()))
        .add_service(ReportsServer::new(app.clone()))
        .add_service(BankFilesServer::new(app.clone()))
        .add_service(BooksServer::new(app.clone()))
}
