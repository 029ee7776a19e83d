fn main() {
    // `sqlx::migrate!` embeds the folder, and cannot itself ask for a rebuild when a file is added.
    println!("cargo::rerun-if-changed=migrations");
}
