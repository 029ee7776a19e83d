//! Every published route against every role: the services must agree with the declared roles.

use gateway::endpoints::built_in_file;
use serde_json::Value;
use testkit::{Client, Reply, Stack};

use super::{problem_code, stack_with_endpoints};

fn is_open(operation: &str) -> bool {
    gateway::api::operation(operation).unwrap().is_open()
}

fn may(role: &str, operation: &str) -> bool {
    let declared = &gateway::api::operation(operation).unwrap().roles;
    is_open(operation) || declared.iter().any(|declared| declared.as_str() == role)
}

fn example_for(part_of_path: &str) -> &str {
    match part_of_path {
        "{kind_or_id}" => "orders",
        "{reference}" => "corner_books",
        "{month}" => "2024-05",
        parameter if parameter.starts_with('{') => "1",
        plain => plain,
    }
}

/// An endpoint with the document's own example, made out for user 1.
pub(super) struct Route {
    pub name: String,
    pub method: String,
    pub path: String,
    body: String,
}

impl Route {
    pub async fn all(stack: &Stack) -> Vec<Self> {
        let document = stack.anonymous().get("/openapi.json").await.expect(200);
        let mut routes = Vec::new();
        for (path, methods) in document["paths"].as_object().unwrap() {
            let path = path.split('/').map(example_for).collect::<Vec<_>>().join("/");
            for (method, operation) in methods.as_object().unwrap() {
                let example = operation.pointer("/requestBody/content/application~1json/example");
                routes.push(Self {
                    name: operation["operationId"].as_str().unwrap().to_owned(),
                    method: method.to_uppercase(),
                    path: path.clone(),
                    body: example.map(Value::to_string).unwrap_or_default().replace("alice", "1"),
                });
            }
        }
        assert_eq!(routes.len(), gateway::api::operations().len());
        routes
    }

    pub async fn call(&self, client: &Client) -> Reply {
        let request = client.request(&self.method, &self.path);
        request.header("idempotency-key", &self.name).body(self.body.clone()).send().await
    }
}

async fn check_every_role(stack: &Stack) {
    let routes = Route::all(stack).await;
    let mut wrong = Vec::new();
    for (role, subject) in [
        ("admin", "ada"),
        ("operator", "otto"),
        ("viewer", "vera"),
        ("ingest", "shop"),
        ("user", "1"),
        ("merchant", "corner_books"),
    ] {
        let client = stack.with_key(&stack.new_key(role, subject).await);
        for route in &routes {
            let reply = route.call(&client).await;
            let right = match may(role, &route.name) {
                true => matches!(reply.status, 200..=204 | 404 | 409 | 422),
                false => reply.status == 403,
            };
            if !right {
                wrong.push(format!("{role} {}: {} {}", route.name, reply.status, reply.text()));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[tokio::test]
async fn every_route_serves_its_roles_and_no_other() {
    // A wrong key for each route is more than one address may send by default.
    let patient = [("REMIT_AUTH_FAILURE_LIMIT", "1000")];
    let stack = Stack::start(crate::REMIT, &["--demo"], &patient).await;
    check_every_role(&stack).await;
    for route in Route::all(&stack).await {
        for client in [stack.anonymous(), stack.with_key("not-a-key")] {
            let reply = route.call(&client).await;
            match is_open(&route.name) {
                true => assert_eq!(reply.status, 200, "{}", route.name),
                false => drop(problem_code(&reply, 401)),
            }
        }
    }
}

#[tokio::test]
async fn the_services_refuse_a_role_even_if_the_endpoints_file_lets_it_in() {
    let everyone = |line: &str| match line.split_once("roles = [\"admin\"") {
        Some((start, _)) => {
            format!(
                r#"{start}roles = ["admin", "operator", "viewer", "ingest", "user", "merchant"] }},"#
            )
        }
        None => line.to_owned(),
    };
    let endpoints = built_in_file().lines().map(everyone).collect::<Vec<_>>().join("\n");
    check_every_role(&stack_with_endpoints(&endpoints).await).await;
}

#[tokio::test]
async fn the_endpoints_file_moves_removes_narrows_and_limits() {
    let endpoints = built_in_file()
        .replace("\"/v1/accounts/{id}\"", "\"/balances/{id}/now\"")
        .replace("{ method = \"POST\", path = \"/pay_user\"", "#")
        .replace(r#""get_rates", roles = ["admin", "user","#, r#""get_rates", roles = ["admin","#)
        .replace("\"2 GiB\"", "100");
    let stack = stack_with_endpoints(&endpoints).await;
    let user = stack.with_key(super::DEMO_KEY);

    assert_eq!(user.get("/balances/1/now").await.expect(200)["balance"], "1000.00");
    assert_eq!(problem_code(&user.get("/v1/accounts/1").await, 404), "unknown_endpoint");
    problem_code(&user.post("/pay_user", super::payment("a", 1)).await, 404);
    problem_code(&user.get("/v1/rates").await, 403);
    let paths = user.get("/openapi.json").await.expect(200)["paths"].take();
    assert!(paths.get("/balances/{id}/now").is_some() && paths.get("/pay_user").is_none());

    problem_code(&stack.admin.import("orders", "", [b'x'; 101]).await, 413);
    let mut unannounced = stack.admin.request("POST", "/v1/imports/orders");
    let pieces = futures::stream::iter(["id,amount\n"; 11].map(std::io::Result::Ok));
    unannounced.0 = unannounced.0.body(reqwest::Body::wrap_stream(pieces));
    problem_code(&unannounced.send().await, 413);
    assert_eq!(stack.admin.list("/v1/imports").await.len(), 0);
}
