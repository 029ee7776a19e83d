//! Performs one route at a time, each as a new person, and looks that person up in the audit log.

use std::cell::{Cell, RefCell};

use gateway::api::{Operation, operation};
use platform::identity::Role;
use serde_json::Value;
use testkit::{Client, Reply, Stack};

pub struct Walk<'a> {
    pub stack: &'a Stack,
    people: Cell<u32>,
    performed: RefCell<Vec<&'static str>>,
    secrets: RefCell<Vec<String>>,
}

/// One request to an operation.
#[must_use]
pub struct Step<'a> {
    walk: &'a Walk<'a>,
    operation: &'static Operation,
    path: String,
    body: Value,
}

impl<'a> Walk<'a> {
    pub fn new(stack: &'a Stack) -> Self {
        Self { stack, people: Cell::new(0), performed: <_>::default(), secrets: <_>::default() }
    }

    /// `body` is JSON, or a string that holds a file.
    pub fn call(&self, name: &str, body: Value) -> Step<'_> {
        self.call_on(name, "", body)
    }

    /// `id` fills the path's parameter, and may end in a query.
    pub fn call_on(&self, name: &str, id: &str, body: Value) -> Step<'_> {
        let operation = operation(name).unwrap_or_else(|| panic!("there is no operation {name}"));
        let parts = operation.path.split('/');
        let parts = parts.map(|part| if part.starts_with('{') { id } else { part });
        Step { walk: self, operation, path: Vec::from_iter(parts).join("/"), body }
    }

    pub fn has_performed(&self, name: &str) -> bool {
        self.performed.borrow().contains(&name)
    }

    /// Every key, token and secret that was given out on the way.
    pub fn secrets(&self) -> Vec<String> {
        self.secrets.borrow().clone()
    }

    async fn new_person(&self, role: &str) -> (String, Client) {
        let name = format!("person-{}", self.people.replace(self.people.get() + 1));
        let key = self.stack.new_key(role, &name).await;
        let client = self.stack.with_key(&key);
        self.secrets.borrow_mut().push(key);
        (name, client)
    }

    async fn deeds_of(&self, person: &str) -> Vec<Value> {
        self.stack.admin.list(&format!("/v1/audit/log?actor={person}")).await
    }
}

impl Step<'_> {
    /// The request must succeed, and leave an entry with this action. Before that, the same request
    /// by someone who may not make it must leave none. Gives the answer.
    pub async fn records(self, action: &str) -> Value {
        let Self { walk, operation, .. } = self;
        if !operation.roles.contains(&Role::Merchant) {
            self.leaves_nothing("merchant", 403).await;
        }
        let (person, client) = walk.new_person("admin").await;
        let reply = self.send(&person, &client).await;
        assert!((200..300).contains(&reply.status), "{}: {}", operation.name, reply.text());
        let deeds = walk.deeds_of(&person).await;
        let is_recorded = deeds.iter().any(|entry| entry["action"] == action);
        assert!(is_recorded, "{} left no {action}, only {deeds:#?}", operation.name);

        walk.performed.borrow_mut().push(operation.name);
        let answer = reply.expect(reply.status);
        let secrets = ["key", "access_token", "secret"].map(|field| answer[field].as_str());
        walk.secrets.borrow_mut().extend(secrets.into_iter().flatten().map(str::to_owned));
        answer
    }

    /// For a request that needs a second person. It must leave its entry, in the name of whoever
    /// asked, only once it is approved.
    pub async fn records_once_approved(self, action: &str) {
        let walk = self.walk;
        let asked = self.records("approval.requested").await;
        let id = asked["approval_id"].as_str().unwrap();
        let request = walk.stack.admin.list(&format!("/v1/audit/log?subject={id}")).await.remove(0);
        let requester = request["actor"].as_str().unwrap();
        assert_eq!(walk.deeds_of(requester).await.len(), 1);
        walk.call_on("approve", id, Value::Null).records("approval.approved").await;
        assert!(walk.deeds_of(requester).await.iter().any(|entry| entry["action"] == action));
    }

    /// An admin's request must be refused with this status, and leave no entry.
    pub async fn must_be_refused(self, status: u16) {
        self.leaves_nothing("admin", status).await;
    }

    async fn leaves_nothing(&self, role: &str, status: u16) {
        let (person, client) = self.walk.new_person(role).await;
        let reply = self.send(&person, &client).await;
        assert_eq!(reply.status, status, "{}: {}", self.operation.name, reply.text());
        let deeds = self.walk.deeds_of(&person).await;
        assert!(deeds.is_empty(), "{} was refused, and left {deeds:#?}", self.operation.name);
    }

    async fn send(&self, person: &str, client: &Client) -> Reply {
        let request = client.request(self.operation.method.as_str(), &self.path);
        let request = request.header("idempotency-key", person);
        match &self.body {
            Value::Null => request.send().await,
            Value::String(file) => request.body(file.as_str()).send().await,
            body => request.json(body).send().await,
        }
    }
}
