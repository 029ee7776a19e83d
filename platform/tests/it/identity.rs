use ed25519_dalek::SigningKey;
use jiff::{SignedDuration, Timestamp};
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, crypto::rust_crypto::DEFAULT_PROVIDER};
use platform::{
    identity::{ALGORITHMS, Caller, Passes, Person, PrivatePassKey, PublicPassKey, Role},
    secret::Secret,
};

#[test]
fn a_pass_holds_only_under_its_secret_and_until_it_expires() {
    let (passes, now) = (Passes::new(&Secret::generate()).unwrap(), Timestamp::now());
    let caller = Caller::new("k", Role::User, "1");
    let pass = passes.issue(caller.clone(), now).unwrap();
    assert_eq!(passes.verify(&pass, now).as_deref(), Some(&caller));
    // It is remembered by now, and must expire all the same.
    assert_eq!(passes.verify(&pass, now + SignedDuration::from_secs(61)), None);
    assert_eq!(Passes::new(&Secret::generate()).unwrap().verify(&pass, now), None);
    let (unsigned, _) = pass.rsplit_once('.').unwrap();
    assert_eq!(passes.verify(&format!("{unsigned}."), now), None);
}

#[test]
fn with_a_key_pair_the_shared_secret_vouches_for_services_only() {
    let (secret, now) = (Secret::generate(), Timestamp::now());
    let new_key = || PrivatePassKey::parse(&PrivatePassKey::generate()).unwrap();
    let key = new_key();
    let public = PublicPassKey::parse(&key.public().to_setting()).unwrap();
    let auth = Passes::with_private_key(&secret, &key).unwrap();
    let service = Passes::with_public_key(&secret, &public).unwrap();
    let other_key = Passes::with_private_key(&secret, &new_key()).unwrap();

    for verifier in [&auth, &service] {
        for role in Role::OF_KEYS {
            let person = Caller { also: vec!["ada".into()], ..Caller::new("k", role, "bo") };
            let signed_by =
                |passes: &Passes| verifier.verify(&passes.issue(person.clone(), now).unwrap(), now);
            assert_eq!(signed_by(&auth).as_deref(), Some(&person));
            assert_eq!((signed_by(&service), signed_by(&other_key)), (None, None));
        }
        let own = service.issue(Caller::service("import-svc"), now).unwrap();
        assert!(verifier.verify(&own, now).is_some());
    }
}

/// The pair is the example of RFC 8410, in sections 10.3 and 10.1.
#[test]
fn pass_keys_are_written_as_openssl_writes_them() {
    let private = "MC4CAQAwBQYDK2VwBCIEINTuctv5E1hK1bbY8fdp+K06/nwoy/HU++CXqI9EdVhC";
    let public = "MCowBQYDK2VwAyEAGb9ECWmEzf6FQbrBZ9w7lshQhqowtrbLDFw4rXAxZuE=";
    let key = PrivatePassKey::parse(&private.to_owned().into()).unwrap();
    assert_eq!(key.public().to_setting(), public);
    assert!(PublicPassKey::parse(private).is_err());
    assert!(PrivatePassKey::parse(&public.to_owned().into()).is_err());
}

#[test]
fn two_callers_are_one_person_if_any_name_is_shared() {
    let person = |subject: &str, also: &[&str]| {
        let also = also.iter().map(|name| (*name).to_owned()).collect();
        Caller { also, ..Caller::new("k", Role::Admin, subject) }.person()
    };
    let ada = person("Ada@Example.com ", &[]);
    let (bo, cy) = (person("bo", &["ada@example.com"]), person("cy", &["ada@example.com"]));
    assert!(ada.is_same_as(&bo) && bo.is_same_as(&ada) && bo.is_same_as(&cy));
    assert!(!ada.is_same_as(&person("bo", &[])));
    assert_eq!(Person::from_names(bo.names().to_vec()), bo);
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
