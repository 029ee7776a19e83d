use jiff::civil::date;
use platform::{
    input::{self, DateRange},
    page::Page,
    spreadsheet::{guard, unguard, unguard_inside},
};

#[test]
fn a_date_is_taken_in_one_form_only() {
    assert_eq!(input::date("day", "2024-02-29"), Ok(date(2024, 2, 29)));
    for text in
        ["2023-02-29", "20230101", "2023-01-01T23:00:00-05:00", "0001-01-01", "2023-1-1", "٢٠٢٣-1"]
    {
        assert_eq!(input::date("day", text).unwrap_err().code, "invalid_date", "{text}");
    }
    assert_eq!(input::date_or_time("at", "2023-01-01T23:00:00-05:00"), Ok(date(2023, 1, 2)));
    assert_eq!(input::date_or_time("at", "2023-01-01 23:00:00"), Ok(date(2023, 1, 1)));
}

#[test]
fn a_range_may_be_open_or_far_but_not_backwards() {
    let open = DateRange { from: input::FIRST_DATE, to: input::LAST_DATE };
    assert_eq!(DateRange::parse(None, Some("9999-12-31")), Ok(open));
    assert!(DateRange::parse(Some("2023-01-02"), Some("2023-01-01")).is_err());
}

#[test]
fn text_is_measured_in_characters_and_holds_no_nul() {
    assert!(input::text("message", &"é".repeat(128), 128).is_ok());
    assert_eq!(input::text("message", &"e".repeat(129), 128).unwrap_err().code, "too_long");
    assert!(input::text("message", "a\0b", 128).is_err());
    assert!(input::id("id", "a\nb", 36).is_err());
    assert!(input::id("id", " ", 36).is_err());
}

#[test]
fn an_email_is_an_address_or_nothing() {
    for good in ["", "o'neil+shop@example.com", "post@müller-söhne.example"] {
        assert_eq!(input::email(good), Ok(good));
    }
    for bad in
        ["shop", "shop@example", "a b@example.com", "a@b@example.com", "a@-x.com", "a@x..com"]
    {
        assert!(input::email(bad).is_err(), "{bad}");
    }
}

#[test]
fn a_cursor_gives_back_the_last_key_of_its_page() {
    let first = Page::<String>::new(Some(2), None).unwrap();
    let mut rows = vec!["a", r"b\u0000", "c"];
    let cursor = first.finish(&mut rows, |row| row.to_string()).unwrap();
    assert_eq!(rows.len(), 2);
    let second = Page::<String>::new(Some(2), Some(&cursor)).unwrap();
    assert_eq!(second.after.as_deref(), Some(rows[1]));
    assert_eq!(second.finish(&mut rows, |row| row.to_string()), None);

    assert!(Page::<i64>::new(None, Some(&cursor)).is_err());
    assert!(Page::<i64>::new(Some(1001), None).is_err());
    let with_nul = first.finish(&mut vec!["", "\0", ""], |row| row.to_string()).unwrap();
    assert!(Page::<String>::new(None, Some(&with_nul)).is_err());
}

#[test]
fn a_formula_stays_text_and_comes_back_as_it_was() {
    for formula in ["=1+1", "+31 20", "-2+3", "@SUM(A1)", "\t1", " =1", "'=1"] {
        assert_eq!(guard(formula), format!("'{formula}"));
        assert_eq!(unguard(&guard(formula)), formula);
    }
    for plain in ["-12.50", "shop", "'quoted'", ""] {
        assert_eq!((&*guard(plain), unguard(plain)), (plain, plain));
    }
}

#[test]
fn no_formula_starts_where_another_spreadsheet_would_split_a_cell() {
    for (text, guarded) in [
        ("x;=1+1;y", "x;'=1+1;y"),
        ("x\t@SUM(A1)\r\n-5", "x\t'@SUM(A1)\r\n'-5"),
        ("x; \"=1\"", "x;' \"=1\""),
        ("\t=1;'+2", "'\t'=1;''+2"),
        ("a-b; 'c'", "a-b; 'c'"),
    ] {
        assert_eq!(guard(text), guarded);
        assert_eq!(unguard(&unguard_inside(guarded)), text);
    }
}
