use proto::auth::{self, ApiKey, CreateKeyRequest, Jwk};
use reqwest::{Method, StatusCode};
use serde_json::json;

use crate::{
    api::{Problem, Request, get, post},
    output::{View, note},
    session::{CommandResult, Outcome, Paging, Session},
};

const KEYS: View =
    View::of::<ApiKey>("id role subject created_at expires_at revoked_at", "No keys.");
const SESSIONS: View =
    View::of::<auth::Session>("id subject role created_at expires_at", "Nobody is signed in.");
const SIGNING_KEYS: View = View::of::<Jwk>("kid alg crv x", "No signing keys.");

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Makes, lists and revokes API keys
    Keys {
        #[command(subcommand)]
        action: Option<KeyAction>,
    },
    /// Lists who is signed in to the console, and signs them out
    Sessions {
        #[command(subcommand)]
        action: Option<SessionAction>,
    },
    /// Shows the role and subject of the key in use
    Whoami,
    /// Lists who did what. --json and --csv have the values before and after
    Audit(super::audit::Listing),
    /// Sends the ledger the postings that it lacks, as after a restore of its database
    Repost,
}

#[derive(Debug, clap::Subcommand)]
pub enum KeyAction {
    /// Lists keys, without their secrets (the default)
    List(Paging),
    /// Makes a key and shows it, this once
    Create {
        /// What the key may do
        #[arg(value_parser = ["admin", "operator", "viewer", "ingest", "user", "merchant"])]
        role: String,
        /// A user's account id, a merchant's reference, or a name for a member of staff
        subject: String,
        /// The last day on which it works, or a time such as 2030-01-31T17:00:00Z
        #[arg(long, value_name = "WHEN")]
        expires_at: Option<String>,
    },
    /// Stops a key, and the tokens made from it, from working
    Revoke {
        /// The key's id, not its secret
        id: String,
    },
    /// Signs new tokens with a new key. Those already issued work until they expire
    RotateSigningKey,
}

#[derive(Debug, clap::Subcommand)]
pub enum SessionAction {
    /// Lists the sessions that still work (the default)
    List(Paging),
    /// Signs someone out
    End {
        /// The session's id
        id: String,
    },
}

impl Command {
    pub async fn run(self, session: &mut Session) -> CommandResult {
        match self {
            Self::Keys { action } => {
                action.unwrap_or(KeyAction::List(Paging::default())).run(session).await
            }
            Self::Sessions { action } => {
                action.unwrap_or(SessionAction::List(Paging::default())).run(session).await
            }
            Self::Whoami => session.show(get(&["me"])).await,
            Self::Audit(listing) => listing.run(session).await,
            Self::Repost => session.show(post(&["audit", "repost"])).await,
        }
    }
}

impl KeyAction {
    async fn run(self, session: &mut Session) -> CommandResult {
        match self {
            Self::List(paging) => return session.list(get(&["api-keys"]), &KEYS, paging).await,
            Self::Create { role, subject, expires_at } => {
                let key = CreateKeyRequest { role, subject, expires_at };
                session.show(post(&["api-keys"]).with(&key)).await?;
                session.out.hint("Keep the key now: it cannot be shown again.");
                if key.role == "merchant" {
                    warn_if_unknown(session, &key.subject).await;
                }
            }
            Self::Revoke { id } => {
                session.api.send(Request::new(Method::DELETE, &["api-keys", &id])).await?;
                session.out.answer(&json!({"id": id, "revoked": true}), None)?;
            }
            Self::RotateSigningKey => {
                let published = session.api.call(post(&["signing-keys", "rotate"])).await?;
                session.out.rows_of(&published, "keys", &SIGNING_KEYS)?;
            }
        }
        Ok(Outcome::Success)
    }
}

/// Such a key is made all the same, since its merchant may be imported later.
async fn warn_if_unknown(session: &Session, merchant: &str) {
    let found = session.api.send(get(&["merchants", merchant])).await;
    if found.is_err_and(|error| Problem::status_of(&error) == Some(StatusCode::NOT_FOUND)) {
        note(format!("warning: there is no merchant {merchant:?}, so this key sees nothing yet"));
    }
}

impl SessionAction {
    async fn run(self, session: &mut Session) -> CommandResult {
        match self {
            Self::List(paging) => session.list(get(&["sessions"]), &SESSIONS, paging).await,
            Self::End { id } => {
                session.api.send(Request::new(Method::DELETE, &["sessions", &id])).await?;
                session.out.answer(&json!({"id": id, "ended": true}), None)?;
                Ok(Outcome::Success)
            }
        }
    }
}
