//! The layout that docs/architecture.md describes.

use std::path::{Path, PathBuf};

/// Each may use only those before it.
const MODULES: [&str; 21] = [
    "sealed",
    "access",
    "asked",
    "database",
    "rejection",
    "locks",
    "ids",
    "spellings",
    "outbox",
    "journal",
    "merchants",
    "plans",
    "sales",
    "payouts",
    "bank",
    "books",
    "approved",
    "verify",
    "webhooks",
    "sign_in",
    "mail",
];
const SERVICES: [&str; 5] =
    ["auth-svc", "disbursement-svc", "import-svc", "payment-svc", "platform"];

/// Each file under `src` of a crate, by its path from there.
fn sources(name: &str) -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(name).join("src");
    let (mut files, mut unread) = (Vec::new(), vec![root.clone()]);
    while let Some(path) = unread.pop() {
        if path.is_dir() {
            unread.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else {
            let text = std::fs::read_to_string(&path).unwrap();
            files.push((path.strip_prefix(&root).unwrap().to_owned(), text));
        }
    }
    files
}

/// The first word of each path that starts at the crate's root.
fn used_modules(source: &str) -> Vec<String> {
    let mut used = Vec::new();
    for rest in source.split("crate::").skip(1) {
        let mut depth = 0;
        let mut word = Some(String::new());
        for c in rest.chars() {
            match c {
                '{' => depth += 1,
                _ if c.is_whitespace() && depth > 0 => {}
                _ if c.is_alphanumeric() || c == '_' => {
                    word.iter_mut().for_each(|word| word.push(c))
                }
                _ => {
                    used.extend(word.take().filter(|word| !word.is_empty()));
                    depth -= i32::from(c == '}');
                    if depth <= 0 {
                        break;
                    }
                    word = (c == ',' && depth == 1).then(String::new);
                }
            }
        }
    }
    used
}

#[test]
fn the_paths_of_a_nested_use_are_found() {
    let source = "use crate::{\n a::{b, c},\n d, e::f};\nuse crate::g::{h, i}; crate::j::k(l, m)";
    assert_eq!(used_modules(source), ["a", "d", "e", "g", "j"]);
}

#[test]
fn no_module_uses_one_that_comes_after_it() {
    let rank = |name: &str| MODULES.iter().position(|module| *module == name);
    for (path, source) in sources("disbursement-svc") {
        let own = path.iter().next().unwrap().to_str().unwrap().trim_end_matches(".rs");
        if ["lib", "main"].contains(&own) {
            continue;
        }
        let own_rank = rank(own).unwrap_or_else(|| panic!("{own} has no place in the list"));
        for used in used_modules(&source) {
            assert!(rank(&used).is_some_and(|rank| rank <= own_rank), "{path:?} uses {used}");
        }
        // A chain of `super` as long as the path would reach the root without naming it.
        assert!(!source.contains(&"super::".repeat(path.iter().count())), "{path:?}");
    }
}

#[test]
fn sql_is_only_in_stores() {
    for (path, source) in sources("disbursement-svc") {
        let name = path.to_str().unwrap();
        let is_store = name.contains("store") || name == "locks.rs";
        assert!(is_store || !source.contains("sqlx::query"), "{name} has SQL");
    }
}

#[test]
fn no_service_selects_every_column() {
    for (path, source) in SERVICES.into_iter().flat_map(sources) {
        let words: Vec<&str> =
            source.split([' ', '\n', '(', '"']).filter(|w| !w.is_empty()).collect();
        for pair in words.windows(2) {
            let column = pair[1].trim_end_matches(',');
            let is_star = column == "*" && ["select", "returning"].contains(&pair[0]);
            let is_star_of_table = column.strip_suffix(".*").is_some_and(|table| {
                !table.is_empty() && table.chars().all(|c| c.is_ascii_lowercase() || c == '_')
            });
            assert!(!is_star && !is_star_of_table, "{path:?} has {pair:?}");
        }
    }
}
