//! Reads a file as an import does, without a database.

use std::io::Write;

use import_svc::{
    cell::{date, survey::Survey},
    file::{Record, Source},
    kind::{
        Batch, Kind, collections::Collections, merchants::Merchants, orders::Orders,
        refunds::Refunds,
    },
    options::Options,
    row::Row,
    scratch::Scratch,
};
use money::Number;
use platform::{Error, error::Refusal};
use proto::{
    disbursement::{MerchantRow, RefundRow},
    imports::ImportOptions,
};

#[derive(Debug, Default)]
pub struct Read {
    /// What each good row was taken to say, without its line.
    pub rows: Vec<String>,
    pub lines: Vec<u32>,
    pub rejected: Vec<(u32, Refusal)>,
    pub warnings: Vec<String>,
}

impl Read {
    pub fn codes(&self) -> Vec<(u32, &str)> {
        self.rejected.iter().map(|(line, refusal)| (*line, &*refusal.code)).collect()
    }
}

/// `query` is a kind, then options, as in `orders decimal=comma`.
pub fn options(query: &str) -> ImportOptions {
    let value = |name: &str| {
        query.split(' ').find_map(|word| Some(word.strip_prefix(name)?.strip_prefix('=')?.into()))
    };
    let flag = |name: &str| Some(query.split(' ').any(|word| word == name));
    ImportOptions {
        kind: query.split(' ').next().unwrap().to_owned(),
        filename: value("filename"),
        dry_run: flag("dry_run"),
        update: flag("update"),
        append: flag("append"),
        encoding: value("encoding"),
        date_order: value("date_order"),
        decimal: value("decimal"),
        currency: value("currency"),
    }
}

pub fn read(query: &str, bytes: impl AsRef<[u8]>) -> Result<Read, Refusal> {
    let options = Options::try_from(&options(query))?;
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    let read = Source::unpack(Scratch::new(file).unwrap()).and_then(|source| {
        let survey = Survey::new(source, options);
        match options.kind {
            Kind::Merchants => each_row(&survey, merchant),
            Kind::Orders => each_row(&survey, order),
            Kind::Refunds => each_row(&survey, refund),
            Kind::Collections => each_row(&survey, collection),
        }
    });
    read.map_err(|error| match error {
        Error::Refused(refusal) => refusal,
        failure => panic!("neither rows nor a refusal: {failure}"),
    })
}

fn each_row<B: Batch>(survey: &Survey, describe: fn(B) -> String) -> platform::Result<Read> {
    survey.source.read(&survey.options, |table| {
        let (mut read, mut record) = (Read::default(), Record::default());
        while table.records.advance(&mut record)? {
            let (row, mut batch) =
                (Row { record: &record, header: &table.header, survey }, B::default());
            assert_eq!(row.cells_to_mend().len(), record.width());
            match batch.push(row) {
                Ok(warnings) => {
                    read.rows.push(describe(batch));
                    read.lines.push(record.line);
                    read.warnings.extend(warnings.into_iter().map(|warning| warning.detail));
                }
                Err(refusal) => read.rejected.push((record.line, refusal)),
            }
        }
        Ok(read)
    })
}

fn merchant(Merchants(mut rows): Merchants) -> String {
    format!("{:?}", MerchantRow { line: 0, sign_currencies: String::new(), ..rows.remove(0) })
}

fn refund(Refunds(mut rows): Refunds) -> String {
    format!("{:?}", RefundRow { line: 0, currencies: String::new(), ..rows.remove(0) })
}

fn order(Orders { rows, .. }: Orders) -> String {
    let amount = Number::new(rows.amount_digits[0], rows.amount_scales[0]).unwrap();
    let day = date::iso(i64::from(rows.days[0]) * date::DAY_SECONDS);
    format!("{} {} {amount} {day}", rows.ids, rows.sources[0].merchant_reference)
}

fn collection(batch: Collections) -> String {
    let row = &batch.rows[0];
    let texts = [row.merchant_id, row.merchant_name, row.payer_id].map(|span| batch.text(span));
    format!("{texts:?} {} {} {} {}", row.received, row.due, row.amount, hex::encode(row.hash))
}
