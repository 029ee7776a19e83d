//! Messages kept in a temporary file, to be read back in line order.

use platform::{Error, Result};
use prost::Message;
use tokio::task::block_in_place;

use super::sorter::{Merge, Sorter};

const BATCH_MESSAGES: usize = 1000;
const BATCH_BYTES: usize = 1 << 20;

pub fn push(sorter: &mut Sorter, line: u32, message: &impl Message) -> Result<()> {
    Ok(sorter.push(|record| {
        record.extend_from_slice(&line.to_be_bytes());
        message.encode(record).expect("a Vec has room");
    })?)
}

/// The next messages, few enough for one statement or one gRPC message. None after the last.
pub fn next_batch<T: Message + Default>(merge: &mut Merge) -> Result<Option<Vec<T>>> {
    block_in_place(|| {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while batch.len() < BATCH_MESSAGES && bytes < BATCH_BYTES {
            let Some(record) = merge.next_record()? else { break };
            bytes += record.len();
            batch.push(T::decode(&record[size_of::<u32>()..]).map_err(Error::internal)?);
        }
        Ok((!batch.is_empty()).then_some(batch))
    })
}
