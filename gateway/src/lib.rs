//! The public face of Remit: the HTTP API and the console. It holds no data and no money rule.

pub mod api;
pub mod auth;
pub mod console;
pub mod csv;
mod docs;
pub mod endpoints;
pub mod grpc;
mod places;
pub mod problem;
mod relay;
mod seals;
mod server;
pub mod session;
mod settings;
pub mod shapes;
pub mod streaming;
pub mod text;
pub mod upload;
pub mod wire;

use std::{io::Write, sync::Arc};

use platform::{
    grpc::Upstream,
    identity::{AUTH_SVC, DISBURSEMENT_SVC, IMPORT_SVC, PAYMENT_SVC},
};
pub use problem::Problem;
pub use session::Session;
pub use settings::Settings;

use crate::{auth::Authenticator, endpoints::Endpoints, places::Places, relay::Relay};

/// What every request shares.
pub struct Gateway {
    pub endpoints: Endpoints,
    upstreams: Upstreams,
    authenticator: Authenticator,
    places: Places,
    relay: Relay,
}

/// The four services, without an identity. A `Session` adds its own.
struct Upstreams {
    auth: Upstream,
    payment: Upstream,
    disbursement: Upstream,
    import: Upstream,
}

pub fn run(settings: Settings) -> anyhow::Result<()> {
    if settings.print_endpoints {
        return Ok(std::io::stdout().write_all(endpoints::built_in_file().as_bytes())?);
    }
    let endpoints = Endpoints::load(settings.endpoints_file())?;
    platform::process::run("gateway", &settings.process, async |stopping| {
        let left_out = endpoints.left_out().join(", ");
        if !left_out.is_empty() {
            tracing::warn!(operations = left_out, "the endpoints file leaves out some operations");
        }
        let upstream = |name, address: &Option<String>| {
            Upstream::new(name, address.as_deref().unwrap_or_default())
        };
        let upstreams = Upstreams {
            auth: upstream(AUTH_SVC, &settings.auth_address),
            payment: upstream(PAYMENT_SVC, &settings.payment_address),
            disbursement: upstream(DISBURSEMENT_SVC, &settings.disbursement_address),
            import: upstream(IMPORT_SVC, &settings.import_address),
        };
        let authenticator = Authenticator::new(upstreams.auth.clone(), &settings);
        let relay = Relay::start(upstreams.payment.clone());
        let places = Places::new(&settings);
        let gateway = Arc::new(Gateway { endpoints, upstreams, authenticator, places, relay });
        server::serve(gateway, &settings, stopping).await
    })
}
