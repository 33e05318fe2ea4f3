//! What `fix` refuses, leaves alone and undoes.

use std::fs;

use super::{NOTHING, formatted};
use crate::support::{plancause, printed_in};
use crate::terraform::{WITH_BASE, Workspace};

/// A deferred read, a rename and a plain edit.
fn three_causes() -> Workspace {
    let main = "R network {input = \"<old|new>\"}\nD account {depends_on = [R.network]}\nR bucket {force = D.account.outputs.value}\n\
        R <before|after> {input = \"orders\"}\nR disk {force = <1|2>}";
    formatted(&[("main.tf", main)])
}

#[test]
fn a_dry_run_prints_a_diff_that_git_applies_and_what_is_left() {
    let workspace = three_causes();
    let before = workspace.files();
    let printed = workspace.fix(&["--dry-run"]).stdout;
    assert_eq!(workspace.files(), before);
    assert!(
        printed.contains("Still destroyed: Forced attribute")
            && printed.contains("3 destroys should become 1")
    );
    workspace.write_only(&[("printed", printed)]);
    workspace.shell("git apply -p0 --unidiff-zero printed");
    assert_eq!(workspace.destroyed(), ["terraform_data.disk"]);
}

#[test]
fn an_id_limits_it_to_one_cause_and_the_rest_can_follow() {
    let workspace = three_causes();
    let causes = workspace.review_with_base().causes;
    let id = &causes.iter().find(|it| it.members == ["terraform_data.bucket"]).unwrap().id;
    assert!(workspace.fix(&["--cause", "0000000000"]).stderr.contains("no cause 0000000000"));
    assert_eq!(plancause(workspace.path(), ["fix", "tfplan", &id[..8]], b"").status, 0);
    assert!(!workspace.path().join("moved.tf").exists());
    assert_eq!(workspace.fixed(), ["terraform_data.disk"]);
}

#[test]
fn files_that_differ_from_what_was_planned_are_refused() {
    let workspace = three_causes();
    let redacted = printed_in(workspace.path(), &["redact"], WITH_BASE);
    workspace.write_only(&[("redacted.json", redacted)]);
    workspace.edit(
        "main.tf",
        "resource \"terraform_data\" \"network\"",
        "\nresource \"terraform_data\" \"network\"",
    );
    let before = workspace.files();
    for plan in ["tfplan", "redacted.json"] {
        let run = plancause(workspace.path(), ["fix", plan], b"");
        assert!(
            run.status == 2 && run.stderr.contains("main.tf differs from what was planned"),
            "{}",
            run.stderr
        );
        assert_eq!(workspace.files(), before);
    }
}

#[test]
fn nothing_outside_the_checkout_or_in_a_download_is_written() {
    let (workspace, elsewhere) = (three_causes(), Workspace::empty());
    let redacted = printed_in(workspace.path(), &["redact"], WITH_BASE);
    let outside = elsewhere.path().join("main.tf");
    fs::copy(workspace.path().join("main.tf"), &outside).unwrap();
    std::os::unix::fs::symlink(&outside, workspace.path().join("link.tf.json")).unwrap();
    workspace
        .shell("mkdir -p .terraform/modules; cp main.tf .terraform/modules; cp main.tf run.sh");
    let up = format!("../{}/main.tf", elsewhere.path().file_name().unwrap().display());
    let original = workspace.text("main.tf");
    for file in
        [outside.to_str().unwrap(), &up, "link.tf.json", ".terraform/modules/main.tf", "run.sh"]
    {
        let forged = redacted.replace(
            r#""file":"main.tf","first_line""#,
            &format!(r#""file":"{file}","first_line""#),
        );
        let run = plancause(workspace.path(), ["fix", "-"], forged.as_bytes());
        assert!(
            run.stdout.contains("outside the checkout"),
            "{file}: {}{}",
            run.stdout,
            run.stderr
        );
        assert_eq!(workspace.text(file), original);
    }
}

#[test]
fn an_inferred_rename_says_so_in_the_output_and_beside_its_block() {
    let workspace = three_causes();
    let printed = printed_in(workspace.path(), &["fix"], &["plan.json"]);
    assert!(printed.contains("only inferred"), "{printed}");
    assert!(workspace.text("moved.tf").starts_with("# Only inferred"));
}

#[test]
fn verify_uses_the_saved_variables_and_leaves_no_secret_behind() {
    let main = "variable \"password\" { sensitive = true }\nvariable \"size\" {}\nR db {force = [var.password, var.size]}\nR <old|new> {input = 1}";
    let (workspace, scratch) = (Workspace::empty(), Workspace::empty());
    let variables = "-var 'password=canary-${1}\"' -var size=9";
    workspace.write(&[
        ("main.tf", crate::terraform::expand(main, false)),
        ("terraform.tfvars", "size = 1".into()),
    ]);
    workspace.shell(&format!("terraform apply {variables}"));
    workspace.write(&[("main.tf", crate::terraform::expand(main, true))]);
    workspace.save_plan(variables);
    scratch.write_only(&[("tool", "#!/bin/sh\necho \"$@\" >>\"$0.log\"\nexec terraform \"$@\"\n")]);
    let (state, scratch_path) = (workspace.text("terraform.tfstate"), scratch.path().display());
    workspace.shell(&format!(
        "chmod +x {scratch_path}/tool; TMPDIR={scratch_path} PLANCAUSE_TERRAFORM={scratch_path}/tool PLANCAUSE_BASE=none {} \
         fix tfplan --verify -- -parallelism=3 >printed",
        env!("CARGO_BIN_EXE_plancause")
    ));
    assert!(workspace.text("printed").ends_with("Planned again: 1 destroy becomes 0.\n"));
    assert!(
        scratch.text("tool.log").contains("-parallelism=3")
            && !scratch.text("tool.log").contains("canary")
    );
    assert_eq!(scratch.files().len(), 2, "{:?}", scratch.files().keys());
    assert_eq!(workspace.text("terraform.tfstate"), state);
}

#[test]
fn verify_undoes_only_the_fix_that_does_not_help() {
    let workspace = three_causes();
    let main = workspace.text("main.tf");
    workspace.set_remote_state("lookup.tfstate", "another account");
    let run = workspace.fix(&["--verify"]);
    assert!(
        run.status == 0
            && run.stdout.contains("Undone")
            && run.stdout.ends_with("3 destroys become 2.\n"),
        "{}",
        run.stdout
    );
    assert_eq!(workspace.text("main.tf"), main);
    assert_eq!(workspace.destroyed(), ["terraform_data.bucket", "terraform_data.disk"]);
}

#[test]
fn verify_undoes_all_when_the_plan_fails() {
    let workspace = three_causes();
    let before = workspace.files();
    let run = workspace.fix(&["--verify", "--", "-var", "undeclared=1"]);
    assert!(run.status == 1 && run.stdout.contains("undeclared variable"), "{}", run.stdout);
    assert_eq!(workspace.files(), before);
}

#[test]
fn an_interrupt_undoes_the_edits_and_deletes_the_variables() {
    let (workspace, scratch) = (three_causes(), Workspace::empty());
    let tool = "#!/bin/sh\nif [ \"$1\" = plan ]; then kill -TERM $PPID; exec sleep 30; fi\nexec terraform \"$@\"\n";
    scratch.write_only(&[("tool", tool)]);
    let (before, scratch_path) = (workspace.files(), scratch.path().display());
    workspace.shell(&format!(
        "chmod +x {scratch_path}/tool; TMPDIR={scratch_path} PLANCAUSE_TERRAFORM={scratch_path}/tool PLANCAUSE_BASE=none {} \
         fix tfplan --verify 2>&1 | grep interrupted",
        env!("CARGO_BIN_EXE_plancause")
    ));
    assert_eq!((workspace.files(), scratch.files().len()), (before, 1));
}

#[test]
fn a_renamed_key_takes_its_nameless_objects_along() {
    let main = "locals { teams = toset([\"<growth|marketing>\", \"ops\"]) }\nR key {for_each = local.teams}\n\
        module \"team\" {;source = \"./team\";for_each = local.teams;}";
    let workspace = formatted(&[("main.tf", main), ("team/main.tf", "R secret {input = 32}")]);
    assert_eq!(workspace.fixed(), NOTHING);
}

#[test]
fn a_plan_that_leaves_the_objects_out_confirms_nothing() {
    let main = "locals { names = [<|\"a\", >\"b\"] }\nR other {input = 1}\n\
        R queue {count = length(local.names);force = local.names[count.index]}";
    let workspace = formatted(&[("main.tf", main)]);
    let before = workspace.files();
    let run = workspace.fix(&["--verify", "--", "-target=terraform_data.other"]);
    assert!(run.status == 1 && run.stdout.contains("leaves out"), "{}{}", run.stdout, run.stderr);
    assert_eq!(workspace.files(), before);
}

#[test]
fn a_new_file_that_moves_the_object_elsewhere_is_refused() {
    let workspace = three_causes();
    let block = "moved {\n  from = terraform_data.before\n  to   = terraform_data.other\n}\n";
    workspace.write_only(&[("extra.tf", block)]);
    let run = workspace.fix(&[]);
    assert!(run.status == 2 && run.stderr.contains("extra.tf differs"), "{}", run.stderr);
}
