//! Objects that the plan moves and also replaces.

use super::{assert_blames, review};
use crate::expected::blame;
use crate::terraform::{Workspace, expand_all};

const TO_ROWS: &str = r#"<|moved {;from = R.a;to = R.x["a"];};moved {;from = R.b;to = R.x["b"];}>"#;
const TWO_BLOCKS: &str = r#"<resource "terraform_data" "a" {;force = ["a", "eu"];};resource "terraform_data" "b" {;force = ["b", "eu"];}|>"#;
const QUEUES: &str = r#"locals {;names = ["a", "b", "c"];}
    R x {<count = length(local.names)|for_each = toset(local.names)>;force = "q-${<local.names[count.index]|each.key>}"}"#;

/// New `moved` blocks from each index of a block to a key. Their targets are on lines 3, 7 and 11.
fn moves(block: &str, keys: &[&str]) -> String {
    let moved =
        |(index, key)| format!(r#"moved {{;from = {block}[{index}];to = {block}["{key}"];}};"#);
    format!("<|{}>", String::from_iter(keys.iter().enumerate().map(moved)))
}

#[test]
fn blocks_that_merge_are_blamed_on_the_row_that_changes() {
    let table = |a: &str, b: &str| {
        format!(
            r#"<|locals {{;rows = {{;a = "{a}";b = "{b}";}};}};resource "terraform_data" "x" {{;for_each = local.rows;force = [each.key, each.value];}}>{TWO_BLOCKS}"#
        )
    };
    let [first, second] = [table("us", "eu"), table("eu", "us")];
    assert_blames(&[
        (&[("main.tf", &first), ("moved.tf", TO_ROWS)], &["forced_attribute proven main.tf:3"]),
        (&[("main.tf", &second), ("moved.tf", TO_ROWS)], &["forced_attribute proven main.tf:4"]),
    ]);
}

#[test]
fn a_block_that_splits_is_blamed_on_the_argument_that_changes() {
    let main = r#"<resource "terraform_data" "x" {;for_each = toset(["a", "b"]);force = [each.key, "eu"];}|resource "terraform_data" "a" {;force = ["a", "us"];};resource "terraform_data" "b" {;force = ["b", "eu"];}>"#;
    let moved = r#"<|moved {;from = R.x["a"];to = R.a;};moved {;from = R.x["b"];to = R.b;}>"#;
    let files = [("main.tf", main), ("moved.tf", moved)];
    assert_blames(&[(&files, &["forced_attribute proven main.tf:2"])]);
}

#[test]
fn calls_that_merge_are_innocent_of_an_edit_in_their_module() {
    let main = r#"<module "a" {;source = "./m";name = "a";};module "b" {;source = "./m";name = "b";}|module "x" {;source = "./m";for_each = toset(["a", "b"]);name = each.key;}>"#;
    let module = r#"variable "name" {}
        R r {force = [var.name, "<eu|us>"]}"#;
    let moved = TO_ROWS.replace("R.", "module.");
    let files = [("main.tf", main), ("moved.tf", &moved), ("m/main.tf", module)];
    assert_blames(&[(&files, &["forced_attribute proven m/main.tf:3"])]);
}

#[test]
fn swapped_targets_are_blamed_and_corrected() {
    let review = review(&[("main.tf", QUEUES), ("moved.tf", &moves("R.x", &["a", "c", "b"]))]);
    assert_eq!(blame(&review), ["forced_attribute proven moved.tf:7 moved.tf:11"]);
    let cause = &review.causes[0];
    assert!(cause.avoidable);
    assert_eq!(
        Vec::from_iter(cause.remedies.iter().map(|remedy| &remedy.summary)),
        [
            r#"Correct the `moved` blocks: move `terraform_data.x[2]` to `terraform_data.x["c"]` and `terraform_data.x[1]` to `terraform_data.x["b"]`."#
        ]
    );
}

#[test]
fn wrong_targets_are_blamed_in_a_ring_and_on_calls() {
    let calls = r#"locals {;names = ["a", "b"];}
        module "x" {;source = "./m";<count = 2|for_each = toset(local.names)>;name = <local.names[count.index]|each.key>;}"#;
    let module = "variable \"name\" {}\nR r {force = var.name}";
    assert_blames(&[
        (
            &[("main.tf", QUEUES), ("moved.tf", &moves("R.x", &["b", "c", "a"]))],
            &["forced_attribute proven moved.tf:3 moved.tf:7 moved.tf:11"],
        ),
        (
            &[
                ("main.tf", calls),
                ("moved.tf", &moves("module.x", &["b", "a"])),
                ("m/main.tf", module),
            ],
            &["forced_attribute proven moved.tf:3 moved.tf:7"],
        ),
    ]);
}

#[test]
fn rows_that_swap_values_under_right_targets_are_blamed_themselves() {
    let main = r#"<resource "terraform_data" "a" {;force = "eu";};resource "terraform_data" "b" {;force = "us";}|locals {;rows = {;a = "us";b = "eu";};};resource "terraform_data" "x" {;for_each = local.rows;force = each.value;}>"#;
    assert_blames(&[(
        &[("main.tf", main), ("moved.tf", TO_ROWS)],
        &["forced_attribute proven main.tf:3", "forced_attribute proven main.tf:4"],
    )]);
}

#[test]
fn moves_in_a_generated_file_prove_no_wrong_line() {
    let blame_with = |main: &str, moved: &str| {
        let workspace = Workspace::pull_request(&[("main.tf", main)]);
        workspace.write(&expand_all(&[("moved.tf", moved)], true));
        workspace.save_plan("");
        blame(&workspace.review_with_base())
    };
    let swapped = blame_with(QUEUES, &moves("R.x", &["a", "c", "b"]));
    assert_eq!(swapped, ["forced_attribute inferred main.tf:5 main.tf:6"]);
    let merged = format!(
        r#"<|resource "terraform_data" "x" {{;for_each = {{ a = "eu", b = "us" }};force = [each.key, each.value];}}>{TWO_BLOCKS}"#
    );
    assert_eq!(blame_with(&merged, TO_ROWS), ["forced_attribute proven main.tf:2"]);
}
