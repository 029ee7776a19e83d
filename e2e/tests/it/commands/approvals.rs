use std::time::Duration;

use local::Child;
use testkit::{Stack, eventually};

use super::Shell;
use crate::REMIT;

#[tokio::test]
async fn a_command_that_waits_says_so_and_a_colleague_approves_it() {
    let stack = Stack::start(REMIT, &["--approvals", "bank_details,keys"], &[]).await;
    let shell = Shell::beside(&stack);
    let remit_as = |key: &str| format!("REMIT_URL={} REMIT_KEY={key} remit", stack.url);
    let alice = remit_as(&stack.new_key("admin", "alice").await);
    let bob = remit_as(&stack.new_key("admin", "bob").await);
    shell.ok(&format!("{bob} approvals")).await.says("Nothing waits");

    let add = format!("{alice} paying-accounts create --name Remit --iban DE89370400440532013000");
    let asked = shell.run(&add).await.exits(4).says("Nothing has changed yet");
    assert_eq!(asked.stdout, "");
    let id = shell.run(&format!("{add} --json")).await.exits(4).json()["approval_id"].take();
    let id = id.as_str().unwrap();
    shell.ok(&format!("{bob} approvals")).await.prints(id).prints("Add the paying account");
    let shown = shell.ok(&format!("{bob} approvals show {id}")).await;
    shown.prints("DE89370400440532013000").says("remit approvals approve");
    shell.run(&format!("{alice} approvals approve {id}")).await.exits(1).says("second person");
    shell.ok(&format!("{bob} approvals approve {id} --note seen")).await.prints("approved by bob");
    shell.ok("remit paying-accounts").await.prints("DE89370400440532013000");

    let asked = shell.run(&format!("{alice} keys create operator olga")).await.exits(4);
    asked.prints("remit_").says("It works once it is approved");
    let id = shell.json("remit approvals").await["data"][0]["id"].take();
    shell.ok(&format!("{bob} approvals reject {id}")).await.prints("rejected by bob");
    shell.ok("remit approvals list --status any").await.prints("approved").prints("rejected");
}

#[tokio::test]
async fn the_demo_can_leave_requests_for_its_second_person() {
    let shell = Shell::alone();
    shell.write("demo.log", "");
    let script = "exec remit demo --port 0 --approvals bank_details,adjustments &>demo.log";
    let mut demo = Child::spawn(&mut shell.command(script)).unwrap();
    let screen = eventually("the demo to be up", async || {
        assert!(demo.exited().is_none(), "{}", shell.read("demo.log"));
        Some(shell.read("demo.log")).filter(|screen| screen.contains("The demo is up"))
    })
    .await;
    assert!(screen.contains("2 requests waiting for demo-approver"), "{screen}");
    assert!(!screen.contains(r"\n"), "a line break is spelled out: {screen}");
    let id = shell.json("remit approvals").await["data"][0]["id"].take();
    shell.ok(&format!("remit approvals approve {id} && remit verify")).await;
    demo.stop(Duration::from_secs(120)).await;
}
