//! Measures the whole stack, over HTTP, against what plain SQL does on the same Postgres.

#![expect(clippy::float_arithmetic, reason = "rates and times are not money")]

mod speed;

use std::{num::NonZeroUsize, time::Duration};

use clap::Parser;
use speed::{Figures, Input, Round, books, corrections, merchants, report};

#[derive(Parser)]
struct Options {
    /// The release build of `remit` to measure
    #[arg(long, default_value = "target/release/remit")]
    remit: String,
    /// Each figure is the median of this many rounds, each on a new stack
    #[arg(long, default_value = "3")]
    rounds: NonZeroUsize,
    /// How long each transfer load lasts
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u64).range(1..=120))]
    seconds: u64,
    /// Leaves out the rounds with ten times the data, which take most of the time
    #[arg(long)]
    quick: bool,
    /// Measures this case alone
    #[arg(long, value_name = "CASE")]
    only: Option<Case>,
    /// The merchants of the case `books`. The default makes a journal of over a million legs
    #[arg(long, default_value_t = books::MERCHANTS,
          value_parser = clap::value_parser!(u32).range(1..=50_000))]
    books_merchants: u32,
    /// The larger number of merchants in the case `merchants`. The smaller is a tenth of it
    #[arg(long, default_value_t = merchants::MERCHANTS,
          value_parser = clap::value_parser!(u32).range(5_000..=50_000))]
    many_merchants: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Case {
    /// The trial balance and the journal, with ten times the history before them
    Books,
    /// One round of transfers, imports and runs, with how far sealing lags
    Load,
    /// A day's work, a close and invoicing, with ten times the merchants
    Merchants,
    /// Files of refunds and of adjustments, against one of as many orders
    Corrections,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let options = Options::parse();
    let load = Duration::from_secs(options.seconds);
    let books = async || books::measure(&options.remit, options.books_merchants).await;
    let merchants = async || merchants::measure(&options.remit, options.many_merchants).await;
    if let Some(case) = options.only {
        let figures = match case {
            Case::Books => books().await?,
            Case::Merchants => merchants().await?,
            Case::Corrections => corrections::measure(&options.remit).await?,
            Case::Load => {
                let input = Input::write(1)?;
                Round::start(&options.remit, &input).await?.against_sql(load).await?
            }
        };
        println!("{}", report::table(&[figures]));
        return Ok(());
    }
    eprintln!("Writing the input files");
    let normal = Input::write(1)?;
    let tenfold = (!options.quick).then(|| Input::write(10)).transpose()?;

    let mut rounds: Vec<Figures> = Vec::new();
    for number in 1..=options.rounds.get() {
        eprintln!("Round {number} of {}", options.rounds);
        let mut figures = Round::start(&options.remit, &normal).await?.against_sql(load).await?;
        figures.extend(Round::start(&options.remit, &normal).await?.with_contracts().await?);
        figures.extend(Round::start(&options.remit, &normal).await?.shop_export().await?);
        figures.extend(corrections::measure(&options.remit).await?);
        for (name, entries) in [("small statement", 10_000), ("large statement", 100_000)] {
            let round = Round::start(&options.remit, &normal).await?;
            figures.extend(round.statement(name, entries).await?);
        }
        if let Some(tenfold) = &tenfold {
            figures.extend(Round::start(&options.remit, tenfold).await?.at_scale().await?);
        }
        rounds.push(figures);
    }
    // Their figures are medians already, or their stacks are slow to fill.
    if !options.quick {
        rounds.push(books().await?);
        rounds.push(merchants().await?);
    }
    println!("{}", report::table(&rounds));
    println!(
        "{} orders, {} collections.",
        normal.orders.written.rows, normal.collections.written.rows
    );
    println!("Every round ended with its totals right and verify ok.");
    Ok(())
}
