//! How keys, tokens and sessions come to an end.

use jiff::{SignedDuration, Timestamp};
use platform::identity::Role;
use proto::{
    auth::{Credential, Token, sessions_client::SessionsClient},
    common::{PageRequest, RecordId},
};
use testkit::{Database, eventually, refusal};

use crate::{ADMIN_KEY, Auth};

impl Auth {
    async fn sign_in(&self, key: &str) -> Token {
        self.open().start_session(Credential { secret: key.to_owned() }).await.unwrap().into_inner()
    }

    async fn sign_out(&self, token: &str) {
        self.open().sign_out(Credential { secret: token.to_owned() }).await.unwrap();
    }
}

#[tokio::test]
async fn a_session_ends_alone_on_every_replica_and_is_on_record() {
    let database = Database::new().await;
    let (one, two) = tokio::join!(Auth::start(&database, &[]), Auth::start(&database, &[]));
    let key = one.create("viewer", "vera").await.unwrap();
    let laptop = one.sign_in(key.key()).await.access_token;
    let phone = one.sign_in(key.key()).await.access_token;
    two.identify(&laptop).await.unwrap();

    one.sign_out(&laptop).await;
    assert_eq!(two.denial(&laptop).await, "invalid_token");
    two.identify(&phone).await.unwrap();

    let mut sessions = SessionsClient::new(one.0.as_caller(Role::Admin, "treasury"));
    let live = sessions.list_sessions(PageRequest::default()).await.unwrap().into_inner().data;
    assert_eq!((live.len(), live[0].key_id()), (1, key.id.as_str()));
    for _ in 0..2 {
        sessions.end_session(RecordId { id: live[0].id.clone() }).await.unwrap();
    }
    assert_eq!(two.denial(&phone).await, "invalid_token");
    two.identify(key.key()).await.unwrap();
    let mut log = two.audit_log().await;
    log.retain(|entry| entry.contains("session."));
    let expected = [
        "vera session.started",
        "vera session.started",
        "vera session.ended",
        "treasury session.ended",
    ];
    assert_eq!(log, expected);
}

/// The release kept no row for a session, and its cookies last through an upgrade.
#[tokio::test]
async fn a_token_without_a_stored_session_can_be_signed_out() {
    let database = Database::new().await;
    let auth = Auth::start(&database, &[]).await;
    let token = auth.token(ADMIN_KEY).await.unwrap();
    auth.sign_out(&token).await;
    assert_eq!(auth.denial(&token).await, "invalid_token");
}

#[tokio::test]
async fn a_key_expires_and_its_tokens_end_no_later() {
    let database = Database::new().await;
    let auth = Auth::start(&database, &[]).await;
    let from_now = |seconds| (Timestamp::now() + SignedDuration::from_secs(seconds)).to_string();

    let key = auth.create_until("operator", "temp", Some(&from_now(300))).await.unwrap();
    let token = auth.open().issue_token(Credential { secret: key.key().to_owned() }).await.unwrap();
    assert!(token.get_ref().expires_in <= 300 && auth.sign_in(key.key()).await.expires_in <= 300);

    let (key, token) = eventually("a key to be used in time", async || {
        let key = auth.create_until("operator", "temp", Some(&from_now(2))).await.ok()?;
        auth.token(key.key()).await.ok().map(|token| (key, token))
    })
    .await;
    eventually("the key to expire", async || auth.identify(key.key()).await.err()).await;
    assert_eq!(auth.denial(key.key()).await, "key_expired");
    assert_eq!(auth.denial(&token).await, "token_expired");

    let through_a_day = auth.create_until("viewer", "", Some("2999-01-31")).await.unwrap();
    assert_eq!(through_a_day.expires_at(), "2999-02-01T00:00:00Z");
    for bad in ["", "soon", "2999-01-31T10:00:00", "2020-01-31", &from_now(-1)] {
        assert_eq!(
            refusal(auth.create_until("viewer", "", Some(bad)).await).code,
            "invalid_expiry"
        );
    }
}
