//! Mail through the operator's SMTP server. It is off unless that is set.

mod news;
mod sender;
mod settings;
mod store;
mod wording;

use platform::{Result, service::Service};
pub use settings::{MailSettings, Setup};

use self::sender::Sender;
use crate::{sign_in::SignIn, webhooks::Source};

/// `sources` are the services whose events are told of. Nothing is queued while mail is off, so
/// turning it on sends no old news.
pub async fn start(
    service: &Service,
    setup: Option<Setup>,
    sign_in: SignIn,
    sources: Vec<Source>,
) -> Result<()> {
    let pool = &service.pool;
    let Some(setup) = setup else { return store::follow_only(pool, &[]).await };
    let names: Vec<&str> = sources.iter().map(Source::name).collect();
    store::follow_only(pool, &names).await?;
    for source in sources {
        service.spawn(news::follow_forever(pool.clone(), source, setup.approvals_to.clone()));
    }
    service.spawn(Sender { pool: pool.clone(), setup, sign_in }.send_forever());
    Ok(())
}
