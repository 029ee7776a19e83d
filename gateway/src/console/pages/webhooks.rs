//! Webhook endpoints, each with its history.

use proto::{
    common::PageRequest,
    disbursement::{
        CreateWebhookEndpointRequest, ListWebhookDeliveriesRequest, UpdateWebhookEndpointRequest,
        WebhookDeliveryList, WebhookEndpoint, WebhookEndpointList,
    },
    rpc::webhook_endpoints,
};
use serde::Deserialize;

use super::prelude::*;

const PAGE: &str = "/console/events/endpoints";
const STATES: &[(&str, &str)] = &[("true", "Enabled"), ("false", "Disabled")];
const OVERLAPS: &[(&str, &str)] =
    &[("86400", "A day"), ("604800", "A week"), ("3600", "An hour"), ("0", "Not at all")];

pub fn routes() -> Vec<Route> {
    vec![
        get(PAGE, list),
        post(PAGE, add),
        get("/console/events/endpoints/{id}", open),
        post("/console/events/endpoints/{id}", change),
        post("/console/events/endpoints/{id}/rotate-secret", rotate_secret),
        post("/console/events/endpoints/{id}/test", send_test),
        post("/console/events/endpoints/{id}/resend", resend),
        post("/console/events/endpoints/{id}/delete", delete),
    ]
}

fn state(endpoint: &WebhookEndpoint) -> &'static str {
    if endpoint.enabled { "active" } else { "disabled" }
}

fn with_settings(form: Form, endpoint: &WebhookEndpoint) -> Form {
    let types = Input::text("Types of event", "type_list")
        .hint("With spaces between them, such as disbursement.paid bank_file.*, or * for all.");
    form.with(Input::text("URL", "url").value(&endpoint.url).required().wide())
        .with(types.value(&endpoint.types.join(" ")).required().wide())
        .with(Input::text("Description", "description").value(&endpoint.description).wide())
}

fn typed_types(context: &Context) -> Vec<String> {
    context.typed("type_list").replace(',', " ").split_whitespace().map(str::to_owned).collect()
}

#[derive(Template)]
#[template(path = "webhook_endpoints.html")]
struct ListPage<'a> {
    context: &'a Context,
    endpoints: WebhookEndpointList,
    add_form: Option<Form>,
}

async fn list(context: Context) -> Page {
    let page = PageRequest { limit: PAGE_ROWS, cursor: context.cursor() };
    let endpoints = context.call(webhook_endpoints::LIST_WEBHOOK_ENDPOINTS, page).await;
    let endpoints = context.listing(endpoints)?;
    let form = Form::new("Add an endpoint", PAGE.to_owned(), "Add the endpoint");
    let new = WebhookEndpoint { types: vec!["*".to_owned()], ..WebhookEndpoint::default() };
    let add_form = context.offer("create_webhook_endpoint", with_settings(form, &new));
    context.show(ListPage { context: &context, endpoints, add_form })
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Filter {
    status: String,
}

#[derive(Template)]
#[template(path = "webhook_endpoint.html")]
struct EndpointPage<'a> {
    context: &'a Context,
    address: String,
    /// It has its secret just after that was made.
    endpoint: WebhookEndpoint,
    filter: Filter,
    deliveries: WebhookDeliveryList,
}

impl EndpointPage<'_> {
    fn forms(&self) -> Vec<Form> {
        let Self { context, address, endpoint, .. } = self;
        let change = Form::new("Change it", address.clone(), "Save the endpoint");
        let enabled =
            Input::choice("State", "enabled", STATES).value(&endpoint.enabled.to_string());
        let rotate =
            Form::new("Give it a new secret", format!("{address}/rotate-secret"), "Rotate")
                .explained("Until the old secret ends, each event is signed with both.")
                .with(Input::choice("The old secret lasts", "overlap_seconds", OVERLAPS));
        let delete = Form::new("Delete it", format!("{address}/delete"), "Delete the endpoint")
            .explained("Its history goes too, and what waits for it is never sent.")
            .dangerous();
        let offered = [
            context.offer("update_webhook_endpoint", with_settings(change, endpoint).with(enabled)),
            context.offer("rotate_webhook_secret", rotate),
            context.offer("delete_webhook_endpoint", delete),
        ];
        offered.into_iter().flatten().collect()
    }

    /// Only an endpoint that is enabled can be sent anything.
    fn may_send(&self, operation: &str) -> bool {
        self.endpoint.enabled && self.context.may(operation)
    }
}

async fn open(context: Context) -> Page {
    let endpoint = context.call(webhook_endpoints::GET_WEBHOOK_ENDPOINT, context.record_id());
    show(&context, endpoint.await?).await
}

async fn show(context: &Context, endpoint: WebhookEndpoint) -> Page {
    let filter: Filter = context.query()?;
    let request = ListWebhookDeliveriesRequest {
        id: endpoint.id.clone(),
        status: given(&filter.status),
        limit: PAGE_ROWS,
        cursor: context.cursor(),
        newest_first: Some(true),
    };
    // A secret is shown only once, so nothing may stop its page.
    let deliveries = context.call(webhook_endpoints::LIST_WEBHOOK_DELIVERIES, request).await;
    let deliveries = context.attempt(deliveries).unwrap_or_default();
    let address = link::webhook_endpoint(&endpoint.id);
    context.show(EndpointPage { context, address, endpoint, filter, deliveries })
}

async fn add(context: Context) -> Page {
    let added = async {
        let request =
            CreateWebhookEndpointRequest { types: typed_types(&context), ..context.request(&[])? };
        context.call(webhook_endpoints::CREATE_WEBHOOK_ENDPOINT, request).await
    };
    match context.attempt(added.await) {
        Some(endpoint) => show(&context, endpoint).await,
        None => list(context).await,
    }
}

async fn rotate_secret(mut context: Context) -> Page {
    let rotated = async {
        let request = context.request(&[("id", context.id())])?;
        context.call(webhook_endpoints::ROTATE_WEBHOOK_SECRET, request).await
    };
    let Some(endpoint) = context.attempt(rotated.await) else { return open(context).await };
    // So that the form is not shown open again.
    context.form = None;
    show(&context, endpoint).await
}

async fn change(context: Context) -> Page {
    let changed = async {
        let typed = context.request(&[("id", context.id())])?;
        let request = UpdateWebhookEndpointRequest { types: typed_types(&context), ..typed };
        context.call(webhook_endpoints::UPDATE_WEBHOOK_ENDPOINT, request).await
    };
    let outcome = changed.await.map(|_| Notice::Saved);
    show_outcome(context, outcome).await
}

async fn send_test(context: Context) -> Page {
    let sent = context.call(webhook_endpoints::SEND_TEST_EVENT, context.record_id()).await;
    show_outcome(context, sent.map(|_| Notice::EventQueued)).await
}

async fn resend(context: Context) -> Page {
    let resent = async {
        let request = context.request(&[("id", context.id())])?;
        context.call(webhook_endpoints::RESEND_EVENTS, request).await
    };
    let outcome = resent.await.map(|_| Notice::EventQueued);
    show_outcome(context, outcome).await
}

async fn delete(context: Context) -> Page {
    let deleted = context.call(webhook_endpoints::DELETE_WEBHOOK_ENDPOINT, context.record_id());
    match context.attempt(deleted.await) {
        Some(_) => go_to(&Notice::EndpointDeleted.at(PAGE)),
        None => open(context).await,
    }
}

async fn show_outcome(context: Context, outcome: Result<Notice, Problem>) -> Page {
    match context.attempt(outcome) {
        Some(done) => go_to(&done.at(&link::webhook_endpoint(&context.id()))),
        None => open(context).await,
    }
}
