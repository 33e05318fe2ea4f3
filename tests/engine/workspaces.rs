//! Several workspaces' plans in one call: the samples, and real Terragrunt.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{case, plancause, printed_in, read_json, sorted};
use crate::terraform::{Workspace, expand_all};

fn samples() -> Vec<PathBuf> {
    let all = fs::read_dir(case("../workspace-cases")).unwrap();
    let all = Vec::from_iter(all.map(|entry| entry.unwrap().path()));
    assert!(all.len() >= 7);
    all
}

fn reviews(dir: &Path, folder: &str) -> Vec<Value> {
    let lines = printed_in(dir, &["review", "--format", "json"], &[folder]);
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().unwrap().iter()
}

fn name(workspace: &Value) -> &str {
    workspace.as_str().unwrap().rsplit('/').next().unwrap()
}

/// The moves and the uses, as `expected.json` has them.
fn crossings(reviews: &[Value]) -> [Vec<String>; 2] {
    let (mut moves, mut uses) = (Vec::new(), Vec::new());
    for review in reviews {
        let own = name(&review["workspace"]);
        moves.extend(list(&review["moved"]).filter(|it| it["workspace"].is_string()).map(|it| {
            json!({"from": own, "address": it["from"], "to": name(&it["workspace"]), "to_address": it["to"]})
        }));
        for finding in list(&review["findings"]).filter(|it| it["rule"] == "used-elsewhere") {
            uses.extend(list(&finding["users"]).map(|it| {
                json!({"workspace": own, "address": finding["address"], "by": name(&it["workspace"]), "by_address": it["address"]})
            }));
        }
    }
    [moves, uses].map(|all| lines(all.iter()))
}

fn lines<'a>(objects: impl Iterator<Item = &'a Value>) -> Vec<String> {
    let pairs =
        |it: &Value| sorted(it.as_object().unwrap().iter().map(|(key, it)| format!("{key}={it}")));
    sorted(objects.map(|it| pairs(it).join(" ")))
}

#[test]
fn each_sample_has_its_answer_also_from_redacted_plans() {
    for sample in samples() {
        let (expected, plans) = (read_json(&sample.join("expected.json")), sample.join("plans"));
        let redacted = tempfile::tempdir().unwrap();
        for workspace in list(&expected["workspaces"]).map(name) {
            let [json, saved] = ["json", "tfplan"].map(|it| format!("{workspace}.{it}"));
            let written = printed_in(&plans, &["redact"], &[&json, "--source", &saved]);
            fs::write(redacted.path().join(json), written).unwrap();
        }
        let answer = ["relocated", "used_elsewhere"].map(|part| lines(list(&expected[part])));
        assert_eq!(crossings(&reviews(&plans, ".")), answer, "{sample:?}");
        assert_eq!(crossings(&reviews(redacted.path(), ".")), answer, "{sample:?}");
    }
}

#[test]
fn the_text_of_each_sample_is_as_it_was() {
    for sample in samples() {
        // Outside a repository, the workspaces have the names of their files.
        let copy = Workspace::empty();
        copy.shell(&format!("cp '{}'/plans/* .", sample.display()));
        let name = sample.file_name().unwrap().to_str().unwrap();
        let text = printed_in(copy.path(), &["review"], &["."]);
        insta::with_settings!({snapshot_path => "snapshots/workspaces", prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!(name, text);
        });
    }
}

#[test]
fn a_cause_that_several_workspaces_have_is_told_once() {
    let (folder, plan) = (Workspace::empty(), case("dynamodb-hash-key-change").join("plan.json"));
    folder.shell(&format!("for name in eu us; do cp '{}' $name.json; done", plan.display()));
    let text = printed_in(folder.path(), &["review"], &["."]);
    assert!(text.matches('●').count() == 1 && text.contains("In `eu` and `us`: "), "{text}");
}

#[test]
fn fix_finds_each_folder_by_the_name_of_its_plan() {
    let (copy, sample) = (Workspace::empty(), case("../workspace-cases/state-split"));
    copy.shell(&format!("cp -r '{0}/plans' '{0}/after' .", sample.display()));
    let lost = plancause(copy.path(), ["fix", "plans"], b"");
    assert!(lost.status == 2 && lost.stderr.contains("--dir"), "{}", lost.stderr);

    let written =
        |it: &str| fs::read_to_string(copy.path().join("after").join(it).join("moved.tf"));
    printed_in(copy.path(), &["fix", "plans"], &["--dir", "after", "--dry-run"]);
    assert!(written("storage").is_err() && written("platform").is_err());
    printed_in(copy.path(), &["fix", "plans"], &["--dir", "after"]);
    assert_eq!(written("storage").unwrap().matches("id = \"shop-invoices\"").count(), 2);
    assert_eq!(written("platform").unwrap().matches("destroy = false").count(), 2);
}

#[test]
#[ignore = "needs ../shared"]
fn a_replaced_key_takes_the_images_of_a_unit_that_plans_no_change() {
    let reviews =
        reviews(Path::new("../shared/module-pulls/terragrunt-upstream-key-replaced/units"), "prod");
    let findings = Vec::from_iter(reviews.iter().flat_map(|it| list(&it["findings"])));
    let [finding] = findings[..] else { panic!("{findings:?}") };
    assert_eq!([&finding["address"], &finding["risk"]], ["aws_kms_key.this[0]", "high"]);
    assert_eq!(finding["users"][0]["address"], "aws_ecr_repository.this[0]");
}

/// Terragrunt units, applied from the old side of their files and checked out at the new one.
struct Units {
    repository: Workspace,
    plans: Workspace,
}

impl Units {
    fn new(files: &[(&str, &str)]) -> Self {
        let root = r#"remote_state {
              backend  = "local"
              generate = { path = "backend.tf", if_exists = "overwrite" }
              config   = { path = "${get_terragrunt_dir()}/unit.tfstate" }
            }"#;
        let units = Self { repository: Workspace::empty(), plans: Workspace::empty() };
        units.repository.write_only(&[("live/root.hcl", root)]);
        units.repository.write_only(&expand_all(files, false));
        units.repository.commit();
        units.run("-- apply");
        units.repository.write_only(&expand_all(files, true));
        units
    }

    fn run(&self, command: &str) {
        let run = "terragrunt run --all --non-interactive --tf-path terraform";
        self.repository.shell(&format!("cd live; {run} {command}"));
    }

    fn plancause(&self, command: &str) -> String {
        printed_in(
            &self.repository.path().join("live"),
            &[command],
            &[self.plans.path().to_str().unwrap()],
        )
    }

    fn plan(&self) -> Vec<Value> {
        let plans = self.plans.path().to_str().unwrap();
        self.run(&format!("--out-dir '{plans}' --json-out-dir '{plans}' -- plan"));
        reviews(&self.repository.path().join("live"), plans)
    }
}

fn unit(name: &str, more: &str) -> String {
    format!(
        "include \"root\" {{ path = find_in_parent_folders(\"root.hcl\") }}
         terraform {{ source = \"../../modules//{name}\" }}\n{more}"
    )
}

#[test]
fn objects_move_between_two_units_and_after_the_fix_nothing_is_destroyed() {
    let core = r#"R team { for_each = toset(["shop"<, "billing"|>]); input = each.key }
        <R ledger { input = "ledger" }|>"#;
    let billing =
        "R own { input = 1 }\n<|R books { input = \"ledger\" }>\n<|R team { input = \"billing\" }>";
    let units = Units::new(&[
        ("live/core/terragrunt.hcl", &unit("core", "")),
        ("live/billing/terragrunt.hcl", &unit("billing", "")),
        ("modules/core/main.tf", core),
        ("modules/billing/main.tf", billing),
    ]);
    assert_eq!(crossings(&units.plan())[0].len(), 2);

    let report = units.plancause("fix");
    assert!(
        report.contains("+++ billing/moved.tf") && report.contains("`live/billing` first"),
        "{report}"
    );
    assert!(units.plancause("fix").contains("already there"));
    let reviews = units.plan();
    let total =
        |action| reviews.iter().map(|it| it["counts"][action].as_u64().unwrap()).sum::<u64>();
    assert_eq!(["delete", "replace", "create", "import", "forget"].map(total), [0, 0, 0, 2, 2]);
}

/// Two root modules. `ledger` leaves `core`, and `books` in `billing` has its settings.
fn planned_move() -> Workspace {
    let files = [
        ("core/main.tf", "R team { input = 2 }\n<R ledger { input = \"ledger\" }|>"),
        ("billing/main.tf", "R own { input = 1 }\n<|R books { input = \"ledger\" }>"),
    ];
    let each = |command| format!("for dir in core billing; do (cd $dir; {command}); done");
    let repository = Workspace::empty();
    repository.write_only(&expand_all(&files, false));
    repository.shell(&each("terraform apply"));
    repository.commit();
    repository.write_only(&expand_all(&files, true));
    repository.shell(&each("terraform plan -out=tfplan"));
    repository
}

#[test]
fn a_move_is_verified_at_both_ends_and_undone_at_both_if_either_objects() {
    let repository = planned_move();
    let verify = |more: &[&str]| {
        let arguments = [&["fix", "core/tfplan", "billing/tfplan", "--verify"], more].concat();
        let run = plancause(repository.path(), arguments, b"");
        let files = ["core/moved.tf", "billing/moved.tf"];
        let words = Vec::from_iter(run.stdout.split_whitespace()).join(" ");
        (run.status, files.map(|file| repository.path().join(file).exists()), words + &run.stderr)
    };
    let is_undone = |more: &[&str], why: &str| {
        let (status, files, report) = verify(more);
        assert_eq!((status, files), (1, [false; 2]), "{report}");
        assert!(report.contains(why) && report.contains("files are as they were"), "{report}");
    };
    is_undone(&["--", "-var=undeclared=1"], "The plan fails with");
    is_undone(&["--", "-replace=terraform_data.own"], "also destroys `terraform_data.own`");
    is_undone(&["--", "-replace=terraform_data.team"], "also destroys `terraform_data.team`");
    is_undone(&["--", "-target=terraform_data.ledger"], "Undone: billing");

    for _ in 0..2 {
        let (status, files, report) = verify(&[]);
        assert_eq!((status, files), (0, [true; 2]), "{report}");
        assert!(report.contains("Planned again: 1 destroy becomes 0."), "{report}");
    }
}

#[test]
fn a_dependency_is_followed_to_the_output_that_its_unit_loses() {
    let dependency = r#"dependency "core" { config_path = "../core" }
        inputs = { tier = dependency.core.outputs.tier, zone = dependency.core.outputs.zone }"#;
    let core = "output \"<tier|level>\" { value = \"gold\" }\noutput \"zone\" { value = \"a\" }";
    let app = "variable \"tier\" {}\nvariable \"zone\" {}\nR tier { input = var.tier }\nR zone { input = var.zone }";
    let units = Units::new(&[
        ("live/core/terragrunt.hcl", &unit("core", "")),
        ("live/other/terragrunt.hcl", &unit("core", "")),
        ("live/app/terragrunt.hcl", &unit("app", dependency)),
        ("modules/core/main.tf", core),
        ("modules/app/main.tf", app),
    ]);
    let used = json!({"workspace": "core", "address": "output.tier", "by": "app", "by_address": "terraform_data.tier"});
    assert_eq!(crossings(&units.plan())[1], lines([used].iter()));
}

#[test]
fn the_users_of_a_relocated_object_need_only_the_move() {
    let reviews = reviews(&case("../workspace-cases/google-and-azure-move/plans"), ".");
    let causes = reviews.iter().flat_map(|review| list(&review["causes"]));
    let side_effects = causes.flat_map(|cause| cause["consequences"].as_array()).flatten();
    let used = side_effects.filter(|it| it["rule"] == "used-elsewhere");
    let fixes = Vec::from_iter(used.map(|it| it["fix"].as_str().unwrap()));
    assert!(matches!(fixes[..], [fix] if fix.starts_with("Move the objects")), "{fixes:?}");
}
