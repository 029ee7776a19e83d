//! What a field's name says of it. One vocabulary runs through the API, so this is told once.

use platform::{identity::Role, page::MAX_LIMIT};
use serde_json::{Value, json};

use crate::api::input::AlsoTakes;

/// Adds the limits of an input field.
pub(super) fn constrain(name: &str, schema: &mut Value) {
    let limits = match name {
        "limit" => json!({
            "minimum": 1,
            "maximum": MAX_LIMIT,
            "description": "Rows in the page. The default is 100.",
        }),
        "cursor" => json!({"description": "The `next_cursor` of the page before."}),
        "role" => json!({"enum": Role::OF_KEYS}),
        "message" => json!({"maxLength": 128}),
        "live_on" | "effective_from" | "execution_date" | "through" => json!({"format": "date"}),
        _ => return,
    };
    for (keyword, value) in limits.as_object().into_iter().flatten() {
        schema[keyword] = value.clone();
    }
}

/// Lets a body's field be all that its reader takes, such as a number in place of text.
pub(super) fn widen(name: &str, schema: &mut Value) {
    if name == "transfers" {
        // No item makes the batch as a whole invalid.
        let anything = json!({"description": "Anything else fails alone."});
        schema["items"] = json!({"anyOf": [schema["items"].take(), anything]});
    }
    let also = match AlsoTakes::of(name) {
        AlsoTakes::Nothing => return,
        AlsoTakes::Integer => "integer",
        AlsoTakes::Number => "number",
    };
    let is_map = schema["type"] == "object";
    let schema = if is_map { &mut schema["additionalProperties"] } else { schema };
    match &mut schema["type"] {
        Value::Array(types) => types.insert(1, also.into()),
        only => *only = json!([only.take(), also]),
    }
}

pub(super) fn in_query(name: &str, mut schema: Value) -> Value {
    // A parameter that is absent is left out, and is never null.
    if let Some(first) = schema["type"].get(0).cloned() {
        schema["type"] = first;
    }
    if matches!(name, "from" | "to") {
        schema["format"] = "date".into();
    }
    let mut parameter = json!({"name": name, "in": "query"});
    if let Some(description) = schema.as_object_mut().and_then(|it| it.remove("description")) {
        parameter["description"] = description;
    }
    parameter["schema"] = schema;
    parameter
}

/// `shown` is the name in the document, which may stand for more than this operation's `name`.
pub(super) fn in_path(shown: &str, name: &str, field: Value) -> Value {
    let description = field["description"].as_str().map_or(format!("The {name}."), str::to_owned);
    let mut schema = json!({"type": "string", "minLength": 1});
    if name == "kind" {
        schema["enum"] = json!(["merchants", "orders", "refunds", "collections"]);
    }
    json!({
        "name": shown,
        "in": "path",
        "required": true,
        "description": description,
        "schema": schema,
    })
}

/// Gives an answer's text field an example, unless it has one.
pub(super) fn exemplify(name: &str, schema: &mut Value) {
    let is_text = schema["type"] == "string" || schema["type"][0] == "string";
    let has_one = schema.get("example").or(schema.get("examples")).is_some();
    if is_text && !has_one {
        // A description that lists the values starts with one of them.
        let listed = schema["description"].as_str().and_then(|text| text.strip_prefix('`'));
        let listed = listed.and_then(|text| text.split('`').next());
        if let Some(example) = listed.or(example(name)) {
            schema["examples"] = json!([example]);
        }
    }
}

fn example(name: &str) -> Option<&'static str> {
    Some(match name {
        "amount" | "amount_disbursed" | "source_amount" | "change" | "total" => "64.28",
        "gross" => "64.90",
        "fee" | "fees" | "order_fees" | "commission" => "0.62",
        "balance" | "balance_after" => "935.72",
        "minimum" | "minimum_monthly_fee" => "15.00",
        "refunds" | "refunded" | "minimum_fees" | "monthly_fees_amount" => "0.00",
        "debt" | "debt_in" | "debt_out" => "0.00",
        "currency" | "source_currency" | "base" => "EUR",
        "target_amount" => "69.74",
        "target_currency" => "USD",
        "date" | "day" | "live_on" | "effective_from" | "execution_date" => "2024-05-15",
        "through" | "run_through" | "to" => "2024-05-31",
        "month" => "2024-05",
        "sender_id" | "subject" => "alice",
        "recipient_id" => "bob",
        "role" => "user",
        "message" => "Lunch",
        "merchant_reference" => "corner_books",
        "merchant" | "name" => "Corner Books",
        "email" => "accounts@example.com",
        "iban" | "debtor_iban" => "DE89370400440532013000",
        "bic" | "debtor_bic" => "COBADEFFXXX",
        "filename" => "orders.csv",
        "request_id" => "lunch-2024-05-15",
        "reference" | "disbursement_reference" => "A7K2M9QX4TB520240515",
        "token_type" => "Bearer",
        "trace_id" => "4bf92f3577b34da6a3ce929d0e0e4736",
        "transaction_id" | "reverses" | "import_id" | "key_id" => {
            "018f7c1e-6a52-7d30-9b1f-3c5e8a2d4b67"
        }
        _ if name.ends_with("_at") || name == "at" || name == "as_of" => "2024-05-15T07:00:00Z",
        _ => return None,
    })
}
