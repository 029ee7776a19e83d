//! Making documents, away from the threads that serve requests.

use platform::{Error, Result, error::Refusal};
use tokio::sync::Semaphore;

/// More at once would only take the processor from payouts.
static RENDERERS: Semaphore = Semaphore::const_new(2);

pub async fn render<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, documents::Error> + Send + 'static,
) -> Result<T> {
    let turn = RENDERERS.acquire().await.map_err(Error::internal)?;
    // The work keeps the turn, since it goes on when its caller has left.
    let made = tokio::task::spawn_blocking(move || {
        let _turn = turn;
        work()
    });
    made.await?.map_err(|error| match error {
        documents::Error::TooManyDecimals(_) => {
            Refusal::by_rule("no_xml_for_currency", error.to_string()).into()
        }
        error => Error::internal(error),
    })
}
