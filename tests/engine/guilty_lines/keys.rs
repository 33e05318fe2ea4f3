//! Several edits of what decides a block's instances.

use super::assert_blames;
use crate::expected::blame;
use crate::terraform::{Workspace, resource};

#[test]
fn an_item_that_leaves_while_count_becomes_for_each_is_blamed_only_for_its_object() {
    assert_blames(&[
        (
            &[(
                "main.tf",
                r#"locals {;names = [;"a",;<"b",|>;"c",;];}
                R x {<count = length(local.names)|for_each = toset(local.names)>;force = <local.names[count.index]|each.key>}"#,
            )],
            &["renamed proven main.tf:9", "scaled_down proven -main.tf:4"],
        ),
        (
            &[(
                "main.tf",
                r#"locals {;names = [;<"a",|>;"b",;"c",;];}
                R x {<count = length(local.names)|for_each = toset(local.names)>;force = <local.names[count.index]|each.key>}"#,
            )],
            &["renamed proven main.tf:9", "scaled_down proven -main.tf:3"],
        ),
        (
            &[(
                "main.tf",
                r#"locals {;names = [;"a",;"b",;<"c",|>;];}
                R x {<count = length(local.names)|for_each = toset(local.names)>;force = <local.names[count.index]|each.key>}"#,
            )],
            &["renamed proven main.tf:9", "scaled_down proven -main.tf:5"],
        ),
        (
            &[(
                "main.tf",
                r#"locals {;names = [;<"a",|>;"b",;<"c",|>;"d",;];}
                R x {<count = length(local.names)|for_each = toset(local.names)>;force = <local.names[count.index]|each.key>}"#,
            )],
            &[
                "renamed proven main.tf:10",
                "scaled_down proven -main.tf:3",
                "scaled_down proven -main.tf:5",
            ],
        ),
        (
            &[(
                "main.tf",
                r#"locals {;names = ["a", <"b", |>"c"];}
                R x {<count = length(local.names)|for_each = toset(local.names)>;force = "vm-${<local.names[count.index]|each.key>}"}"#,
            )],
            &["renamed proven main.tf:5", "scaled_down proven main.tf:2"],
        ),
        (
            &[
                (
                    "main.tf",
                    r#"locals {;names = [;"a",;<"b",|>;"c",;];}
                module "m" {;source = "./m";<count = length(local.names)|for_each = toset(local.names)>;name = <local.names[count.index]|each.key>;}"#,
                ),
                (
                    "m/main.tf",
                    r#"variable "name" {}
                R x { force = var.name }
                R y { force = R.x.id }"#,
                ),
            ],
            &["renamed proven main.tf:10", "scaled_down proven -main.tf:4"],
        ),
        (
            &[(
                "main.tf",
                r#"locals {;names = [;"a",;<"b",|>;"c",;];}
                R x {<count = length(local.names)|for_each = toset(local.names)>;force = <local.names[count.index]|each.key>}
                R y {<count = length(local.names)|for_each = toset(local.names)>;force = "y-${<local.names[count.index]|each.key>}"}"#,
            )],
            &[
                "renamed proven main.tf:13",
                "renamed proven main.tf:9",
                "scaled_down proven -main.tf:4",
            ],
        ),
        (
            &[
                (
                    "main.tf",
                    r#"variable "vms" {}
                R x {<count = length(var.vms)|for_each = zipmap(var.vms[*].name, var.vms)>;force = <var.vms[count.index]|each.value>}"#,
                ),
                (
                    "terraform.tfvars",
                    r#"vms = [;{ name = "a", size = 1 },;<{ name = "b", size = 1 },|>;{ name = "c", size = 2 },;]"#,
                ),
            ],
            &["renamed proven main.tf:3", "scaled_down proven -terraform.tfvars:3"],
        ),
        (
            &[(
                "main.tf",
                r#"locals {;names = [;"a",;<"b",|>;"c",;];}
                R x {<count = length(local.names)|for_each = toset(local.names)>;force = <local.names[count.index]|each.key>}
                R y {<count = length(R.x)|for_each = R.x>;force = <R.x[count.index]|each.value>.id}"#,
            )],
            &["renamed proven main.tf:9 main.tf:13", "scaled_down proven -main.tf:4"],
        ),
        (
            &[(
                "main.tf",
                r#"locals {;all = [;{ name = "a", on = true },;{ name = "b", on = <true|false> },;{ name = "c", on = true },;];names = [for it in local.all : it.name if it.on];}
                R x {<count = length(local.names)|for_each = toset(local.names)>;force = <local.names[count.index]|each.key>}"#,
            )],
            &["renamed proven main.tf:10", "scaled_down proven main.tf:4"],
        ),
        (
            &[(
                "main.tf",
                r#"locals {;names = [;"a",;<"b",|>;"c",;];size = length(local.names);}
                R x {<count = local.size|for_each = toset(local.names)>;force = <local.names[count.index]|each.key>}"#,
            )],
            &["renamed proven main.tf:10", "scaled_down inferred main.tf:10"],
        ),
        (
            &[(
                "main.tf",
                r#"locals {;names = [;"a",;<"b",|>;"c",;];}
                R <x|y> {<count = length(local.names)|for_each = toset(local.names)>;force = <local.names[count.index]|each.key>}"#,
            )],
            &["removed proven -main.tf:4", "renamed proven main.tf:8 main.tf:9"],
        ),
        (
            &[(
                "main.tf",
                r#"locals {;names = [;"a",;"<b|d>",;"c",;];}
                R x {<count = length(local.names)|for_each = toset(local.names)>;force = <local.names[count.index]|each.key>}"#,
            )],
            &["renamed proven main.tf:9", "scaled_down proven main.tf:4 main.tf:9"],
        ),
    ]);
}

#[test]
fn an_edit_in_a_renamed_entry_is_guilty_only_if_it_forces() {
    assert_blames(&[
        (
            &[(
                "main.tf",
                "locals {;m = {;<a|b> = {;v = <1|2>;w = 1;};};}
                R x {for_each = local.m;force = each.value.v}",
            )],
            &["scaled_down proven main.tf:3 main.tf:4"],
        ),
        (
            &[(
                "main.tf",
                "locals {;m = {;<a|b> = {;v = <1|2>;w = 1;};};}
                R x {for_each = local.m;input = each.value.v;force = each.value.w}",
            )],
            &["renamed proven main.tf:3"],
        ),
    ]);
}

#[test]
fn only_the_base_tells_a_scale_down_from_a_pending_one() {
    let main = |count: u32| [("main.tf", resource("vm", &format!("count = {count}")))];
    let workspace = Workspace::applied(&main(4));
    workspace.write(&main(3));
    workspace.propose(&main(2));
    let causes = blame(&workspace.review_with_base());
    assert_eq!(causes, ["scaled_down proven", "scaled_down proven main.tf:2"]);

    // Without the base, it says only what the plan shows, and nothing of who did it.
    let [cause] = &workspace.plan("").causes[..] else { panic!("not one cause") };
    assert_eq!((cause.introduced, cause.edits.len()), (None, 0));
    let effect =
        "The `count` of `terraform_data.vm` (`main.tf:2`) no longer has the indexes `2` and `3`.";
    assert_eq!(cause.account.as_ref().unwrap().effect, effect);
}
