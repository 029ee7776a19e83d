//! A shop's export through its profile, on a stack of its own, so that the memory is its own too.

use std::{
    fs::File,
    io::{BufWriter, Write},
};

use anyhow::ensure;
use money::Currency;
use remit::samples::{Sample, ShopExport, Written};

use super::{Figures, Round, baseline::Baseline, files::Files, input, memory};

/// Each has two lines on average, which makes 1.3 million over the input's days.
const ORDERS_PER_DAY: u32 = 1_526;

impl Round<'_> {
    pub async fn shop_export(mut self) -> anyhow::Result<Figures> {
        let folder = tempfile::Builder::new().prefix("remit-bench-").tempdir()?;
        let path = folder.path().join("export");
        let mut out = BufWriter::new(File::create(&path)?);
        let export = ShopExport { days: input::DAYS, orders_per_day: ORDERS_PER_DAY };
        let exported = export.write(&mut out)?;
        out.flush()?;
        out.get_ref().sync_all()?;
        let written = Written { rows: exported.lines, ..exported.paid_orders };
        let sample = Sample { kind: "shop_export", path, written };

        let files = Files::new(&self.stack, self.input);
        files.import(&self.input.merchants).await?;
        let mut baseline = Baseline::new(&self.stack.database_url("auth-svc")).await?;
        self.note("sql export s", baseline.copy(&sample).await?);
        let query = "orders?profile=shopify&merchant=alder_cycles&wait=true";
        let (import, seconds) = files.send(query, &sample.path).await?;
        self.note("export s", seconds);
        self.note("export peak MiB", memory::largest(&self.stack, "VmHWM")?);

        let totals = &import["totals"][0];
        ensure!(
            import["rows"] == exported.lines
                && import["accepted"] == exported.paid_orders.rows
                && totals["amount"] == Currency::EUR.format(exported.paid_orders.sum)
                && totals["refunds"] == Currency::EUR.format(exported.refunded),
            "the export holds {exported:?}, and was read as {import:#}"
        );
        let verify = self.stack.admin.settled_verify().await;
        ensure!(verify["ok"] == true, "verify failed: {verify:#}");
        // The round's first stack has measured this.
        self.figures.remove("idle MiB");
        Ok(self.figures)
    }
}
