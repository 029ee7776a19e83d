//! `remit books codes`: your own chart of accounts.

use std::path::{Path, PathBuf};

use anyhow::Context;
use platform::spreadsheet::unguard;
use proto::payment::AccountCode;
use reqwest::Method;
use serde::Deserialize;
use serde_json::json;

use crate::{
    api::{Request, get},
    output::View,
    session::{CommandResult, Outcome, Session},
};

const CODES: View = View::of::<AccountCode>(
    "account category code",
    "No codes. Set them from a CSV file with: remit books codes --set FILE",
);

#[derive(Debug, clap::Args)]
pub struct Codes {
    /// A CSV file with the columns account, code and, optionally, category
    #[arg(long, value_name = "FILE")]
    set: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    account: String,
    category: Option<String>,
    code: String,
}

impl Codes {
    pub async fn run(self, session: &mut Session) -> CommandResult {
        let request = match self.set {
            None => get(&["account-codes"]),
            Some(file) => {
                let codes =
                    read(&file).with_context(|| format!("cannot use {}", file.display()))?;
                Request::new(Method::PUT, &["account-codes"]).with(json!({"codes": codes}))
            }
        };
        session.out.rows_of(&session.api.call(request).await?, "codes", &CODES)?;
        Ok(Outcome::Success)
    }
}

/// It takes what `remit books codes --csv` writes.
fn read(file: &Path) -> anyhow::Result<Vec<AccountCode>> {
    let mut reader = csv::ReaderBuilder::new().trim(csv::Trim::All).from_path(file)?;
    let plain = |cell: String| unguard(&cell).to_owned();
    let mut codes = Vec::new();
    for row in reader.deserialize() {
        let Row { account, category, code } = row?;
        let category = category.map(plain);
        codes.push(AccountCode { account: plain(account), category, code: plain(code) });
    }
    Ok(codes)
}
