//! A value that moves into a new file or module, and changes on the way.

use super::assert_blames;

#[test]
fn a_new_file_is_blamed_on_the_line_of_its_value() {
    assert_blames(&[
        (
            &[
                ("main.tf", r#"R db { force = <"14"|yamldecode(file("db.yaml")).db.engine> }"#),
                ("db.yaml", r#"<|db:;  size: 1;  engine: "15">"#),
            ],
            &["forced_attribute proven db.yaml:3"],
        ),
        (
            &[
                (
                    "main.tf",
                    r#"locals {;db = <{ size = 1, engine = "14" }|jsondecode(file("${path.module}/db.json"))>;}
                R db { force = local.db }"#,
                ),
                ("db.json", r#"<|{;"size": 1,;"engine": "15";}>"#),
            ],
            &["forced_attribute proven db.json:3"],
        ),
        (
            &[
                (
                    "main.tf",
                    r#"locals {;users = <[;{ name = "a", role = "read" },;{ name = "b", role = "read" },;{ name = "c", role = "write" },;]|yamldecode(file("users.yaml"))>;}
                R user {for_each = { for user in local.users : user.name => user };force = each.value.role}"#,
                ),
                (
                    "users.yaml",
                    "<|- name: a;  role: write;- name: b;  role: read;- name: c;  role: admin>",
                ),
            ],
            &["forced_attribute proven users.yaml:2", "forced_attribute proven users.yaml:6"],
        ),
        (
            &[
                ("main.tf", r#"R db { force = <{ engine = "14" }|yamldecode(file("db.yaml"))> }"#),
                ("db.yaml", r#"<|engine: "14";zone: b>"#),
            ],
            &["forced_attribute proven db.yaml:2"],
        ),
        (
            &[
                (
                    "main.tf",
                    r#"R db { force = sha1(jsonencode(<{ size = 1, engine = "14" }|yamldecode(file("db.yaml"))>)) }"#,
                ),
                ("db.yaml", r#"<|size: 1;engine: "15">"#),
            ],
            &["forced_attribute proven db.yaml:2"],
        ),
        (
            &[
                ("main.tf", r#"R vm { force = <"set -e\ninstall ntp\n"|file("boot.sh")> }"#),
                ("boot.sh", "<|set -e;install chrony>"),
            ],
            &["forced_attribute proven boot.sh:2"],
        ),
        (
            &[
                ("main.tf", r#"R db { force = yamldecode(file("<old|new>.yaml")).engine }"#),
                ("old.yaml", r#"size: 1;engine: "14""#),
                ("new.yaml", r#"<|size: 1;engine: "15">"#),
            ],
            &["forced_attribute proven new.yaml:2"],
        ),
        (
            &[
                (
                    "main.tf",
                    r#"R db { force = <{ size = 1, env = "a" }|yamldecode(file("db.yaml"))> }"#,
                ),
                ("db.yaml", "<|size: 1;Env: a>"),
            ],
            &["forced_attribute proven db.yaml:2 main.tf:2"],
        ),
        (
            &[
                (
                    "main.tf",
                    r#"R vm { force = <"set -e\ninstall ${terraform.workspace}\n"|templatefile("boot.tpl", { name = terraform.workspace })> }"#,
                ),
                ("boot.tpl", "<|set -e;install -y ${name}>"),
            ],
            &["forced_attribute proven boot.tpl:2"],
        ),
        (
            &[
                (
                    "main.tf",
                    r#"R db { force = local.<engine|db.engine> }
                locals {;<engine = "14"|db = yamldecode(file("db.yaml"))>;}"#,
                ),
                ("db.yaml", r#"<|size: 1;engine: "15">"#),
            ],
            &["forced_attribute proven db.yaml:2"],
        ),
        (
            &[
                (
                    "main.tf",
                    r#"R db { force = <var.engine|local.db.engine> }
                <variable "engine" {}|locals {;db = yamldecode(file("db.yaml"));}>"#,
                ),
                ("db.yaml", r#"<|engine: "15">"#),
                ("terraform.tfvars", r#"<engine = "14"|>"#),
            ],
            &["forced_attribute proven db.yaml:1"],
        ),
        (
            &[
                ("main.tf", r#"R x { force = <["a", "b"]|yamldecode(file("zones.yaml"))> }"#),
                ("zones.yaml", "<|- b;- a>"),
            ],
            &["forced_attribute proven zones.yaml:1 zones.yaml:2"],
        ),
        (
            &[
                (
                    "main.tf",
                    r#"R db { force = <"v1.10"|"v${yamldecode(file("db.yaml")).engine}"> }"#,
                ),
                ("db.yaml", "<|engine: 1.10>"),
            ],
            &["forced_attribute proven db.yaml:1"],
        ),
        (
            &[
                (
                    "main.tf",
                    r#"locals {;users = <[;{ name = "a", role = "read" },;{ name = "b", role = "write" },;]|yamldecode(file("users.yaml"))>;}
                R user {for_each = { for user in local.users : user.name => user };force = each.value.role}"#,
                ),
                (
                    "users.yaml",
                    "<|- name: new;  role: read;- name: a;  role: write;- name: b;  role: write>",
                ),
            ],
            &["forced_attribute proven users.yaml:4"],
        ),
        (
            &[
                ("main.tf", r#"R x { force = <["a", "b"]|yamldecode(file("zones.yaml"))> }"#),
                ("zones.yaml", "<|- a;- b;- c>"),
            ],
            &["forced_attribute proven zones.yaml:3"],
        ),
    ]);
}

#[test]
fn a_new_module_is_blamed_on_the_line_of_its_value() {
    assert_blames(&[
        (
            &[
                (
                    "main.tf",
                    r#"<R db { force = "14" }|module "db" {;source = "./db";}>
                <|moved {;from = R.db;to = module.db.R.db;}>"#,
                ),
                ("db/main.tf", r#"<|R db { force = "15" }>"#),
            ],
            &["forced_attribute proven db/main.tf:2"],
        ),
        (
            &[
                (
                    "main.tf",
                    r#"<R db { force = "db-14" }|module "db" {;source = "./db";engine = "15";}>
                <|moved {;from = R.db;to = module.db.R.db;}>"#,
                ),
                (
                    "db/main.tf",
                    r#"<|variable "engine" {}>
                <|R db { force = "db-${var.engine}" }>"#,
                ),
            ],
            &["forced_attribute proven main.tf:3"],
        ),
        (
            &[
                (
                    "main.tf",
                    r#"<R db { force = false }|module "db" {;source = "./db";}>
                <|moved {;from = R.db;to = module.db.R.db[0];}>"#,
                ),
                (
                    "db/main.tf",
                    r#"<|variable "encrypted" {;default = true;};variable "create" {;default = true;}>
                <|R db {count = var.create ? 1 : 0;force = var.encrypted}>"#,
                ),
            ],
            &["forced_attribute proven db/main.tf:2"],
        ),
        (
            &[
                (
                    "main.tf",
                    r#"R db { force = <"${terraform.workspace}-db"|module.label.id> }
                <|module "label" {;source = "./label";env = terraform.workspace;}>"#,
                ),
                (
                    "label/main.tf",
                    r#"<|variable "env" {};output "id" {;value = "${var.env}_db";}>"#,
                ),
            ],
            &["forced_attribute proven label/main.tf:3"],
        ),
        (
            &[
                (
                    "main.tf",
                    r#"locals {;a = "x";b = "y";}
                <R db { force = "${local.a}-db" }|module "db" {;source = "./db";prefix = local.b;}>
                <|moved {;from = R.db;to = module.db.R.db;}>"#,
                ),
                (
                    "db/main.tf",
                    r#"<|variable "prefix" {}>
                <|R db { force = "${var.prefix}-db" }>"#,
                ),
            ],
            &["forced_attribute proven main.tf:7"],
        ),
        (
            &[
                ("main.tf", r#"module "db" {;source = "./db";<|engine = "15">;}"#),
                (
                    "db/main.tf",
                    r#"<|variable "engine" {}>
                R db { force = <"14"|var.engine> }"#,
                ),
            ],
            &["forced_attribute proven main.tf:3"],
        ),
        (
            &[
                ("main.tf", r#"module "db" {;source = "./<old|new>";}"#),
                ("old/main.tf", r#"R db { force = "14" }"#),
                ("new/main.tf", r#"<|R db { force = "15" }>"#),
            ],
            &["forced_attribute proven new/main.tf:2"],
        ),
        (
            &[
                (
                    "main.tf",
                    r#"<R db { force = "14" }|module "db" {;source = "./db";for_each = {;a = "14";b = "15";};engine = each.value;}>
                <R b { force = "14" }|moved {;from = R.b;to = module.db["b"].R.db;}>
                <|moved {;from = R.db;to = module.db["a"].R.db;}>"#,
                ),
                (
                    "db/main.tf",
                    r#"<|variable "engine" {}>
                <|R db { force = var.engine }>"#,
                ),
            ],
            &["forced_attribute proven main.tf:5"],
        ),
        (
            &[
                (
                    "main.tf",
                    r#"<R db { force = "gp2" }|module "db" {;source = "./db";disk = { size = 1 };}>
                <|moved {;from = R.db;to = module.db.R.db;}>"#,
                ),
                (
                    "db/main.tf",
                    r#"<|variable "disk" {;type = object({;size = number;kind = optional(string, "gp3");});}>
                <|R db { force = var.disk.kind }>"#,
                ),
            ],
            &["forced_attribute proven db/main.tf:4"],
        ),
    ]);
}
