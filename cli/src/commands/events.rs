//! Events, and the webhook endpoints that they are sent to.

use proto::{
    common::Event,
    disbursement::{WebhookDelivery, WebhookEndpoint},
};
use reqwest::Method;
use serde::Serialize;
use serde_json::json;

use super::Period;
use crate::{
    api::{Request, get, post},
    output::View,
    session::{CommandResult, Outcome, Paging, Session},
};

const ENDPOINTS: &str = "webhook-endpoints";
const EVENTS_VIEW: View = View::of::<Event>("timestamp type id", "No events.");
const ENDPOINTS_VIEW: View = View::of::<WebhookEndpoint>(
    "id url types enabled pending failed last_delivered_at",
    "No webhook endpoints. Add one with: remit webhooks create URL",
);
const DELIVERIES_VIEW: View = View::of::<WebhookDelivery>(
    "queued_at type event_id status attempt_count error",
    "No deliveries.",
);

#[derive(Debug, clap::Args, Serialize)]
pub struct Listing {
    /// Only this type, such as disbursement.paid
    #[arg(long = "type", value_name = "TYPE")]
    #[serde(rename = "type")]
    kind: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    period: Period,
    #[command(flatten)]
    #[serde(skip)]
    paging: Paging,
}

impl Listing {
    pub async fn run(self, session: &mut Session) -> CommandResult {
        session.recent(get(&["events"]).with(&self), &EVENTS_VIEW, self.paging).await
    }
}

#[derive(Debug, clap::Subcommand, Serialize)]
#[serde(untagged)]
pub enum Action {
    /// Lists endpoints (the default)
    #[serde(skip)]
    List(Paging),
    /// Shows one endpoint
    Show {
        /// The endpoint's id
        id: String,
    },
    /// Adds an endpoint and shows its secret, this once
    Create {
        /// Where events are posted
        // The global --url has that name.
        #[arg(id = "endpoint_url", value_name = "URL")]
        url: String,
        #[command(flatten)]
        #[serde(flatten)]
        settings: Settings,
    },
    /// Changes, disables or enables an endpoint
    Update {
        /// The endpoint's id
        #[serde(skip)]
        id: String,
        /// Where events are posted from now on
        #[arg(id = "endpoint_url", long = "to", value_name = "URL")]
        url: Option<String>,
        /// A disabled endpoint is sent nothing
        #[arg(long, value_name = "BOOL")]
        enabled: Option<bool>,
        #[command(flatten)]
        #[serde(flatten)]
        settings: Settings,
    },
    /// Deletes an endpoint, with its queue and history
    Delete {
        /// The endpoint's id
        id: String,
    },
    /// Gives an endpoint a new secret and shows it, this once
    RotateSecret {
        /// The endpoint's id
        #[serde(skip)]
        id: String,
        /// For how long the old secret signs too [default: a day]
        #[arg(long, value_name = "SECONDS")]
        overlap_seconds: Option<u32>,
    },
    /// Sends an endpoint a test event
    Test {
        /// The endpoint's id
        id: String,
    },
    /// Lists what an endpoint was sent in the last 30 days
    Deliveries {
        /// The endpoint's id
        #[serde(skip)]
        id: String,
        /// Only those with this status
        #[arg(long, value_parser = ["pending", "delivered", "failed"])]
        status: Option<String>,
        #[command(flatten)]
        #[serde(skip)]
        paging: Paging,
    },
    /// Sends an event again
    Resend {
        /// The endpoint's id
        #[serde(skip)]
        id: String,
        /// The event's id [default: all that failed]
        event_id: Option<String>,
    },
}

#[derive(Debug, clap::Args, Serialize)]
pub struct Settings {
    /// Types of event with commas between them, such as disbursement.paid or 'bank_file.*'.
    /// A new endpoint gets all unless you say
    #[arg(long, value_delimiter = ',')]
    types: Vec<String>,
    /// What it is for
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
}

impl Default for Action {
    fn default() -> Self {
        Self::List(Paging::default())
    }
}

impl Action {
    pub async fn run(self, session: &mut Session) -> CommandResult {
        let request = match &self {
            Self::List(paging) => {
                return session.list(get(&[ENDPOINTS]), &ENDPOINTS_VIEW, *paging).await;
            }
            Self::Deliveries { id, paging, .. } => {
                let request = get(&[ENDPOINTS, id, "deliveries"]).with(&self);
                return session.recent(request, &DELIVERIES_VIEW, *paging).await;
            }
            Self::Delete { id } => return delete(session, id).await,
            Self::Show { id } => get(&[ENDPOINTS, id]),
            Self::Create { .. } => post(&[ENDPOINTS]).with(&self),
            Self::Update { id, .. } => Request::new(Method::PATCH, &[ENDPOINTS, id]).with(&self),
            Self::RotateSecret { id, .. } => post(&[ENDPOINTS, id, "rotate-secret"]).with(&self),
            Self::Test { id } => post(&[ENDPOINTS, id, "test"]),
            Self::Resend { id, .. } => post(&[ENDPOINTS, id, "resend"]).with(&self),
        };
        let outcome = session.show(request).await?;
        match self {
            Self::Create { .. } | Self::RotateSecret { .. } => {
                session.out.hint("Keep the secret now: it cannot be shown again.");
            }
            Self::Test { id } | Self::Resend { id, .. } => {
                session.out.hint(format!("To see how it went: remit webhooks deliveries {id}"));
            }
            _ => {}
        }
        Ok(outcome)
    }
}

async fn delete(session: &mut Session, id: &str) -> CommandResult {
    session.api.send(Request::new(Method::DELETE, &[ENDPOINTS, id])).await?;
    session.out.answer(&json!({"id": id, "deleted": true}), None)?;
    Ok(Outcome::Success)
}
