//! The gateway as a process, in front of services that never answer.

use std::{
    fs::{self, File},
    net::{SocketAddr, TcpListener},
    process::Command,
};

use local::{Child, free_address};
use tempfile::TempDir;
use testkit::{Client, eventually};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpSocket, TcpStream},
};

const GATEWAY: &str = env!("CARGO_BIN_EXE_gateway");

struct Alone {
    address: SocketAddr,
    child: Child,
    folder: TempDir,
    _silent_services: TcpListener,
}

impl Alone {
    fn spawn(env: &[(&str, &str)]) -> Self {
        let (address, folder) = (free_address().unwrap(), TempDir::new().unwrap());
        let silent = TcpListener::bind("127.0.0.1:0").unwrap();
        let log = File::create(folder.path().join("log")).unwrap();
        let mut command = Command::new(GATEWAY);
        command.env_clear().env("REMIT_LISTEN", address.to_string()).envs(env.iter().copied());
        for service in ["AUTH", "PAYMENT", "DISBURSEMENT", "IMPORT"] {
            let address = silent.local_addr().unwrap().to_string();
            command.env(format!("REMIT_{service}_ADDRESS"), address);
        }
        let child = Child::spawn(command.stdout(log.try_clone().unwrap()).stderr(log)).unwrap();
        Self { address, child, folder, _silent_services: silent }
    }

    async fn start(env: &[(&str, &str)]) -> Self {
        let gateway = Self::spawn(env);
        eventually("the gateway", async || gateway.log().contains("serving").then_some(())).await;
        gateway
    }

    /// What it printed before it gave up.
    async fn failure(env: &[(&str, &str)]) -> String {
        let mut gateway = Self::spawn(env);
        assert!(!eventually("an exit", async || gateway.child.exited()).await.success());
        gateway.log()
    }

    fn client(&self, key: Option<&str>) -> Client {
        Client::new(&format!("http://{}", self.address), key)
    }

    /// From another loopback address than the one that `client` has.
    async fn connect_from_elsewhere(&self) -> TcpStream {
        let socket = TcpSocket::new_v4().unwrap();
        socket.bind("127.0.0.2:0".parse().unwrap()).unwrap();
        socket.connect(self.address).await.unwrap()
    }

    fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("log")).unwrap()
    }
}

#[tokio::test]
async fn a_mistake_in_the_endpoints_file_stops_start_up() {
    let printed = Command::new(GATEWAY).env_clear().arg("--print-endpoints").output().unwrap();
    let text = String::from_utf8(printed.stdout).unwrap().replace("\"withdraw\"", "\"withdrew\"");
    let line = text.lines().position(|line| line.contains("withdrew")).unwrap() + 1;
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    let output = Alone::failure(&[("REMIT_ENDPOINTS", file.path().to_str().unwrap())]).await;
    assert!(
        output.contains(&format!("line {line}: there is no operation \"withdrew\"")),
        "{output}"
    );
}

#[tokio::test]
async fn unknown_paths_and_methods_are_problems_in_the_callers_trace() {
    let gateway = Alone::start(&[]).await;
    let (client, trace_id) = (gateway.client(None), "4bf92f3577b34da6a3ce929d0e0e4736");
    for (method, path, status, code) in [
        ("GET", "/v1/nothing?secret=hush", 404, "unknown_endpoint"),
        ("DELETE", "/v1/rates", 405, "method_not_allowed"),
        ("POST", "/openapi.json", 405, "method_not_allowed"),
        ("GET", "/docs/%ff", 404, "not_found"),
        ("GET", "/v1/me", 401, "unauthenticated"),
    ] {
        let parent = format!("00-{trace_id}-00f067aa0ba902b7-01");
        let reply = client.request(method, path).header("traceparent", &parent).send().await;
        let problem = reply.expect(status);
        assert_eq!(reply.header("content-type"), Some("application/problem+json"));
        assert_eq!(reply.header("x-trace-id"), Some(trace_id));
        assert_eq!([&problem["code"], &problem["trace_id"]], [code, trace_id]);
    }
    assert_eq!(client.request("POST", "/v1/rates").send().await.header("allow"), Some("GET, PUT"));

    let logged = async || (gateway.log().matches(trace_id).count() == 5).then_some(());
    eventually("a log line for each request", logged).await;
    assert!(gateway.log().contains(r#""path":"/v1/nothing","operation":"unknown","status":404"#));
    assert!(!gateway.log().contains("hush"));
}

#[tokio::test]
async fn the_docs_load_nothing_from_elsewhere() {
    let gateway = Alone::start(&[]).await;
    let client = gateway.client(None);
    let page = client.get("/docs").await.text();
    let links: Vec<_> = page.split("src=\"").skip(1).chain(page.split("href=\"").skip(1)).collect();
    assert!(links.len() > 3);
    for link in links.iter().map(|rest| rest.split('"').next().unwrap()) {
        assert!(link.starts_with('/') && !link.starts_with("//"), "{link}");
        assert_eq!(client.get(link).await.status, 200, "{link}");
    }
    let settings = client.get("/docs/swagger-initializer.js").await.text();
    assert!(settings.contains(r#""validatorUrl": "none""#) && settings.contains("/openapi.json"));
}

#[tokio::test]
async fn without_its_services_it_is_healthy_but_not_ready_and_counts_its_errors() {
    let metrics = free_address().unwrap().to_string();
    let gateway = Alone::start(&[("REMIT_METRICS_LISTEN", &metrics)]).await;
    let client = gateway.client(Some("a-key"));
    let (health, ready, me) =
        tokio::join!(client.get("/healthz"), client.get("/readyz"), client.get("/v1/me"));
    health.expect(200);
    let all = "not ready: auth-svc, payment-svc, disbursement-svc, import-svc";
    assert_eq!(ready.expect(503)["detail"], all);
    assert_eq!((me.status, me.header("retry-after")), (503, Some("1")));

    let counts = Client::new(&format!("http://{metrics}"), None).get("/metrics").await.text();
    assert!(counts.contains(r#"remit_requests_total{operation="check_health",status="200"} 1"#));
    assert!(counts.contains(r#"remit_request_errors_total{operation="get_me"} 1"#));
}

#[tokio::test]
async fn it_serves_https_when_given_a_certificate() {
    let folder = TempDir::new().unwrap();
    let arguments = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 \
        -subj /CN=remit -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE \
        -keyout key.pem -out cert.pem";
    let made = Command::new("openssl").args(arguments.split(' ')).current_dir(&folder).output();
    assert!(made.expect("openssl is installed").status.success());
    let [cert, key] =
        ["cert.pem", "key.pem"].map(|it| folder.path().join(it).display().to_string());

    let without_key = Alone::failure(&[("REMIT_TLS_CERT", &cert), ("REMIT_TLS_KEY", "")]).await;
    assert!(without_key.contains("TLS needs both"), "{without_key}");

    let gateway = Alone::start(&[("REMIT_TLS_CERT", &cert), ("REMIT_TLS_KEY", &key)]).await;
    assert!(gateway.client(None).request("GET", "/healthz").try_send().await.is_none());
    let root = reqwest::Certificate::from_pem(&fs::read(cert).unwrap()).unwrap();
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([root]).build().unwrap();
    let answer = client.get(format!("https://{}/healthz", gateway.address)).send().await;
    assert_eq!(answer.unwrap().status(), 200);
}

#[tokio::test]
async fn start_up_names_the_operations_that_an_endpoints_file_leaves_out() {
    let whole = gateway::endpoints::built_in_file();
    let kept: Vec<_> = whole.lines().filter(|line| !line.contains("\"withdraw\"")).collect();
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, kept.join("\n")).unwrap();
    let gateway = Alone::start(&[("REMIT_ENDPOINTS", file.path().to_str().unwrap())]).await;
    assert!(gateway.log().contains(r#""operations":"withdraw""#), "{}", gateway.log());
    assert!(!Alone::start(&[]).await.log().contains("leaves out"));
}

/// False where the gateway closes the connection instead.
async fn is_served(connection: &mut TcpStream, path: &str, times: usize) -> bool {
    let requests = format!("GET {path} HTTP/1.1\r\nHost: remit\r\n\r\n").repeat(times);
    let mut start = [0; 12];
    connection.write_all(requests.as_bytes()).await.is_ok()
        && connection.read_exact(&mut start).await.is_ok()
        && &start == b"HTTP/1.1 200"
}

#[tokio::test]
async fn one_address_cannot_take_every_connection() {
    let gateway = Alone::start(&[("REMIT_MAX_CONNECTIONS", "10")]).await;
    let mut held = Vec::new();
    for number in 1..=9 {
        let mut connection = gateway.connect_from_elsewhere().await;
        assert_eq!(is_served(&mut connection, "/healthz", 1).await, number <= 8, "{number}");
        held.push(connection);
    }
    gateway.client(None).get("/healthz").await.expect(200);
}

#[tokio::test]
async fn a_connection_that_is_not_read_is_closed() {
    let gateway =
        Alone::start(&[("REMIT_MAX_CONNECTIONS", "1"), ("REMIT_STALL_SECONDS", "1")]).await;
    let mut deaf = gateway.connect_from_elsewhere().await;
    // More than the sockets on the way can hold.
    assert!(is_served(&mut deaf, "/docs/swagger-ui-bundle.js", 40).await);
    let client = gateway.client(None);
    eventually("its place", async || client.request("GET", "/healthz").try_send().await).await;
    let mut unread = Vec::new();
    let _ = deaf.read_to_end(&mut unread).await;
    assert!(unread.windows(12).filter(|start| start == b"HTTP/1.1 200").count() < 39);
}

#[tokio::test]
async fn only_a_trusted_proxy_can_say_who_its_client_is() {
    for (trusted, client) in
        [("", "127.0.0.1"), ("127.0.0.1", "10.0.0.7"), ("127.0.0.1, 10.0.0.0/8", "192.0.2.5")]
    {
        let gateway = Alone::start(&[("REMIT_TRUSTED_PROXIES", trusted)]).await;
        let request = gateway.client(None).request("GET", "/v1/me");
        request.header("x-forwarded-for", "192.0.2.66, 192.0.2.5:4711, 10.0.0.7").send().await;
        let logged = async || Some(gateway.log()).filter(|log| log.contains("/v1/me"));
        let log = eventually("a log line", logged).await;
        assert!(log.contains(&format!(r#""client":"{client}""#)), "{trusted}: {log}");
    }
    let refused = Alone::failure(&[("REMIT_TRUSTED_PROXIES", "nginx")]).await;
    assert!(refused.contains("is no address or network"), "{refused}");
}

/// What a gateway with these settings sends to a collector, from one request until it has stopped.
async fn sent_traces(env: &[(&str, &str)]) -> String {
    let collector = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/own/path", collector.local_addr().unwrap());
    let (sender, mut received) = tokio::sync::mpsc::unbounded_channel();
    let collect = async move |request: axum::extract::Request| {
        let (head, body) = request.into_parts();
        let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
        sender.send(format!("{head:?} {}", String::from_utf8_lossy(&body))).unwrap();
    };
    tokio::spawn(axum::serve(collector, axum::Router::new().fallback(collect)).into_future());

    let endpoint = [("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", url.as_str())];
    let mut gateway = Alone::start(&[&endpoint, env].concat()).await;
    gateway.client(None).get("/v1/me").await.expect(401);
    gateway.child.stop(std::time::Duration::from_secs(60)).await;
    std::iter::from_fn(|| received.try_recv().ok()).collect()
}

#[tokio::test]
async fn the_standard_telemetry_settings_are_followed() {
    let named = [("OTEL_SERVICE_NAME", "front-door"), ("OTEL_EXPORTER_OTLP_HEADERS", "team=pay")];
    let sent = sent_traces(&named).await;
    for expected in ["/own/path", "front-door", r#""team": "pay""#] {
        assert!(sent.contains(expected), "{expected}: {sent}");
    }
    assert_eq!(sent_traces(&[("OTEL_SDK_DISABLED", "true")]).await, "");
    assert_eq!(sent_traces(&[("OTEL_TRACES_SAMPLER", "always_off")]).await, "");
}
