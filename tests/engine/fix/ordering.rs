//! Deferred reads: the data source stops waiting, and the resources do not.

use super::{NOTHING, formatted, literal};
use crate::terraform::Workspace;

const NETWORK: &str = "R network {input = \"<old|new>\"}\n";
const BUCKET: &str = "R bucket {force = D.account.outputs.value}\n";

#[test]
fn a_modules_depends_on_becomes_a_variable_through_nested_and_shared_modules() {
    let main = "module \"blue\" {;source = \"./pool\";release = \"<1|2>\";}\n\
        module \"green\" {;source = \"./pool\";release = \"<1|2>\";depends_on = [module.blue] # Never both.;}";
    let pool = "variable \"release\" {}\nmodule \"store\" { source = \"../store\" }\n\
        resource \"terraform_data\" \"nodes\" { input = var.release }\nresource \"terraform_data\" \"empty\" {}\nD other {}";
    let store = format!(
        "D account {{}}\n{BUCKET}R policy {{force = R.bucket.id;depends_on = [;R.bucket;]}}"
    );
    let workspace =
        formatted(&[("main.tf", main), ("pool/main.tf", pool), ("store/main.tf", &store)]);
    assert_eq!(workspace.fixed(), NOTHING);
    workspace.shell("terraform fmt -check -recursive");
    assert!(workspace.text("main.tf").contains("wait_for = [module.blue] # Never both."));
    for later in [
        "terraform_data.nodes",
        "module.store.terraform_data.bucket",
        "data.terraform_remote_state.other",
    ] {
        let later = format!("module.green.{later}");
        assert!(workspace.waits(&later, "module.blue.terraform_data.nodes"), "{later}");
    }
}

#[test]
fn a_data_sources_depends_on_moves_to_its_users() {
    let main = format!(
        "{NETWORK}D account {{;# Why it waits.;depends_on = [;R.network, # The VPC.;]}}\nlocals {{ id = D.account.outputs.value }}\n\
         R bucket {{force = local.id}}\noutput \"id\" {{ value = local.id }}"
    );
    let workspace = formatted(&[("main.tf", &main)]);
    assert_eq!(workspace.fixed(), NOTHING);
    workspace.shell("terraform fmt -check");
    assert!(workspace.waits("terraform_data.bucket", "terraform_data.network"));
    assert!(
        ["# Why it waits.", "# The VPC."].iter().all(|it| workspace.text("main.tf").contains(it))
    );
}

#[test]
fn every_place_that_defers_a_read_is_fixed_at_once() {
    let main = format!("{NETWORK}module \"app\" {{;source = \"./app\";depends_on = [R.network];}}");
    let app = format!(
        "R role {{input = \"<a|b>\"}}\nR key {{input = \"<a|b>\"}}\n\
         D account {{defaults = {{ role = \"r-${{R.role.id}}\" }};depends_on = [R.key]}}\n{BUCKET}"
    );
    let workspace = formatted(&[("main.tf", &main), ("app/main.tf", &app)]);
    assert_eq!(workspace.fixed(), NOTHING);
    workspace.shell("terraform fmt -check -recursive");
    for earlier in [
        "terraform_data.network",
        "module.app.terraform_data.key",
        "module.app.terraform_data.role",
    ] {
        assert!(workspace.waits("module.app.terraform_data.bucket", earlier), "{earlier}");
    }
}

fn calling_a_download(module: &str, input: &str) -> [Workspace; 2] {
    let (repository, source) =
        Workspace::publish(&[&format!("variable \"name\" {{}}\nD account {{}}\n{module}")]);
    let main = format!(
        "{NETWORK}module \"app\" {{;source = \"{source}\";name = {input};depends_on = [R.network];}}"
    );
    [formatted(&[("main.tf", &main)]), repository]
}

#[test]
fn a_downloaded_module_keeps_its_ordering_through_an_input() {
    let module = "R bucket {force = \"${var.name}-${D.account.outputs.value}\"}";
    for (input, result) in [
        ("R.network.id", "= terraform_data.network.id\n}"),
        ("\"logs\"", "= element([\"logs\", terraform_data.network], 0)\n}"),
    ] {
        let [workspace, _repository] = calling_a_download(module, input);
        let downloaded = workspace.text(".terraform/modules/app/main.tf");
        assert_eq!(workspace.fixed(), NOTHING);
        workspace.shell("terraform fmt -check");
        assert!(workspace.text("main.tf").contains(result), "{}", workspace.text("main.tf"));
        assert!(workspace.waits("module.app.terraform_data.bucket", "terraform_data.network"));
        assert_eq!(workspace.text(".terraform/modules/app/main.tf"), downloaded);
    }
}

#[test]
fn an_ordering_that_would_be_lost_is_only_offered() {
    let [workspace, _repository] = calling_a_download(BUCKET, "\"unused\"");
    let remedy = workspace.review_with_base().causes.remove(0).remedies.remove(0);
    assert!(!remedy.automatic && !remedy.patch.is_empty());
    assert!(
        remedy.summary.contains("without waiting") && remedy.summary.contains("new environment")
    );
    let before = workspace.files();
    assert!(workspace.fix(&[]).stdout.contains("Still destroyed"));
    assert_eq!(workspace.files(), before);
}

#[test]
fn an_edit_that_hides_behind_the_read_gets_no_patch() {
    let main = format!(
        "{NETWORK}D account {{depends_on = [R.network]}}\nR bucket {{force = \"<a|b>-${{D.account.outputs.value}}\"}}"
    );
    let remedies = formatted(&[("main.tf", &main)]).review_with_base().causes.remove(0).remedies;
    assert!(remedies.iter().all(|remedy| !remedy.automatic));
}

#[test]
fn json_configuration_is_edited_too() {
    let main = r#"{
  "resource": {"terraform_data": {"network": {"input": "EDIT"}}},
  "module": {
    "app": {
      "source": "./app",
      "depends_on": ["terraform_data.network"]
    }
  }
}"#;
    let app = r#"{"data": {"terraform_remote_state": {"a": {"backend": "local", "config": {"path": "lookup.tfstate"}}}},
"resource": [{"terraform_data": {"empty": {}, "bucket": {"triggers_replace": "${data.terraform_remote_state.a.outputs[\"value\"]}"}}}]}"#;
    let workspace = literal(&[("main.tf.json", main), ("app/main.tf.json", app)], ["old", "new"]);
    assert_eq!(workspace.fixed(), NOTHING);
    assert!(workspace.waits("module.app.terraform_data.empty", "terraform_data.network"));
}

#[test]
fn line_ends_a_byte_order_mark_and_a_missing_last_line_feed_are_kept() {
    let text = "\u{feff}resource \"terraform_data\" \"network\" { input = \"EDIT\" }\r\n\
        data \"terraform_remote_state\" \"a\" {\r\n\tbackend = \"local\"\r\n\tconfig = { path = \"lookup.tfstate\" }\r\n\tdepends_on = [terraform_data.network]\r\n}\r\n\
        resource \"terraform_data\" \"bucket\" {\r\n\ttriggers_replace = data.terraform_remote_state.a.outputs.value\r\n\tinput = <<-EOT\r\n\t\t} # \"\r\n\tEOT\r\n}";
    let workspace = literal(&[("main.tf", text)], ["old", "new"]);
    assert_eq!(workspace.fixed(), NOTHING);
    let wait = "\tdepends_on = [terraform_data.network]\r\n";
    let expected = text
        .replace("EDIT", "new")
        .replace(wait, "")
        .replace("EOT\r\n}", &format!("EOT\r\n\r\n{wait}}}"));
    assert_eq!(workspace.text("main.tf"), expected);
}

#[test]
fn a_search_that_stops_early_says_so_and_goes_on_with_the_next_plan() {
    let call = |at| format!("module \"m{at}\" {{; source = \"./m\"; depends_on = [R.role]; }}\n");
    // Each trial pays for parsing the file, so a long one soon uses up the steps.
    let padding = format!("# {}\n", "x".repeat(500_000));
    let main =
        format!("{padding}R role {{ input = <1|2> }}\n{}", String::from_iter((0..5).map(call)));
    let module = "D region { }\nR queue { force = D.region.outputs }";
    let workspace = Workspace::pull_request(&[("main.tf", &main), ("m/main.tf", module)]);
    let first = workspace.fix(&[]).stdout;
    assert!(first.contains("Still destroyed") && first.contains("goes on with the rest"));
    workspace.save_plan("");
    let second = workspace.fix(&[]).stdout;
    assert!(second.contains("should become 0") && !second.contains("Still destroyed"), "{second}");
}

#[test]
fn many_calls_with_one_depends_on_get_one_fix() {
    let call = |at| format!("module \"m{at}\" {{;source = \"./m\";depends_on = [R.network];}}\n");
    let main = format!("{NETWORK}{}", String::from_iter((0..12).map(call)));
    let workspace =
        formatted(&[("main.tf", &main), ("m/main.tf", &format!("D account {{}}\n{BUCKET}"))]);
    assert_eq!(workspace.review_with_base().causes[0].remedies[0].spares.len(), 12);
    assert_eq!(workspace.fixed(), NOTHING);
    assert!(workspace.waits("module.m11.terraform_data.bucket", "terraform_data.network"));
}
