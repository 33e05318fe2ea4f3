//! No plan in a folder is passed over.

use serde_json::json;

use crate::runner::{CASCADE, Runner, case};
use crate::stacks::{edited, field};

#[test]
fn in_a_folder_a_plan_is_known_by_its_content() {
    let runner = edited("terraform", "");
    runner
        .sh("cd prod && terraform plan -out=plan.out >output.txt && cp plan.out ../saved")
        .exits(0);
    runner
        .sh("mkdir all && mv prod all && cp old.json all/.hidden && gzip <old.json >all/x.y")
        .exits(0);
    let plan = case(CASCADE, "plan.json");
    runner.write("all/dev/plan.json.zst", zstd::encode_all(&plan[..], 1).unwrap());
    runner.write("all/dev/.terraform/modules/a/plan.json", &plan);
    let others = [
        ("package.json", r#"{"name": "a", "variables": {}}"#),
        ("tsconfig.json", "{\n// A comment.\n\"a\": 1}"),
        ("list.json", "[1, 2]"),
        ("a.auto.tfvars.json", "{}"),
        ("state.json", r#"{"format_version":"1.0","values":{}}"#),
        ("README.md", "╷\n│ Error: quoted\n╵\nNo changes.\n"),
        ("init.log", "Terraform has been successfully initialized!"),
        (".gitkeep", ""),
    ];
    others.iter().for_each(|(name, text)| runner.write(&format!("all/dev/{name}"), text));
    let archives = "git add -A . && git archive -o ../../source.zip $(git write-tree) . && \
                    tar -czf ../../source.tar.gz . && mv ../../source.* . && ln -s nothing gone && ln -s .. up";
    runner.sh(&format!("cd all/dev && {archives}")).exits(0);

    let names = [".hidden", "dev", "prod", "x.y"];
    assert_eq!(field(&runner, "all", "/workspace"), json!(names));
    assert_eq!(field(&runner, "all", "/counts/replace"), json!([0, 6, 1, 0]));
    runner.sh("plancause upload all $COMMIT").exits(0);
    assert_eq!(runner.sent("workspace"), names);
    assert_eq!(runner.sh("plancause redact all").exits(0).stdout.lines().count(), names.len());
}

#[test]
fn what_should_have_been_a_plan_stops_its_folder() {
    let runner = Runner::new();
    let (json, saved) = (case(CASCADE, "plan.json"), case(CASCADE, "tfplan"));
    runner.write("plans/dev.json", &json);
    let packed = zstd::encode_all(&json[..], 1).unwrap();
    let noisy = [b"Warning: a setting is old\n", &json[..]].concat();
    let listed = [b"[", &json[..], b"]"].concat();
    let wrapped = [b"{\"plan\":", &json[..], b"}"].concat();
    let damaged: [(&str, &[u8], &str); 17] = [
        ("a.data", &json[..json.len() / 2], "cut off"),
        ("a.data", &json[..25], "cut off"),
        ("a.data", &json[100..], "not plan JSON"),
        ("a.data", &noisy, "keep standard error out"),
        ("a.data", &saved[..saved.len() / 2], "cut off"),
        ("a.data", &packed[..packed.len() / 2], "cut off"),
        ("prod.json", b"", "empty"),
        ("prod.json", br#"{"format_version":"1.0"}"#, "an empty state"),
        ("prod.tfplan", b"", "empty"),
        ("tfplan", &[0; 100], "not UTF-8"),
        ("prod.log", b"Plan: 0 to add, 0 to change, 1 to destroy.", "text for a terminal"),
        ("prod.log", b"", "empty"),
        ("prod.out", b"", "empty"),
        ("a.data", &listed, "not plan JSON"),
        ("a.data", &wrapped, "not plan JSON"),
        ("prod.json.xz", b"\xfd7zXZ\0", "not UTF-8"),
        ("prod.log", b"10:00 {\n10:00   \"planned_values\": {", "not plan JSON"),
    ];
    for (name, bytes, why) in damaged {
        runner.write(&format!("plans/{name}"), bytes);
        runner.sh("plancause gate plans $COMMIT").exits(2).says(name).says(why);
        std::fs::remove_file(runner.path("plans").join(name)).unwrap();
    }
    runner.write("plans/dev.plan.json", &json);
    runner.sh("plancause gate plans $COMMIT").exits(2).says("would be one workspace");
    assert!(runner.received().is_empty());
}
