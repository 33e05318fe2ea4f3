//! Random stacks with planted causes, committed to git and planned by real Terraform.
//!
//! `PLANCAUSE_SEEDS=0..300` runs other seeds. `PLANCAUSE_STACKS=FOLDER` keeps the planned stacks
//! there, to look at and to review again without Terraform.

mod carry;
mod commits;
mod plant;
mod stack;

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;
use std::path::Path;
use std::sync::Mutex;

use plancause::review::Confidence;

use self::commits::Commits;
use crate::expected::Expected;
use crate::support::{check_all, review_after_redact, review_in};
use crate::terraform::{WITH_BASE, Workspace};

const MIN_PROVEN_PERCENT: usize = 90;
const MIN_EXACT_FROM_JSON_PERCENT: usize = 60;

const PROVEN: &str = "causes proven with the base";
const EXACT_FROM_JSON: &str = "stacks exactly right from JSON alone";

const WAYS: [(&str, &[&str]); 4] = [
    ("with the base", WITH_BASE),
    ("from the saved plan", &["plan.json", "--source", "tfplan"]),
    ("from the folder", &["plan.json", "--source", "."]),
    ("from JSON alone", &["plan.json"]),
];

#[test]
fn planted_causes_are_found() {
    let mut temporary = tempfile::tempdir().unwrap();
    let kept = std::env::var_os("PLANCAUSE_STACKS").map(|path| std::path::absolute(path).unwrap());
    // A failure leaves the stacks to look at.
    temporary.disable_cleanup(kept.is_none());
    let folder = kept.unwrap_or_else(|| temporary.path().into());
    std::fs::create_dir_all(&folder).unwrap();

    let (seeds, figures) = (Vec::from_iter(seeds()), Figures::default());
    check_all(&seeds, |&seed| {
        let (commits, expected) = plant::random_stack(seed).finish();
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(&commits);
        let stack = folder.join(format!("{seed}-{hash:x}"));
        if !stack.exists() {
            plan(&commits, &stack);
        }
        let faults = judge(&stack, &expected, &figures);
        faults.iter().map(|fault| format!("{} {fault}", stack.display())).collect()
    });
    // A few seeds say nothing about a share.
    if seeds.len() >= plant::PLANTS.len() {
        assert!(figures.percent(PROVEN) >= MIN_PROVEN_PERCENT);
        assert!(figures.percent(EXACT_FROM_JSON) >= MIN_EXACT_FROM_JSON_PERCENT);
    }
    temporary.disable_cleanup(false);
}

/// By default, one for each plant.
fn seeds() -> Range<u64> {
    let Ok(seeds) = std::env::var("PLANCAUSE_SEEDS") else { return 0..plant::PLANTS.len() as u64 };
    let (first, end) = seeds.split_once("..").expect("PLANCAUSE_SEEDS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

fn plan(commits: &Commits, destination: &Path) {
    let workspace = Workspace::with_remote_states();
    workspace.write(&commits.applied);
    workspace.shell(&format!("terraform apply {}", commits.flags[0]));
    workspace.write_only(&commits.base);
    workspace.commit();
    workspace.write(&commits.head);
    workspace.commit();
    workspace.set_remote_state("image.tfstate", "image-0002");
    workspace.shell(&commits.commands.join("\n"));
    workspace.save_plan(&commits.flags[1]);
    workspace.shell(&format!("cp -R . '{}'", destination.display()));
}

fn judge(stack: &Path, expected: &Expected, figures: &Figures) -> Vec<String> {
    let mut all = Vec::new();
    for (way, arguments) in WAYS {
        let (review, has_base) = (review_in(stack, arguments), arguments == WITH_BASE);
        let mut faults = expected.wrongly_proven(&review, has_base);
        figures.count(format!("stacks wrongly proven {way}"), !faults.is_empty());
        let is_exact = if has_base {
            for cause in &review.causes {
                figures.count(PROVEN.into(), cause.confidence == Confidence::Proven);
            }
            faults.extend(expected.wrong_with_base(&review));
            if review_after_redact(stack, arguments) != review {
                faults.push("the redacted plan has another review".into());
            }
            faults.is_empty()
        } else {
            expected.wrong_causes(&review).is_empty()
        };
        figures.count(format!("stacks exactly right {way}"), is_exact);
        all.extend(faults.iter().map(|fault| format!("{way}: {fault}")));
    }
    all
}

/// For each name, how many of how many.
#[derive(Default)]
struct Figures(Mutex<BTreeMap<String, (usize, usize)>>);

impl Figures {
    fn count(&self, name: String, is_so: bool) {
        let mut figures = self.0.lock().unwrap();
        let (part, whole) = figures.entry(name).or_default();
        *part += usize::from(is_so);
        *whole += 1;
    }

    fn percent(&self, name: &str) -> usize {
        let (part, whole) = self.0.lock().unwrap()[name];
        part * 100 / whole
    }
}

/// They are printed however the test ends.
impl Drop for Figures {
    fn drop(&mut self) {
        for (name, (part, whole)) in self.0.get_mut().unwrap() {
            println!("{name}: {part} of {whole}");
        }
    }
}
