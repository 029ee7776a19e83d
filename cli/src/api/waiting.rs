//! The answer to a request that needs a second person. It ends a command as an error would, so
//! that no command goes on as if its change were made.

use std::fmt;

use reqwest::{Response, StatusCode, header::LOCATION};
use serde_json::Value;

#[derive(Debug)]
pub struct Waiting {
    pub answer: Value,
}

impl Waiting {
    /// An import is 202 too, but leads elsewhere.
    pub fn is_meant_by(response: &Response) -> bool {
        let location = response.headers().get(LOCATION).and_then(|value| value.to_str().ok());
        response.status() == StatusCode::ACCEPTED
            && location.is_some_and(|path| path.starts_with("/v1/approvals/"))
    }

    pub fn approval_id(&self) -> &str {
        self.answer["approval_id"].as_str().unwrap_or_default()
    }
}

impl fmt::Display for Waiting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "request {} waits for a second person", self.approval_id())
    }
}

impl std::error::Error for Waiting {}
