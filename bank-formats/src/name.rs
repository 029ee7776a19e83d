//! A party's name in the characters that every SEPA bank takes.

const MAX_CHARS: usize = 70;
const PUNCTUATION: &str = "/-?:().,'+";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SepaName(String);

impl SepaName {
    /// Transliterates and shortens. None where no letter or digit is left.
    pub fn new(text: &str) -> Option<Self> {
        let ascii = deunicode::deunicode_with_tofu(text, " ");
        let allowed: String = ascii.chars().map(nearest_allowed).collect();
        // Banks refuse a slash at either end of a field, and two in a row.
        let parts: Vec<_> = allowed.split('/').filter(|part| !part.trim().is_empty()).collect();
        let mut name = parts.join("/").split_whitespace().collect::<Vec<_>>().join(" ");
        name.truncate(MAX_CHARS);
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
