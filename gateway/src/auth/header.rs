//! The two ways to present a credential in a request's headers.

use http::{HeaderMap, header::AUTHORIZATION};

use crate::Problem;

const USER_ID: &str = "x-user-id";

/// `Authorization: Bearer <key or token>`, or `Authorization: <key>` with `X-User-Id`.
pub struct Presented<'a> {
    pub credential: &'a str,
    bearer: bool,
    user_id: Option<&'a [u8]>,
}

impl<'a> Presented<'a> {
    pub fn read(headers: &'a HeaderMap) -> Result<Self, Problem> {
        let header = only(headers, AUTHORIZATION.as_str())?.and_then(|v| str::from_utf8(v).ok());
        let Some(header) = header.filter(|header| !header.is_empty()) else {
            return Err(Problem::unauthenticated("send Authorization: Bearer <key or token>"));
        };
        let user_id = only(headers, USER_ID)?;
        match header.split_once(' ') {
            Some((scheme, credential)) if scheme.eq_ignore_ascii_case("bearer") => {
                Ok(Self { credential: credential.trim_start(), bearer: true, user_id })
            }
            _ if user_id.is_some() => Ok(Self { credential: header, bearer: false, user_id }),
            _ => Err(Problem::unauthenticated("put Bearer before the key, or send X-User-Id too")),
        }
    }

    /// Checks the rest of the headers against what the credential turned out to be.
    pub fn confirm(&self, subject: &str, from_token: bool) -> Result<(), Problem> {
        if from_token && !self.bearer {
            return Err(Problem::unauthenticated("put Bearer before a token"));
        }
        if self.user_id.is_some_and(|user_id| user_id != subject.as_bytes()) {
            return Err(Problem::unauthenticated("X-User-Id is not the subject of this key"));
        }
        Ok(())
    }
}

/// A proxy in front might act on one of two headers, and we on the other.
fn only<'a>(headers: &'a HeaderMap, name: &'static str) -> Result<Option<&'a [u8]>, Problem> {
    let mut values = headers.get_all(name).iter();
    match (values.next(), values.next()) {
        (first, None) => Ok(first.map(|value| value.as_bytes())),
        _ => Err(Problem::unauthenticated(format!("the {name} header is sent twice"))),
    }
}
