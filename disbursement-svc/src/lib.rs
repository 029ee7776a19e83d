//! Merchants, their orders and refunds, the runs that pay them, and the bank files that follow.

pub mod app;
pub mod copy;
pub mod disbursement;
pub mod lock;
pub mod lot;
pub mod outbox;

use platform::{
    events::{Events, WebhookSettings},
    identity::{DISBURSEMENT_SVC, PAYMENT_SVC},
    service::{Service, ServiceSettings},
};
use tonic::service::Routes;

use crate::app::App;

pub static MIGRATIONS: sqlx::migrate::Migrator = sqlx::migrate!();

#[derive(Debug, clap::Parser)]
#[command(name = DISBURSEMENT_SVC, version)]
pub struct Settings {
    /// Where payment-svc listens: host:port, or several separated by commas
    #[arg(long, env = "REMIT_PAYMENT_ADDRESS")]
    pub payment_address: String,
    #[command(flatten)]
    pub webhook: WebhookSettings,
    #[command(flatten)]
    pub service: ServiceSettings,
}

pub fn run(settings: Settings) -> anyhow::Result<()> {
    platform::process::run(DISBURSEMENT_SVC, &settings.service.process, async |stopping| {
        let service =
            Service::start(DISBURSEMENT_SVC, &settings.service, &MIGRATIONS, stopping).await?;
        let app = App::new(
            service.pool.clone(),
            service.upstream(PAYMENT_SVC, &settings.payment_address),
            Events::start(&service, &settings.webhook)?,
        );
        service.spawn(outbox::deliver_forever(app.clone()));
        service.serve(Routes::default()).await
    })
}
