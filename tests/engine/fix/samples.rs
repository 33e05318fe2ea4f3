//! Follows every remedy of every sample that needs no cloud, and plans again.

use std::collections::BTreeSet;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use plancause::review::{Cause, CauseKind, Hunk, Language, Remedy};
use serde_json::{Value, json};

use crate::samples::{ROOT_MODULE, Sample, all_samples};
use crate::support::{check_all, printed_in, read_json, review_in};
use crate::terraform::{WITH_BASE, Workspace, init_command};

const LOCAL_PROVIDERS: [&str; 5] = ["terraform", "local", "null", "random", "time"];

fn needs_no_cloud(sample: &Sample) -> bool {
    let is_local = |change: &Value| {
        LOCAL_PROVIDERS.contains(&change["type"].as_str().unwrap().split('_').next().unwrap())
    };
    sample.expected.failure.is_none()
        && !sample.expected.causes.is_empty()
        && read_json(&sample.folder.join("plan.json"))["resource_changes"]
            .as_array()
            .unwrap()
            .iter()
            .all(is_local)
}

/// A sample's head, with the state, the variables and the other states that it was planned with.
struct Stack {
    repository: Workspace,
    flags: String,
}

impl Stack {
    fn of(sample: &Sample) -> Self {
        let (repository, plan) = (sample.repository(), read_json(&sample.folder.join("plan.json")));
        let root = repository.path().join(ROOT_MODULE);
        let mut saved =
            zip::ZipArchive::new(fs::File::open(sample.folder.join("tfplan")).unwrap()).unwrap();
        let mut state = |name: &str| {
            let mut text = String::new();
            saved.by_name(name).ok()?.read_to_string(&mut text).unwrap();
            Some(text)
        };
        let states = Vec::from_iter(["tfstate-prev", "tfstate"].into_iter().filter_map(&mut state));
        // Without its host, a provider that OpenTofu installed is also Terraform's.
        let host =
            states[0].split_once("/hashicorp/").and_then(|(start, _)| start.rsplit('"').next());
        let state =
            states[0].replace(&format!("{}/hashicorp/", host.unwrap_or("none")), "hashicorp/");
        fs::write(root.join("terraform.tfstate"), state).unwrap();
        let states =
            Vec::from_iter(states.iter().map(|it| serde_json::from_str::<Value>(it).unwrap()));
        let resources = states.iter().flat_map(|state| state["resources"].as_array().unwrap());
        for read in resources
            .filter(|it| it["type"] == "terraform_remote_state")
            .flat_map(|it| it["instances"].as_array().unwrap())
        {
            let (path, outputs) =
                (&read["attributes"]["config"]["value"]["path"], &read["attributes"]["outputs"]);
            let output = |(name, value): (&String, &Value)| {
                (name.clone(), json!({"value": value, "type": outputs["type"][1][name]}))
            };
            let outputs: serde_json::Map<_, _> =
                outputs["value"].as_object().unwrap().iter().map(output).collect();
            let state = json!({"version": 4, "serial": 1, "lineage": "test", "outputs": outputs});
            fs::write(root.join(path.as_str().unwrap()), state.to_string()).unwrap();
        }
        let variables = plan["variables"].as_object().into_iter().flatten();
        let variables: serde_json::Map<_, _> =
            variables.map(|(name, it)| (name.clone(), it["value"].clone())).collect();
        fs::write(
            repository.path().join("planned.tfvars.json"),
            Value::from(variables).to_string(),
        )
        .unwrap();
        let changes = plan["resource_changes"].as_array().unwrap().iter();
        let requested = changes.filter(|it| it["action_reason"] == "replace_by_request");
        let flags: String = requested
            .map(|it| format!(" -replace='{}'", it["address"].as_str().unwrap()))
            .collect();
        let stack =
            Self { repository, flags: format!("-var-file=../../planned.tfvars.json{flags}") };
        stack.shell(&init_command());
        stack
    }

    fn shell(&self, script: &str) {
        let variables = "-var-file=../../planned.tfvars.json";
        self.repository.shell(&format!("cd {ROOT_MODULE}\nexport TF_CLI_ARGS_apply='-auto-approve {variables}' TF_CLI_ARGS_plan={variables}\n{script}"));
    }

    fn reset(&self) {
        self.repository.shell(&format!("rm -rf {ROOT_MODULE}; cp -R pristine {ROOT_MODULE}"));
    }

    fn root(&self) -> PathBuf {
        self.repository.path().join(ROOT_MODULE)
    }

    fn plan(&self) -> Planned {
        self.shell(&format!(
            "terraform plan -out=tfplan {}\nterraform show -json tfplan >plan.json",
            self.flags
        ));
        Planned::of(&read_json(&self.root().join("plan.json")))
    }

    fn follow(&self, remedy: &Remedy) {
        let root = self.root();
        match (remedy.language.unwrap(), remedy.code.as_deref().unwrap()) {
            (Language::Diff, _) => remedy.patch.iter().rev().for_each(|hunk| apply(&root, hunk)),
            (Language::Hcl, code) => fs::write(root.join("pasted.tf"), code).unwrap(),
            (Language::Shell, code) => self.shell(code),
        }
    }
}

/// By its lines alone, as a suggestion in a pull request is.
fn apply(root: &Path, hunk: &Hunk) {
    let text = fs::read_to_string(root.join(&hunk.file)).unwrap_or_default();
    let mut lines = Vec::from_iter(text.lines());
    let old = Vec::from_iter(
        lines.splice(hunk.first_line as usize - 1..hunk.last_line as usize, hunk.text.lines()),
    );
    assert_eq!(old, Vec::from_iter(hunk.old_text.lines()));
    fs::write(root.join(&hunk.file), lines.join("\n") + "\n").unwrap();
}

/// How many of a cause's destroys a remedy ends, also where it does not name them.
fn promised(cause: &Cause, remedy: &Remedy) -> usize {
    match (remedy.spares.len(), cause.kind) {
        (0, CauseKind::IndexShift) => cause.remedies[0].spares.len(),
        (0, _) => cause.members.len(),
        (named, _) => named,
    }
}

/// What Terraform plans. An object is known by its address in the state.
#[derive(Debug, Default)]
struct Planned {
    destroyed: BTreeSet<String>,
    /// Those too, and what is updated or forgotten.
    changed: BTreeSet<String>,
    created: usize,
}

impl Planned {
    fn of(plan: &Value) -> Self {
        let mut planned = Self::default();
        for entry in plan["resource_changes"].as_array().into_iter().flatten() {
            let has = |action: &str| {
                entry["change"]["actions"].as_array().unwrap().contains(&action.into())
            };
            let address = entry.get("previous_address").unwrap_or(&entry["address"]);
            let deposed = entry["deposed"].as_str().unwrap_or_default();
            let address = format!("{}{deposed}", address.as_str().unwrap());
            planned.created += usize::from(has("create"));
            planned.destroyed.extend(has("delete").then(|| address.clone()));
            planned
                .changed
                .extend(["delete", "update", "forget"].into_iter().any(has).then_some(address));
        }
        planned
    }
}

#[test]
fn every_remedy_of_every_sample_without_a_cloud_keeps_its_promise() {
    let (mut samples, followed, fixed) = (all_samples(), AtomicUsize::new(0), AtomicUsize::new(0));
    samples.retain(needs_no_cloud);
    check_all(&samples, |sample| {
        let (stack, mut faults) = (Stack::of(sample), Vec::new());
        let (before, review) = (stack.plan(), review_in(&stack.root(), WITH_BASE));
        stack.shell("cp -R . ../../pristine");
        let members = sample.expected.causes.iter().map(|cause| cause.answer.members.len());
        assert_eq!(before.destroyed.len(), members.sum::<usize>(), "the stack is not the sample's");
        let mut judge = |what: &str, spares: &[String], spared: usize, parks: bool| {
            let after = stack.plan();
            let is_kept = spares.iter().all(|it| !after.destroyed.contains(it))
                && after.destroyed.len() + spared <= before.destroyed.len()
                && after.created <= before.created
                && (parks
                    || after.destroyed.is_subset(&before.destroyed)
                        && after.changed.is_subset(&before.changed));
            faults.extend((!is_kept).then(|| format!("{what}: {before:?} becomes {after:?}")));
            stack.reset();
        };
        for cause in &review.causes {
            for remedy in cause.remedies.iter().filter(|remedy| remedy.code.is_some()) {
                stack.follow(remedy);
                // `state mv` parks what leaves a list at a new index.
                let parks =
                    remedy.language == Some(Language::Shell) && cause.kind == CauseKind::IndexShift;
                judge(&remedy.summary, &remedy.spares, promised(cause, remedy), parks);
                followed.fetch_add(1, Ordering::Relaxed);
            }
        }
        let remedies = review.causes.iter().flat_map(|cause| &cause.remedies);
        let spares = remedies.filter(|it| it.automatic).flat_map(|it| it.spares.clone());
        let spares = Vec::from_iter(spares.collect::<BTreeSet<_>>());
        if !spares.is_empty() {
            printed_in(&stack.root(), &["fix"], WITH_BASE);
            judge("plancause fix", &spares, spares.len(), false);
            fixed.fetch_add(1, Ordering::Relaxed);
        }
        faults
    });
    println!("{followed:?} remedies of {} samples, and `fix` on {fixed:?}", samples.len());
    assert!(samples.len() >= 40 && followed.into_inner() >= 50 && fixed.into_inner() >= 10);
}

#[test]
fn fix_hands_objects_over_to_their_successor_types() {
    let samples = all_samples();
    let sample = samples.iter().find(|it| it.name == "k8s-namespace-moves-to-v1").unwrap();
    let (repository, path) = (sample.repository(), |name| sample.folder.join(name));
    let (root, [plan, saved]) =
        (repository.path().join(ROOT_MODULE), ["plan.json", "tfplan"].map(path));
    let input = [plan.to_str().unwrap(), "--source", saved.to_str().unwrap(), "--dir", "."];
    assert!(printed_in(&root, &["fix"], &input).contains("1 destroy should become 0"));
    assert_eq!(
        fs::read_to_string(root.join("moved.tf")).unwrap(),
        "removed {\n  from = kubernetes_namespace.shop\n  lifecycle {\n    destroy = false\n  }\n}\n\n\
         import {\n  to = kubernetes_namespace_v1.shop\n  id = \"shop\"\n}\n"
    );
    assert!(printed_in(&root, &["fix"], &input).contains("already there"));
}
