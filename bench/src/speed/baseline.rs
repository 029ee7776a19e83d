//! What plain SQL does with the same work: no HTTP, no authentication and no checks.

use std::{
    process::Stdio,
    time::{Duration, Instant},
};

use anyhow::{Context, ensure};
use local::postgres_binaries;
use remit::samples::Sample;
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection};
use tokio::{io::AsyncWriteExt, process::Command};

use super::transfers::{ACCOUNTS, CONNECTIONS, Shape};

const TABLES: &str = r#"
    create schema plain;
    create table plain.wallet (
        number int8 primary key,
        funds  int8 not null check (funds >= 0)
    ) with (fillfactor = 50);
    create table plain.payment (
        number  int8 generated always as identity primary key,
        payer   int8 not null,
        payee   int8 not null,
        request text collate "C" not null,
        cents   int8 not null,
        made_at timestamptz not null default now(),
        unique (payer, request)
    );
    create index on plain.payment (payer, number);
    create index on plain.payment (payee, number);
    create table plain.orders (id text, merchant text, amount numeric, day date);
    create table plain.shop_export (
        name text, email text, status text, paid_at text, fulfillment text, currency text,
        subtotal text, shipping text, taxes text, total text, created_at text,
        quantity text, item text, price text, cancelled_at text, refunded text,
        vendor text, id text
    );
    create table plain.collections (
        received_at timestamptz, merchant_id int8, merchant text, merchant_key text,
        payer_id int8, payer_key text, permission_id int8, due_at timestamptz, due_second int8,
        currency text, amount numeric, hash text
    )"#;

/// One transaction for each payment: lock both wallets in order, read them, record, update.
const PAYMENT: &str = r"
\set first least(:payer, :payee)
\set second greatest(:payer, :payee)
begin;
select pg_advisory_xact_lock(:first::int8), pg_advisory_xact_lock(:second::int8);
select funds from plain.wallet where number = :payer;
select funds from plain.wallet where number = :payee;
insert into plain.payment (payer, payee, request, cents) values (:payer, :payee, gen_random_uuid(), 1);
update plain.wallet set funds = funds - 1 where number = :payer;
update plain.wallet set funds = funds + 1 where number = :payee;
commit;
";

pub struct Baseline {
    url: String,
    connection: PgConnection,
}

impl Baseline {
    pub async fn new(url: &str) -> anyhow::Result<Self> {
        let mut connection = PgConnection::connect(url).await?;
        connection.execute(TABLES).await?;
        let wallets = format!(
            "insert into plain.wallet select generate_series(0, {ACCOUNTS} - 1), 1e12;
             analyze plain.wallet"
        );
        connection.execute(AssertSqlSafe(wallets)).await?;
        Ok(Self { url: url.to_owned(), connection })
    }

    /// Payments each second, as pgbench counts them.
    pub async fn transfers(&self, shape: Shape, load: Duration) -> anyhow::Result<f64> {
        let payee = match shape {
            Shape::Hot => "0".to_owned(),
            _ => format!("(:payer + random(1, {ACCOUNTS} - 1)) % {ACCOUNTS}"),
        };
        let script = format!("\\set payer random(1, {ACCOUNTS} - 1)\n\\set payee {payee}{PAYMENT}");
        let mut pgbench = Command::new(postgres_binaries(None)?.join("pgbench"))
            .args(["--no-vacuum", "--protocol=prepared", "--file=-"])
            .arg(format!("--client={CONNECTIONS}"))
            .arg(format!("--time={}", load.as_secs()))
            .arg(&self.url)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        pgbench.stdin.take().context("no pipe to pgbench")?.write_all(script.as_bytes()).await?;
        let output = pgbench.wait_with_output().await?;
        ensure!(output.status.success(), "pgbench failed");
        let text = String::from_utf8(output.stdout)?;
        let rate = text.split("tps = ").nth(1).and_then(|rest| rest.split(' ').next());
        Ok(rate.context("pgbench printed no rate")?.parse()?)
    }

    /// Seconds to COPY a file into a logged table with no index.
    pub async fn copy(&mut self, sample: &Sample) -> anyhow::Result<f64> {
        let file = std::fs::read(&sample.path)?;
        let statement = format!("copy plain.{} from stdin (format csv, header)", sample.kind);
        let started = Instant::now();
        let mut copy = self.connection.copy_in_raw(&statement).await?;
        for chunk in file.chunks(64 << 10) {
            copy.send(chunk).await?;
        }
        ensure!(copy.finish().await? == sample.written.rows, "COPY took too few rows");
        Ok(started.elapsed().as_secs_f64())
    }

    /// Seconds to sum the orders by merchant and day. The first read of new rows also writes to
    /// them, so the quicker of two counts.
    pub async fn group_orders(&mut self) -> anyhow::Result<f64> {
        let mut quickest = Duration::MAX;
        for _ in 0..2 {
            let started = Instant::now();
            let sums =
                "select merchant, day, count(*), sum(amount) from plain.orders group by 1, 2";
            self.connection.execute(sums).await?;
            quickest = quickest.min(started.elapsed());
        }
        Ok(quickest.as_secs_f64())
    }
}
