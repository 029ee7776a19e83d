//! Who has access: keys, and the people who are signed in.

use std::collections::BTreeSet;

use futures::future::join_all;
use http::StatusCode;
use jiff::Timestamp;
use proto::{
    auth::{ApiKey, ApiKeyList, SessionList},
    common::{PageRequest, RecordId},
    rpc::{keys, merchants, sessions},
};

use super::prelude::*;

const PAGE: &str = "/console/keys";
const MOST_SESSIONS: Option<u32> = Some(200);
const ROLES: &[(&str, &str)] = &[
    ("viewer", "Viewer: reads, and changes nothing"),
    ("operator", "Operator: imports, runs and pays"),
    ("admin", "Admin: does everything"),
    ("ingest", "Ingest: sends orders and refunds"),
    ("merchant", "Merchant: reads its own shop"),
    ("user", "User: pays from its own account"),
];

pub fn routes() -> Vec<Route> {
    vec![
        get(PAGE, list),
        post(PAGE, make),
        post("/console/keys/revoke", revoke),
        post("/console/keys/sign-out", end_session),
    ]
}

#[derive(Template)]
#[template(path = "keys.html")]
struct KeysPage<'a> {
    context: &'a Context,
    /// The key that was just made, with its secret.
    made: Option<ApiKey>,
    keys: ApiKeyList,
    sessions: SessionList,
    /// The subjects of merchant keys that name no merchant.
    unknown_merchants: BTreeSet<String>,
}

impl KeysPage<'_> {
    fn make_form(&self) -> Option<Form> {
        let subject = Input::text("For", "subject")
            .hint("A person's email address, a merchant's reference or an account's id.");
        let last_day = Input::date("Last day", "expires_at").hint("Leave it empty for no end.");
        let form = Form::new("Make a key", PAGE.to_owned(), "Make the key")
            .with(Input::choice("Role", "role", ROLES).wide())
            .with(subject.required().wide())
            .with(last_day);
        self.context.offer("create_key", form)
    }

    fn names_no_merchant(&self, key: &ApiKey) -> bool {
        is_for_a_merchant(key) && self.unknown_merchants.contains(&key.subject)
    }
}

fn status(key: &ApiKey) -> &'static str {
    let has_expired = key.expires_at().parse::<Timestamp>().is_ok_and(|at| at <= Timestamp::now());
    match key.revoked_at {
        Some(_) => "revoked",
        None if has_expired => "expired",
        None => "active",
    }
}

fn is_for_a_merchant(key: &ApiKey) -> bool {
    key.role == "merchant" && status(key) == "active"
}

async fn list(context: Context) -> Page {
    show(&context, None).await
}

async fn show(context: &Context, made: Option<ApiKey>) -> Page {
    let page = PageRequest { limit: PAGE_ROWS, cursor: context.cursor() };
    let keys = context.call(keys::LIST_KEYS, page).await;
    // A secret is shown only once, so nothing may stop its page.
    let keys = match made {
        Some(_) => context.attempt(keys).unwrap_or_default(),
        None => context.listing(keys)?,
    };
    let mut signed_in = SessionList::default();
    if context.may("list_sessions") {
        let page = PageRequest { limit: MOST_SESSIONS, cursor: None };
        let listed = context.call(sessions::LIST_SESSIONS, page).await;
        signed_in = context.attempt(listed).unwrap_or_default();
    }
    let for_merchants = keys.data.iter().chain(&made).filter(|key| is_for_a_merchant(key));
    let references = for_merchants.map(|key| key.subject.clone()).collect();
    let unknown_merchants = unknown_among(context, references).await;
    context.show(KeysPage { context, made, keys, sessions: signed_in, unknown_merchants })
}

async fn unknown_among(context: &Context, references: BTreeSet<String>) -> BTreeSet<String> {
    let if_unknown = |id: String| async move {
        let found = context.call(merchants::GET_MERCHANT, RecordId { id: id.clone() }).await;
        found.is_err_and(|problem| problem.status == StatusCode::NOT_FOUND).then_some(id)
    };
    join_all(references.into_iter().map(if_unknown)).await.into_iter().flatten().collect()
}

async fn make(context: Context) -> Page {
    let made = async { context.call(keys::CREATE_KEY, context.request(&[])?).await };
    match context.attempt(made.await) {
        Some(key) => {
            // So that the form is not shown again as it was typed.
            let mut done = context.clone();
            done.form = None;
            show(&done, Some(key)).await
        }
        None => list(context).await,
    }
}

async fn revoke(context: Context) -> Page {
    let key = RecordId { id: context.typed("id") };
    match context.attempt(context.call(keys::REVOKE_KEY, key).await) {
        Some(_) => go_to(&Notice::KeyRevoked.at(PAGE)),
        None => list(context).await,
    }
}

async fn end_session(context: Context) -> Page {
    let session = RecordId { id: context.typed("id") };
    match context.attempt(context.call(sessions::END_SESSION, session).await) {
        Some(_) => go_to(&Notice::SessionEnded.at(PAGE)),
        None => list(context).await,
    }
}
