//! The passes over a file. They block, and stop once nobody watches their progress.

use platform::{Error, Result, input::quoted};
use proto::disbursement::RowNote;
use tokio::{
    runtime::Handle,
    sync::{mpsc, watch},
};

use crate::{
    cell::survey::Survey,
    file::Record,
    kind::{Batch, Warning},
    problems::{self, Problems},
    row::Row,
};

/// What a row takes in a batch beyond its text.
const ROW_OVERHEAD_BYTES: usize = 32;
const REPORT_EVERY_ROWS: u64 = 4096;

/// The batches of a file, then `None` to say that it was read to its end.
pub type Batches<B> = mpsc::Receiver<Option<B>>;

#[derive(Debug, Clone, Copy, Default)]
pub struct Progress {
    pub percent_read: u32,
    pub rows: u64,
}

pub struct Reading {
    pub survey: Survey,
    pub problems: Problems,
    pub progress: watch::Sender<Progress>,
    pub rows: u64,
    /// As a line of CSV.
    pub header: String,
}

impl Reading {
    /// Sends on the rows that can be read, and rejects the others. It carries on when the receiver
    /// has gone, as disbursement-svc may answer a repeated import without waiting for its rows.
    pub fn send_rows<B: Batch>(
        mut self,
        batch_size: usize,
        batches: &mpsc::Sender<Option<B>>,
    ) -> Result<Self> {
        let survey = &self.survey;
        survey.source.read(&survey.options, |table| {
            let header = &table.header;
            self.header = problems::csv_header(header);
            for sheet in &table.unread_sheets {
                let detail = format!(
                    "the sheet {} has these columns too, and was not read; send it on its own",
                    quoted(sheet)
                );
                self.problems.warn(header.line, &self.header, "sheet_not_read", &detail)?;
            }
            if let Some(Warning { code, detail }) = B::check_header(header) {
                self.problems.warn(header.line, &self.header, code, &detail)?;
            }
            let (mut record, mut batch, mut rows, mut bytes) =
                (Record::default(), B::default(), 0, 0);
            while table.records.advance(&mut record)? {
                let row = Row { record: &record, header, survey };
                match batch.push(row) {
                    Ok(warnings) => {
                        rows += 1;
                        bytes += record.raw().len() + ROW_OVERHEAD_BYTES;
                        for warning in warnings {
                            self.problems.warn(
                                record.line,
                                record.raw(),
                                warning.code,
                                &warning.detail,
                            )?;
                        }
                    }
                    Err(refusal) => self.problems.reject(row, &refusal.code, &refusal.detail)?,
                }
                if rows >= batch_size || bytes >= B::MAX_BYTES {
                    let _ = batches.blocking_send(Some(std::mem::take(&mut batch)));
                    (rows, bytes) = (0, 0);
                    // A batch that has nowhere to go yet would only take up memory.
                    let _ = Handle::current().block_on(batches.reserve());
                }
                self.rows += 1;
                if self.rows.is_multiple_of(REPORT_EVERY_ROWS) {
                    let percent_read = table.records.percent_read();
                    let progress = Progress { percent_read, rows: self.rows };
                    self.progress.send(progress).map_err(|_| abandoned())?;
                }
            }
            if rows > 0 {
                let _ = batches.blocking_send(Some(batch));
            }
            Ok(())
        })?;
        self.survey.check()?;
        self.progress.send_replace(Progress { percent_read: 100, rows: self.rows });
        let _ = batches.blocking_send(None);
        Ok(self)
    }

    /// Keeps the rows that `notes` are about.
    pub fn attach(mut self, notes: impl Iterator<Item = Result<RowNote>>) -> Result<Self> {
        let survey = &self.survey;
        survey.source.read(&survey.options, |table| {
            let mut record = Record::default();
            for note in notes {
                let RowNote { line, rejected, code, detail } = note?;
                while record.line < line && table.records.advance(&mut record)? {}
                if record.line != line {
                    return Err(Error::internal(format!("a note on line {line} is out of order")));
                }
                if self.progress.is_closed() {
                    return Err(abandoned());
                }
                let row = Row { record: &record, header: &table.header, survey };
                match rejected {
                    true => self.problems.reject(row, &code, &detail)?,
                    false => self.problems.warn(line, record.raw(), &code, &detail)?,
                }
            }
            Ok(())
        })?;
        Ok(self)
    }
}

fn abandoned() -> Error {
    Error::internal("the attempt was abandoned")
}
