//! What the owner of the rows says about single lines. There may be one for every row, so they
//! wait in a temporary file until a second pass finds the rows that they are about.

use std::io::BufReader;

use platform::{Error, Result};
use proto::disbursement::RowNote;
use tokio::{fs::File, io::AsyncWriteExt};

use crate::scratch::Scratch;

#[derive(Default)]
pub struct Notes(Option<File>);

impl Notes {
    /// Notes must come in line order.
    pub async fn add(&mut self, notes: &[RowNote]) -> Result<()> {
        if notes.is_empty() {
            return Ok(());
        }
        let mut json = Vec::new();
        for RowNote { line, rejected, code, detail } in notes {
            let note = (line, rejected, code, detail);
            serde_json::to_writer(&mut json, &note).map_err(Error::internal)?;
        }
        let file = match &mut self.0 {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?.into()),
        };
        Ok(file.write_all(&json).await?)
    }

    /// None if there are none. The iterator blocks.
    pub async fn read(self) -> Result<Option<impl Iterator<Item = Result<RowNote>>>> {
        let Some(mut file) = self.0 else { return Ok(None) };
        file.flush().await?;
        let file = BufReader::new(Scratch::new(file.into_std().await)?);
        Ok(Some(serde_json::Deserializer::from_reader(file).into_iter().map(|note| {
            let (line, rejected, code, detail) = note.map_err(Error::internal)?;
            Ok(RowNote { line, rejected, code, detail })
        })))
    }
}
