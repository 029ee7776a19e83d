//! Postgres's binary COPY format.

use std::ops::Deref;

use futures::{Stream, TryStreamExt};
use platform::Result;
use sqlx::PgConnection;

/// The signature, then no flags and no header extension.
const HEADER: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";
const TRAILER: &[u8] = &(-1_i16).to_be_bytes();
const MESSAGE_BYTES: usize = 256 << 10;

#[derive(Default)]
pub struct Tuples(pub Vec<u8>);

impl Tuples {
    /// Each field is in its type's binary form: text as it is, numbers big-endian.
    pub fn push<'a, Field: Into<Option<&'a [u8]>>, const N: usize>(&mut self, fields: [Field; N]) {
        self.0.extend((N as i16).to_be_bytes());
        for field in fields.map(Into::into) {
            self.0.extend(field.map_or(-1, |field| field.len() as i32).to_be_bytes());
            self.0.extend_from_slice(field.unwrap_or_default());
        }
    }

    pub async fn copy(self, connection: &mut PgConnection, statement: &str) -> Result<()> {
        send(connection, statement, futures::stream::iter([Ok(self.0)])).await
    }
}

/// Runs a `copy ... from stdin binary` over tuples, which may be cut anywhere.
pub async fn send(
    connection: &mut PgConnection,
    statement: &str,
    tuples: impl Stream<Item = Result<impl Deref<Target = [u8]>>>,
) -> Result<()> {
    let mut tuples = std::pin::pin!(tuples);
    let mut copy = connection.copy_in_raw(statement).await?;
    copy.send(HEADER).await?;
    while let Some(piece) = tuples.try_next().await? {
        for message in piece.chunks(MESSAGE_BYTES) {
            copy.send(message).await?;
        }
    }
    copy.send(TRAILER).await?;
    copy.finish().await?;
    Ok(())
}
