//! Hashes rows as their writer sends them, which takes a tenth of the time that a trigger does.
//!
//! Verify hashes the stored rows in SQL, so the bytes here are those of Postgres's `record_send`:
//! the number of fields, and then each field's type, length and binary form.

use jiff::{Timestamp, civil::Date};
use sha2::{Digest, Sha256};
use sqlx::PgConnection;
use uuid::Uuid;

use super::store;
use crate::{Result, copy::Value, db::microseconds_since_epoch};

pub(super) const HASH_BYTES: usize = 16;

/// The rows that are added to a table that is `hashed_by_writer`.
#[derive(Debug, Default)]
pub struct Records {
    pub hashes: Vec<u8>,
    pub names: String,
    row: Vec<u8>,
    fields: i32,
}

impl Records {
    /// Adds the row's next column. Give a `numeric` as its text.
    #[inline]
    pub fn field<T: Field>(&mut self, value: T) -> &mut Self {
        self.row.extend_from_slice(&T::TYPE.to_be_bytes());
        value.write_field(&mut self.row);
        self.fields += 1;
        self
    }

    /// `name` is the row's primary key, with a slash between its columns.
    pub fn end_row(&mut self, name: &str) {
        let hash = Sha256::new().chain_update(self.fields.to_be_bytes()).chain_update(&self.row);
        if !self.hashes.is_empty() {
            self.names.push('\n');
        }
        self.hashes.extend_from_slice(&hash.finalize()[..HASH_BYTES]);
        match name.contains('\n') {
            true => self.names.push_str(&name.replace('\n', " ")),
            false => self.names.push_str(name),
        }
        self.row.clear();
        self.fields = 0;
    }

    /// Call it in the transaction that inserts the rows.
    pub async fn record(&self, transaction: &mut PgConnection, table: &str) -> Result<()> {
        if self.hashes.is_empty() {
            return Ok(());
        }
        store::record_added(transaction, table, self).await
    }
}

pub trait Field {
    /// The number of its type, which is the same in every Postgres.
    const TYPE: u32;

    fn write_field(self, row: &mut Vec<u8>);
}

macro_rules! field {
    ($type:ty, $number:literal, $value:ident => $binary:expr) => {
        impl Field for $type {
            const TYPE: u32 = $number;

            #[inline]
            fn write_field(self, row: &mut Vec<u8>) {
                let $value = self;
                Value::write($binary, row);
            }
        }
    };
}

field!(&[u8], 17, bytes => bytes);
field!(i64, 20, number => number);
field!(i32, 23, number => number);
field!(&str, 25, text => text);
field!(Date, 1082, date => date);
field!(Timestamp, 1184, time => microseconds_since_epoch(time));
field!(Uuid, 2950, id => id.as_bytes().as_slice());

impl<T: Field> Field for Option<T> {
    const TYPE: u32 = T::TYPE;

    #[inline]
    fn write_field(self, row: &mut Vec<u8>) {
        match self {
            Some(value) => value.write_field(row),
            None => None::<i32>.write(row),
        }
    }
}
