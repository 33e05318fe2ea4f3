//! `scripts/check-imports.py`, which holds the order of the folders and forbids import cycles.

use crate::runner::{Ran, Runner, project};

/// Checks a crate with the folders `config` and `plan`, in which these files replace the sound ones.
fn check(files: &[(&str, &str)]) -> Ran {
    let sound = [
        ("lib.rs", "pub mod config;\npub mod plan;"),
        ("config/mod.rs", "pub struct Module;"),
        ("plan/mod.rs", "mod change;\nmod read;\npub use change::Action;\npub use read::read;"),
        ("plan/change.rs", "use crate::config::Module;\npub enum Action { Create }"),
        ("plan/read.rs", "use super::Action;\npub fn read() { Action::Create; }"),
    ];
    let runner = Runner::new();
    sound.iter().chain(files).for_each(|(path, text)| runner.write(&format!("src/{path}"), text));
    runner.sh(&format!("python3 '{}' src", project("scripts/check-imports.py").display()))
}

#[test]
fn exports_comments_and_unit_tests_are_no_imports() {
    let change = "/// See [`super::read`].\npub enum Action { Create }\n\
                  #[cfg(test)]\nmod tests {\n    use crate::plan::read;\n}";
    check(&[("plan/change.rs", change)]).exits(0);
}

#[test]
fn a_cycle_fails_and_names_the_items_that_make_it() {
    let change = "pub enum Action { Create }\nfn again() { super::read(); }";
    check(&[("plan/change.rs", change)])
        .exits(1)
        .says("change -> read: read\n    read -> change: Action\n");
}

#[test]
fn a_folder_may_not_use_a_later_one() {
    let config = "use crate::plan::Action;\npub struct Module;";
    check(&[("config/mod.rs", config)]).exits(1).says("src/config must not use src/plan: Action");
}
