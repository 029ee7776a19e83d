//! Compiles every .proto file under remit/ with protox, so that no protoc is needed.

mod options;
mod rpc;
mod schema;

use std::{
    collections::BTreeSet,
    env,
    error::Error,
    fs, io,
    path::{Path, PathBuf},
};

use prost_reflect::MessageDescriptor;

/// A message that was stored as JSON must still read once it has gained a field.
const JSON: &str = "#[derive(serde::Serialize, serde::Deserialize)] #[serde(default)]";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=remit");
    let mut compiler = protox::Compiler::new(["."])?;
    compiler.include_imports(true).include_source_info(true);
    compiler.open_files(proto_files(Path::new("remit"))?)?;
    let pool = compiler.descriptor_pool();
    let public: Vec<_> = pool.all_messages().filter(has_json_form).collect();

    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("descriptors.bin"), compiler.encode_file_descriptor_set())?;
    fs::write(out.join("schema.rs"), schema::tables(&public)?)?;
    fs::write(out.join("rpc.rs"), rpc::constants(&pool, &public))?;

    let mut builder =
        tonic_prost_build::configure().build_transport(false).bytes(".").btree_map(".");
    for message in &public {
        builder = builder.message_attribute(format!(".{}", message.full_name()), JSON);
    }
    let mut descriptors = compiler.file_descriptor_set();
    descriptors.file.retain(|file| is_contract(file.package()));
    Ok(builder.compile_fds(descriptors)?)
}

fn proto_files(folder: &Path) -> io::Result<BTreeSet<PathBuf>> {
    let mut files = BTreeSet::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(proto_files(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "proto") {
            files.insert(path);
        }
    }
    Ok(files)
}

/// False for the packages that only declare options.
fn is_contract(package: &str) -> bool {
    package.starts_with("remit.")
}

fn has_json_form(message: &MessageDescriptor) -> bool {
    is_contract(message.package_name())
        && !message.is_map_entry()
        && !options::is_set(&message.options(), "internal")
        && !options::is_set(&message.parent_file().options(), "all_internal")
}
