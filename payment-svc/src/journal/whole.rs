//! Sends a report of any length as it stood at one moment.

use std::time::Duration;

use futures::{StreamExt, stream, stream::BoxStream};
use platform::{Error, Result, db::turns, error::Refusal};
use sqlx::{FromRow, PgTransaction, postgres::PgRow};
use tokio::sync::mpsc;
use tracing::Instrument;

use super::store;

/// A report keeps a connection and a turn, so a reader that stalls is cut off.
const READER_PATIENCE: Duration = Duration::from_secs(20);

/// The rows of the cursor that `open` declares. The last page is empty, or else an error.
pub fn pages<Row>(
    open: impl Future<Output = Result<PgTransaction<'static>>> + Send + 'static,
) -> BoxStream<'static, Result<Vec<Row>>>
where
    Row: for<'r> FromRow<'r, PgRow> + Send + Unpin + 'static,
{
    let (sender, mut receiver) = mpsc::channel(4);
    let reading = tokio::spawn(read(open, sender).in_current_span());
    let pages = stream::poll_fn(move |context| receiver.poll_recv(context)).map(Ok);
    let outcome = async move { reading.await.map_err(Error::from)?.map(|()| Vec::new()) };
    pages.chain(stream::once(outcome)).boxed()
}

async fn read<Row>(
    open: impl Future<Output = Result<PgTransaction<'static>>>,
    sender: mpsc::Sender<Vec<Row>>,
) -> Result<()>
where
    Row: for<'r> FromRow<'r, PgRow> + Send + Unpin,
{
    let _turn = turns::long_work().await?;
    let mut cursor = open.await?;
    loop {
        let page: Vec<Row> = store::fetch_page(&mut cursor).await?;
        if page.is_empty() {
            return Ok(cursor.commit().await?);
        }
        if sender.send_timeout(page, READER_PATIENCE).await.is_err() {
            let detail = "the report was not read in time; read it faster, or in pages";
            return Err(Refusal::unavailable("timeout", detail).into());
        }
    }
}
