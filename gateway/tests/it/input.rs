use gateway::{
    Problem,
    api::input::{Input, Sources},
};
use prost::Message;
use proto::{
    disbursement::{CreatePlanRequest, StartRunRequest, UpdateMerchantRequest},
    payment::{FundsRequest, PutRatesRequest},
    schema::Described,
};

fn read_from<T: Message + Default + Described>(sources: Sources) -> Result<T, Problem> {
    let input = Input::read(T::schema(), &Sources { strict: true, ..sources })?;
    Ok(T::decode(input.message.as_slice()).unwrap())
}

fn read<T: Message + Default + Described>(json: &str) -> Result<T, Problem> {
    read_from(Sources { json: json.as_bytes(), ..Default::default() })
}

fn deposit(json: &str) -> Result<FundsRequest, Problem> {
    let bound = [("account_id", "7".to_owned()), ("request_id", "first".to_owned())];
    read_from(Sources { bound: &bound, json: json.as_bytes(), ..Default::default() })
}

#[test]
fn a_query_gives_a_map_entry_by_entry() {
    let query = [("base", "EUR"), ("rates.USD", "1.1"), ("rates.JPY", "186")];
    let query = query.map(|(name, value)| (name.to_owned(), value.to_owned()));
    let put: PutRatesRequest = read_from(Sources { query: &query, ..Default::default() }).unwrap();
    assert_eq!([&put.rates["USD"], &put.rates["JPY"]], ["1.1", "186"]);
}

#[test]
fn a_number_keeps_every_digit() {
    for (number, text) in [
        ("1.0000000000000001", "1.0000000000000001"),
        ("9007199254740993", "9007199254740993"),
        ("0.1", "0.1"),
        ("-5.000", "-5.000"),
        ("1.25e2", "125"),
        ("15E-3", "0.015"),
        ("\"12.50\"", "12.50"),
    ] {
        assert_eq!(deposit(&format!("{{\"amount\": {number} }}")).unwrap().amount, text);
    }
    let rates: PutRatesRequest = read(r#"{"base": "EUR", "rates": {"JPY": 186.75}}"#).unwrap();
    assert_eq!(rates.rates["JPY"], "186.75");
}

#[test]
fn the_body_may_repeat_the_path_but_not_contradict_it() {
    let funds = deposit(r#"{"amount": "1", "account_id": 7, "request_id": ""}"#).unwrap();
    assert_eq!((&*funds.account_id, &*funds.request_id), ("7", "first"));
    let other = deposit(r#"{"amount": "1", "account_id": "8"}"#).unwrap_err();
    assert_eq!(other.detail, "account_id differs from the path");
}

#[test]
fn a_refusal_names_the_field() {
    let deep = format!("{{\"amount\": {}{}}}", "[".repeat(100_000), "]".repeat(100_000));
    for (json, code, detail) in [
        ("", "missing_value", "amount is missing"),
        ("[]", "invalid_json", "expected a JSON object"),
        (r#"{"amount": "1"} x"#, "invalid_json", "trailing characters"),
        (r#"{"amount": NaN}"#, "invalid_json", "line 1 column 12"),
        (r#"{"amount": null}"#, "invalid_field", "amount must be a decimal"),
        (&deep, "invalid_field", "amount must be a decimal"),
        (r#"{"amount": 1e400}"#, "invalid_amount", "amount \"1e400\" is too large"),
        (r#"{"amount": 1, "amount": 2}"#, "invalid_field", "amount is given twice"),
        (r#"{"amount": 1, "message": 2}"#, "invalid_field", "message must be a string"),
        (r#"{"amount": 1, "message": "\ud800"}"#, "invalid_field", "message must be valid"),
        (r#"{"amount": 1, "curency": "EUR"}"#, "unknown_field", "\"curency\" is not a field"),
    ] {
        let problem = deposit(json).unwrap_err();
        assert_eq!((problem.status.as_u16(), &*problem.code), (400, code), "{problem}");
        assert!(problem.detail.contains(detail), "{problem}");
    }
    let plan = read::<CreatePlanRequest>(r#"{"effective_from": "", "tiers": [{"from": 0}]}"#);
    assert_eq!(plan.unwrap_err().detail, "in tiers: rate is missing");
}

#[test]
fn a_dry_run_is_never_mistaken_for_a_real_one() {
    let run = |name: &str, value: &str| {
        let query = [(name.to_owned(), value.to_owned())];
        let json = br#"{"through": "2024-05-31"}"#;
        read_from::<StartRunRequest>(Sources { query: &query, json, ..Default::default() })
            .map(|run| run.dry_run)
            .map_err(|problem| problem.code)
    };
    assert_eq!(run("dry_run", "True"), Ok(Some(true)));
    assert_eq!(run("dry_run", ""), Err("invalid_field".into()));
    assert_eq!(run("dryrun", "true"), Err("unknown_field".into()));
    assert!(read::<StartRunRequest>(r#"{"through": "2024-05-31", "dry_run": "yes"}"#).is_err());
}

#[test]
fn null_clears_what_a_merchant_can_do_without() {
    let change: UpdateMerchantRequest =
        read(r#"{"reference": "shop", "iban": null, "live_on": null}"#).unwrap();
    assert_eq!((change.iban, change.bic, change.live_on), (Some(String::new()), None, None));
}
