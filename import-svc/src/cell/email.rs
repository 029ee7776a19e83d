//! Mends an email address where that takes no guess.

use platform::input::quoted;

use crate::file::trim;

/// A step gives the address as it should be, and says what it did.
type Step = (fn(&str) -> String, &'static str);

const STEPS: [Step; 3] = [
    (|email| trim(email).to_owned(), "the spaces around it were removed"),
    (|email| with_domain(email, str::to_lowercase), "its domain was put in lower case"),
    (
        |email| with_domain(email, |domain| domain.replace(|c| !fits_domain(c), "")),
        "characters that no domain can hold were removed",
    ),
];

/// The address, which may still be invalid, and a sentence for each change.
pub fn clean(written: &str) -> (String, Vec<String>) {
    let (mut email, mut changes) = (written.to_owned(), Vec::new());
    for (step, what) in STEPS {
        let next = step(&email);
        if next != email && !next.is_empty() {
            changes.push(format!("email {} became {}: {what}", quoted(&email), quoted(&next)));
        }
        email = next;
    }
    (email, changes)
}

fn with_domain(email: &str, change: impl Fn(&str) -> String) -> String {
    match email.rsplit_once('@') {
        Some((name, domain)) => format!("{name}@{}", change(domain)),
        None => email.to_owned(),
    }
}

fn fits_domain(c: char) -> bool {
    c.is_alphanumeric() || c == '-' || c == '.'
}
