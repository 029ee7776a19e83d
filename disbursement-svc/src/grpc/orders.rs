use platform::identity::{Caller, IMPORT_SVC};
use proto::{
    common::{Empty, RecordId},
    disbursement::{
        CreateOrderRequest, CreateRefundRequest, IntakeRequest, Order, OrderReceipt, RefundReceipt,
        intake_server::Intake, orders_server::Orders,
    },
};
use tonic::{Request, Response, Streaming};

use super::{Reply, STAFF, STAFF_OR_OWNER};
use crate::{
    app::App,
    calendar::today,
    intake::{self, Answer},
    order, refund,
};

#[tonic::async_trait]
impl Orders for App {
    async fn create_order(&self, request: Request<CreateOrderRequest>) -> Reply<OrderReceipt> {
        Caller::of(&request, STAFF)?;
        Ok(Response::new(order::create(self, request.into_inner(), today()).await?))
    }

    async fn get_order(&self, request: Request<RecordId>) -> Reply<Order> {
        let caller = Caller::of(&request, STAFF_OR_OWNER)?;
        Ok(Response::new(order::get(self, &caller, &request.get_ref().id).await?))
    }

    async fn create_refund(&self, request: Request<CreateRefundRequest>) -> Reply<RefundReceipt> {
        Caller::of(&request, STAFF)?;
        Ok(Response::new(refund::create(self, request.into_inner(), today()).await?))
    }
}

#[tonic::async_trait]
impl Intake for App {
    type TakeRowsStream = Answer;

    async fn take_rows(&self, request: Request<Streaming<IntakeRequest>>) -> Reply<Answer> {
        Caller::require_service(&request, IMPORT_SVC)?;
        Ok(Response::new(intake::take(self.clone(), request.into_inner(), today()).await?))
    }

    async fn void_orders(&self, request: Request<RecordId>) -> Reply<Empty> {
        Caller::require_service(&request, IMPORT_SVC)?;
        intake::void::orders(self, &request.get_ref().id).await?;
        Ok(Response::new(Empty {}))
    }
}
