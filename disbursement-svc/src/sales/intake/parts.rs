//! The messages in which a file arrives.

use platform::{Error, Result, error::Refusal};
use prost::Message;
use proto::disbursement::{IntakeHeader, IntakeRequest, intake_request::Part};
use tokio::task::block_in_place;
use tonic::Streaming;

use super::{
    sorter::{Sorted, Sorter},
    spool,
};

pub struct Parts(Streaming<IntakeRequest>);

impl Parts {
    pub fn new(stream: Streaming<IntakeRequest>) -> Self {
        Self(stream)
    }

    pub async fn header(&mut self) -> Result<IntakeHeader> {
        match self.next().await? {
            Some(Part::Header(header)) => Ok(header),
            _ => Err(malformed("the first message is not the header")),
        }
    }

    /// None at `end`. A stream that stops short of it is an error.
    pub async fn next(&mut self) -> Result<Option<Part>> {
        match self.0.message().await?.and_then(|request| request.part) {
            Some(Part::End(_)) => Ok(None),
            Some(part) => Ok(Some(part)),
            None => Err(malformed("the rows stopped before their end")),
        }
    }

    /// Spools every row. `rows` opens a part of the file's kind.
    pub async fn spool<Row: Message>(
        mut self,
        rows: impl Fn(Part) -> Option<Vec<Row>>,
        line: impl Fn(&Row) -> u32,
    ) -> Result<Sorted> {
        let mut sorter = Sorter::default();
        while let Some(part) = self.next().await? {
            let rows = rows(part).ok_or_else(wrong_kind)?;
            block_in_place(|| {
                rows.iter().try_for_each(|row| spool::push(&mut sorter, line(row), row))
            })?;
        }
        Ok(block_in_place(|| sorter.finish())?)
    }
}

pub fn malformed(detail: &str) -> Error {
    Refusal::invalid("malformed_intake", detail).into()
}

pub fn wrong_kind() -> Error {
    malformed("a message does not hold rows of the header's kind")
}
