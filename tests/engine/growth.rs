//! Plans in which many things depend on many others: their answers, and the budget of work.

use std::io::{Cursor, Write};

use plancause::plan::Source;
use plancause::review::across::{How, Outline};
use plancause::review::{Confidence, Review, Status, read, review};
use serde_json::{Map, Value, json};

use crate::support::{change, plan_with, plancause, review_of};

/// More than are ever followed or compared one by one.
const MANY: usize = 200;

fn replaced(address: &str, attribute: &str, old: &str, new: Option<&str>) -> Value {
    let before = json!({"id": format!("id-of-{address}"), attribute: old});
    let mut entry = change(address, &["delete", "create"], before, json!({attribute: new}));
    entry["change"]["after_unknown"] = json!({"id": true, attribute: new.is_none()});
    entry["change"]["replace_paths"] = json!([[attribute]]);
    entry
}

fn block(address: &str, parent: &[&str]) -> Value {
    json!({"address": address, "expressions": {"parent": {"references": parent}}})
}

fn configured(changes: Vec<Value>, root: Value) -> Value {
    let mut plan = plan_with(changes);
    plan["configuration"] = json!({"root_module": root});
    plan
}

#[test]
fn each_instance_of_a_module_follows_its_own_instance_of_another() {
    for (instances, key) in [(3, ""), (3, "[0]"), (MANY, ""), (MANY, "[0]")] {
        let network = |index| format!(r#"module.network["n{index}"].aws_vpc.this{key}"#);
        let subnet = |index| format!(r#"module.app["a{index}"].aws_subnet.this{key}"#);
        let pair = |index| {
            let id = format!("id-of-{}", network(index));
            [
                replaced(&network(index), "name", &format!("old-{index}"), Some("new")),
                replaced(&subnet(index), "parent", &id, None),
            ]
        };
        let output = json!({"expression": {"references": [format!("aws_vpc.this{key}.id")]}});
        let calls = json!({
            "network": {"module": {"resources": [{"address": "aws_vpc.this"}], "outputs": {"id": output}}},
            "app": {
                "expressions": {"vpc": {"references": ["module.network", "each.value"]}},
                "module": {"resources": [block("aws_subnet.this", &["var.vpc"])]},
            },
        });
        let changes = (0..instances).flat_map(pair).collect();
        let review = review_of(&configured(changes, json!({"module_calls": calls})));
        let [cause] = &review.causes[..] else { panic!("{:#?}", review.causes) };
        for index in 0..instances {
            let hops = cause.chain.iter().filter(|hop| hop.to == subnet(index));
            assert_eq!(Vec::from_iter(hops.map(|hop| hop.from.clone())), [network(index)]);
        }
    }
}

/// Each call has a deferred read and a bucket, and waits for a role and for a module of networks.
fn waiting_calls(calls: usize, networks: usize, updated: usize) -> Review {
    let update = |address: String| change(&address, &["update"], json!({"a": 1}), json!({"a": 2}));
    let base = Vec::from_iter((0..networks).map(|at| json!({"address": format!("aws_vpc.v{at}")})));
    let mut modules = Map::from_iter([("base".into(), json!({"module": {"resources": base}}))]);
    let last = (networks - updated..networks).map(|at| format!("module.base.aws_vpc.v{at}"));
    let (mut changes, mut roles) = (Vec::from_iter(last.map(update)), Vec::new());
    for at in 0..calls {
        let (read, role) = ("data.aws_region.this", format!("aws_iam_role.r{at}"));
        changes.extend([
            update(role.clone()),
            change(&format!("module.m{at}.{read}"), &["read"], Value::Null, json!({})),
            replaced(&format!("module.m{at}.aws_s3_bucket.this"), "parent", "x", None),
        ]);
        let entries = changes.len();
        changes[entries - 2]["change"]["after_unknown"] = json!({"id": true});
        let blocks =
            [json!({"address": read}), block("aws_s3_bucket.this", &[&format!("{read}.id")])];
        let call = json!({"depends_on": ["module.base", role], "module": {"resources": blocks}});
        modules.insert(format!("m{at}"), call);
        roles.push(json!({"address": role}));
    }
    review_of(&configured(changes, json!({"resources": roles, "module_calls": modules})))
}

#[test]
fn every_awaited_change_is_a_root_unless_many_calls_wait_for_many() {
    for (calls, updated) in [(2, MANY), (MANY, 1)] {
        let review = waiting_calls(calls, MANY, updated);
        assert_eq!(review.causes.len(), calls);
        assert!(review.causes.iter().all(|cause| cause.roots.len() == updated + 1));
    }
    let review = waiting_calls(MANY, MANY, MANY);
    assert_eq!(review.causes.len(), MANY);
    for cause in &review.causes {
        assert!(cause.roots.len() < MANY / 2 && cause.roots[0].starts_with("aws_iam_role."));
        assert_eq!(cause.confidence, Confidence::Inferred);
    }
}

#[test]
fn secrets_that_differ_only_at_their_ends_are_each_found() {
    let text =
        |at| format!("h=t{at:06}.cluster.eu-west-1.example.com port=5432 mode=full db=t{at:06}");
    let pair = |at| {
        let value = json!({"value": text(at)});
        let mut stored =
            change(&format!("aws_ssm_parameter.p[{at}]"), &["no-op"], value.clone(), value);
        stored["change"]["before_sensitive"] = json!({"value": true});
        let copy = json!({"input": format!("({})", text(at)), "other": text(MANY)});
        [stored, change(&format!("terraform_data.d[{at}]"), &["create"], Value::Null, copy)]
    };
    let plan = plan_with((0..MANY).flat_map(pair)).to_string();
    let redacted = plancause(".".as_ref(), ["redact", "-"], plan.as_bytes()).stdout;
    assert!((0..MANY).all(|at| !redacted.contains(&text(at))));
    assert!(redacted.contains(&text(MANY)), "what only resembles a secret stays");
}

#[test]
fn each_of_many_forcing_paths_is_a_part_of_the_id() {
    let id = |last: &str| {
        let columns = |kind: &str, last: &str| {
            let kinds = (0..MANY).map(|at| if at + 1 == MANY { last } else { kind });
            json!({"columns": Vec::from_iter(kinds.map(|kind| json!({"type": kind})))})
        };
        let (before, after) = (columns("int", "int"), columns("text", last));
        let mut entry = change("aws_glue_catalog_table.t", &["delete", "create"], before, after);
        entry["change"]["replace_paths"] =
            (0..MANY).map(|at| json!(["columns", at, "type"])).collect();
        review_of(&plan_with([entry])).causes[0].id.clone()
    };
    assert_ne!(id("text"), id("date"));
}

#[test]
fn thousands_of_instances_that_each_read_their_own_data_source_are_within_the_budget() {
    let (name, read_name) = ("aws_sqs_queue_policy.all", "data.aws_sqs_queue.all");
    let arn = |at| format!("arn:aws:sqs:eu-west-1:123456789012:queue-{at}");
    let user = |at| change(&format!("{name}[{at}]"), &["no-op"], json!({}), json!({}));
    let result = |at| json!({"address": format!("{read_name}[{at}]"), "values": {"arn": arn(at)}});
    let blocks = [json!({"address": read_name}), block(name, &[read_name, "count.index"])];
    let mut plan = configured((0..1000).map(user).collect(), json!({"resources": blocks}));
    let results = Vec::from_iter((0..1000).map(result));
    plan["prior_state"] = json!({"values": {"root_module": {"resources": results}}});

    let summary = Outline::of(&read(plan.to_string().as_bytes(), None).unwrap()[0]).summary;
    let last = summary.uses.iter().filter(|it| it.address == format!("{name}[999]"));
    let last = Vec::from_iter(last.map(|it| (it.key.clone(), it.how.clone())));
    assert_eq!(last, [(arn(999), How::LooksUp)]);
}

/// Each instance of a module has as many calls inside it, which have long names and no objects.
fn nested_calls(size: usize, action: &str) -> Vec<u8> {
    let calls = Map::from_iter((0..size).map(|at| (format!("m{at:02000}"), json!({"module": {}}))));
    let entry = |at| change(&format!("module.all[{at}].a_b.c"), &[action], json!({}), json!({}));
    let root = json!({"module_calls": {"all": {"module": {"module_calls": calls}}}});
    configured((0..size).map(entry).collect(), root).to_string().into()
}

#[test]
fn a_plan_past_the_budget_of_work_is_refused() {
    let run = |command: &str, input: &[u8]| plancause(".".as_ref(), [command, "-"], input);
    assert_eq!(run("review", &nested_calls(50, "delete")).status, 0);
    // Without a destroy no facts are looked for, so it is the review that passes the budget.
    for plan in [nested_calls(150, "delete"), nested_calls(150, "update")] {
        let redacted = run("redact", &plan).stdout;
        for refused in [run("review", &plan), run("review", redacted.as_bytes())] {
            assert_eq!(refused.status, 2);
            assert!(refused.stderr.contains("budget of work"), "{}", refused.stderr);
            assert!(refused.stdout.contains("not reviewed"), "{}", refused.stdout);
        }
        assert_eq!(review(&read(&plan, None).unwrap()[0]).status, Status::Failed);
    }
    assert!(run("fix", &nested_calls(150, "delete")).stderr.contains("budget of work"));
}

#[test]
fn a_saved_plan_unpacks_to_no_more_than_it_says() {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let manifest = format!("[{}]", " ".repeat(0x12343));
    for (name, text) in [("tfplan", ""), ("tfstate", "{}"), ("tfconfig/modules.json", &*manifest)] {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    let mut bytes = archive.finish().unwrap().into_inner();
    assert_eq!(Source::unpacked_size(&bytes), 0x12345);
    assert!(Source::from_archive(&bytes).is_ok());

    let size = 0x12345_u32.to_le_bytes();
    for at in Vec::from_iter(memchr::memmem::find_iter(&bytes, &size)) {
        bytes[at + 2] = 0;
    }
    assert_eq!(Source::unpacked_size(&bytes), 0x2345);
    assert!(Source::from_archive(&bytes).is_err());
}
