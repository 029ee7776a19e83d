use proto::imports::ImportProfile;
use reqwest::Method;
use serde_json::json;

use super::Reading;
use crate::{
    api::{Request, get},
    output::{Format, View, note},
    session::{CommandResult, Outcome, Session},
};

const PATH: &str = "import-profiles";
const PROFILES: View = View::of::<ImportProfile>("name built_in description", "None.");

#[derive(Debug, clap::Subcommand)]
pub enum Action {
    /// Lists the saved profiles and the built-in ones (the default)
    List,
    /// Shows a profile's options
    Show {
        /// The profile's name
        name: String,
    },
    /// Saves options under a name, in place of any that it had
    Save(Box<Save>),
    /// Deletes a saved profile
    Delete {
        /// The profile's name
        name: String,
    },
}

#[derive(Debug, clap::Args)]
pub struct Save {
    /// The profile's name
    name: String,
    /// Which files it is for
    #[arg(long)]
    description: Option<String>,
    /// Starts from the options of this profile
    #[arg(long, value_name = "PROFILE")]
    from: Option<String>,
    #[command(flatten)]
    reading: Reading,
}

impl Action {
    pub async fn run(self, session: &mut Session) -> CommandResult {
        match self {
            Self::List => session.table(get(&[PATH]), &PROFILES).await,
            Self::Show { name } => show(session, get(&[PATH, &name])).await,
            Self::Save(save) => save.run(session).await,
            Self::Delete { name } => {
                session.api.send(Request::new(Method::DELETE, &[PATH, &name])).await?;
                note(format!("Deleted the profile {name}"));
                Ok(Outcome::Success)
            }
        }
    }
}

impl Save {
    async fn run(self, session: &mut Session) -> CommandResult {
        let mut profile = match &self.from {
            Some(name) => session.api.call(get(&[PATH, name])).await?,
            None => ImportProfile::default(),
        };
        profile.options.extend(self.reading.named());
        let fields = json!({"description": self.description, "options": profile.options});
        show(session, Request::new(Method::PUT, &[PATH, &self.name]).with(fields)).await
    }
}

/// A table has the options as they are written in a query.
async fn show(session: &mut Session, request: Request) -> CommandResult {
    let profile: ImportProfile = session.api.call(request).await?;
    if session.out.format != Format::Table {
        session.out.record(&profile)?;
        return Ok(Outcome::Success);
    }
    session.out.line(format!("{}  {}", profile.name, profile.description()).trim_end())?;
    for (name, value) in &profile.options {
        session.out.line(format!("  {name}={value}"))?;
    }
    Ok(Outcome::Success)
}
