use anyhow::Context;
use testkit::Stack;

const PROGRAMS: [&str; 5] =
    ["gateway", "auth-svc", "payment-svc", "disbursement-svc", "import-svc"];

/// The largest of the five programs' `VmRSS` (resident now) or `VmHWM` (resident at most), in MiB.
pub fn largest(stack: &Stack, field: &str) -> anyhow::Result<f64> {
    let mut sizes = Vec::new();
    for program in PROGRAMS {
        let status = std::fs::read_to_string(format!("/proc/{}/status", stack.pid(program)))?;
        let line = status.lines().find(|line| line.starts_with(field));
        let kib = line.and_then(|line| line.split_whitespace().nth(1)).context("no such field")?;
        sizes.push((program, kib.parse::<u32>()? / 1024));
    }
    eprintln!("  {field} {sizes:?}");
    Ok(sizes.iter().map(|(_, mib)| *mib).max().unwrap_or(0).into())
}
