use std::{collections::HashSet, fs};

use jiff::civil::date;
use money::{Currency, Money};
use remit::samples::{self, Orders};

use super::Shell;

#[test]
fn a_later_day_only_adds_rows() {
    let set = |today| {
        let folder = tempfile::tempdir().unwrap();
        let files = samples::write_set(folder.path(), date(2024, 1, 30), today).unwrap();
        let read = |file: samples::Sample| fs::read_to_string(file.path).unwrap();
        files.into_iter().map(read).collect::<Vec<_>>()
    };
    let (earlier, later) = (set(date(2024, 5, 1)), set(date(2024, 5, 4)));
    // Collections are for the coming week, so those of the three days between are gone.
    for ((earlier, later), gone) in earlier.iter().zip(&later).zip([0, 0, 0, 900]) {
        let later: HashSet<_> = later.lines().collect();
        assert!(earlier.lines().count() > gone + 1);
        assert_eq!(earlier.lines().filter(|row| !later.contains(row)).count(), gone);
    }
    assert!(later[1].len() > earlier[1].len());
}

#[test]
fn orders_have_distinct_ids_and_the_stated_sum() {
    let (first, last) = (date(2023, 1, 1), date(2023, 2, 28));
    let merchants = samples::merchants(50, first);
    let mut ids = HashSet::new();
    for seed in [0, 63] {
        let mut file = Vec::new();
        let orders = Orders { days: first..=last, per_day: 300, seed };
        let written = orders.write(&mut file, &merchants).unwrap();
        let (mut rows, mut sum) = (0, 0);
        for row in csv::Reader::from_reader(&*file).into_records().map(Result::unwrap) {
            assert!(row[0].len() == 12 && ids.insert(row[0].to_owned()), "{row:?}");
            (rows, sum) = (rows + 1, sum + Money::parse(&row[2], Currency::EUR).unwrap().minor());
        }
        assert!(rows > 10_000);
        assert_eq!((written.rows, written.sum), (rows, sum));
    }
    let too_many = Orders { days: first..=last, per_day: 1, seed: 64 };
    assert!(too_many.write(Vec::new(), &merchants).is_err());
}

#[tokio::test]
async fn samples_never_replace_a_file() {
    let shell = Shell::alone();
    shell.write("orders.csv", "mine");
    shell.run("remit samples .").await.exits(1).says("orders.csv exists");
    assert_eq!(shell.read("orders.csv"), "mine");
}
