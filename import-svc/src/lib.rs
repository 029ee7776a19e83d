//! Takes files as people have them. This service settles how a file is written (`options`,
//! `file`, `cell`) and turns it into rows (`walk`, `row`, `kind`). Collections stay here; the other
//! kinds go to disbursement-svc.

mod access;
pub mod cell;
mod collections;
pub mod file;
mod grpc;
mod imports;
mod job;
pub mod kind;
pub mod options;
mod problems;
pub mod profiles;
pub mod row;
pub mod scratch;
pub mod sealed;
pub mod walk;
mod words;

use std::sync::Arc;

use money::Currency;
use platform::{
    events::{Events, WebhookSettings},
    identity::{DISBURSEMENT_SVC, IMPORT_SVC},
    service::{Service, ServiceSettings},
};
use proto::imports::{
    collections_server::CollectionsServer, import_profiles_server::ImportProfilesServer,
    imports_server::ImportsServer,
};
use tonic::service::Routes;

use crate::{
    grpc::Api,
    imports::Uploads,
    job::{Jobs, Lane},
};

pub static MIGRATIONS: sqlx::migrate::Migrator = sqlx::migrate!();

#[derive(Debug, clap::Parser)]
#[command(name = IMPORT_SVC, version)]
pub struct Settings {
    #[command(flatten)]
    pub service: ServiceSettings,
    /// Where disbursement-svc listens: host:port, or several separated by commas
    #[arg(long, env = "REMIT_DISBURSEMENT_ADDRESS")]
    pub disbursement_address: String,
    /// The most rows that are stored or passed on at a time. Batches are also limited in bytes
    #[arg(long, env = "REMIT_IMPORT_BATCH_SIZE", default_value_t = 150_000,
          value_parser = clap::value_parser!(u32).range(1..))]
    pub batch_size: u32,
    /// The currency of an imported merchant, where neither its row nor the upload names one
    #[arg(long, env = "REMIT_DEFAULT_CURRENCY", default_value = "EUR")]
    pub default_currency: Currency,
    #[command(flatten)]
    pub webhook: WebhookSettings,
}

pub fn run(settings: Settings) -> anyhow::Result<()> {
    platform::process::run(IMPORT_SVC, &settings.service.process, async |stopping| {
        let service = Service::start_sealing(
            IMPORT_SVC,
            &settings.service,
            &MIGRATIONS,
            sealed::TABLES,
            stopping,
        )
        .await?;
        let jobs = Arc::new(Jobs {
            pool: service.pool.clone(),
            disbursement: service.upstream(DISBURSEMENT_SVC, &settings.disbursement_address),
            events: Events::start(&service, &settings.webhook)?,
            batch_size: settings.batch_size as usize,
            default_currency: settings.default_currency,
            signals: Default::default(),
        });
        for lane in Lane::ALL {
            service.spawn(jobs.clone().work(lane));
        }
        let uploads = Uploads::new(jobs.clone());
        let api =
            Api { pool: service.pool.clone(), jobs, uploads, stopping: service.stopping.clone() };
        let routes = Routes::new(ImportsServer::new(api.clone()))
            .add_service(ImportProfilesServer::new(api.clone()))
            .add_service(CollectionsServer::new(api));
        service.serve(routes).await
    })
}
