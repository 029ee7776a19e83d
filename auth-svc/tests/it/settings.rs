//! The settings for passes and for single sign-on.

use std::process::Command;

use jiff::Timestamp;
use platform::identity::{Passes, PrivatePassKey};
use testkit::{Database, SERVICE_SECRET};

use crate::{ADMIN_KEY, Auth, PROGRAM};

#[tokio::test]
async fn without_a_key_pair_passes_are_signed_as_the_release_signed_them() {
    let database = Database::new().await;
    let no_pair = [("REMIT_PASS_PRIVATE_KEY", ""), ("REMIT_PASS_PUBLIC_KEY", "")];
    let pass = Auth::start(&database, &no_pair).await.identify(ADMIN_KEY).await.unwrap().pass;
    let other_service = Passes::new(&SERVICE_SECRET.to_owned().into()).unwrap();
    assert_eq!(other_service.verify(&pass, Timestamp::now()).unwrap().subject, "admin");
}

#[test]
fn a_mistake_stops_the_start_and_names_its_setting() {
    let (private, other) = (PrivatePassKey::generate(), PrivatePassKey::generate());
    let other_public = PrivatePassKey::parse(&other).unwrap().public().to_setting();
    for (name, value, cause) in [
        ("REMIT_PASS_PRIVATE_KEY", "hunter2", "is not an Ed25519 private key"),
        ("REMIT_PASS_PUBLIC_KEY", &other_public, "is not the public half"),
        ("REMIT_OIDC_ISSUER", "http://provider.invalid", "must start with https"),
        ("REMIT_OIDC_CLIENT_ID", "", "REMIT_OIDC_ISSUER needs"),
        ("REMIT_OIDC_REDIRECT_URL", "https://remit.invalid", "/console/sign-in/callback"),
        ("REMIT_OIDC_ROLES", "merchant=shops", "not admin, operator or viewer"),
        ("REMIT_OIDC_ROLES", "admin=", "not admin, operator or viewer"),
    ] {
        let output = Command::new(PROGRAM)
            .env_clear()
            .envs([
                // It stops before it opens a database.
                ("REMIT_DATABASE_URL", "none"),
                ("REMIT_SERVICE_SECRET", SERVICE_SECRET),
                ("REMIT_PASS_PRIVATE_KEY", private.expose()),
                ("REMIT_OIDC_ISSUER", "https://provider.invalid"),
                ("REMIT_OIDC_CLIENT_ID", "remit"),
                ("REMIT_OIDC_REDIRECT_URL", "https://remit.invalid/console/sign-in/callback"),
                ("REMIT_OIDC_ROLES", "viewer=auditors"),
            ])
            .env(name, value)
            .output()
            .unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(!output.status.success() && said.contains(name) && said.contains(cause), "{said}");
        assert!(!said.contains(private.expose()) && !said.contains("hunter2"), "{said}");
    }
}
