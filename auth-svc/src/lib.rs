//! Turns a key, a token or a provider's word into an identity, and keeps the keys.

mod credential;
mod grpc;
mod keys;
mod provider;
pub mod sealed;
mod sessions;
pub mod tokens;

use std::sync::Arc;

use anyhow::ensure;
use clap::{ArgAction, builder::BoolishValueParser};
use jiff::SignedDuration;
use platform::{
    identity::{AUTH_SVC, Passes, PrivatePassKey},
    secret::Secret,
    service::{Service, ServiceSettings},
};
use proto::auth::{
    authentication_server::AuthenticationServer, keys_server::KeysServer,
    sessions_server::SessionsServer,
};
use tonic::service::Routes;

use self::provider::{Provider, ProviderSettings};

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
    /// Signs the passes of people. No other program may have it: they get REMIT_PASS_PUBLIC_KEY
    #[arg(long, env = "REMIT_PASS_PRIVATE_KEY", hide_env_values = true)]
    pub pass_private_key: Option<Secret>,
    #[command(flatten)]
    pub provider: ProviderSettings,
}

impl Settings {
    fn passes(&self) -> anyhow::Result<Passes> {
        let (secret, public) = (&self.service.service_secret, self.service.public_pass_key()?);
        let Some(private) = self.pass_private_key.as_ref().filter(|key| !key.expose().is_empty())
        else {
            ensure!(public.is_none(), "REMIT_PASS_PUBLIC_KEY needs REMIT_PASS_PRIVATE_KEY here");
            tracing::warn!("without REMIT_PASS_PRIVATE_KEY, any service can vouch for a person");
            return Ok(Passes::new(secret)?);
        };
        let private = PrivatePassKey::parse(private)?;
        ensure!(
            public.is_none_or(|public| public == private.public()),
            "REMIT_PASS_PUBLIC_KEY is not the public half of REMIT_PASS_PRIVATE_KEY, which is {}",
            private.public().to_setting()
        );
        Ok(Passes::with_private_key(secret, &private)?)
    }
}

pub fn run(settings: Settings) -> anyhow::Result<()> {
    platform::process::run(AUTH_SVC, &settings.service.process, async |stopping| {
        let passes = settings.passes()?;
        let provider = Provider::new(&settings.provider, &settings.service.service_secret)?;
        let mut service = Service::start_sealing(
            AUTH_SVC,
            &settings.service,
            &MIGRATIONS,
            sealed::TABLES,
            stopping,
        )
        .await?;
        service.passes = passes.clone();
        let keys = keys::Keys::new(service.pool.clone(), settings.demo, service.approvals.clone());
        keys.adopt_settings(settings.admin_key.as_ref()).await?;
        let tokens = tokens::Tokens::new(
            service.pool.clone(),
            settings.service.service_secret.clone(),
            SignedDuration::from_secs(settings.token_seconds.into()),
        );
        // So that the JWKS is not empty before the first token.
        tokens.signing_key().await?;
        let api =
            Arc::new(grpc::Api { pool: service.pool.clone(), keys, tokens, passes, provider });
        let routes = Routes::new(AuthenticationServer::from_arc(api.clone()))
            .add_service(SessionsServer::from_arc(api.clone()))
            .add_service(KeysServer::from_arc(api));
        let approved = keys::Approved { pool: service.pool.clone() };
        service.applying_approvals_with(approved).serve(routes).await
    })
}
