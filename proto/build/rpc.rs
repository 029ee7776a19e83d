//! Writes the constants of src/rpc.rs as Rust source.

use prost_reflect::{DescriptorPool, MessageDescriptor, MethodDescriptor};

use crate::{
    options,
    schema::{rust_type, table_name},
};

/// `public` holds the messages that have a JSON form.
pub fn constants(pool: &DescriptorPool, public: &[MessageDescriptor]) -> String {
    let mut source = String::new();
    for service in pool.services() {
        source += &format!("pub mod {} {{\n", snake_case(service.name()));
        for method in service.methods() {
            source += &constant(&method, public);
        }
        source += "}\n";
    }
    source + &only_reads(pool)
}

fn only_reads(pool: &DescriptorPool) -> String {
    let mut paths = Vec::new();
    for service in pool.services() {
        let reads = service.methods().filter(is_read);
        paths.extend(reads.map(|method| format!("{:?}", path(&method))));
    }
    format!(
        "/// Whether the call at this path changes nothing. See `reads` in remit/options.proto.\n\
         pub fn only_reads(path: &str) -> bool {{ matches!(path, {}) }}\n",
        paths.join(" | ")
    )
}

fn is_read(method: &MethodDescriptor) -> bool {
    let declared = options::get(&method.options(), "reads").and_then(|value| value.as_bool());
    let words = snake_case(method.name());
    declared.unwrap_or(words.starts_with("get_") || words.starts_with("list_"))
}

fn path(method: &MethodDescriptor) -> String {
    format!("/{}/{}", method.parent_service().full_name(), method.name())
}

fn constant(method: &MethodDescriptor, public: &[MessageDescriptor]) -> String {
    let table = |message: MessageDescriptor| {
        if public.contains(&message) {
            format!("Some(&crate::schema::{})", table_name(&message))
        } else {
            "None".to_owned()
        }
    };
    let name = snake_case(method.name()).to_uppercase();
    let path = path(method);
    let (input, output) = (table(method.input()), table(method.output()));
    let input_type = side(&method.input(), method.is_client_streaming());
    let output_type = side(&method.output(), method.is_server_streaming());
    format!(
        "    pub const {name}: super::Rpc<{input_type}, {output_type}> = \
         super::Rpc::new(super::Method {{ path: {path:?}, input: {input}, output: {output} }});\n"
    )
}

fn side(message: &MessageDescriptor, is_stream: bool) -> String {
    let message = rust_type(message);
    if is_stream { format!("super::Streamed<{message}>") } else { message }
}

/// `BankFiles` as `bank_files`.
fn snake_case(name: &str) -> String {
    let mut words = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && !words.is_empty() {
            words.push('_');
        }
        words.push(letter.to_ascii_lowercase());
    }
    words
}
