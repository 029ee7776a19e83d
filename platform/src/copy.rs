//! Writing many rows at once: the binary format of Postgres's COPY, and arrays for `unnest`.

use std::ops::Deref;

use futures::{Stream, TryStreamExt};
use jiff::civil::Date;
use sqlx::PgConnection;

use crate::{Result, db};

/// The signature, then no flags and no header extension.
const HEADER: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";
const TRAILER: &[u8] = &(-1_i16).to_be_bytes();
const NULL: i32 = -1;
const MESSAGE_BYTES: usize = 256 << 10;

/// Encoded rows, without COPY's header and trailer.
#[derive(Default)]
pub struct Tuples(pub Vec<u8>);

impl Tuples {
    /// Adds a row whose fields have one Rust type, such as bytes in each column's binary form.
    pub fn push<const N: usize>(&mut self, fields: [impl Value; N]) {
        self.0.extend((N as i16).to_be_bytes());
        fields.into_iter().for_each(|field| field.write(&mut self.0));
    }

    pub async fn copy(self, connection: &mut PgConnection, statement: &str) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        send(connection, statement, futures::stream::iter([Ok(self.0)])).await
    }
}

/// Rows for one statement, built a field at a time.
pub struct Rows {
    statement: &'static str,
    columns: i16,
    tuples: Tuples,
}

impl Rows {
    /// `statement` is `copy TABLE (COLUMNS) from stdin binary`.
    pub fn new(statement: &'static str) -> Self {
        Self { statement, columns: statement.split(',').count() as i16, tuples: Tuples::default() }
    }

    /// Starts a row. Give it one value for each column, of exactly that column's type.
    #[inline]
    pub fn row(&mut self) -> &mut Self {
        self.tuples.0.extend_from_slice(&self.columns.to_be_bytes());
        self
    }

    #[inline]
    pub fn add(&mut self, value: impl Value) -> &mut Self {
        value.write(&mut self.tuples.0);
        self
    }

    pub fn bytes(&self) -> usize {
        self.tuples.0.len()
    }

    pub async fn insert(self, connection: &mut PgConnection) -> Result<()> {
        self.tuples.copy(connection, self.statement).await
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

pub trait Value {
    fn write(self, data: &mut Vec<u8>);
}

impl Value for &[u8] {
    #[inline]
    fn write(self, data: &mut Vec<u8>) {
        data.extend_from_slice(&(self.len() as i32).to_be_bytes());
        data.extend_from_slice(self);
    }
}

impl Value for &str {
    #[inline]
    fn write(self, data: &mut Vec<u8>) {
        self.as_bytes().write(data);
    }
}

impl Value for i32 {
    #[inline]
    fn write(self, data: &mut Vec<u8>) {
        self.to_be_bytes().as_slice().write(data);
    }
}

impl Value for i64 {
    #[inline]
    fn write(self, data: &mut Vec<u8>) {
        self.to_be_bytes().as_slice().write(data);
    }
}

impl Value for Date {
    #[inline]
    fn write(self, data: &mut Vec<u8>) {
        db::days_since_epoch(self).write(data);
    }
}

impl<T: Value> Value for Option<T> {
    #[inline]
    fn write(self, data: &mut Vec<u8>) {
        match self {
            Some(value) => value.write(data),
            None => data.extend_from_slice(&NULL.to_be_bytes()),
        }
    }
}

/// One value of each row, to bind as an array for `unnest`.
pub fn column<'a, Row, T>(rows: &'a [Row], value: impl Fn(&'a Row) -> T) -> Vec<T> {
    rows.iter().map(value).collect()
}
