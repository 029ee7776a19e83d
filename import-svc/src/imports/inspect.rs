//! Finds a new file's header and the profile to read it by, or says what would make it readable.

use std::collections::BTreeMap;

use platform::{Error, Result, error::Refusal};
use proto::imports::{ImportOptions, ImportProfile};
use serde::{Deserialize, Serialize};
use sqlx::PgPool;
use tokio::task::spawn_blocking;

use crate::{
    file::{Header, Mapping, Misfit, Source, Unreadable, tidy_name},
    options::{NamedOptions, Options},
    profiles, words,
};

/// Of a wider file, the columns beyond these are read as usual, but not listed.
const MAX_COLUMNS_LISTED: usize = 256;

/// How a file is to be read.
pub struct Reading {
    pub given: ImportOptions,
    /// The options of the profile that `given` names.
    pub profile: NamedOptions,
    /// Whether any profile that fits will do.
    is_auto: bool,
}

/// A file's columns, and what is read from them.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Layout {
    pub header: Vec<String>,
    /// The header of each field. Empty where the file lacks it.
    pub columns: BTreeMap<String, String>,
    pub ignored_columns: Vec<String>,
    /// It is a download of an earlier import's rejected rows.
    pub is_of_rejected_rows: bool,
}

impl Reading {
    /// Refuses bad options before their file is received.
    pub async fn new(pool: &PgPool, mut given: ImportOptions) -> Result<Self> {
        let name = given.profile.take().unwrap_or_default();
        let mut reading =
            Self { given, profile: NamedOptions::new(), is_auto: name == profiles::AUTO };
        if !name.is_empty() && !reading.is_auto {
            reading.use_profile(profiles::get(pool, &name).await.map_err(as_bad_option)?);
        }
        reading.options()?;
        Ok(reading)
    }

    pub fn options(&self) -> Result<Options, Refusal> {
        Options::new(&self.given, &self.profile)
    }

    fn use_profile(&mut self, profile: ImportProfile) {
        self.given.profile = Some(profile.name);
        self.profile = profile.options;
    }

    pub async fn inspect(&mut self, pool: &PgPool, source: &Source) -> Result<Layout> {
        let mut misfit = match self.find_header(source).await? {
            Ok(header) => return Ok(Layout::of(&header, &self.options()?)),
            Err(misfit) => misfit,
        };
        let kind = self.options()?.kind;
        let mut fitting = profiles::best_fit(profiles::list(pool).await?, kind, &misfit.names);
        if let Some(profile) = fitting.take_if(|_| self.is_auto) {
            self.use_profile(profile);
            misfit = match self.find_header(source).await? {
                Ok(header) => return Ok(Layout::of(&header, &self.options()?)),
                Err(misfit) => misfit,
            };
        }
        let options = self.options()?;
        // Such a dry run is kept and fails, so that its columns can be picked without a new upload.
        let can_be_mapped =
            !matches!(misfit.cause, Unreadable::Empty { .. } | Unreadable::WrongKind { .. });
        if self.is_auto && options.dry_run && can_be_mapped {
            return Ok(Layout::guessed(&misfit.names, &options));
        }
        let fitting = fitting.filter(|profile| Some(&profile.name) != options.profile.as_ref());
        Err(with_advice(misfit, fitting, &options))
    }

    async fn find_header(&self, source: &Source) -> Result<Result<Header, Misfit>> {
        let (source, options) = (source.clone(), self.options()?);
        spawn_blocking(move || source.header(&options)).await?
    }
}

/// A profile that an upload names is a fault of the request, and no missing record.
fn as_bad_option(error: Error) -> Error {
    match error {
        Error::Refused(refusal) => Refusal::invalid("unknown_profile", refusal.detail).into(),
        other => other,
    }
}

fn with_advice(misfit: Misfit, fitting: Option<ImportProfile>, options: &Options) -> Error {
    let missing = Mapping::new(options, &misfit.names).missing;
    let lacks_merchant = missing.contains(&"merchant_reference");
    let mut advice = Vec::new();
    if let Some(profile) = &fitting {
        advice.push(format!("profile={}", profile.name));
        let names_merchant = ["merchant", "column.merchant_reference"];
        if lacks_merchant && !names_merchant.iter().any(|it| profile.options.contains_key(*it)) {
            advice.push("merchant=<reference>".to_owned());
        }
    } else if !matches!(misfit.cause, Unreadable::Empty { .. } | Unreadable::WrongKind { .. }) {
        let unread = unread_names(&misfit.names, options);
        for field in missing {
            match words::lookalike(field, &unread).filter(|_| options.profile.is_none()) {
                Some(header) => advice.push(format!("column.{field}={header}")),
                None if field == "merchant_reference" => advice.push("merchant=<reference>".into()),
                None => {}
            }
        }
    }
    match Error::from(misfit.cause) {
        Error::Refused(mut refusal) if !advice.is_empty() => {
            refusal.detail +=
                &format!(". It looks as if it can be read with {}", advice.join(" and "));
            refusal.into()
        }
        error => error,
    }
}

fn unread_names(names: &[String], options: &Options) -> Vec<String> {
    let read: Vec<usize> = Mapping::new(options, names).read_positions().collect();
    let unread = (0..names.len()).filter(|at| !read.contains(at) && !names[*at].is_empty());
    unread.take(MAX_COLUMNS_LISTED).map(|at| tidy_name(&names[at])).collect()
}

impl Layout {
    fn of(header: &Header, options: &Options) -> Self {
        let layout = Self::new(&header.names[header.stale_columns()..], options);
        Self { is_of_rejected_rows: header.stale_columns() > 0, ..layout }
    }

    fn new(names: &[String], options: &Options) -> Self {
        let mapping = Mapping::new(options, names);
        let mut columns = BTreeMap::new();
        for (field, column) in options.kind.columns().iter().enumerate() {
            let positions = mapping.positions[field].iter().chain(&mapping.continuations[field]);
            let headers: Vec<String> = positions.map(|at| tidy_name(&names[*at])).collect();
            columns.insert(column.name.to_owned(), headers.join(","));
        }
        let named = names.iter().filter(|name| !name.is_empty());
        Self {
            header: named.take(MAX_COLUMNS_LISTED).map(|name| tidy_name(name)).collect(),
            columns,
            ignored_columns: unread_names(names, options),
            is_of_rejected_rows: false,
        }
    }

    /// For a header that does not fit: each field that it lacks gets the column that looks right.
    fn guessed(names: &[String], options: &Options) -> Self {
        let mut layout = Self::new(names, options);
        let may_guess = |field: &str| options.profile.is_none() && field != "order_id";
        for (field, header) in &mut layout.columns {
            if header.is_empty() && may_guess(field) {
                *header =
                    words::lookalike(field, &layout.ignored_columns).cloned().unwrap_or_default();
            }
        }
        layout
    }
}
