//! The file as it was sent, kept in the database so that any replica can read it.

use bytes::Bytes;
use futures::{Stream, TryStreamExt, stream};
use platform::{
    Error, Result,
    copy::{self, Tuples},
    seals::Records,
};
use sqlx::{PgConnection, PgPool};
use tokio::{io::AsyncWriteExt, sync::mpsc, task::spawn_blocking};
use tokio_stream::wrappers::ReceiverStream;
use uuid::Uuid;

use crate::scratch::Scratch;

const CHUNK_BYTES: usize = 1 << 20;
const CHUNKS_AHEAD: usize = 4;

/// Compresses one chunk while Postgres writes the one before.
pub async fn store(transaction: &mut PgConnection, id: Uuid, mut file: Scratch) -> Result<()> {
    let (sender, tuples) = mpsc::channel(CHUNKS_AHEAD);
    let packer = spawn_blocking(move || {
        let mut records = Records::default();
        for position in 0..file.size().div_ceil(CHUNK_BYTES as u64) as i32 {
            let data = lz4_flex::block::compress_prepend_size(&file.next_chunk(CHUNK_BYTES)?);
            let mut tuple = Tuples::default();
            tuple.push([&id.as_bytes()[..], &position.to_be_bytes(), &data]);
            records.field(id).field(position).field(data.as_slice());
            records.end_row(&format!("{id}/{position}"));
            if sender.blocking_send(Ok(tuple.0)).is_err() {
                break;
            }
        }
        Ok::<_, Error>(records)
    });
    let statement = "copy file_chunks (import_id, position, data) from stdin binary";
    copy::send(transaction, statement, ReceiverStream::new(tuples)).await?;
    packer.await??.record(transaction, "file_chunks").await
}

/// A query for each chunk, so that a slow reader holds no connection.
pub fn chunks(pool: PgPool, id: Uuid) -> impl Stream<Item = Result<Bytes>> {
    stream::try_unfold((pool, 0), move |(pool, position): (PgPool, i32)| async move {
        let query = "select data from file_chunks where import_id = $1 and position = $2";
        let packed = sqlx::query_scalar(query).bind(id).bind(position).fetch_optional(&pool);
        let Some::<Vec<u8>>(packed) = packed.await? else { return Ok(None) };
        let data = spawn_blocking(move || lz4_flex::block::decompress_size_prepended(&packed));
        Ok(Some((data.await?.map_err(Error::internal)?.into(), (pool, position + 1))))
    })
}

pub async fn fetch(pool: &PgPool, id: Uuid) -> Result<Scratch> {
    let mut file = tokio::fs::File::from(tempfile::tempfile()?);
    let mut chunks = std::pin::pin!(chunks(pool.clone(), id));
    while let Some(chunk) = chunks.try_next().await? {
        file.write_all(&chunk).await?;
    }
    file.flush().await?;
    Ok(Scratch::new(file.into_std().await)?)
}
