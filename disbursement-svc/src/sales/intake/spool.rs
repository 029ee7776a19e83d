//! Messages kept in a temporary file, to be read back in line order.

use platform::{Error, Result};
use prost::Message;
use tokio::task::block_in_place;

use super::sorter::{Merge, Sorter};

#[derive(Clone, Copy)]
pub struct BatchSize {
    messages: usize,
    bytes: usize,
}

impl BatchSize {
    /// Fits one gRPC message, or one request for approval.
    pub const SMALL: Self = Self { messages: 1000, bytes: 1 << 20 };
    /// So many keys, once sorted, share their index pages. That halves the cost of each.
    pub const LARGE: Self = Self { messages: 25_000, bytes: 4 << 20 };
}

pub fn push(sorter: &mut Sorter, line: u32, message: &impl Message) -> Result<()> {
    Ok(sorter.push(|record| {
        record.extend_from_slice(&line.to_be_bytes());
        message.encode(record).expect("a Vec has room");
    })?)
}

/// None after the last.
pub fn next_batch<T: Message + Default>(
    merge: &mut Merge,
    size: BatchSize,
) -> Result<Option<Vec<T>>> {
    block_in_place(|| {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while batch.len() < size.messages && bytes < size.bytes {
            let Some(record) = merge.next_record()? else { break };
            bytes += record.len();
            batch.push(T::decode(&record[size_of::<u32>()..]).map_err(Error::internal)?);
        }
        Ok((!batch.is_empty()).then_some(batch))
    })
}
