//! A value that moves into new code, and changes on the way.

use insta::assert_snapshot;

use super::{assert_blames, review};

#[test]
fn a_new_local_or_variable_is_blamed_on_the_line_of_its_value() {
    assert_blames(&[
        (
            &[(
                "main.tf",
                r#"R db { force = <"14"|local.engine> }
                <|locals {;engine = "15";}>"#,
            )],
            &["forced_attribute proven main.tf:5"],
        ),
        (
            &[(
                "main.tf",
                r#"R db { force = <"14"|local.db.engine> }
                <|locals {;db = {;size = 1;engine = "15";};}>"#,
            )],
            &["forced_attribute proven main.tf:7"],
        ),
        (
            &[(
                "main.tf",
                r#"R db { force = <"prod-logs"|"${local.env}-${local.kind}"> }
                <|locals {;env = "prod";kind = "log";}>"#,
            )],
            &["forced_attribute proven main.tf:6"],
        ),
        (
            &[(
                "main.tf",
                r#"R db { force = <"logs"|local.name> }
                <|locals {;name = "logs-${terraform.workspace}";}>"#,
            )],
            &["forced_attribute proven main.tf:5"],
        ),
        (
            &[(
                "main.tf",
                r#"R db { force = <14|var.engine> }
                <|variable "engine" {;default = 15;}>"#,
            )],
            &["forced_attribute proven main.tf:5"],
        ),
        (
            &[
                (
                    "main.tf",
                    r#"R db { force = <"14"|var.engine> }
                <|variable "engine" {}>"#,
                ),
                ("terraform.tfvars", r#"<|;engine = "15">"#),
            ],
            &["forced_attribute proven terraform.tfvars:2"],
        ),
        (
            &[(
                "main.tf",
                r#"R db { force = <"14"|local.db.engine> }
                locals {;db = {;size = 1;<|engine = "15">;};}"#,
            )],
            &["forced_attribute proven main.tf:7"],
        ),
        (
            &[(
                "main.tf",
                r#"R db { force = "${local.<a|db.a>}-${local.<b|db.b>}" }
                locals {;<a = "x";b = "y"|db = {;a = "p";b = "q";}>;}"#,
            )],
            &["forced_attribute proven main.tf:6 main.tf:7"],
        ),
        (
            &[(
                "main.tf",
                r#"R up { input = <1|2> }
                R db { force = "${R.up.output}-<a|${local.x}>" }
                <|locals {;x = "b";}>"#,
            )],
            &["forced_attribute proven main.tf:2 main.tf:8"],
        ),
        (
            &[(
                "main.tf",
                r#"R db { force = local.<engine|db.engine> }
                locals {;<engine = "14"|db = {;size = 1;engine = "15";}>;}"#,
            )],
            &["forced_attribute proven main.tf:7"],
        ),
        (
            &[(
                "main.tf",
                r#"R db { force = local.<db.engine|engine> }
                locals {;<db = { engine = "14" }|engine = "15">;}"#,
            )],
            &["forced_attribute proven main.tf:5"],
        ),
        (
            &[(
                "main.tf",
                r#"R x {for_each = local.all;force = <"14"|each.value.engine>}
                locals {;all = {;a = {;<|engine = "15">;};b = {;<|engine = "14">;};};}"#,
            )],
            &["forced_attribute proven main.tf:8"],
        ),
        (
            &[(
                "main.tf",
                r#"R net { input = <"a"|local.x> }
                D x {depends_on = [R.net]}
                R a { force = D.x.outputs.value }
                <|locals {;x = "b";}>"#,
            )],
            &["deferred_read proven main.tf:13"],
        ),
        (
            &[(
                "main.tf",
                r#"R db { force = local.<a|b>.engine }
                locals {;a = {;<engine = "14"|>;size = 1;};b = {;zone = 1;<|engine = "15">;};}"#,
            )],
            &["forced_attribute proven main.tf:11"],
        ),
        (
            &[(
                "main.tf",
                r#"R db { force = "${local.env}-${<"14"|local.engine>}" }
                locals {;env = "<a|b>";<|engine = "15">;}"#,
            )],
            &["forced_attribute proven main.tf:5 main.tf:6"],
        ),
    ]);
}

#[test]
fn a_count_or_a_key_is_followed_too() {
    assert_blames(&[
        (
            &[(
                "main.tf",
                "R vm { count = <3|local.size> }
                <|locals {;size = 2;}>",
            )],
            &["scaled_down proven main.tf:5"],
        ),
        (
            &[
                (
                    "main.tf",
                    r#"R user {for_each = <{ ann = 1, bob = 2 }|yamldecode(file("users.yaml"))>;force = each.value}"#,
                ),
                ("users.yaml", "<|ann: 1;rob: 2>"),
            ],
            &["renamed proven users.yaml:2"],
        ),
        (
            &[
                (
                    "main.tf",
                    r#"R user {for_each = toset(<["ann", "bob"]|yamldecode(file("users.yaml"))>);force = each.key}"#,
                ),
                ("users.yaml", "<|- ann;- rob>"),
            ],
            &["scaled_down proven users.yaml:2"],
        ),
        (
            &[
                (
                    "main.tf",
                    r#"R user {for_each = toset(<["ann", "bob"]|yamldecode(file("users.yaml"))>);force = each.key}"#,
                ),
                ("users.yaml", "<|- ann>"),
            ],
            &["scaled_down proven main.tf:2"],
        ),
    ]);
}

#[test]
fn the_switching_line_is_guilty_where_it_changes_the_value_itself() {
    assert_blames(&[
        (
            &[(
                "main.tf",
                r#"R db { force = local.<old|new> }
                locals {;old = "14";new = "15";}"#,
            )],
            &["forced_attribute proven main.tf:2"],
        ),
        (
            &[(
                "main.tf",
                r#"R db { force = "logs<|-${local.zone}>" }
                <|locals {;zone = "eu";}>"#,
            )],
            &["forced_attribute proven main.tf:2"],
        ),
        (
            &[(
                "main.tf",
                r#"R db { force = <"logs"|upper(local.name)> }
                <|locals {;name = "logs";}>"#,
            )],
            &["forced_attribute proven main.tf:2"],
        ),
        (
            &[
                ("main.tf", r#"module "db" {;source = "./<old|new>";}"#),
                ("old/main.tf", r#"R db { force = "14" }"#),
                ("new/main.tf", r#"R db { force = "15" }"#),
            ],
            &["forced_attribute proven main.tf:2"],
        ),
        (
            &[(
                "main.tf",
                r#"R db { force = local.<old|new> }
                locals {;old = "14";new = "<15|16>";}"#,
            )],
            &["forced_attribute proven main.tf:2"],
        ),
        (
            &[(
                "main.tf",
                r#"R db { force = <"small"|var.big ? "large" : "small"> }
                <|variable "big" {;default = true;}>"#,
            )],
            &["forced_attribute proven main.tf:2"],
        ),
        (
            &[
                (
                    "main.tf",
                    r#"R db { force = var.<old|new> }
                variable "old" { default = 14 }
                variable "new" { default = 15 }"#,
                ),
                ("terraform.tfvars", "<|new = 16>"),
            ],
            &["forced_attribute proven main.tf:2 terraform.tfvars:1"],
        ),
        (
            &[(
                "main.tf",
                r#"R db { force = <"14"|var.engine> }
                variable "engine" { default = "15" }
                <|locals {;x = "b";}>"#,
            )],
            &["forced_attribute proven main.tf:2"],
        ),
    ]);
}

#[test]
fn a_line_that_is_not_sure_is_not_proven() {
    assert_blames(&[
        (
            &[(
                "main.tf",
                r#"R db { force = <"x-y"|local.name> }
                <|locals {;a = "p";b = "q";name = "${local.a}-${local.b}";}>"#,
            )],
            &["forced_attribute inferred main.tf:2"],
        ),
        (
            &[
                ("main.tf", r#"R vm { force = <sha1("a\nb\nc\n")|sha1(file("boot.sh"))> }"#),
                ("boot.sh", "<|a;c>"),
            ],
            &["forced_attribute inferred main.tf:2"],
        ),
        (
            &[(
                "main.tf",
                r#"R db { force = <"small"|local.size> }
                <|locals {;big = true;size = local.big ? "large" : "small";}>"#,
            )],
            &["forced_attribute inferred main.tf:2 main.tf:5 main.tf:6"],
        ),
        (
            &[
                (
                    "main.tf",
                    r#"R x { force = join(",", <["a", "b"]|yamldecode(file("zones.yaml"))>) }"#,
                ),
                ("zones.yaml", "<|- b;- a>"),
            ],
            &["forced_attribute inferred main.tf:2"],
        ),
        (
            &[
                (
                    "main.tf",
                    r#"locals {;names = <["a", "b", "c"]|yamldecode(file("names.yaml"))>;}
                R x {count = length(local.names);force = local.names[count.index]}"#,
                ),
                ("names.yaml", "<|- a;- c>"),
            ],
            &["index_shift inferred main.tf:2"],
        ),
    ]);
}

#[test]
fn the_new_line_is_told_with_both_values() {
    let review = review(&[
        ("main.tf", r#"R db { force = <"14"|yamldecode(file("db.yaml")).db.engine> }"#),
        ("db.yaml", r#"<|db:;  engine: "15">"#),
    ]);
    assert_snapshot!(review.causes[0].account.as_ref().unwrap().edit, @"`db.yaml:2` changes `db.engine` from `14` to `15`.");
}

#[test]
fn a_secret_that_moves_stays_hidden() {
    let main = r#"R a { force = sha1(<sensitive("onehunter")|var.word>) }
        R b { force = sha1(<lookup({ password = "threehunter" }, "password")|local.new>) }
        R c { force = sha1(<"fivehunter"|local.shared>) }
        R d { input = sensitive(<"fivehunter"|local.shared>) }
        <|variable "word" {;default = "twohunter";sensitive = true;}>
        <|locals {;new = "fourhunter";shared = "sixhunter";}>"#;
    let review = review(&[("main.tf", main)]);
    let lines = review.causes.iter().flat_map(|cause| &cause.edits).map(|it| it.location.line);
    assert_eq!(crate::support::sorted(lines), [14, 18, 19]);
    let text = serde_json::to_string(&review).unwrap();
    assert!(!text.contains("hunter"), "{text}");
}
