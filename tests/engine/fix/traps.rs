//! The warning in the change that adds a `depends_on`, before any edit sets it off.

use plancause::review::{Finding, Risk};

use super::{NOTHING, formatted};
use crate::support::review_after_redact;
use crate::terraform::{WITH_BASE, Workspace, expand_all, init_command};

/// The one provider here that needs no cloud and has a type that holds something: a password.
fn proposed(main: &str, app: &str) -> Workspace {
    let files = [("main.tf", main), ("app/main.tf", app)];
    let workspace = Workspace::with_remote_states();
    for after in [false, true] {
        workspace.write(&expand_all(&files, after));
        workspace.shell(&init_command());
        workspace.commit();
        workspace.shell(if after { "true" } else { "terraform apply" });
    }
    workspace.save_plan("");
    workspace
}

fn warnings(workspace: &Workspace) -> Vec<Finding> {
    let findings = workspace.review_with_base().findings;
    assert_eq!(review_after_redact(workspace.path(), WITH_BASE).findings, findings);
    findings.into_iter().filter(|finding| finding.rule == "deferrable-read").collect()
}

const PASSWORD: &str =
    "resource \"random_password\" \"db\" {;length = length(D.account.outputs.value);}";

#[test]
fn a_new_depends_on_is_warned_of_and_its_fix_defuses_the_next_edit() {
    let main = "R network {input = \"old\"}\nmodule \"app\" {;source = \"./app\";<|depends_on = [R.network]>;}";
    let workspace = proposed(main, &format!("D account {{}}\n{PASSWORD}"));
    let [finding] = &warnings(&workspace)[..] else { panic!("not one warning") };
    assert_eq!((finding.risk, &*finding.address), (Risk::Low, "module.app"));
    assert!(finding.summary.contains("module.app.random_password.db"), "{}", finding.summary);
    assert_eq!(workspace.fixed(), NOTHING);
    workspace.edit("main.tf", "old", "new");
    assert_eq!(workspace.destroyed(), NOTHING);
    workspace.shell("git checkout -q app; sed -i.old s/wait_for/depends_on/ main.tf");
    assert_eq!(workspace.destroyed(), ["module.app.random_password.db"]);
}

#[test]
fn a_new_data_source_under_an_old_depends_on_is_warned_of_and_an_old_one_is_not() {
    let main = "R network {}\nR other {input = <1|2>}\nmodule \"app\" {;source = \"./app\";depends_on = [R.network];}";
    let new = "<|D account {}>\nresource \"random_password\" \"db\" {;length = <12|length(D.account.outputs.value)>;}";
    assert_eq!(warnings(&proposed(main, new)).len(), 1);
    assert_eq!(warnings(&proposed(main, &format!("D account {{}}\n{PASSWORD}"))), []);
}

#[test]
fn a_result_that_reaches_nothing_with_data_is_no_warning() {
    let main = "R network {}\nD account {<|depends_on = [R.network]>}\nR cache {force = D.account.outputs.value}";
    assert_eq!(warnings(&formatted(&[("main.tf", main)])), []);
    let unread = format!("{main}\nresource \"random_password\" \"db\" {{ length = 12 }}");
    assert_eq!(warnings(&proposed(&unread, "")), []);
}

#[test]
fn every_data_source_that_reaches_data_is_named_and_verify_confirms_the_fix() {
    let main = "R network {}\nmodule \"app\" {;source = \"./app\";<|depends_on = [R.network]>;}";
    let second = PASSWORD.replace("account", "region").replace("db", "cache");
    let app = format!("D account {{}}\nD region {{}}\nD unread {{}}\n{PASSWORD}\n{second}");
    let workspace = proposed(main, &app);
    let summary = warnings(&workspace).remove(0).summary;
    let named = [".account`", ".region`", ".unread`", ".db`", ".cache`"];
    assert_eq!(named.map(|it| summary.contains(it)), [true, true, false, true, true], "{summary}");
    assert!(workspace.fix(&["--verify"]).stdout.ends_with("still nothing is destroyed.\n"));
}
