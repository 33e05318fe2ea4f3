//! A refactor whose harmless edits stand beside the one line that changes a value.

use super::{assert_blames, review};
use crate::expected::blame;

#[test]
fn a_value_that_changes_its_shape_is_blamed_on_the_line_that_differs() {
    let main = r#"variable "disks" {}
        R d {<count = length(var.disks)|for_each = var.disks>;force = <var.disks[count.index]|each.value>.size}
        <|moved {;from = R.d[0];to = R.d["data"];}>
        <|moved {;from = R.d[1];to = R.d["wal"];}>"#;
    let lines = r#"disks = <[;{ name = "data", size = 100 },;{ name = "wal", size = 20 },;]|{;data = { size = 100 };wal = { size = 50 };}>"#;
    let line =
        "disks = <[{ size = 100 }, { size = 20 }]|{ data = { size = 100 }, wal = { size = 50 } }>";
    assert_blames(&[
        (
            &[("main.tf", main), ("terraform.tfvars", lines)],
            &["forced_attribute proven terraform.tfvars:3"],
        ),
        (
            &[("main.tf", main), ("terraform.tfvars", line)],
            &["forced_attribute proven terraform.tfvars:1"],
        ),
        (
            &[("main.tf", r#"R x { force = join(",", <[;"a",;"b",;]|tolist([;"a",;"c",;])>) }"#)],
            &["forced_attribute proven main.tf:4"],
        ),
    ]);
}

#[test]
fn blocks_that_become_one_are_blamed_on_the_row_that_differs() {
    let main = r#"<|locals {;regions = {;logs = "eu";assets = "us";};}>
        R <logs|bucket> {<|for_each = local.regions>;force = <"eu"|each.value>}
        <R assets { force = "eu" }|moved {;from = R.assets;to = R.bucket["assets"];}>
        <|moved {;from = R.logs;to = R.bucket["logs"];}>"#;
    assert_blames(&[(&[("main.tf", main)], &["forced_attribute proven main.tf:4"])]);
}

#[test]
fn a_switch_that_keeps_the_old_value_is_not_named() {
    assert_blames(&[
        (
            &[
                (
                    "main.tf",
                    r#"R db { force = <"14"|var.engine> }
                    <|variable "engine" {;default = "14";}>"#,
                ),
                ("terraform.tfvars", r#"<|engine = "15">"#),
            ],
            &["forced_attribute proven terraform.tfvars:1"],
        ),
        (
            &[(
                "main.tf",
                r#"R db { force = <"db-14"|"db-${local.engine}"> }
                locals {;engine = <14|15>;}"#,
            )],
            &["forced_attribute proven main.tf:5"],
        ),
        (
            &[(
                "main.tf",
                r#"R db { force = <"small"|local.big ? "large" : "small"> }
                locals {;big = <false|true>;}"#,
            )],
            &["forced_attribute proven main.tf:2 main.tf:5"],
        ),
    ]);
}

#[test]
fn an_entry_that_is_only_chosen_is_not_blamed() {
    let main = r#"locals {;sizes = <{ small = "t3", large = "m5" }|yamldecode(file("a.yaml")).sizes>;vm = <{ size = "large" }|yamldecode(file("a.yaml")).vm>;}
        R vm { force = local.sizes[try(local.vm.size, "small")] }"#;
    let yaml = |vm: &str| format!("<|sizes:;  small: t3;  large: m5;vm:;  {vm}>");
    assert_blames(&[
        (
            &[("main.tf", main), ("a.yaml", &yaml("size: small"))],
            &["forced_attribute proven a.yaml:5"],
        ),
        (
            &[("main.tf", main), ("a.yaml", &yaml("zone: a"))],
            &["forced_attribute inferred main.tf:3"],
        ),
    ]);
}

#[test]
fn a_suspected_line_is_told_without_an_old_value() {
    let main = r#"R db { force = <"t3"|local.size> }
        <|locals {;large = "m5";big = true;size = local.big ? local.large : "t3";}>"#;
    let review = review(&[("main.tf", main)]);
    let text = &review.causes[0].account.as_ref().unwrap().edit;
    assert!(text.contains("sets `local.large` to `m5`"), "{text}");
}

#[test]
fn a_new_key_format_is_not_blamed_for_an_item_that_leaves() {
    assert_blames(&[(
        &[(
            "main.tf",
            r#"locals {;names = ["a", <"b", |>"c"];}
            R x {for_each = zipmap(formatlist("vm<-|/>%s", local.names), local.names);force = each.value}"#,
        )],
        &["renamed proven main.tf:5", "scaled_down proven main.tf:2"],
    )]);
}

#[test]
fn a_new_key_format_is_told_apart_among_many_other_edits() {
    let others = String::from_iter((0..40).map(|it| format!("other{it} = <1|2>;")));
    let main = format!(
        r#"R x {{for_each = zipmap(formatlist("vm<-|/>%s", local.names), local.names);force = each.value}}
        locals {{;names = ["a", <"b", |>"c"];{others}}}"#
    );
    let expected = ["renamed proven main.tf:2", "scaled_down proven main.tf:6"];
    assert_blames(&[(&[("main.tf", &main)], &expected)]);
}

#[test]
fn the_first_line_of_a_rewritten_value_is_only_a_guess() {
    let rewritten = [
        r#"join(",", <[;"a",;"b",;"c",;]|tolist([;"a",;"c",;])>)"#,
        r#"join(",", <[;"a",;"b",;]|concat([;"b",;], [;"a",;])>)"#,
        r#"<sha1("a b")|sha1(join(" ", [;"a",;"c",;]))>"#,
        r#"<"a,b,c"|join(",", [;"a",;"c",;])>"#,
    ];
    for value in rewritten {
        let main = format!("R x {{ force = {value} }}");
        let found = blame(&review(&[("main.tf", &main)]));
        assert!(found[0].starts_with("forced_attribute inferred main.tf:2"), "{value}: {found:?}");
    }
}

#[test]
fn an_item_that_only_shifts_while_its_list_becomes_a_map_is_not_blamed() {
    let main = r#"locals {;disks = <[;{ size = 1 },;{ size = 2 },;{ size = 3 },;]|values({;a = { size = 1 };c = { size = 3 };})>;}
        R x {count = length(local.disks);force = local.disks[count.index].size}"#;
    assert_blames(&[(&[("main.tf", main)], &["index_shift inferred main.tf:2"])]);
}

#[test]
fn an_object_that_moves_into_a_new_row_is_blamed_on_the_line_that_differs() {
    let main = r#"locals {;rows = {;a = { size = 1, zone = "x" };<|b = {;size = 2;zone = "z";};>};}
        R x {for_each = local.rows;force = [each.value.size, each.value.zone]}
        <R b { force = [2, "y"] }|moved {;from = R.b;to = R.x["b"];}>"#;
    assert_blames(&[(&[("main.tf", main)], &["forced_attribute proven main.tf:6"])]);
}

#[test]
fn a_value_that_is_added_as_a_whole_is_blamed_as_a_whole() {
    let main = "R x {force = {;a = 1;<|b = {;c = 2;d = 3;};>}}";
    assert_blames(&[(&[("main.tf", main)], &["forced_attribute proven main.tf:4"])]);
}

#[test]
fn a_text_that_is_now_joined_or_encoded_is_blamed_on_the_part_that_differs() {
    let rewritten = [
        r#"<"ssl=on,pool=10,wait=30"|join(",", [;"ssl=on",;"pool=20",;"wait=30",;])>"#,
        r#"<"{\"a\":1,\"b\":2}"|jsonencode({;a = 1;b = 3;})>"#,
        r#"<"[80,443]"|jsonencode([;80,;8443,;])>"#,
        r#"<"{\"a\":1,\"b\":true}"|jsonencode({;a = 1;b = false;})>"#,
    ];
    for value in rewritten {
        let main = format!("R x {{ force = {value} }}");
        assert_blames(&[(&[("main.tf", &main)], &["forced_attribute proven main.tf:4"])]);
    }
    let main = format!("R x {{ force = {} }}", rewritten[0]);
    let text = review(&[("main.tf", &main)]).causes.remove(0).account.unwrap().edit;
    assert_eq!(text, "`main.tf:4` puts `pool=20` in `triggers_replace` of `terraform_data.x`.");
}

#[test]
fn a_table_that_moves_to_a_csv_file_is_blamed_on_the_row_that_differs() {
    let keyed = r#"locals {;rows = <{ www = { kind = "A" }, mail = { kind = "MX" } }|zipmap(["www", "mail"], csvdecode(file("rows.csv")))>;}
        R x {for_each = local.rows;force = each.value.kind}"#;
    let counted = r#"locals {;rows = <[{ kind = "A" }, { kind = "MX" }, { kind = "TXT" }]|csvdecode(file("rows.csv"))>;}
        R x {count = length(local.rows);force = local.rows[count.index].kind}"#;
    let rows = ("rows.csv", "<|name,kind;www,A;mail,TXT>");
    assert_blames(&[
        (&[("main.tf", keyed), rows], &["forced_attribute proven rows.csv:3"]),
        (&[("main.tf", counted), rows], &["index_shift inferred main.tf:2"]),
    ]);
}
