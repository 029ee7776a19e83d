//! One round of measurements on a new stack.

mod baseline;
pub mod books;
mod contracts;
pub mod corrections;
mod exports;
mod files;
mod input;
mod memory;
pub mod merchants;
pub mod report;
mod sealing;
mod statements;
mod transfers;
mod write_ahead_log;

use std::{collections::HashMap, time::Duration};

use anyhow::ensure;
pub use input::Input;
use testkit::Stack;
use tokio_util::sync::CancellationToken;

use self::{
    baseline::Baseline,
    files::Files,
    transfers::{Ledger, Shape},
    write_ahead_log::WriteAheadLog,
};

/// Transfers stored before history is read, for each multiple of the normal size.
const STORED_TRANSFERS: u64 = 200_000;

/// Named measurements. Those at ten times the size start with `10x `.
pub type Figures = HashMap<String, f64>;

pub struct Round<'a> {
    stack: Stack,
    input: &'a Input,
    figures: Figures,
}

impl<'a> Round<'a> {
    pub async fn start(remit: &str, input: &'a Input) -> anyhow::Result<Self> {
        let stack = Stack::start_afresh(remit, &[], &[]).await;
        stack.until_ready().await;
        let mut round = Self { stack, input, figures: Figures::new() };
        round.note("idle MiB", memory::largest(&round.stack, "VmRSS")?);
        Ok(round)
    }

    /// Each baseline runs just before the work that is compared with it.
    pub async fn against_sql(mut self, load: Duration) -> anyhow::Result<Figures> {
        let mut baseline = Baseline::new(&self.stack.database_url("auth-svc")).await?;
        let ledger = Ledger::open(&self.stack).await?;
        for (name, shape) in [("spread", Shape::Spread), ("hot", Shape::Hot)] {
            self.note(&format!("sql {name}/s"), baseline.transfers(shape, load).await?);
            let measured = ledger.pay_for(shape, load).await?;
            self.note(&format!("{name}/s"), measured.per_second);
            self.note(&format!("{name} p50 s"), measured.median);
            self.note(&format!("{name} p99 s"), measured.p99);
        }
        self.note("batch/s", ledger.pay_for(Shape::Batches, load).await?.per_second);
        self.note_sealing_lag().await?;
        self.files(&ledger, Some(&mut baseline)).await?;

        let (files, done) = (Files::new(&self.stack, self.input), CancellationToken::new());
        let disturbance = async {
            let _stops_the_load = done.drop_guard_ref();
            files.import(&self.input.late_orders).await?;
            files.run(self.input.last_day_after(2)).await
        };
        let (measured, _) = tokio::try_join!(ledger.pay_until(Shape::Spread, &done), disturbance)?;
        self.note("busy/s", measured.per_second);
        self.note("busy p99 s", measured.p99);
        self.finish(&ledger, true).await
    }

    pub async fn at_scale(mut self) -> anyhow::Result<Figures> {
        let ledger = Ledger::open(&self.stack).await?;
        self.files(&ledger, None).await?;
        self.finish(&ledger, false).await
    }

    /// The backfill again, with a fixed fee, a delay, a reserve and VAT on every merchant.
    pub async fn with_contracts(mut self) -> anyhow::Result<Figures> {
        let (input, files) = (self.input, Files::new(&self.stack, self.input));
        let mut baseline = Baseline::new(&self.stack.database_url("auth-svc")).await?;
        files.import(&input.merchants).await?;
        contracts::give_to_every_merchant(&self.stack.admin).await?;
        baseline.copy(&input.orders).await?;
        files.import(&input.orders).await?;
        self.note("contracts sql group s", baseline.group_orders().await?);
        let run = files.run(input.last_day_after(0)).await?;
        self.note("contracts run s", run.seconds);
        self.note("contracts postings s", run.seconds_until_posted);

        files.run(input.last_day_after(contracts::DAYS_UNTIL_ALL_PAID)).await?;
        contracts::check(&self.stack.admin, input).await?;
        self.verify().await?;
        self.note("contracts peak MiB", memory::largest(&self.stack, "VmHWM")?);
        // The idle size is that of the first stack.
        self.figures.retain(|name, _| name.starts_with("contracts "));
        Ok(self.figures)
    }

    async fn files(
        &mut self,
        ledger: &Ledger,
        mut sql: Option<&mut Baseline>,
    ) -> anyhow::Result<()> {
        let (input, files) = (self.input, Files::new(&self.stack, self.input));
        ledger.fill(STORED_TRANSFERS * input.scale).await?;
        files.import(&input.merchants).await?;
        for sample in [&input.orders, &input.collections] {
            if let Some(sql) = &mut sql {
                self.note(&format!("sql {} s", sample.kind), sql.copy(sample).await?);
            }
            self.note(&format!("{} s", sample.kind), files.import(sample).await?);
        }
        if let Some(sql) = &mut sql {
            self.note("sql group s", sql.group_orders().await?);
        }
        let run = files.run(input.last_day_after(0)).await?;
        self.note("run s", run.seconds);
        self.note("postings s", run.seconds_until_posted);
        self.note("disbursements", run.disbursements);
        for (name, path) in files.reads(transfers::HOT_ACCOUNT).await {
            self.note(&format!("{name} s"), files.read(&path).await?);
        }
        let mut log = WriteAheadLog::from_now(&self.stack.database_url("auth-svc")).await?;
        let import = files.import(&input.next_day).await?;
        self.note("next day import s", import);
        self.note("next day import log MiB", log.written_mib().await?);
        self.note("next day s", import + files.run(input.last_day_after(1)).await?.seconds);
        Ok(())
    }

    /// A fast wrong answer counts for nothing.
    async fn finish(mut self, ledger: &Ledger, with_late_orders: bool) -> anyhow::Result<Figures> {
        ledger.check(&self.stack).await?;
        Files::new(&self.stack, self.input).check(with_late_orders).await?;
        self.verify().await?;
        self.note("peak MiB", memory::largest(&self.stack, "VmHWM")?);
        Ok(self.figures)
    }

    async fn verify(&self) -> anyhow::Result<()> {
        let verify = self.stack.admin.settled_verify().await;
        ensure!(verify["ok"] == true, "verify failed: {verify:#}");
        Ok(())
    }

    fn note(&mut self, name: &str, value: f64) {
        let name = if self.input.scale == 1 { name.into() } else { format!("10x {name}") };
        eprintln!("  {name:<28}{value:>12.4}");
        self.figures.insert(name, value);
    }
}
