use std::time::Duration;

use local::Child;
use serde_json::Value;
use testkit::eventually;

use super::Shell;

/// Starts the demo, and gives what it printed and the state of its books before stopping it.
async fn visit(shell: &Shell) -> (String, Vec<Value>) {
    shell.write("demo.log", "");
    let mut demo =
        Child::spawn(&mut shell.command("exec \"$(command -v remit)\" demo --port 0 &>demo.log"))
            .unwrap();
    let screen = eventually("the demo to be up", async || {
        assert!(demo.exited().is_none(), "{}", shell.read("demo.log"));
        Some(shell.read("demo.log")).filter(|screen| screen.contains("SGD\"}'"))
    })
    .await;
    assert!(!screen.contains(r"\n"), "a line break is spelled out: {screen}");
    let (_, suggested) = screen.split_once("another terminal:").unwrap();
    let program = shell.programs.path().join("remit");
    assert!(suggested.trim().starts_with(program.to_str().unwrap()), "{suggested}");
    shell.ok(&format!("set -e{suggested}")).await.prints("transaction_id");
    shell.ok("remit verify").await;
    let owed = shell.ok("remit invoices receivables --csv").await.prints("INV-").stdout;
    assert!(!owed.contains("not_invoiced"), "{owed}");
    let mut books = Vec::new();
    for command in [
        "report",
        "forecast",
        "bank-file list",
        "accounts history studio",
        "adjustments",
        "orders list --order M-2002",
        "disbursements --merchant nettle_furniture",
        "pending",
        "plans",
        "bank entries --status explained",
        "disbursements --status returned",
        "invoices",
        "books months",
    ] {
        let rows = shell.json(&format!("remit {command}")).await["data"].take();
        assert!(rows[0].is_object(), "remit {command} lists nothing");
        books.push(rows);
    }
    demo.stop(Duration::from_secs(120)).await;
    assert!(demo.exited().unwrap().success());
    (screen, books)
}

#[tokio::test]
async fn a_second_demo_doubles_nothing() {
    let shell = Shell::alone();
    let (screen, books) = visit(&shell).await;
    assert_eq!(screen.matches(" 0 duplicates, 0 rejected").count(), 6, "{screen}");
    assert!(screen.contains("Amount disbursed") && screen.contains("Admin key"), "{screen}");
    assert_eq!(books[2][0]["status"], "paid");
    assert!(books[4][0]["disbursement_reference"].is_string(), "{}", books[4]);
    assert_eq!(books[5][0]["cancelled"], true);
    for figure in ["vat", "reserve_held", "reserve_released"] {
        assert_ne!(books[6][6][figure].as_str().unwrap(), "0.00", "{figure}");
    }

    let (screen, again) = visit(&shell).await;
    assert_eq!(screen.matches(": 0 accepted").count(), 6, "{screen}");
    assert_eq!(again, books);
}

#[tokio::test]
async fn the_demo_stays_out_of_real_data() {
    let mut stack = crate::stack(&[]).await;
    stack.stop().await;
    let shell = Shell::beside(&stack);
    let demo = format!("REMIT_DATA_DIR={} remit demo --port 0", stack.data_dir().display());
    shell.run(&demo).await.exits(1).says("not a demo");
}
