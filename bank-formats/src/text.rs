//! Names and addresses in the characters that every bank takes.

const MAX_NAME_CHARS: usize = 70;
const PUNCTUATION: &str = "/-?:().,'+";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BankText(String);

impl BankText {
    pub fn name(text: &str) -> Option<Self> {
        Self::new(text, MAX_NAME_CHARS)
    }

    /// Transliterates and shortens. None where no letter or digit is left.
    pub fn new(text: &str, max_chars: usize) -> Option<Self> {
        let ascii = deunicode::deunicode_with_tofu(text, " ");
        let allowed: String = ascii.chars().map(nearest_allowed).collect();
        // Banks refuse a slash at either end of a field, and two in a row.
        let parts: Vec<_> = allowed.split('/').filter(|part| !part.trim().is_empty()).collect();
        let mut name = parts.join("/").split_whitespace().collect::<Vec<_>>().join(" ");
        name.truncate(max_chars);
        let name = name.trim_end_matches([' ', '/']);
        name.contains(|c: char| c.is_ascii_alphanumeric()).then(|| Self(name.to_owned()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

fn nearest_allowed(c: char) -> char {
    match c {
        '&' => '+',
        '_' => '-',
        '"' | '`' => '\'',
        '<' | '[' | '{' => '(',
        '>' | ']' | '}' => ')',
        _ if c.is_ascii_alphanumeric() || PUNCTUATION.contains(c) => c,
        _ => ' ',
    }
}
