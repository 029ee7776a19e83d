//! Who counts as whom.

use jiff::Timestamp;
use platform::identity::Person;
use proto::auth::{CreateKeyRequest, keys_client::KeysClient};
use sqlx::migrate::Migrator;
use testkit::{Database, refusal};
use tonic::Status;

use crate::{ADMIN_KEY, Auth};

impl Auth {
    /// Makes an admin key with the key or token `maker`, and gives its secret.
    async fn make(&self, maker: &str, subject: &str) -> Result<String, Status> {
        let pass = format!("Bearer {}", self.identify(maker).await?.pass);
        let mut keys = KeysClient::new(self.0.anonymous().forwarding(pass.try_into().unwrap()));
        let (role, subject) = ("admin".to_owned(), subject.to_owned());
        let made = keys.create_key(CreateKeyRequest { role, subject, expires_at: None }).await?;
        Ok(made.into_inner().key.unwrap())
    }

    /// As another service learns it: from the pass.
    async fn person(&self, secret: &str) -> Person {
        let pass = self.identify(secret).await.unwrap().pass;
        testkit::passes().verify(&pass, Timestamp::now()).unwrap().person()
    }
}

#[tokio::test]
async fn a_key_counts_as_its_makers_unless_the_first_admin_key_made_it() {
    let database = Database::new().await;
    let auth = Auth::start(&database, &[]).await;
    let ada = auth.make(ADMIN_KEY, "Ada").await.unwrap();
    let bo = auth.make(ADMIN_KEY, "bo").await.unwrap();
    let child = auth.make(&auth.token(&ada).await.unwrap(), "child").await.unwrap();
    let grandchild = auth.make(&child, "grandchild").await.unwrap();
    let named_like_the_first = auth.make(&ada, "admin").await.unwrap();
    let its_child = auth.make(&named_like_the_first, "stranger").await.unwrap();

    assert_eq!(auth.person(&ada).await.names(), ["ada"]);
    assert_eq!(auth.person(&grandchild).await.names(), ["ada", "child", "grandchild"]);
    let token = auth.token(&grandchild).await.unwrap();
    for secret in [&child, &grandchild, &token, &its_child] {
        let person = auth.person(secret).await;
        assert!(person.is_same_as(&auth.person(&ada).await));
        assert!(!person.is_same_as(&auth.person(&bo).await));
    }
}

#[tokio::test]
async fn a_chain_of_keys_has_a_limit() {
    let database = Database::new().await;
    let auth = Auth::start(&database, &[]).await;
    let mut key = ADMIN_KEY.to_owned();
    for link in 0..17 {
        key = auth.make(&key, &format!("link {link}")).await.unwrap();
    }
    assert_eq!(refusal(auth.make(&key, "one more").await).code, "key_chain_too_long");
}

#[tokio::test]
async fn the_makers_of_the_releases_keys_are_found_in_its_audit_log() {
    let released = auth_svc::MIGRATIONS.iter().take(1).cloned().collect();
    let database = Database::migrated(&Migrator::with_migrations(released)).await;
    sqlx::raw_sql(
        "insert into api_keys (id, hash, role, subject, origin)
         select md5(name)::uuid, sha256(name::bytea), 'admin', name, origin
         from (values ('first', 'setting'), ('ada', 'api'), ('child', 'api'), ('grandchild', 'api'))
             as keys (name, origin);
         insert into audit_log (actor, actor_key_id, action, subject, detail, trace_id)
         select maker, md5(maker)::uuid, 'api_key.created', md5(name)::uuid, '', ''
         from (values ('ada', 'first'), ('child', 'ada'), ('grandchild', 'child'))
             as made (name, maker)",
    )
    .execute(&database.pool)
    .await
    .unwrap();

    let auth = Auth::start(&database, &[]).await;
    assert_eq!(auth.person("ada").await.names(), ["ada"]);
    assert_eq!(auth.person("grandchild").await.names(), ["ada", "child", "grandchild"]);
}
