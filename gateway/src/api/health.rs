use std::sync::Arc;

use axum::Json;
use futures::future::join_all;

use super::Operation;
use crate::{Gateway, Problem, Upstreams, shapes::Health};

pub(super) fn operations() -> Vec<Operation> {
    let probes = [
        Operation::open("check_health", |_| async { Ok(ok()) })
            .summary("Ask whether the gateway is running"),
        Operation::open("check_readiness", ready)
            .summary("Ask whether the whole stack answers")
            .describe("200 once every service and its database answers, else 503 naming the rest."),
    ];
    probes.map(|probe| Operation { is_probe: true, ..probe }).into()
}

async fn ready(gateway: Arc<Gateway>) -> Result<Json<Health>, Problem> {
    let Upstreams { auth, payment, disbursement, import } = &gateway.upstreams;
    let checks = [auth, payment, disbursement, import]
        .map(|upstream| async { (!upstream.is_healthy().await).then(|| upstream.name()) });
    let down: Vec<_> = join_all(checks).await.into_iter().flatten().collect();
    if !down.is_empty() {
        return Err(Problem::unavailable("not_ready", format!("not ready: {}", down.join(", "))));
    }
    Ok(ok())
}

fn ok() -> Json<Health> {
    Json(Health { status: "ok".to_owned() })
}
