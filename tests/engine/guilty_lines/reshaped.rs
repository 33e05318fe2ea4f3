//! A refactor whose harmless edits stand beside the one line that changes a value.

use super::{assert_blames, review};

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
