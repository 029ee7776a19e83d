use gateway::{api, endpoints::Endpoints};
use http::Method;
use platform::identity::Role;

const FILE: &str = r#"
[[endpoints]]
method = "GET"
path = "/accounts/{id}"
operation = "get_account"
roles = ["admin"]

[[endpoints]]
method = "POST"
path = "/accounts/{id}/in"
operation = "deposit"
roles = ["operator"]
body_limit = "2 KiB"
"#;

#[test]
fn the_built_in_file_publishes_every_operation_once() {
    let endpoints = Endpoints::built_in().unwrap();
    for operation in api::operations() {
        let count = endpoints.iter().filter(|it| it.operation.name == operation.name).count();
        assert_eq!(count, 1, "{}", operation.name);
    }
}

#[test]
fn a_request_finds_its_endpoint_by_method_and_path() {
    let endpoints = Endpoints::built_in().unwrap();
    let find = |method, path| {
        endpoints.find(&method, path).map(|(endpoint, value)| (endpoint.operation.name, value))
    };
    let found = |name, value: &str| Some((name, Some(value.to_owned())));
    assert_eq!(find(Method::POST, "/v1/imports/orders"), found("upload_import", "orders"));
    assert_eq!(find(Method::GET, "/v1/imports/orders"), found("get_import", "orders"));
    assert_eq!(find(Method::GET, "/v1/orders/a%2Fb%20+%C3%A9"), found("get_order", "a/b +é"));
    assert_eq!(find(Method::HEAD, "/healthz"), Some(("check_health", None)));
    assert_eq!(find(Method::GET, "/pay_user"), None);
    assert_eq!(endpoints.methods_at("/v1/rates"), [Method::GET, Method::PUT]);
}

#[test]
fn roles_and_limits_are_those_of_the_file() {
    let endpoints = Endpoints::parse(FILE).unwrap();
    assert_eq!(endpoints.console_limit(Role::Operator, "deposit"), Some(2048));
    assert_eq!(endpoints.console_limit(Role::Admin, "get_account"), Some(1 << 20));
    assert_eq!(endpoints.console_limit(Role::Admin, "deposit"), None);
    assert_eq!(endpoints.console_limit(Role::Admin, "withdraw"), None);
    let left_out = endpoints.left_out();
    assert!(left_out.contains(&"withdraw") && !left_out.contains(&"deposit"));
}

#[test]
fn a_mistake_names_its_line() {
    let second = "method = \"POST\"\npath = \"/accounts/{id}/in\"\noperation = \"deposit\"";
    let clash = "method = \"GET\"\npath = \"/accounts/{reference}\"\noperation = \"get_merchant\"";
    for (right, wrong, line, cause) in [
        ("\"deposit\"", "\"depost\"", 11, "no operation \"depost\""),
        ("\"deposit\"", "\"deposit", 11, "string"),
        ("\"operator\"", "\"service\"", 12, "is \"service\""),
        ("\"operator\"", "\"anyone\"", 12, "is \"anyone\""),
        ("[\"operator\"]", "[]", 12, "no roles"),
        ("body_limit", "body_limt", 13, "unknown field `body_limt`"),
        ("\"2 KiB\"", "\"2 kB\"", 13, "a size is"),
        ("\"2 KiB\"", "-1", 13, "a size is"),
        ("\"POST\"", "\"SEND\"", 9, "\"SEND\" is not"),
        ("\"POST\"", "\"GET\"", 9, "GET cannot serve it"),
        ("{id}/in", "{account}/in", 10, "needs {id}"),
        ("{id}/in", "{id}/{in}", 10, "needs {id}"),
        ("{id}/in", "{id}/in?x", 10, "each part"),
        ("\"/accounts/{id}/in", "\"accounts/{id}/in", 10, "start with /"),
        ("\"deposit\"", "\"transfer\"", 10, "takes no parameter"),
        ("roles = [\"operator\"]", "", 8, "missing field `roles`"),
        (second, clash, 10, "GET /accounts/{id} is already published on line 4"),
    ] {
        let mistake = Endpoints::parse(&FILE.replace(right, wrong)).err().expect(wrong);
        assert_eq!(mistake.line, line, "{wrong}: {mistake}");
        assert!(mistake.cause.contains(cause), "{wrong}: {mistake}");
    }
}
