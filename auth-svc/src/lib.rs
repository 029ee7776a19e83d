//! Turns a key or a token into an identity, and keeps the keys.

mod credential;
mod grpc;
mod keys;
pub mod tokens;

use std::sync::Arc;

use clap::{ArgAction, builder::BoolishValueParser};
use jiff::SignedDuration;
use platform::{
    identity::AUTH_SVC,
    secret::Secret,
    service::{Service, ServiceSettings},
};
use proto::auth::{authentication_server::AuthenticationServer, keys_server::KeysServer};
use tonic::service::Routes;

pub static MIGRATIONS: sqlx::migrate::Migrator = sqlx::migrate!();

/// The demo users' subjects and keys. They are public, and work only while `REMIT_DEMO` is on.
pub const DEMO_KEYS: [(&str, &str); 2] =
    [("1", "h56Zf2gRZBGTxi5iortR"), ("2", "k83Qw7nVLDMYua2cespB")];

#[derive(Debug, clap::Parser)]
#[command(name = AUTH_SVC, version)]
pub struct Settings {
    #[command(flatten)]
    pub service: ServiceSettings,
    /// The first admin key. A new value retires the old one. Optional once an admin key exists
    #[arg(long, env = "REMIT_ADMIN_KEY", hide_env_values = true)]
    pub admin_key: Option<Secret>,
    /// Accepts the well-known keys of demo users 1 and 2
    #[arg(long, env = "REMIT_DEMO", action = ArgAction::SetTrue,
          value_parser = BoolishValueParser::new())]
    pub demo: bool,
    /// How long a token lasts, in seconds
    #[arg(long, env = "REMIT_TOKEN_SECONDS", default_value_t = 900,
          value_parser = clap::value_parser!(u32).range(1..=86_400))]
    pub token_seconds: u32,
}

pub fn run(settings: Settings) -> anyhow::Result<()> {
    platform::process::run(AUTH_SVC, &settings.service.process, async |stopping| {
        let service = Service::start(AUTH_SVC, &settings.service, &MIGRATIONS, stopping).await?;
        let keys = keys::Keys::new(service.pool.clone(), settings.demo);
        keys.adopt_settings(settings.admin_key.as_ref()).await?;
        let tokens = tokens::Tokens::new(
            service.pool.clone(),
            settings.service.service_secret.clone(),
            SignedDuration::from_secs(settings.token_seconds.into()),
        );
        // So that the JWKS is not empty before the first token.
        tokens.signing_key().await?;
        let api = Arc::new(grpc::Api { keys, tokens, passes: service.passes.clone() });
        let routes = Routes::new(AuthenticationServer::from_arc(api.clone()))
            .add_service(KeysServer::from_arc(api));
        service.serve(routes).await
    })
}
