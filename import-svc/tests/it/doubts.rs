//! What a person would see beside the cells that are read never passes in silence.

use rust_xlsxwriter::{Format, Formula, Workbook};

use crate::reader::{Read, read};

/// One order with one more column, which comes first.
fn order_with(options: &str, header: &str, cell: &str) -> Read {
    let file =
        format!("{header},id,merchant_reference,amount,created_at\n{cell},a,kiln,5,2026-04-15\n");
    read(format!("orders {options}").trim(), file).unwrap()
}

#[test]
fn a_status_that_says_unpaid_rejects_the_row_in_any_usual_language() {
    for (header, cell) in [
        ("STATUS", "FAILED"),
        ("Order Status", "wc-on-hold"),
        ("financial_status", "Voided"),
        ("Payment state", "Canceled"),
        ("Zahlungsstatus", "Zahlung ausstehend"),
        ("Bestellstatus", "Storniert"),
        ("Statut de la commande", "Échouée"),
        ("État", "En attente de paiement"),
        ("Estado del pedido", "Cancelado"),
        ("Stato ordine", "Annullato"),
        ("Betaalstatus", "Mislukt"),
        ("Situação", "Recusado"),
        ("Status płatności", "Oczekująca"),
        ("Paid", "no"),
    ] {
        let read = order_with("", header, cell);
        assert_eq!(read.codes(), [(2, "not_paid")], "{header}: {cell}");
        assert!(read.rejected[0].1.detail.contains(&format!("keep.{header}=")));
    }
    for (options, header, cell) in [
        ("", "Status", "Completed"),
        ("", "Status", "Awaiting shipment"),
        ("", "Fulfillment Status", "pending"),
        ("", "Billing State", "Offenbach"),
        ("", "Statut", "Payée"),
        ("ignore=STATUS", "Status", "failed"),
        ("keep.status=Pending", "Status", "pending"),
    ] {
        assert_eq!(order_with(options, header, cell).lines, [2], "{header}: {cell}");
    }
}

#[test]
fn a_refund_that_is_not_read_is_a_warning() {
    for (header, cell, warnings) in [
        ("Status", "Partially refunded", 1),
        ("Statut", "Remboursée", 1),
        ("Amount Refunded", "2.00", 1),
        ("Erstatteter Betrag", "\"-2,00 €\"", 1),
        ("Amount Refunded", "0.00", 0),
        ("refunded", "2.00", 0),
    ] {
        let read = order_with("", header, cell);
        assert_eq!((read.rows.len(), read.warnings.len()), (1, warnings), "{header}: {cell}");
    }
}

#[test]
fn a_column_that_looks_like_the_currency_must_agree() {
    for header in ["Currency Code", "CCY", "Währung", "Devise", "Moneda", "Valuta"] {
        assert_eq!(order_with("currency=EUR", header, "jpy").codes(), [(2, "currency_mismatch")]);
        assert_eq!(order_with("currency=EUR", header, "€").lines, [2], "{header}");
    }
    assert_eq!(order_with("currency=EUR", "Fee currency", "USD").lines, [2]);
}

#[test]
fn a_last_row_that_totals_the_amounts_is_checked_and_not_counted() {
    let rows =
        "id;merchant_reference;amount;created_at\na;kiln;12,-;15-04-26\nb;kiln;0,50;2-04-26\n";
    for (last, code) in [("Summe;;12,50;", "total_row"), (";;13,50;", "total_mismatch")] {
        let read = read("orders", format!("{rows}{last}\n")).unwrap();
        assert_eq!(read.rows, ["a kiln 12 2026-04-15", "b kiln 0.5 2026-04-02"]);
        assert_eq!((read.total, read.rejected.len()), (Some(code), 0));
    }
}

#[test]
fn an_exponent_is_read_only_where_no_cent_can_be_missing() {
    let rows = ["1.1905E+02", "1,1905e+02", "5.5E-01", "1.19E+02", "1.23457E+11"]
        .map(|amount| format!("a;kiln;{amount};2026-04-15\n"));
    let read =
        read("orders", "id;merchant_reference;amount;created_at\n".to_owned() + &rows.concat())
            .unwrap();
    assert_eq!(read.rows, ["119.05", "119.05", "0.55"].map(|it| format!("a kiln {it} 2026-04-15")));
    assert_eq!(read.codes(), [(5, "invalid_amount"), (6, "invalid_amount")]);
}

#[test]
fn a_time_belongs_to_the_utc_day_of_its_own_offset_or_else_the_files_zone() {
    for (time, day) in [
        ("2026-04-16 00:30:00 +0200", "2026-04-15"),
        ("2026-04-15 20:30:00 -0330", "2026-04-16"),
        ("2026-04-15 17:30:00", "2026-04-16"),
        ("2026-04-15 16:30:00 PDT", "2026-04-15"),
        ("2026-04-15 16:30:00 PST", "2026-04-16"),
    ] {
        let file = format!("id,merchant_reference,amount,created_at\na,kiln,5,{time}\n");
        let read = read("orders timezone=America/Los_Angeles", file).unwrap();
        assert_eq!(read.rows, [format!("a kiln 5 {day}")], "{time}");
    }
}

#[test]
fn one_bad_line_rejects_an_order_that_is_summed() {
    let file = "id,merchant_reference,amount,created_at\n\
        1,kiln,2.00,2026-04-15\n1,,3.50,\n2,kiln,2.00,2026-04-15\n2,kiln,lots,2026-04-15\n";
    let read = read("orders lines=sum", file).unwrap();
    assert_eq!(read.rows, ["1 kiln 5.5 2026-04-15"]);
    assert_eq!(read.codes(), [(4, "invalid_amount")]);
    assert_eq!(read.skipped, [(3, "further_row"), (5, "further_row")]);
}

#[test]
fn a_workbook_is_read_with_its_formulas_and_formats() {
    let mut book = Workbook::new();
    let sheet = book.add_worksheet();
    sheet.write_row(0, 0, ["amount", "merchant_reference", "created_at", "id"]).unwrap();
    for row in 1..=4 {
        sheet.write_row(row, 1, ["kiln", "2026-04-15", "a"]).unwrap();
    }
    sheet.write(1, 0, Formula::new("=1/0").set_result("#DIV/0!")).unwrap();
    let kronor = Format::new().set_num_format("#,##0.00 \"kr\"");
    sheet.write_with_format(2, 0, 5, &kronor).unwrap();
    sheet.write(3, 0, Formula::new("=0.1+0.2").set_result("0.30000000000000004")).unwrap();
    sheet.write(4, 0, 5).unwrap().write(4, 3, Formula::new("=B5")).unwrap();

    let read = read("orders currency=EUR", book.save_to_buffer().unwrap()).unwrap();
    assert_eq!(read.codes(), [(2, "formula_error"), (3, "currency_mismatch")]);
    assert_eq!(read.rows[0], "a kiln 0.3 2026-04-15");
    assert!(read.warnings[0].starts_with("id is a formula whose stored result is 0"));
}
