//! Differences that are easy to miss are blamed on their line, and told so that they can be seen.

use insta::assert_snapshot;
use plancause::review::Review;

use crate::expected::blame;
use crate::support::review_after_redact;
use crate::terraform::{WITH_BASE, Workspace, expand};

/// The cause and the effect, one line for each group.
fn told(review: &Review) -> String {
    let mut causes = Vec::from_iter(&review.causes);
    causes.sort_by_key(|cause| &cause.members);
    let accounts = causes.iter().map(|cause| cause.account.as_ref().unwrap());
    Vec::from_iter(accounts.map(|it| format!("{} {}", it.edit, it.effect))).join("\n")
}

/// Each edit must be a proven cause, also after redaction.
fn proven(main: &str) -> String {
    let workspace = Workspace::pull_request(&[("main.tf", main)]);
    let review = workspace.review_with_base();
    assert_eq!(review, review_after_redact(workspace.path(), WITH_BASE));
    let blamed = blame(&review);
    assert_eq!(blamed.len(), main.matches('|').count(), "{blamed:?}");
    assert!(blamed.iter().all(|it| it.contains(" proven main.tf:")), "{blamed:?}");
    told(&review)
}

#[test]
fn an_edit_between_empty_values_is_guilty() {
    assert_snapshot!(proven(r#"variable "v" { default = <""|null> }
        R a { force = { x = var.v } }
        R b { force = { x = <null|"">, y = 1 } }
        R c { force = <[]|{}> }
        R d { force = <{ x = null }|{}> }
        R e { force = ["a"<, ""|>] }
        R f { input = { x = <""|null> } }
        R g { force = R.f.output }"#), @r#"
    `main.tf:1` changes `default` of `var.v` from `""` to `null`. That changes `triggers_replace.x` of `terraform_data.a`, which forces replacement.
    `main.tf:6` changes `triggers_replace.x` of `terraform_data.b` from `null` to `""`. That forces replacement: the provider cannot update it in place.
    `main.tf:9` changes `triggers_replace` of `terraform_data.c` from `[]` to `{}`. That forces replacement: the provider cannot update it in place.
    `main.tf:12` changes `triggers_replace` of `terraform_data.d` from `{ x = null }` to `{}`. That forces replacement: the provider cannot update it in place.
    `main.tf:15` changes `triggers_replace` of `terraform_data.e` from `["a", ""]` to `["a"]`. That forces replacement: the provider cannot update it in place.
    `main.tf:18` changes `input.x` of `terraform_data.f` from `""` to `null`. That update leaves its `output` unknown until the apply. So `triggers_replace` on `terraform_data.g` is unknown too, which forces replacement.
    "#);
}

#[test]
fn white_space_and_quotation_marks_are_shown_where_nothing_else_differs() {
    assert_snapshot!(proven(r#"R a { force = { env = "prod<| >" } }
        R b { force = "key<|\n>" }
        R c { force = "a< |\u00a0>b" }
        R d { force = <1|"1"> }
        R e { force = "${terraform.workspace}-a<|\n>" }"#), @r#"
    `main.tf:2` changes `triggers_replace.env` of `terraform_data.a` from `"prod"` to `"prod "`: only white space differs. `triggers_replace.env` of `terraform_data.a` (`main.tf:2`) changes, which forces replacement. The values differ only in white space.
    `main.tf:5` changes `triggers_replace` of `terraform_data.b` from `"key"` to `"key\n"`: only white space differs. `triggers_replace` of `terraform_data.b` (`main.tf:5`) changes, which forces replacement. The values differ only in white space.
    `main.tf:8` changes `triggers_replace` of `terraform_data.c` from `"a b"` to `"a\u00a0b"`: only white space differs. That forces replacement: the provider cannot update it in place.
    `main.tf:11` changes `triggers_replace` of `terraform_data.d` from `1` to `"1"`. That forces replacement: the provider cannot update it in place.
    `main.tf:14` changes `triggers_replace` of `terraform_data.e` from `"${terraform.workspace}-a"` to `"${terraform.workspace}-a\n"`. `triggers_replace` of `terraform_data.e` (`main.tf:14`) changes, which forces replacement. The values differ only in white space.
    "#);
}

#[test]
fn an_edit_in_one_line_of_json_is_named_by_its_path() {
    let main = r#"R a { force = jsonencode({ Statement = [{ Effect = "Allow" }, { Effect = "<Deny|Allow>" }] }) }
        R b { force = "{\"Id\":\"${terraform.workspace}\",\"Ports\":[80,<22|23>]}" }
        R c { force = "{\"a\":<1,\"b\":1|2,\"b\":2>}" }"#;
    assert_snapshot!(proven(main), @r#"
    `main.tf:2` changes `triggers_replace.Statement[1].Effect` of `terraform_data.a` from `Deny` to `Allow`. That forces replacement: the provider cannot update it in place.
    `main.tf:5` changes `triggers_replace.Ports[1]` of `terraform_data.b` from `22` to `23`. That forces replacement: the provider cannot update it in place.
    `main.tf:8` changes `triggers_replace` of `terraform_data.c` from `{"a":1,"b":1}` to `{"a":2,"b":2}`. That forces replacement: the provider cannot update it in place.
    "#);

    let heredocs = |effect: &str| {
        let line = format!(r#"{{"Statement":[{{"Effect":"Allow"}},{{"Effect":"{effect}"}}]}}"#);
        let block = |name, text: &str| {
            crate::terraform::resource(name, &format!("triggers_replace = <<-E\n  {text}\n  E"))
        };
        [("main.tf", block("a", &line) + &block("b", &format!("[\n  {line}\n  ]")))]
    };
    let workspace = Workspace::applied(&heredocs("Deny"));
    workspace.propose(&heredocs("Allow"));
    assert_snapshot!(told(&workspace.review_with_base()), @r#"
    `main.tf:3` changes `triggers_replace.Statement[1].Effect` of `terraform_data.a` from `Deny` to `Allow`. That forces replacement: the provider cannot update it in place.
    `main.tf:9` changes `{"Statement":[{"Effect":"Allow"},{"Effect":"Deny"}]}` to `{"Statement":[{"Effect":"Allow"},{"Effect":"Allow"}]}` in `triggers_replace` of `terraform_data.b`. That forces replacement: the provider cannot update it in place.
    "#);
}

#[test]
fn a_secret_in_one_line_of_json_stays_hidden() {
    let main = r#"R a { force = "{\"db\":{\"password\":\"<oldhunter|newhunter>\"}}" }
        R b { force = sensitive("{\"keyhunter\":\"<onehunter|twohunter>\"}") }
        R c { force = sensitive("padhunter<| >") }"#;
    let review = Workspace::pull_request(&[("main.tf", main)]).review_with_base();
    assert_eq!(blame(&review).len(), 3);
    assert!(!told(&review).contains("hunter"), "{}", told(&review));
}

#[test]
fn an_unapplied_change_has_its_values_and_is_a_fact_only_if_proven() {
    let main = |[a, b, c]: [&str; 3]| {
        let text =
            format!("R a {{ force = {a:?} }}\nR b {{ force = {b:?} }}\nR c {{ force = {c:?} }}");
        [("main.tf", expand(&text, true))]
    };
    let workspace = Workspace::applied(&main(["v1", "w1", "x"]));
    workspace.write(&main(["v2", "w2", "x "]));
    workspace.propose(&main(["v2", "w3", "x "]));
    assert_snapshot!(told(&workspace.review_with_base()), @r#"
    Not this change. The base commit plans it too: an earlier change was merged but not applied. `triggers_replace` of `terraform_data.a` (`main.tf:2`) changes from `v1` to `v2`. That forces replacement.
    Probably not this change. The base commit may plan it too, if an earlier change was merged but not applied. `triggers_replace` of `terraform_data.b` (`main.tf:5`) changes from `w1` to `w3`. That forces replacement.
    Not this change. `triggers_replace` of `terraform_data.c` (`main.tf:8`) changes from `"x"` to `"x "`, which forces replacement. The values differ only in white space.
    "#);
}

#[test]
fn each_hunk_names_its_block_and_the_diff_applies() {
    let main = r#"R net { input = "<a|b>" }
        module "app" {;source = "./app";depends_on = [R.net];}"#;
    let app = "D x {}\nR one { force = D.x.outputs.value }\nR two { input = 1 }";
    let workspace = Workspace::pull_request(&[("main.tf", main), ("app/main.tf", app)]);
    let diff = workspace.review_with_base().causes[0].remedies[0].code.clone().unwrap();
    let headers = diff.lines().filter_map(|line| Some(line.split_once(" @@ ")?.1));
    assert_eq!(Vec::from_iter(headers), ["terraform_data.one", "terraform_data.two", "module.app"]);
    workspace.write_only(&[("fix.diff", diff + "\n")]);
    workspace.shell("git apply -p0 --unidiff-zero fix.diff");
    assert_eq!(workspace.plan("").causes, []);
}
