//! `remit up` as a supervisor.

use std::{fs, os::unix::fs::PermissionsExt, path::Path};

use serde_json::json;
use testkit::{ADMIN_KEY, Database, Stack, eventually};

use crate::{REMIT, stack};

const PROGRAMS: [&str; 5] =
    ["gateway", "auth-svc", "payment-svc", "disbursement-svc", "import-svc"];

fn is_alive(pid: i32) -> bool {
    let state =
        std::process::Command::new("ps").args(["-o", "stat=", "-p"]).arg(pid.to_string()).output();
    state.unwrap().stdout.trim_ascii().first().is_some_and(|state| *state != b'Z')
}

fn pids(stack: &Stack) -> Vec<i32> {
    PROGRAMS.iter().chain(&["postgres"]).map(|name| stack.pid(name)).collect()
}

fn mode(path: &Path) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o777
}

async fn open_account(stack: &Stack) {
    stack.admin.post("/v1/accounts", json!({"id": "kept", "currency": "EUR"})).await.expect(201);
}

async fn assert_account_is_kept(stack: &Stack) {
    let answer =
        async || Some(stack.admin.get("/v1/accounts/kept").await).filter(|r| r.status != 503);
    assert_eq!(eventually("an answer", answer).await.expect(200)["currency"], "EUR");
}

#[tokio::test]
async fn whatever_dies_is_started_again() {
    let stack = stack(&[]).await;
    open_account(&stack).await;
    for name in PROGRAMS.iter().chain(&["postgres"]) {
        stack.kill(name).await;
        stack.until_ready().await;
        assert_account_is_kept(&stack).await;
    }
}

#[tokio::test]
async fn nothing_outlives_the_stack_and_its_data_survives() {
    let mut stack = Stack::start_afresh(REMIT, &[], &[]).await;
    open_account(&stack).await;
    for file in ["stack.json", "admin.key"] {
        assert_eq!(mode(&stack.data_dir().join(file)), 0o600, "{file}");
    }
    let before = pids(&stack);
    assert!(before.iter().all(|pid| is_alive(*pid)));
    assert!(stack.stop().await.success());
    assert!(!before.into_iter().any(is_alive));
    assert!(!stack.output().contains(ADMIN_KEY));

    stack.start_again().await;
    assert_account_is_kept(&stack).await;
    let before = pids(&stack);
    stack.kill_supervisor();
    eventually("the orphans to stop", async || {
        (!before.iter().any(|pid| is_alive(*pid))).then_some(())
    })
    .await;
    stack.start_again().await;
    assert_account_is_kept(&stack).await;
}

#[tokio::test]
async fn a_folder_or_port_in_use_is_refused() {
    let stack = stack(&[]).await;
    let refusal = |folder: &Path, port: &str| {
        let output =
            stack.remit().args(["up", "--port", port, "--data-dir"]).arg(folder).output().unwrap();
        assert!(!output.status.success());
        String::from_utf8(output.stderr).unwrap()
    };
    assert!(refusal(&stack.data_dir(), "0").contains("already running"));
    let (_, port) = stack.url.rsplit_once(':').unwrap();
    assert!(refusal(&stack.data_dir().with_file_name("other"), port).contains("another --port"));
    open_account(&stack).await;
}

#[tokio::test]
async fn given_databases_need_no_private_postgres() {
    let mut settings = vec![("REMIT_POSTGRES_BIN".to_owned(), "/nowhere".to_owned())];
    for service in ["AUTH", "PAYMENT", "DISBURSEMENT", "IMPORT"] {
        settings.push((format!("REMIT_{service}_DATABASE_URL"), Database::new().await.url));
    }
    let env: Vec<(&str, &str)> = settings.iter().map(|(name, url)| (&**name, &**url)).collect();
    let stack = Stack::start_afresh(REMIT, &[], &env).await;
    open_account(&stack).await;
    assert_eq!(stack.database_url("payment-svc"), settings[2].1);
    assert!(!stack.data_dir().join("postgres").exists());
}

#[tokio::test]
async fn commits_are_durable() {
    let stack = Stack::start_afresh(REMIT, &[], &[]).await;
    let database = stack.database("payment-svc");
    for setting in ["fsync", "synchronous_commit", "full_page_writes"] {
        let value = sqlx::query_scalar::<_, String>("select current_setting($1)").bind(setting);
        assert_eq!(value.fetch_one(&database).await.unwrap(), "on", "{setting}");
    }
}
