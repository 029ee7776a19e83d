use disbursement_svc::sales::intake::sorter::Sorter;
use rand::{RngExt, SeedableRng, rngs::StdRng};

#[test]
fn records_come_back_in_order_however_many_runs_they_fill() {
    let mut random = StdRng::seed_from_u64(1);
    for run_bytes in [1, 50, 1000, 1 << 20] {
        // Two letters make long shared prefixes, and one of them is what short records are padded with.
        let record =
            |_| (0..random.random_range(0..14)).map(|_| random.random_range(0..2)).collect();
        let mut records: Vec<Vec<u8>> = (0..2000).map(record).collect();
        let mut sorter = Sorter::with_run_bytes(run_bytes);
        for record in &records {
            sorter.push(|bytes| bytes.extend(record)).unwrap();
        }
        let mut merge = sorter.finish().unwrap().read().unwrap();
        let sorted = std::iter::from_fn(|| merge.next_record().unwrap().map(<[u8]>::to_vec));
        records.sort();
        assert_eq!(sorted.collect::<Vec<_>>(), records);
    }
}
