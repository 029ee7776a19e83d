//! Which entries a reader of the audit log asks for.

use proto::common::AuditLogRequest;

use crate::{
    error::Refusal,
    input::{self, TimeRange},
};

const MAX_CHARS: usize = 300;

#[derive(Debug, Clone)]
pub struct Filter {
    pub actor: Option<String>,
    /// A whole action, or the noun before its dot.
    pub action: Option<String>,
    pub subject: Option<String>,
    pub times: TimeRange,
    pub newest_first: bool,
}

impl Filter {
    pub fn parse(request: &AuditLogRequest) -> Result<Self, Refusal> {
        let text = |field, given: &Option<String>| {
            let given = given.as_deref().filter(|text| !text.is_empty());
            given.map(|text| input::text(field, text, MAX_CHARS).map(str::to_owned)).transpose()
        };
        Ok(Self {
            actor: text("actor", &request.actor)?,
            action: text("action", &request.action)?,
            subject: text("subject", &request.subject)?,
            times: TimeRange::parse(request.from.as_deref(), request.to.as_deref())?,
            newest_first: request.newest_first(),
        })
    }

    pub fn admits_action(&self, action: &str) -> bool {
        let noun = action.split('.').next();
        self.action.as_deref().is_none_or(|asked| asked == action || Some(asked) == noun)
    }
}
