//! An edit that a more obvious one stands in front of.

use super::assert_blames;

#[test]
fn an_edit_between_null_and_empty_is_named_beside_a_larger_one() {
    assert_blames(&[
        (
            &[("main.tf", r#"R a {force = {;x = <null|"">;y = <1|2>;}}"#)],
            &["forced_attribute proven main.tf:3 main.tf:4"],
        ),
        (
            &[("main.tf", "R a {force = {;x = <[]|null>;y = <1|2>;}}")],
            &["forced_attribute proven main.tf:3 main.tf:4"],
        ),
        (
            &[("main.tf", "R a {force = {;x = <false|null>;y = <1|2>;}}")],
            &["forced_attribute proven main.tf:3 main.tf:4"],
        ),
        (
            &[("main.tf", "R a {force = {;<x = null|>;y = <1|2>;}}")],
            &["forced_attribute proven -main.tf:3 main.tf:4"],
        ),
        (
            &[("main.tf", "R a {force = {;<|x = {}>;y = <1|2>;}}")],
            &["forced_attribute proven main.tf:3 main.tf:4"],
        ),
        (
            &[("main.tf", r#"R a {force = [;<null|"">,;<1|2>,;]}"#)],
            &["forced_attribute proven main.tf:3 main.tf:4"],
        ),
        (
            &[(
                "main.tf",
                r#"R net { input = <1|2> }
                D x {depends_on = [R.net]}
                R a {force = {;x = <null|"">;y = D.x.outputs.value;}}"#,
            )],
            &["forced_attribute proven main.tf:2 main.tf:11"],
        ),
        (
            &[(
                "main.tf",
                r#"R f {input = {;x = <null|"">;y = <1|2>;}}
                R g { force = R.f.output }"#,
            )],
            &["unknown_value proven main.tf:3 main.tf:4"],
        ),
        (
            &[(
                "main.tf",
                r#"R f {input = {;x = <null|"">;y = <1|2>;}}
                R g { force = R.f.input }"#,
            )],
            &["forced_attribute proven main.tf:3 main.tf:4"],
        ),
        (
            &[(
                "main.tf",
                r#"R f {input = {;x = <null|"">;y = 1;}}
                R g { force = R.f.input }"#,
            )],
            &["forced_attribute proven main.tf:3"],
        ),
        (
            &[("main.tf", r#"R a {input = <null|"">;force = <1|2>}"#)],
            &["forced_attribute proven main.tf:3"],
        ),
        (
            &[(
                "main.tf",
                r#"resource "null_resource" "a" {;triggers = {;x = <""|null>;y = <1|2>;};}"#,
            )],
            &["forced_attribute proven main.tf:3 main.tf:4"],
        ),
        (
            &[("main.tf", r#"resource "random_pet" "a" {;keepers = {;<|x = null>;y = <1|2>;};}"#)],
            &["forced_attribute proven main.tf:4"],
        ),
    ]);
}

#[test]
fn an_edited_argument_of_a_deferred_read_is_named() {
    assert_blames(&[(
        &[(
            "main.tf",
            r#"R net { input = <1|2> }
                data "terraform_remote_state" "x" {;backend = "local";config = { path = "<lookup|image>.tfstate" };depends_on = [R.net];}
                R a { force = D.x.outputs.value }"#,
        )],
        &["data_changed inferred main.tf:6"],
    )]);
}
