//! Rows in the binary format of Postgres's COPY, the cheapest way to insert many.

use jiff::civil::Date;
use platform::{Result, db};
use sqlx::PgConnection;

/// The signature, no flags and no header extension.
const HEADER: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";
const TRAILER: i16 = -1;
const NULL: i32 = -1;

pub struct Rows {
    statement: &'static str,
    columns: i16,
    data: Vec<u8>,
}

impl Rows {
    /// `statement` is `copy TABLE (COLUMNS) from stdin binary`.
    pub fn new(statement: &'static str) -> Self {
        let columns = statement.split(',').count() as i16;
        Self { statement, columns, data: HEADER.to_vec() }
    }

    /// Starts a row. Give it one value for each column, of exactly that column's type.
    pub fn row(&mut self) -> &mut Self {
        self.data.extend_from_slice(&self.columns.to_be_bytes());
        self
    }

    #[inline]
    pub fn add(&mut self, value: impl Value) -> &mut Self {
        value.write(&mut self.data);
        self
    }

    pub fn bytes(&self) -> usize {
        self.data.len()
    }

    pub async fn insert(mut self, connection: &mut PgConnection) -> Result<()> {
        if self.data.len() == HEADER.len() {
            return Ok(());
        }
        self.data.extend_from_slice(&TRAILER.to_be_bytes());
        let mut copy = connection.copy_in_raw(self.statement).await?;
        copy.send(self.data).await?;
        copy.finish().await?;
        Ok(())
    }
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
