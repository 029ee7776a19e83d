//! The gRPC service for webhook endpoints.

use platform::{identity::Caller, page::Page};
use proto::{
    common::{Empty, PageRequest, RecordId},
    disbursement::{
        CreateWebhookEndpointRequest, ListWebhookDeliveriesRequest, ResendEventsRequest,
        ResentEvents, RotateWebhookSecretRequest, UpdateWebhookEndpointRequest, WebhookDelivery,
        WebhookDeliveryList, WebhookEndpoint, WebhookEndpointList,
        webhook_endpoints_server::WebhookEndpoints,
    },
};
use tonic::{Request, Response};

use super::{
    Webhooks, deliveries,
    endpoints::{self, parse_id},
};
use crate::{access::Reply, rejection::word};

#[tonic::async_trait]
impl WebhookEndpoints for Webhooks {
    async fn create_webhook_endpoint(
        &self,
        request: Request<CreateWebhookEndpointRequest>,
    ) -> Reply<WebhookEndpoint> {
        let caller = Caller::admin(&request)?;
        Ok(Response::new(endpoints::create(self, &caller, request.into_inner()).await?))
    }

    async fn get_webhook_endpoint(&self, request: Request<RecordId>) -> Reply<WebhookEndpoint> {
        Caller::admin(&request)?;
        let id = parse_id(&request.get_ref().id)?;
        Ok(Response::new(endpoints::store::show(&self.pool, id).await?))
    }

    async fn list_webhook_endpoints(
        &self,
        request: Request<PageRequest>,
    ) -> Reply<WebhookEndpointList> {
        Caller::admin(&request)?;
        let query = request.into_inner();
        let page = Page::new(query.limit, query.cursor.as_deref())?;
        Ok(Response::new(endpoints::store::list(&self.pool, &page).await?))
    }

    async fn update_webhook_endpoint(
        &self,
        request: Request<UpdateWebhookEndpointRequest>,
    ) -> Reply<WebhookEndpoint> {
        let caller = Caller::admin(&request)?;
        Ok(Response::new(endpoints::update(self, &caller, request.into_inner()).await?))
    }

    async fn delete_webhook_endpoint(&self, request: Request<RecordId>) -> Reply<Empty> {
        let caller = Caller::admin(&request)?;
        endpoints::delete(&self.pool, &caller, parse_id(&request.get_ref().id)?).await?;
        Ok(Response::new(Empty {}))
    }

    async fn rotate_webhook_secret(
        &self,
        request: Request<RotateWebhookSecretRequest>,
    ) -> Reply<WebhookEndpoint> {
        let caller = Caller::admin(&request)?;
        let RotateWebhookSecretRequest { id, overlap_seconds } = request.into_inner();
        let rotating = endpoints::rotate_secret(self, &caller, parse_id(&id)?, overlap_seconds);
        Ok(Response::new(rotating.await?))
    }

    async fn send_test_event(&self, request: Request<RecordId>) -> Reply<WebhookDelivery> {
        let caller = Caller::admin(&request)?;
        let id = parse_id(&request.get_ref().id)?;
        Ok(Response::new(deliveries::send_test(&self.pool, &caller, id).await?))
    }

    async fn resend_events(&self, request: Request<ResendEventsRequest>) -> Reply<ResentEvents> {
        let caller = Caller::admin(&request)?;
        let ResendEventsRequest { id, event_id } = request.into_inner();
        let count =
            deliveries::resend(&self.pool, &caller, parse_id(&id)?, event_id.as_deref()).await?;
        Ok(Response::new(ResentEvents { count }))
    }

    async fn list_webhook_deliveries(
        &self,
        request: Request<ListWebhookDeliveriesRequest>,
    ) -> Reply<WebhookDeliveryList> {
        Caller::admin(&request)?;
        let query = request.into_inner();
        let id = parse_id(&query.id)?;
        let page = Page::new(query.limit, query.cursor.as_deref())?;
        let status = query.status.as_deref().map(|status| word("status", status)).transpose()?;
        endpoints::store::show(&self.pool, id).await?;
        let listing = deliveries::store::list(&self.pool, id, status, query.newest_first(), &page);
        Ok(Response::new(listing.await?))
    }
}
