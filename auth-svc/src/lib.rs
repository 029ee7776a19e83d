use platform::{
    identity::AUTH_SVC,
    service::{Service, ServiceSettings},
};
use tonic::service::Routes;

pub static MIGRATIONS: sqlx::migrate::Migrator = sqlx::migrate!();

#[derive(Debug, clap::Parser)]
#[command(name = AUTH_SVC, version)]
pub struct Settings {
    #[command(flatten)]
    pub service: ServiceSettings,
}

pub fn run(settings: Settings) -> anyhow::Result<()> {
    platform::process::run(AUTH_SVC, &settings.service.process, async |stopping| {
        let service = Service::start(AUTH_SVC, &settings.service, &MIGRATIONS, stopping).await?;
        service.serve(Routes::default()).await
    })
}
