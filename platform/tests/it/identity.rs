use jiff::{SignedDuration, Timestamp};
use platform::{
    identity::{Caller, Passes, Role},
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
