//! Reads a file as an import does, without a database.

use std::io::Write;

use import_svc::{
    cell::{date, survey::Survey},
    file::Source,
    kind::{
        Batch, Kind, adjustments::Adjustments, collections::Collections, merchants::Merchants,
        orders::Orders, refunds::Refunds,
    },
    options::Options,
    profiles,
    scratch::Scratch,
    walk::{self, Step},
};
use money::Number;
use platform::{Error, error::Refusal};
use proto::{
    disbursement::{AdjustmentRow, MerchantRow, RefundRow},
    imports::ImportOptions,
};

#[derive(Debug, Default)]
pub struct Read {
    /// What each good row was taken to say, without its line.
    pub rows: Vec<String>,
    pub lines: Vec<u32>,
    pub rejected: Vec<(u32, Refusal)>,
    pub warnings: Vec<String>,
    pub skipped: Vec<(u32, &'static str)>,
    /// The code of what is said of a last row that is a total.
    pub total: Option<&'static str>,
}

impl Read {
    pub fn codes(&self) -> Vec<(u32, &str)> {
        self.rejected.iter().map(|(line, refusal)| (*line, &*refusal.code)).collect()
    }
}

/// `query` is a kind, then options, as in `orders decimal=comma`.
pub fn options(query: &str) -> ImportOptions {
    let mut words = query.split(' ');
    let mut options = ImportOptions { kind: words.next().unwrap().into(), ..Default::default() };
    for word in words {
        match word.split_once('=').unwrap_or((word, "")) {
            ("dry_run", _) => options.dry_run = Some(true),
            ("update", _) => options.update = Some(true),
            ("append", _) => options.append = Some(true),
            ("filename", name) => options.filename = Some(name.into()),
            ("profile", name) => options.profile = Some(name.into()),
            (name, value) => assert!(options.set_named(name, value.into()), "{name}"),
        }
    }
    options
}

pub fn read(query: &str, bytes: impl AsRef<[u8]>) -> Result<Read, Refusal> {
    let given = options(query);
    let profile = profiles::built_in(given.profile()).cloned().unwrap_or_default();
    let options = Options::new(&given, &profile.options)?;
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    let read = Source::unpack(Scratch::new(file).unwrap()).and_then(|source| {
        let survey = Survey::new(source, options);
        match survey.options.kind {
            Kind::Merchants => each_row(&survey, merchant),
            Kind::Orders => each_row(&survey, order),
            Kind::Refunds => each_row(&survey, refund),
            Kind::Adjustments => each_row(&survey, adjustment),
            Kind::Collections => each_row(&survey, collection),
            Kind::BankStatements => unreachable!("a statement is no table"),
        }
    });
    read.map_err(|error| match error {
        Error::Refused(refusal) => refusal,
        failure => panic!("neither rows nor a refusal: {failure}"),
    })
}

fn each_row<B: Batch>(survey: &Survey, describe: fn(B) -> String) -> platform::Result<Read> {
    let mut read = Read::default();
    let visit = |step: Step| {
        match step {
            Step::Read(row) => {
                let (line, mut batch) = (row.record.line, B::default());
                assert_eq!(row.cells_to_mend().len(), row.record.width());
                match batch.push(row) {
                    Ok(warnings) => {
                        assert_eq!(row.preview().line, line);
                        read.rows.push(describe(batch));
                        read.lines.push(line);
                        let warnings = warnings.into_iter().chain(row.doubts());
                        read.warnings.extend(warnings.map(|warning| warning.detail));
                    }
                    Err(refusal) => read.rejected.push((line, refusal)),
                }
            }
            Step::Skipped(row, reason) => read.skipped.push((row.record.line, reason.code)),
            Step::Total(row) => read.total = Some(walk::check_total(survey, row.record.line)?.code),
            Step::Progress { .. } => {}
        }
        Ok(())
    };
    survey.source.read(&survey.options, |mut table| walk::walk(survey, &mut table, visit))?;
    Ok(read)
}

fn adjustment(Adjustments(mut rows): Adjustments) -> String {
    format!("{:?}", AdjustmentRow { line: 0, currencies: String::new(), ..rows.remove(0) })
}

fn merchant(Merchants(mut rows): Merchants) -> String {
    format!("{:?}", MerchantRow { line: 0, sign_currencies: String::new(), ..rows.remove(0) })
}

fn refund(Refunds(mut rows): Refunds) -> String {
    format!("{:?}", RefundRow { line: 0, currencies: String::new(), ..rows.remove(0) })
}

fn order(Orders { rows, .. }: Orders) -> String {
    if let Some(refund) = rows.refunds.first() {
        return format!("refund {} of {} {}", refund.id, refund.order_id, refund.amount);
    }
    if let Some(chargeback) = rows.chargebacks.first() {
        return format!(
            "chargeback {} of {} {}",
            chargeback.id, chargeback.order_id, chargeback.amount
        );
    }
    let amount = Number::new(rows.amount_digits[0], rows.amount_scales[0]).unwrap();
    let day = date::iso(i64::from(rows.days[0]) * date::DAY_SECONDS);
    format!("{} {} {amount} {day}", rows.ids, rows.sources[0].merchant_reference)
}

fn collection(batch: Collections) -> String {
    let row = &batch.rows[0];
    let texts = [row.merchant_id, row.merchant_name, row.payer_id].map(|span| batch.text(span));
    format!("{texts:?} {} {} {} {}", row.received, row.due, row.amount, hex::encode(row.hash))
}
