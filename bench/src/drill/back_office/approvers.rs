//! Two people who approve each request at once, and the proof that it is applied once.

use std::{cell::RefCell, collections::BTreeSet};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::expect_events;
use crate::api::{Api, unless_refused};

#[derive(Deserialize)]
struct Approval {
    id: String,
    status: String,
}

pub struct Approvers {
    people: [Api; 2],
    approved: RefCell<BTreeSet<String>>,
}

impl Approvers {
    pub async fn make_keys(api: &Api) -> Result<Self> {
        let person = async |subject: &str| {
            let key = json!({"role": "operator", "subject": subject});
            let key: Value = api.post("/v1/api-keys", &key).await?;
            anyhow::Ok(api.with_key(key["key"].as_str().context("a key without its secret")?))
        };
        let people = [person("first-approver").await?, person("second-approver").await?];
        Ok(Self { people, approved: RefCell::default() })
    }

    /// `answer` is that to a request which needs approval.
    pub async fn approve(&self, answer: &Value) -> Result<()> {
        let id = answer["approval_id"].as_str().context("a request did not wait for approval")?;
        let path = format!("/v1/approvals/{id}/approve");
        // Whoever is second is refused, and so is one whose first answer was lost.
        let decide = async |person: &Api| {
            unless_refused("approval_decided", person.post::<Value>(&path, &json!({})).await)
        };
        tokio::try_join!(decide(&self.people[0]), decide(&self.people[1]))?;
        self.approved.borrow_mut().insert(id.to_owned());
        Ok(())
    }

    pub async fn check(&self, api: &Api) -> Result<()> {
        let expected = self.approved.borrow().clone();
        let stored: Vec<Approval> = api.list("/v1/approvals").await?;
        let is_right = |one: &Approval| one.status == "approved" && expected.contains(&one.id);
        ensure!(
            stored.len() == expected.len() && stored.iter().all(is_right),
            "{} requests were approved, and {} are stored, of which {} are as answered",
            expected.len(),
            stored.len(),
            stored.iter().filter(|one| is_right(one)).count()
        );
        let entries: Vec<Value> = api.list("/v1/audit/log?action=approval.approved").await?;
        ensure!(entries.len() == expected.len(), "the audit log has {} approvals", entries.len());
        expect_events(api, "approval.requested", expected.len()).await?;
        println!(
            "{} requests, each approved by two people at once: each applied once",
            stored.len()
        );
        Ok(())
    }
}
