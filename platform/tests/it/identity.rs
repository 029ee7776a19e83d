use ed25519_dalek::SigningKey;
use jiff::{SignedDuration, Timestamp};
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, crypto::rust_crypto::DEFAULT_PROVIDER};
use platform::{
    identity::{ALGORITHMS, Caller, Passes, Role},
    secret::Secret,
};

#[test]
fn a_pass_holds_only_under_its_secret_and_until_it_expires() {
    let (passes, now) = (Passes::new(&Secret::generate()).unwrap(), Timestamp::now());
    let caller = Caller { key_id: "k".into(), role: Role::User, subject: "1".into() };
    let pass = passes.issue(caller.clone(), now).unwrap();
    assert_eq!(passes.verify(&pass, now).as_deref(), Some(&caller));
    // It is remembered by now, and must expire all the same.
    assert_eq!(passes.verify(&pass, now + SignedDuration::from_secs(61)), None);
    assert_eq!(Passes::new(&Secret::generate()).unwrap().verify(&pass, now), None);
    let (unsigned, _) = pass.rsplit_once('.').unwrap();
    assert_eq!(passes.verify(&format!("{unsigned}."), now), None);
}

#[test]
fn a_short_secret_is_refused_and_none_is_printed() {
    let secret = Secret::from("hunter2".to_owned());
    assert!(Passes::new(&secret).is_err());
    assert!(!format!("{secret:?}").contains("hunter2"));
}

#[test]
fn no_key_can_be_given_the_service_role() {
    assert!("service".parse::<Role>().is_err());
    assert_eq!("operator".parse(), Ok(Role::Operator));
}

#[test]
fn signatures_are_those_of_jsonwebtokens_own_provider() {
    let (secret, ed25519) = ([7; 32], SigningKey::from_bytes(&[9; 32]));
    let public_key = DecodingKey::from_ed_der(ed25519.verifying_key().as_bytes());
    let pkcs8_head = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";
    let private_key = EncodingKey::from_ed_der(&[&pkcs8_head[..], ed25519.as_bytes()].concat());
    let shared_for_signing = EncodingKey::from_secret(&secret).unwrap();
    let shared_for_verifying = DecodingKey::from_secret(&secret).unwrap();

    for (algorithm, signing, verifying) in [
        (Algorithm::HS256, &shared_for_signing, &shared_for_verifying),
        (Algorithm::EdDSA, &private_key, &public_key),
    ] {
        let ours = (ALGORITHMS.signer_factory)(&algorithm, signing).unwrap().sign(b"claims");
        let theirs =
            (DEFAULT_PROVIDER.signer_factory)(&algorithm, signing).unwrap().sign(b"claims");
        assert_eq!(ours, theirs);

        let verifier = (ALGORITHMS.verifier_factory)(&algorithm, verifying).unwrap();
        assert!(verifier.verify(b"claims", &theirs).is_ok());
        assert!(verifier.verify(b"other claims", &theirs).is_err());
        assert!(verifier.verify(b"claims", &Vec::new()).is_err());
    }
    assert!((ALGORITHMS.verifier_factory)(&Algorithm::HS256, &public_key).is_err());
}
