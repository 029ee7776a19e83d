//! The passes over a file. They block, and stop once nobody watches their progress.

use platform::{Error, Result, input::quoted};
use proto::{disbursement::RowNote, imports::PreviewRow};
use tokio::{
    runtime::Handle,
    sync::{mpsc, watch},
};

use super::remarks::Remarks;
use crate::{
    cell::survey::Survey,
    file::Table,
    kind::{Batch, Warning},
    problems::{self, Problems, skipped::Skipped},
    row::Row,
    walk::{self, Step},
};

/// What a row takes in a batch beyond its text.
const ROW_OVERHEAD_BYTES: usize = 32;
const PREVIEW_ROWS: usize = 10;

/// The batches of a file, then `None` to say that it was read to its end.
pub type Batches<B> = mpsc::Receiver<Option<B>>;

#[derive(Debug, Clone, Copy, Default)]
pub struct Progress {
    pub percent_read: u32,
    pub rows: u64,
}

pub struct Pass {
    survey: Survey,
    progress: watch::Sender<Progress>,
    pub findings: Findings,
}

/// What has become of the rows, as far as this service decides it.
pub struct Findings {
    pub rows: u64,
    /// As a line of CSV.
    pub header: String,
    pub problems: Problems,
    pub skipped: Skipped,
    pub preview: Vec<PreviewRow>,
}

impl Pass {
    pub fn new(import: i64, survey: Survey, progress: watch::Sender<Progress>) -> Self {
        let findings = Findings {
            rows: 0,
            header: String::new(),
            problems: Problems::new(import),
            skipped: Skipped::new(import),
            preview: Vec::new(),
        };
        Self { survey, progress, findings }
    }

    /// Sends on the rows that can be read, and rejects the others.
    pub fn send_rows<B: Batch>(
        mut self,
        batch_size: usize,
        batches: &mpsc::Sender<Option<B>>,
    ) -> Result<Self> {
        self.survey.prepare()?;
        let Self { survey, progress, findings } = &mut self;
        let mut outbox = Outbox { batches, batch_size, batch: B::default(), rows: 0, bytes: 0 };
        let mut remarks = Remarks::new(&survey.options);
        survey.source.read(&survey.options, |mut table| {
            findings.check_header::<B>(&table)?;
            walk::walk(survey, &mut table, |step| match step {
                Step::Read(row) => {
                    remarks.see(row);
                    findings.read(row, &mut outbox)
                }
                Step::Skipped(row, reason) => {
                    remarks.see(row);
                    findings.rows += 1;
                    findings.skipped.add(row.record, reason)
                }
                Step::Total(row) => {
                    remarks.see_total(row);
                    Ok(())
                }
                Step::Progress { percent_read } => {
                    let so_far = Progress { percent_read, rows: findings.rows };
                    progress.send(so_far).map_err(|_| abandoned())
                }
            })?;
            remarks.header_line = table.header.line;
            Ok(())
        })?;
        if outbox.rows > 0 {
            outbox.send();
        }
        remarks.warn(survey, findings)?;
        survey.check()?;
        progress.send_replace(Progress { percent_read: 100, rows: findings.rows });
        let _ = batches.blocking_send(None);
        Ok(self)
    }

    /// Keeps the rows that `notes` are about.
    pub fn attach(mut self, notes: impl Iterator<Item = Result<RowNote>>) -> Result<Self> {
        let Self { survey, progress, findings } = &mut self;
        let mut notes = notes.peekable();
        survey.source.read(&survey.options, |mut table| {
            walk::walk(survey, &mut table, |step| match step {
                Step::Read(row) => {
                    let is_due = |note: &Result<RowNote>| match note {
                        Ok(note) => note.line == row.record.line,
                        Err(_) => true,
                    };
                    while let Some(note) = notes.next_if(is_due) {
                        findings.add_note(row, &note?)?;
                    }
                    Ok(())
                }
                Step::Progress { .. } if progress.is_closed() => Err(abandoned()),
                Step::Progress { .. } | Step::Skipped(..) | Step::Total(_) => Ok(()),
            })
        })?;
        match notes.next().transpose()? {
            Some(note) => {
                Err(Error::internal(format!("the note on line {} has no row", note.line)))
            }
            None => Ok(self),
        }
    }
}

impl Findings {
    fn check_header<B: Batch>(&mut self, table: &Table) -> Result<()> {
        self.header = problems::csv_header(&table.header);
        let unread_sheets = table.unread_sheets.iter().map(|sheet| {
            let detail = format!(
                "the sheet {} has these columns too, and was not read; send it on its own",
                quoted(sheet)
            );
            Warning { code: "sheet_not_read", detail }
        });
        for warning in unread_sheets.chain(B::check_header(&table.header)) {
            self.problems.warn(table.header.line, &self.header, &warning)?;
        }
        Ok(())
    }

    #[inline]
    fn read<B: Batch>(&mut self, row: Row, outbox: &mut Outbox<B>) -> Result<()> {
        self.rows += 1;
        let warnings = match outbox.batch.push(row) {
            Ok(warnings) => warnings,
            Err(refusal) => return self.problems.reject(row, &refusal.code, &refusal.detail),
        };
        for warning in warnings.iter().chain(&row.doubts()) {
            self.problems.warn(row.record.line, row.record.raw(), warning)?;
        }
        if row.options().dry_run && self.preview.len() < PREVIEW_ROWS {
            self.preview.push(row.preview());
        }
        outbox.count(row);
        Ok(())
    }

    fn add_note(&mut self, row: Row, note: &RowNote) -> Result<()> {
        if note.rejected {
            self.problems.reject(row, &note.code, &note.detail)
        } else {
            self.problems.warn_with_code(note.line, row.record.raw(), &note.code, &note.detail)
        }
    }
}

/// The batch that is being filled.
struct Outbox<'a, B> {
    batches: &'a mpsc::Sender<Option<B>>,
    batch_size: usize,
    batch: B,
    rows: usize,
    bytes: usize,
}

impl<B: Batch> Outbox<'_, B> {
    /// Call it for each row that the batch has taken.
    fn count(&mut self, row: Row) {
        self.rows += 1;
        self.bytes += row.record.raw().len() + ROW_OVERHEAD_BYTES;
        // A row also brings the upload's merchant along.
        self.bytes += row.options().merchant.as_ref().map_or(0, String::len);
        if self.rows >= self.batch_size || self.bytes >= B::MAX_BYTES {
            self.send();
            // A batch that has nowhere to go yet would only take up memory.
            let _ = Handle::current().block_on(self.batches.reserve());
        }
    }

    /// It carries on when the receiver has gone, as disbursement-svc may answer a repeated import
    /// without waiting for its rows.
    fn send(&mut self) {
        let _ = self.batches.blocking_send(Some(std::mem::take(&mut self.batch)));
        (self.rows, self.bytes) = (0, 0);
    }
}

fn abandoned() -> Error {
    Error::internal("the attempt was abandoned")
}
