//! Rows that an option says to skip, each with its reason.

use platform::{Error, Result, page::Page};
use prost::Message;
use proto::imports::{RowProblem, RowProblemList};
use sqlx::{PgConnection, PgPool};

use super::{
    PAGE_BYTES,
    store::{self, Waiting},
};
use crate::{file::Record, kind::Warning};

const BLOCK_BYTES: usize = 256 << 10;

pub struct Skipped {
    pub count: u64,
    import: i64,
    /// A list of one row, whose memory is used again. Encoded lists join up into one.
    latest: RowProblemList,
    block: Vec<u8>,
    waiting: Waiting,
}

impl Skipped {
    pub fn new(import: i64) -> Self {
        let latest = RowProblemList { data: vec![RowProblem::default()], next_cursor: None };
        Self { count: 0, import, latest, block: Vec::new(), waiting: Waiting::skipped_rows() }
    }

    /// Rows must come in line order.
    pub fn add(&mut self, record: &Record, reason: Warning) -> Result<()> {
        self.count += 1;
        let row = &mut self.latest.data[0];
        row.line = record.line;
        row.detail = reason.detail;
        reason.code.clone_into(&mut row.code);
        record.raw().clone_into(&mut row.row);
        self.latest.encode(&mut self.block).map_err(Error::internal)?;
        if self.block.len() >= BLOCK_BYTES { self.close_block() } else { Ok(()) }
    }

    fn close_block(&mut self) -> Result<()> {
        let packed = lz4_flex::block::compress_prepend_size(&self.block);
        self.block.clear();
        self.waiting.add_block(self.import, self.latest.data[0].line.into(), &packed)
    }

    pub async fn store(mut self, transaction: &mut PgConnection) -> Result<()> {
        if !self.block.is_empty() {
            self.close_block()?;
        }
        self.waiting.store(transaction).await
    }
}

pub async fn list(pool: &PgPool, import: i64, mut page: Page<u32>) -> Result<RowProblemList> {
    let (mut data, mut bytes) = (Vec::new(), 0);
    let mut line = page.after.unwrap_or(0);
    while data.len() <= page.limit
        && let Some(packed) = store::block_after(pool, import, line.into()).await?
    {
        let block = lz4_flex::block::decompress_size_prepended(&packed).map_err(Error::internal)?;
        let rows = RowProblemList::decode(block.as_slice()).map_err(Error::internal)?.data;
        data.extend(rows.into_iter().filter(|row| row.line > line));
        line = data.last().map_or(u32::MAX, |row| row.line);
        bytes += block.len();
        if bytes >= PAGE_BYTES {
            page.limit = page.limit.min(data.len() - 1);
        }
    }
    let next_cursor = page.finish(&mut data, |row| row.line);
    Ok(RowProblemList { data, next_cursor })
}
