use bank_formats::{MAX_RECORDS, MAX_STATEMENTS};
use rand::{RngExt, SeedableRng, rngs::StdRng};

use crate::{CAMT, MT940, PAIN002, read, zip};

#[track_caller]
fn assert_refused(bytes: impl AsRef<[u8]>, code: &str, cause: &str) {
    let refusal = read(bytes).unwrap_err();
    assert_eq!(refusal.code(), code, "{refusal}");
    assert!(refusal.to_string().contains(cause), "{refusal}");
}

#[test]
fn each_refusal_names_its_cause() {
    let malformed = "malformed_bank_file";
    assert_refused("", "not_a_bank_file", "MT940");
    assert_refused("id,amount\n1,2\n", "not_a_bank_file", "MT940");
    assert_refused("<Document><CstmrCdtTrfInitn/></Document>", "not_a_bank_file", "pain.001");
    assert_refused(CAMT.replace("119.04", "119.045"), malformed, "entry 1 of statement");
    assert_refused(CAMT.replace(">30.5<", ">-30.5<"), malformed, "entry 3 of statement");
    let unchecked = CAMT.replace("CLBD", "CLAV");
    assert_refused(unchecked.replace("EUR\">14.99", "USD\">14.99"), malformed, "is in USD");
    assert_refused(CAMT.replace("2027-03-04", "2027-02-30"), malformed, "not a date");
    assert_refused(CAMT.replace("DE89370400440532013000", ""), malformed, "no account");
    assert_refused(MT940.replace("RC5,", "X5,"), malformed, "line 11");
    assert_refused(zip(&[("a.xml", CAMT), ("b.pdf", "%PDF")]), "not_a_bank_file", "b.pdf");
}

#[test]
fn a_file_cut_off_anywhere_is_refused_or_does_not_balance() {
    for sample in [CAMT, PAIN002] {
        for end in 0..sample.trim_end().len() {
            assert!(read(&sample.as_bytes()[..end]).is_err(), "cut at {end}");
        }
    }
    assert_refused(&CAMT[..CAMT.find("<c:Ntry>").unwrap()], "cut_off", "inside <Stmt>");
    assert_refused(&MT940[..MT940.find(":62F:").unwrap()], "cut_off", "no closing balance");
    for end in 0..=MT940.find("91,5").unwrap() + 3 {
        if let Ok(contents) = read(&MT940.as_bytes()[..end]) {
            assert_eq!(contents.statements[0].balanced(), Some(false), "cut at {end}");
        }
    }
}

#[test]
fn entities_are_never_expanded() {
    let declared = CAMT.replacen("?>", "?><!DOCTYPE d [<!ENTITY e \"expanded\">]>", 1);
    assert_refused(declared, "malformed_bank_file", "entity");
    assert_refused(CAMT.replace("&amp;", "&e;"), "malformed_bank_file", "entity");
}

#[test]
fn input_past_a_limit_is_refused() {
    let long = "x".repeat(70_000);
    assert_refused(CAMT.replace("Batch of 3", &long), "too_large", "in a value");
    assert_refused(CAMT.replace("Batch of 3", &"&amp;".repeat(70_000)), "too_large", "in a value");
    assert_refused(MT940.replace("reversed", &long), "too_large", "in a value");
    assert_refused(MT940.replace("reversed", &"x\n".repeat(40_000)), "too_large", "in a value");
    assert_refused("<a>".repeat(100), "too_large", "inside one another");

    let empty = ":20:A\n:25:B\n:62F:C270301EUR0,\n";
    assert_refused(empty.repeat(MAX_STATEMENTS + 1), "too_large", "statements");
    let entries = format!("<BkToCstmrAcctRpt><Rpt>{}", "<Ntry/>".repeat(MAX_RECORDS + 1));
    assert_refused(entries, "too_large", "entries");
}

#[test]
fn a_damaged_file_is_refused_or_read_with_sums_that_hold() {
    let mut random = StdRng::seed_from_u64(1);
    let archive = zip(&[("a.xml", PAIN002), ("b.sta", MT940)]);
    let (mut taken, mut refused) = (0, 0);
    for sample in [CAMT.as_bytes(), MT940.as_bytes(), PAIN002.as_bytes(), &archive] {
        for _ in 0..750 {
            let Ok(contents) = read(damaged(sample, &mut random)) else {
                refused += 1;
                continue;
            };
            taken += 1;
            for statement in contents.statements {
                let sum: i64 = statement.entries.iter().map(|entry| entry.amount).sum();
                assert_eq!(sum, statement.credits - statement.debits);
                assert!(statement.entries.iter().all(|entry| !entry.details.is_empty()));
                assert!(!format!("{statement:?}").contains("\\0"));
            }
        }
    }
    assert!(taken > 100 && refused > 100, "{taken} taken, {refused} refused");
}

fn damaged(sample: &[u8], random: &mut StdRng) -> Vec<u8> {
    const PIECES: [&str; 9] =
        ["é", "\0", "\n", "?", ":61:", ",", "99999999999999999999", "&#0;", "<c:Ntry>"];
    let mut bytes = sample.to_vec();
    for _ in 0..random.random_range(1..4) {
        let at = random.random_range(0..bytes.len());
        let end = bytes.len().min(at + random.random_range(0..12));
        let replacement = match random.random_range(0..4) {
            0 => Vec::new(),
            1 => vec![random.random()],
            2 => bytes[at..end].repeat(2),
            _ => PIECES[random.random_range(0..PIECES.len())].into(),
        };
        bytes.splice(at..end, replacement);
    }
    bytes
}

#[test]
fn a_small_file_cannot_grow_without_bound() {
    // Each detail without a remark gets its entry's.
    let entry = format!(
        "<Ntry><Amt>1</Amt><CdtDbtInd>DBIT</CdtDbtInd><BookgDt><Dt>2027-03-04</Dt></BookgDt>\
         <NtryDtls>{}</NtryDtls><AddtlNtryInf>{}</AddtlNtryInf></Ntry>",
        "<TxDtls/>".repeat(30_000),
        "\u{1d11e}".repeat(500)
    );
    let statement = format!("<BkToCstmrStmt><Stmt><Acct><Ccy>EUR</Ccy></Acct>{entry}");
    assert_refused(statement, "too_large", "remarks");

    // The size that its list of members declares is enough to refuse it.
    let mut archive = zip(&[("a.xml", CAMT)]);
    let member = archive.windows(4).rposition(|start| start == b"PK\x01\x02").unwrap();
    archive[member + 24..member + 28].copy_from_slice(&(129_u32 << 20).to_le_bytes());
    assert_refused(archive, "too_large", "once unpacked");
}
