//! Edits that are easy to explain wrongly, planned by real Terraform.

use plancause::review::{Confidence, Review, Status};

use crate::support::{review_in, sorted};
use crate::terraform::{Workspace, expand, expand_all};

/// Each cause as `kind roots: members`, with `!` after an avoidable kind and without the type.
fn brief(review: &Review) -> Vec<String> {
    let line = |cause: &plancause::review::Cause| {
        let line = format!(
            "{}{} {}: {}",
            cause.kind,
            if cause.avoidable { "!" } else { "" },
            cause.roots.join(" "),
            cause.members.join(" ")
        );
        line.replace("terraform_data.", "").replace("module.", "").replace('"', "")
    };
    sorted(review.causes.iter().map(line))
}

fn edited(files: &[(&str, &str)]) -> Workspace {
    let workspace = Workspace::applied(&expand_all(files, false));
    workspace.write(&expand_all(files, true));
    workspace
}

/// The answer must be the same with the source and without.
#[track_caller]
fn check(files: &[(&str, &str)], expected: &[&str]) {
    let workspace = edited(files);
    assert_eq!(brief(&workspace.plan("")), expected, "with source");
    assert_eq!(brief(&workspace.review_without_source()), expected, "without source");
}

#[test]
fn what_would_be_replaced_anyway_is_not_avoidable() {
    let main = r#"
        R net { input = "<a|b>" }
        R key { force = "<one|two>" }
        D account { depends_on = [R.net] }
        R both { force = [D.account.outputs.value, R.key.id] }
        R only { force = D.account.outputs.value }"#;
    check(&[("main.tf", main)], &["deferred_read! net: only", "forced_attribute key: both key"]);
}

#[test]
fn a_deferred_read_reaches_through_an_update() {
    let main = r#"
        R net { input = "<a|b>" }
        D account { depends_on = [R.net] }
        R relay { input = D.account.outputs.value }
        R user { force = R.relay.output }
        R job { lifecycle {; replace_triggered_by = [R.relay]; } }"#;
    check(&[("main.tf", main)], &["deferred_read! net: job user"]);
}

#[test]
fn a_side_effect_of_a_root_is_no_root() {
    let main = r#"
        R net { input = "<net-a|net-b>" }
        R echo { input = "tag-${R.net.input}" }
        R other { input = "<x|y>" }
        D account { depends_on = [R.net, R.echo, R.other] }
        R bucket { force = D.account.outputs.value }"#;
    check(&[("main.tf", main)], &["deferred_read! net other: bucket"]);
}

#[test]
fn instances_follow_only_their_own_supplier() {
    let main = r#"
        R zone { for_each = { a = "<1|2>", b = "same" }; force = each.value }
        R host { for_each = R.zone; force = each.value.id }
        R disk { count = 2; force = [for host in R.host : host.id][count.index] }"#;
    check(&[("main.tf", main)], &["forced_attribute zone[a]: disk[0] host[a] zone[a]"]);
}

#[test]
fn one_edit_in_a_module_is_one_cause_for_all_its_calls() {
    let main = "module \"a\" {; source = \"./m\"; name = \"first\"; }\nmodule \"b\" {; source = \"./m\"; name = \"second\"; }";
    let module = "variable \"name\" {}\nR db { force = \"${var.name}-<blue|green>\" }\n<R gone { input = var.name }|>\nR <old|new> { input = \"logs-${var.name}\" }";
    check(
        &[("main.tf", main), ("m/main.tf", module)],
        &[
            "forced_attribute a.db b.db: a.db b.db",
            "removed a.gone b.gone: a.gone b.gone",
            "renamed! a.old b.old: a.old b.old",
        ],
    );
}

#[test]
fn two_edits_are_two_causes_even_when_they_look_alike() {
    let main = r#"
        variable "env" { default = "prod" }
        R a { force = "${var.env}-a-<v1|v2>" }
        R b { force = "${var.env}-b-<v1|v2>" }"#;
    check(&[("main.tf", main)], &["forced_attribute a: a", "forced_attribute b: b"]);
}

#[test]
fn two_edits_of_two_module_calls_are_two_causes() {
    let main = "module \"a\" {; source = \"./m\"; name = \"<one|uno>\"; }\nmodule \"b\" {; source = \"./m\"; name = \"<two|dos>\"; }";
    let module = "variable \"name\" {}\nR db { force = var.name }\nR log { force = \"log-${upper(var.name)}\" }";
    check(
        &[("main.tf", main), ("m/main.tf", module)],
        &["forced_attribute a.db a.log: a.db a.log", "forced_attribute b.db b.log: b.db b.log"],
    );
}

#[test]
fn a_shortened_variable_or_an_edited_local_is_one_edit() {
    let main = r#"
        variable "prefix" { default = "acme<-prod|>" }
        locals { region = "<west|east>" }
        R a { force = "${var.prefix}-a" }
        R b { force = "b/${var.prefix}" }
        R c { force = "c-${local.region}" }
        R d { force = { place = upper(local.region) } }"#;
    check(&[("main.tf", main)], &["forced_attribute a b: a b", "forced_attribute c d: c d"]);
}

#[test]
fn an_ambiguous_or_loose_match_is_no_rename() {
    let main = r#"
        R <a|c> { input = "twin" }
        R <b|d> { input = "twin" }
        R <e|f> { input = { name = "<one|two>", size = 1 } }
        R <g|h> { input = "same"; <force = 1|> }
        R <i|j> {}"#;
    check(
        &[("main.tf", main)],
        &["removed a: a", "removed b: b", "removed e: e", "removed g: g", "removed i: i"],
    );
}

#[test]
fn objects_without_a_name_follow_the_renamed_objects_that_they_point_at() {
    let main = r#"
        R <a|x> { input = "first" }
        R <b|y> { input = "second" }
        R <a_rule|x_rule> { force = R.<a|x>.id }
        R <b_rule|y_rule> { force = R.<b|y>.id }
        R <c|z> { input = "<third|fourth>" }
        R <c_rule|z_rule> { force = R.<c|z>.id }"#;
    check(
        &[("main.tf", main)],
        &[
            "removed c: c",
            "removed c_rule: c_rule",
            "renamed! a a_rule: a a_rule",
            "renamed! b b_rule: b b_rule",
        ],
    );
}

#[test]
fn a_new_module_key_is_a_rename_only_for_the_same_objects() {
    let main = r#"
        module "app" {; source = "./m"; for_each = { <old|new> = "orders" }; name = each.value; }
        module "job" {; source = "./m"; for_each = toset(["<mail|audit>"]); name = each.key; }"#;
    let module = "variable \"name\" {}\nR db { input = var.name }\nR rule { force = R.db.id }";
    let expected = [
        "renamed! app[old].db app[old].rule: app[old].db app[old].rule",
        "scaled_down job[mail].db job[mail].rule: job[mail].db job[mail].rule",
    ];
    check(&[("main.tf", main), ("m/main.tf", module)], &expected);
}

#[test]
fn a_renamed_module_keeps_an_object_that_was_edited_too() {
    let module =
        "R a { input = \"first\" }\nR b { input = \"second\" }\nR c { input = \"<old|new>\" }";
    let workspace =
        edited(&[("main.tf", "module \"<old|new>\" { source = \"./m\" }"), ("m/main.tf", module)]);
    let review = workspace.plan("");
    assert_eq!(brief(&review), ["renamed! old.a old.b old.c: old.a old.b old.c"]);
    assert_eq!(review.causes[0].confidence, Confidence::Inferred);
}

#[test]
fn dropping_or_editing_the_last_item_shifts_nothing() {
    let main = r#"
        variable "a" { default = ["x1", "y2"<, "z3"|>] }
        variable "b" { default = ["x1", "<y2|w4>"] }
        R a { count = length(var.a); force = var.a[count.index] }
        R b { count = length(var.b); force = var.b[count.index] }"#;
    check(&[("main.tf", main)], &["forced_attribute b[1]: b[1]", "scaled_down a[2]: a[2]"]);
}

#[test]
fn two_lists_are_two_shifts_and_a_block_that_only_counts_is_a_member() {
    let main = r#"
        variable "a" { default = [<"x1", |>"y2", "z3"] }
        variable "b" { default = [<"p1", |>"q2", "r3"] }
        R a { count = length(var.a); force = var.a[count.index] }
        R b { count = length(var.b); force = var.b[count.index] }
        R slot { count = length(var.a); force = count.index }"#;
    check(
        &[("main.tf", main)],
        &[
            "index_shift! a[0] a[1] a[2]: a[0] a[1] a[2] slot[2]",
            "index_shift! b[0] b[1] b[2]: b[0] b[1] b[2]",
        ],
    );
}

#[test]
fn a_switched_off_module_and_a_dropped_key_take_their_followers_along() {
    let main = r#"
        module "db" {; source = "./m"; create = <true|false>; }
        R zone { for_each = toset(["a"<, "b"|>]) }
        R host { for_each = R.zone }"#;
    let module = "variable \"create\" {}\nlocals {; a = var.create; b = var.create; }\nR a { count = local.a ? 1 : 0 }\nR b { count = local.b ? 1 : 0 }";
    check(
        &[("main.tf", main), ("m/main.tf", module)],
        &[
            "scaled_down db.a[0] db.b[0]: db.a[0] db.b[0]",
            "scaled_down host[b] zone[b]: host[b] zone[b]",
        ],
    );
}

#[test]
fn json_syntax_and_override_files_are_followed() {
    let main = r#"
        R first { input = "<a|b>" }
        R second { input = "<c|d>" }
        locals { chosen = R.first.output }
        R job { force = local.relayed }"#;
    let files = [
        ("main.tf", main),
        ("relay.tf.json", r#"{"locals": {"relayed": "id-${local.chosen}"}}"#),
        ("main_override.tf", "locals { chosen = R.second.output }"),
    ];
    let review = edited(&files).plan("");
    assert_eq!(
        (brief(&review), review.causes[0].confidence),
        (vec!["unknown_value second: job".into()], Confidence::Proven)
    );
}

#[test]
fn a_saved_plan_alone_is_read_by_terraform_and_tells_of_targeting() {
    let workspace = edited(&[("main.tf", "R a { force = \"<1|2>\" }\nR b { force = \"<1|2>\" }")]);
    let review = workspace.plan("-target=terraform_data.a");
    assert_eq!(
        (review.status, brief(&review)),
        (Status::Partial, vec!["forced_attribute a: a".into()])
    );
    assert_eq!(review_in(workspace.path(), &["tfplan"]), review);
}

#[test]
fn a_timestamp_beside_a_reference_would_replace_it_anyway() {
    let main = r#"
        R key { force = "<one|two>" }
        R job { force = { key = R.key.id, at = timestamp() } }"#;
    check(&[("main.tf", main)], &["forced_attribute key: key", "unknown_value job: job"]);
}

#[test]
fn a_trigger_is_the_root_when_only_updates_lie_upstream() {
    let main = r#"
        R release { input = "<v1|v2>" }
        R revision { input = R.release.output }
        R job { lifecycle {; replace_triggered_by = [R.revision]; } }"#;
    check(&[("main.tf", main)], &["triggered revision: job"]);
}

#[test]
fn an_edited_function_of_a_data_source_is_not_blamed_on_the_data_source() {
    let main = "D account {}\nR db { force = substr(D.account.outputs.value, 0, <4|6>) }";
    check(&[("main.tf", main)], &["forced_attribute db: db"]);
}

#[test]
fn what_lists_all_instances_follows_those_that_are_dropped() {
    let main = r#"
        R worker { count = <3|2> }
        R balancer { force = join(",", R.worker[*].id) }"#;
    check(&[("main.tf", main)], &["scaled_down worker[2]: balancer worker[2]"]);
}

#[test]
fn a_data_source_is_recognised_when_trimmed() {
    let workspace = edited(&[(
        "main.tf",
        "D tag {}\nR app { force = \"app:${trimspace(D.tag.outputs.value)}\" }",
    )]);
    workspace.set_remote_state("lookup.tfstate", "1.5.0\n");
    assert_eq!(brief(&workspace.plan("")), ["data_changed data.terraform_remote_state.tag: app"]);
}

#[test]
fn another_use_of_a_module_is_no_rename_for_its_nameless_objects() {
    let main = "module \"<billing|search>\" {; source = \"./m\"; name = \"<billing|search>\"; }";
    let module = "variable \"name\" {}\nR db { input = var.name }\nR salt { input = 8 }\nR rule { force = R.db.id }";
    check(
        &[("main.tf", main), ("m/main.tf", module)],
        &["removed billing.db billing.rule billing.salt: billing.db billing.rule billing.salt"],
    );
}

#[test]
fn each_instance_follows_its_own_entry_of_a_map_or_a_list() {
    let main = r#"
        R a { input = "<a1|a2>" }
        R b { input = "<b1|b2>" }
        locals {; named = { east = R.a.output, west = R.b.output }; listed = [R.b.output, R.a.output]; }
        R x { for_each = local.named; force = each.value }
        R y { count = 2; force = local.listed[count.index] }"#;
    let review = edited(&[("main.tf", main)]).plan("");
    assert_eq!(brief(&review), ["unknown_value a: x[east] y[1]", "unknown_value b: x[west] y[0]"]);
}

#[test]
fn a_data_source_is_blamed_for_a_part_of_its_result_but_not_for_a_new_expression() {
    let main = r#"
        D file {}
        R app { force = try(jsondecode(D.file.outputs.value).image, "app:1.4") }
        R db { force = <"legacy"|"${D.file.outputs.value}-db"> }"#;
    let workspace = edited(&[("main.tf", main)]);
    workspace.set_remote_state("lookup.tfstate", r#"{"image": "app:1.5"}"#);
    assert_eq!(
        brief(&workspace.plan("")),
        ["data_changed data.terraform_remote_state.file: app", "forced_attribute db: db"]
    );
}

#[test]
fn a_folder_is_followed_into_installed_modules() {
    let module = r#"
        D account {}
        locals { name = "logs-${D.account.outputs.value}" }
        R bucket { force = local.name }"#;
    let workspace = Workspace::applied(&[("main.tf", "terraform {}")]);
    workspace.write(&[("upstream/main.tf", expand(module, false))]);
    workspace.shell(
        "cd upstream; git init -q; git add .; git -c user.name=test -c user.email=test@example.com commit -qm module",
    );
    let main = r#"
        R net { input = "<a|b>" }
        module "app" {; source = "git::file://HERE/upstream"; depends_on = [R.net]; }"#;
    let here = workspace.path().to_string_lossy();
    let write = |after| workspace.write(&[("main.tf", expand(main, after).replace("HERE", &here))]);
    write(false);
    workspace.shell("terraform apply");
    write(true);
    workspace.plan("");
    let cause = review_in(workspace.path(), &["plan.json", "--source", "."]).causes.remove(0);
    let hop = cause.chain.last().unwrap();
    assert_eq!(hop.location.as_ref().unwrap().file, ".terraform/modules/app/main.tf");
    assert_eq!(cause.location.unwrap().file, "main.tf", "the cause is at the user's own call");
    let edited = Vec::from_iter(cause.remedies[0].patch.iter().map(|hunk| &hunk.file));
    assert_eq!(edited, ["main.tf"], "someone else's module takes no new variable");
}
