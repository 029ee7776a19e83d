//! The gRPC service for single orders and their corrections.

use platform::{Error, approvals::Approvals, identity::Caller, input::today, page::Page};
use proto::{
    common::RecordId,
    disbursement::{
        Adjustment, AdjustmentList, AdjustmentReceipt, CorrectionRequest, CreateAdjustmentRequest,
        CreateOrderRequest, CreateRefundRequest, ListSalesRequest, Order, OrderList, OrderReceipt,
        Refund, RefundList, RefundReceipt, orders_server::Orders,
    },
};
use serde::{Serialize, de::DeserializeOwned};
use sqlx::PgPool;
use tonic::{Request, Response};

use super::{adjustments, cancellations, discretion, filter::Filter, orders, refunds, reversals};
use crate::{
    access::{Reply, STAFF, STAFF_OR_INGEST, STAFF_OR_OWNER},
    asked::Asked,
    spellings::{self, Record},
};

pub struct OrdersService {
    pub pool: PgPool,
    pub approvals: Approvals,
}

impl OrdersService {
    async fn respell(&self, record: Record, id: &mut String) -> platform::Result<()> {
        spellings::respell(&self.pool, record, vec![id]).await
    }

    async fn filter_and_page<Key: Serialize + DeserializeOwned>(
        &self,
        request: &Request<ListSalesRequest>,
    ) -> platform::Result<(Filter, Page<Key>)> {
        let caller = Caller::of(request, STAFF_OR_OWNER)?;
        let query = request.get_ref();
        let page = Page::new(query.limit, query.cursor.as_deref())?;
        Ok((Filter::parse(&self.pool, &caller, query).await?, page))
    }
}

#[tonic::async_trait]
impl Orders for OrdersService {
    async fn create_order(&self, mut request: Request<CreateOrderRequest>) -> Reply<OrderReceipt> {
        let caller = Caller::of(&request, STAFF_OR_INGEST)?;
        self.respell(Record::Order, &mut request.get_mut().id).await?;
        let answer = orders::create(&self.pool, &caller, request.into_inner(), today()).await;
        Ok(Response::new(discretion::order(&caller, answer)?))
    }

    async fn get_order(&self, mut request: Request<RecordId>) -> Reply<Order> {
        let caller = Caller::of(&request, STAFF_OR_OWNER)?;
        self.respell(Record::Order, &mut request.get_mut().id).await?;
        let mut connection = self.pool.acquire().await.map_err(Error::from)?;
        Ok(Response::new(orders::get(&mut connection, &caller, &request.get_ref().id).await?))
    }

    async fn list_orders(&self, request: Request<ListSalesRequest>) -> Reply<OrderList> {
        let (filter, page) = self.filter_and_page(&request).await?;
        Ok(Response::new(orders::list(&self.pool, filter, page).await?))
    }

    async fn cancel_order(&self, mut request: Request<CorrectionRequest>) -> Reply<Order> {
        let caller = Caller::of(&request, STAFF)?;
        self.respell(Record::Order, &mut request.get_mut().id).await?;
        let order = cancellations::cancel(&self.pool, &caller, request.get_ref(), today()).await?;
        Ok(Response::new(order))
    }

    async fn create_refund(
        &self,
        mut request: Request<CreateRefundRequest>,
    ) -> Reply<RefundReceipt> {
        let caller = Caller::of(&request, STAFF_OR_INGEST)?;
        self.respell(Record::Refund, &mut request.get_mut().id).await?;
        self.respell(Record::Order, &mut request.get_mut().order_id).await?;
        let answer = refunds::create(&self.pool, &caller, request.into_inner(), today()).await;
        Ok(Response::new(discretion::refund(&caller, answer)?))
    }

    async fn get_refund(&self, mut request: Request<RecordId>) -> Reply<Refund> {
        let caller = Caller::of(&request, STAFF_OR_OWNER)?;
        self.respell(Record::Refund, &mut request.get_mut().id).await?;
        let mut connection = self.pool.acquire().await.map_err(Error::from)?;
        let refund = refunds::get(&mut connection, &caller, &request.get_ref().id).await?;
        Ok(Response::new(refund.into()))
    }

    async fn list_refunds(&self, request: Request<ListSalesRequest>) -> Reply<RefundList> {
        let (filter, page) = self.filter_and_page(&request).await?;
        Ok(Response::new(refunds::list(&self.pool, filter, page).await?))
    }

    async fn reverse_refund(&self, mut request: Request<CorrectionRequest>) -> Reply<Refund> {
        let caller = Caller::of(&request, STAFF)?;
        self.respell(Record::Refund, &mut request.get_mut().id).await?;
        let (request, today) = (request.into_inner(), today());
        let asked = Asked::ReverseRefund { request: request.clone(), today };
        let gate = self.approvals.gate(&caller, &asked)?;
        Ok(Response::new(reversals::reverse_refund(&self.pool, &gate, &request, today).await?))
    }

    async fn create_adjustment(
        &self,
        mut request: Request<CreateAdjustmentRequest>,
    ) -> Reply<AdjustmentReceipt> {
        let caller = Caller::of(&request, STAFF)?;
        self.respell(Record::Adjustment, &mut request.get_mut().id).await?;
        if let Some(order_id) = &mut request.get_mut().order_id {
            self.respell(Record::Order, order_id).await?;
        }
        let (request, today) = (request.into_inner(), today());
        let asked = Asked::CreateAdjustment { request: request.clone(), today };
        let gate = self.approvals.gate(&caller, &asked)?;
        Ok(Response::new(adjustments::create(&self.pool, &gate, request, today).await?))
    }

    async fn get_adjustment(&self, mut request: Request<RecordId>) -> Reply<Adjustment> {
        let caller = Caller::of(&request, STAFF_OR_OWNER)?;
        self.respell(Record::Adjustment, &mut request.get_mut().id).await?;
        let mut connection = self.pool.acquire().await.map_err(Error::from)?;
        let adjustment = adjustments::get(&mut connection, &caller, &request.get_ref().id).await?;
        Ok(Response::new(adjustment.into()))
    }

    async fn list_adjustments(&self, request: Request<ListSalesRequest>) -> Reply<AdjustmentList> {
        let (filter, page) = self.filter_and_page(&request).await?;
        Ok(Response::new(adjustments::list(&self.pool, filter, page).await?))
    }

    async fn reverse_adjustment(
        &self,
        mut request: Request<CorrectionRequest>,
    ) -> Reply<Adjustment> {
        let caller = Caller::of(&request, STAFF)?;
        self.respell(Record::Adjustment, &mut request.get_mut().id).await?;
        let (request, today) = (request.into_inner(), today());
        let asked = Asked::ReverseAdjustment { request: request.clone(), today };
        let gate = self.approvals.gate(&caller, &asked)?;
        let reversed = reversals::reverse_adjustment(&self.pool, &gate, &request, today).await?;
        Ok(Response::new(reversed))
    }
}
