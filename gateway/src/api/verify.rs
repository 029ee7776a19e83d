//! The handlers of verify, the digest and repairs.

use axum::{
    Json,
    response::{IntoResponse, Response},
};
use proto::common::{AcceptRepairRequest, Empty, VerifyRequest};

use super::Call;
use crate::{Problem, seals};

pub(super) async fn verify(call: Call, request: VerifyRequest) -> Result<Response, Problem> {
    Ok(Json(seals::verify(&call.session, request.digest.as_deref()).await?).into_response())
}

pub(super) async fn digest(call: Call, _: Empty) -> Result<Response, Problem> {
    Ok(Json(seals::digest(&call.session).await?).into_response())
}

pub(super) async fn accept_repair(
    call: Call,
    request: AcceptRepairRequest,
) -> Result<Response, Problem> {
    Ok(Json(seals::accept_repair(&call.session, request).await?).into_response())
}
