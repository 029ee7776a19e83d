//! Poppler's pdftotext reads the PDFs back. To look at them, name a folder in `REMIT_KEEP_DOCUMENTS`.

#![allow(clippy::unwrap_used)]

mod invoices;
mod statements;

use std::{
    io::Write,
    path::Path,
    process::{Command, Stdio},
};

use documents::Party;

fn company() -> Party {
    Party {
        name: "Harbour Market S.L.".into(),
        street: Some("Carrer de la Marina 16".into()),
        postcode: Some("08005".into()),
        city: Some("Barcelona".into()),
        country: Some("ES".into()),
        vat_id: Some("ESB12345674".into()),
        registration_number: None,
        email: Some("billing@example.com".into()),
    }
}

fn merchant(name: &str, street: &str, city: &str) -> Party {
    Party {
        name: name.into(),
        street: Some(street.into()),
        postcode: Some("10563".into()),
        city: Some(city.into()),
        country: Some("GR".into()),
        vat_id: Some("EL123456783".into()),
        ..Party::default()
    }
}

fn keep(file_name: &str, content: &[u8]) {
    if let Some(folder) = std::env::var_os("REMIT_KEEP_DOCUMENTS") {
        std::fs::write(Path::new(&folder).join(file_name), content).unwrap();
    }
}

/// The text of each page, with single spaces between its words. Text beyond the margins is left out.
fn read_pdf(name: &str, pdf: &[u8]) -> Vec<String> {
    keep(&format!("{name}.pdf"), pdf);
    let mut reader = Command::new("pdftotext")
        .args(["-raw", "-x", "55", "-y", "0", "-W", "486", "-H", "842", "-", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect("pdftotext is on PATH");
    reader.stdin.take().unwrap().write_all(pdf).unwrap();
    let output = reader.wait_with_output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    let text = String::from_utf8(output.stdout).unwrap();
    let words = |page: &str| page.split_whitespace().collect::<Vec<_>>().join(" ");
    text.split_terminator('\x0c').map(words).collect()
}

#[track_caller]
fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in: {text}");
    }
}
