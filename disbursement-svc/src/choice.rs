//! Enums that are one of a few words, the same in a request, a column and an answer.

macro_rules! choice {
    ($(#[$doc:meta])* $name:ident for $field:literal { $($variant:ident = $word:literal),+ }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, sqlx::Type, serde::Serialize)]
        #[sqlx(type_name = "text")]
        pub enum $name {
            $(#[sqlx(rename = $word)] #[serde(rename = $word)] $variant),+
        }

        impl $name {
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word),+
                }
            }

            /// Takes a word in either case.
            pub fn parse(text: &str) -> Result<Self, platform::error::Refusal> {
                let mut choices = [$(Self::$variant),+].into_iter();
                choices.find(|choice| choice.as_str().eq_ignore_ascii_case(text)).ok_or_else(|| {
                    let (text, words) = (platform::input::quoted(text), [$($word),+].join(", "));
                    let detail = format!("{} {text} is not one of: {words}", $field);
                    platform::error::Refusal::invalid(concat!("invalid_", $field), detail)
                })
            }
        }
    };
}

pub(crate) use choice;
