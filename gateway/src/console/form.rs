//! A form that folds away under its title. A page declares it, and its template prints it.
//!
//! Each input has the name of a field of the API, so that `Context::request` can read the form.

pub mod typed;

use askama::{Template, filters::HtmlSafe};

use super::format;

#[derive(Template, Default)]
#[template(path = "parts/form.html")]
pub struct Form {
    pub(super) action: String,
    pub(super) inputs: Vec<Input>,
    /// It was sent, and is shown again as it was typed.
    pub(super) is_open: bool,
    title: &'static str,
    explanation: &'static str,
    button: &'static str,
    is_dangerous: bool,
    has_preview: bool,
    is_unfolded: bool,
}

impl HtmlSafe for Form {}

impl Form {
    pub fn new(title: &'static str, action: String, button: &'static str) -> Self {
        Self { title, action, button, ..Self::default() }
    }

    pub fn explained(self, explanation: &'static str) -> Self {
        Self { explanation, ..self }
    }

    pub fn dangerous(self) -> Self {
        Self { is_dangerous: true, ..self }
    }

    /// Adds a button that sends the form with `preview=true`.
    pub fn with_preview(self) -> Self {
        Self { has_preview: true, ..self }
    }

    /// For the form that its page is there for.
    pub fn unfolded(self) -> Self {
        Self { is_unfolded: true, ..self }
    }

    pub fn with(mut self, input: Input) -> Self {
        self.inputs.push(input);
        self
    }
}

#[derive(Default)]
pub struct Input {
    pub(super) name: String,
    pub(super) value: String,
    pub(super) control: Control,
    label: String,
    hint: &'static str,
    is_required: bool,
    is_wide: bool,
    starts_row: bool,
}

#[derive(Default)]
pub enum Control {
    #[default]
    Text,
    Date,
    Decimal,
    Number,
    /// Each option's value and label.
    Choice(&'static [(&'static str, &'static str)]),
    Hidden,
    /// Hidden too. Sending the form twice then stores one record.
    NewId,
}

impl Input {
    fn new(label: &str, name: &str, control: Control) -> Self {
        Self { label: label.to_owned(), name: name.to_owned(), control, ..Self::default() }
    }

    pub fn text(label: &str, name: &str) -> Self {
        Self::new(label, name, Control::Text)
    }

    pub fn date(label: &str, name: &str) -> Self {
        Self::new(label, name, Control::Date)
    }

    pub fn amount(label: &str, name: &str) -> Self {
        Self::new(label, name, Control::Decimal)
    }

    /// Shown and typed as a percentage. `fraction` is the rate as the API has it, or empty.
    pub fn percentage(label: &str, name: &str, fraction: &str) -> Self {
        let input = Self::new(&format!("{label} (%)"), name, Control::Decimal);
        if fraction.is_empty() {
            return input;
        }
        let percent = format::percent(fraction);
        // Without its trailing zeros.
        input.value(percent.trim_end_matches(['%', '0']).trim_end_matches('.'))
    }

    pub fn number(label: &str, name: &str) -> Self {
        Self::new(label, name, Control::Number)
    }

    pub fn choice(
        label: &str,
        name: &str,
        options: &'static [(&'static str, &'static str)],
    ) -> Self {
        Self::new(label, name, Control::Choice(options))
    }

    pub fn hidden(name: &str, value: &str) -> Self {
        Self::new("", name, Control::Hidden).value(value)
    }

    /// A new id that starts with `prefix`.
    pub fn new_id(name: &str, prefix: &str) -> Self {
        let random = uuid::Uuid::new_v4().simple().to_string();
        Self::new("", name, Control::NewId).value(&format!("{prefix}-{}", &random[..12]))
    }

    /// Lets the person see a hidden value, and type another.
    pub fn shown_as(self, label: &str) -> Self {
        Self { label: label.to_owned(), control: Control::Text, is_required: true, ..self }
    }

    pub fn value(self, value: &str) -> Self {
        Self { value: value.to_owned(), ..self }
    }

    pub fn hint(self, hint: &'static str) -> Self {
        Self { hint, ..self }
    }

    pub fn required(self) -> Self {
        Self { is_required: true, ..self }
    }

    /// Takes a row of its own.
    pub fn wide(self) -> Self {
        Self { is_wide: true, ..self }
    }

    pub fn on_new_row(self) -> Self {
        Self { starts_row: true, ..self }
    }

    fn is_hidden(&self) -> bool {
        matches!(self.control, Control::Hidden | Control::NewId)
    }

    /// Each option's value and label, and whether it is chosen.
    fn options(&self) -> Vec<(&str, &str, bool)> {
        let Control::Choice(options) = self.control else { return Vec::new() };
        options.iter().map(|&(value, label)| (value, label, value == self.value)).collect()
    }

    fn html_type(&self) -> &'static str {
        match self.control {
            Control::Date => "date",
            Control::Number => "number",
            _ => "text",
        }
    }

    fn is_decimal(&self) -> bool {
        matches!(self.control, Control::Decimal)
    }
}
