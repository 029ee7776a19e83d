//! Who a verified ID token says that someone is, and their role.

use platform::{error::Refusal, identity::Role, input};
use serde_json::Value;

use crate::keys::MAX_SUBJECT_CHARS;

/// The roles that a provider can give. Someone with several gets the first.
pub const ROLES_BY_RANK: [Role; 3] = [Role::Admin, Role::Operator, Role::Viewer];

pub struct Mapping {
    pub subject_claim: String,
    pub roles_claim: String,
    /// Each role, and a value of the claim that gives it.
    pub roles: Vec<(Role, String)>,
}

pub struct StaffMember {
    pub subject: String,
    pub role: Role,
    /// The provider's lasting name for them, so that a new email address is not a new person.
    pub account: String,
}

impl StaffMember {
    pub(super) fn from_claims(claims: &Value, mapping: &Mapping) -> Result<Self, Refusal> {
        let Mapping { subject_claim, roles_claim, roles } = mapping;
        let subject = name(claims, subject_claim)?;
        // Some providers write the flag as text, and some leave it out.
        let is_unverified =
            claims["email_verified"] == false || claims["email_verified"] == "false";
        if subject_claim == "email" && is_unverified {
            let detail = format!("the provider has not verified the address {subject}");
            return Err(Refusal::forbidden("email_not_verified", detail));
        }
        let held = match claim(claims, roles_claim) {
            Value::Array(values) => values.as_slice(),
            single => std::slice::from_ref(single),
        };
        let is_given = |role: &Role| {
            roles.iter().any(|(given, value)| given == role && held.iter().any(|it| it == value))
        };
        let Some(role) = ROLES_BY_RANK.into_iter().find(is_given) else {
            let detail = format!(
                "the provider gives {subject} no role in Remit, by its {roles_claim} claim; ask \
                 your administrator for one"
            );
            return Err(Refusal::forbidden("no_role", detail));
        };
        let account = format!("oidc:{}", name(claims, "sub")?);
        Ok(Self { subject: subject.to_owned(), role, account })
    }
}

/// A claim's own name may hold dots, as a URL does, so that is tried first.
fn claim<'a>(claims: &'a Value, name: &str) -> &'a Value {
    claims.get(name).unwrap_or_else(|| name.split('.').fold(claims, |object, part| &object[part]))
}

fn name<'a>(claims: &'a Value, claim_name: &str) -> Result<&'a str, Refusal> {
    let text = claim(claims, claim_name).as_str().unwrap_or_default();
    input::id(claim_name, text, MAX_SUBJECT_CHARS).map_err(|fault| {
        let detail = format!("the provider's ID token does not say who you are: its {fault}");
        Refusal::forbidden("no_subject", detail)
    })
}
