//! The probes, which are answered however busy the gateway is.

use std::sync::Arc;

use axum::{
    Json,
    response::{IntoResponse, Response},
};
use futures::{FutureExt, future::join_all};
use http::StatusCode;
use proto::gateway::Health;

use super::{prelude::*, reply::Success};
use crate::{Gateway, Problem, Upstreams};

pub(super) fn operations() -> Vec<Operation> {
    let probes = [
        get("check_health", "/healthz", NO_KEY)
            .open(|_| async { Ok(ok()) }.boxed())
            .summary("Ask whether the gateway is running"),
        get("check_readiness", "/readyz", NO_KEY)
            .open(|gateway| ready(gateway).boxed())
            .summary("Ask whether the whole stack answers")
            .describe("200 once every service and its database answers, else 503 naming the rest."),
    ];
    let probes = probes.map(|probe| probe.answers(Success::json::<Health>(StatusCode::OK, "Yes.")));
    probes.map(|probe| Operation { is_probe: true, ..probe }).into()
}

async fn ready(gateway: Arc<Gateway>) -> Result<Response, Problem> {
    let Upstreams { auth, payment, disbursement, import } = &gateway.upstreams;
    let checks = [auth, payment, disbursement, import]
        .map(|upstream| async { (!upstream.is_healthy().await).then(|| upstream.name()) });
    let down: Vec<_> = join_all(checks).await.into_iter().flatten().collect();
    if !down.is_empty() {
        return Err(Problem::unavailable("not_ready", format!("not ready: {}", down.join(", "))));
    }
    Ok(ok())
}

fn ok() -> Response {
    Json(Health { status: "ok".to_owned() }).into_response()
}
