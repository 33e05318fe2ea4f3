//! Real plans whose causes and guilty lines are known by construction.

use std::fmt;
use std::path::{Path, PathBuf};

use plancause::review::{Confidence, Review};

use crate::expected::Expected;
use crate::support::{check_all, plancause, read_json, review_in, sorted};
use crate::terraform::Workspace;

/// Where the root module is in a sample's repository.
pub const ROOT_MODULE: &str = "stacks/main";

pub struct Sample {
    pub name: String,
    pub folder: PathBuf,
    pub expected: Expected,
}

impl fmt::Debug for Sample {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.name)
    }
}

/// The samples in one folder of `samples/`.
pub fn samples(set: &str) -> Vec<Sample> {
    samples_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("samples").join(set))
}

pub fn samples_in(set: &Path) -> Vec<Sample> {
    let mut folders = sorted(set.read_dir().unwrap().map(|entry| entry.unwrap().path()));
    folders.retain(|folder| folder.join("expected.json").exists());
    let sample = |folder: PathBuf| Sample {
        name: folder.file_name().unwrap().to_string_lossy().into(),
        expected: serde_json::from_value(read_json(&folder.join("expected.json"))).unwrap(),
        folder,
    };
    folders.into_iter().map(sample).collect()
}

pub fn all_samples() -> Vec<Sample> {
    ["cases", "edit-cases", "damage-cases"].into_iter().flat_map(samples).collect()
}

impl Sample {
    fn has_base(&self) -> bool {
        self.folder.join("before").exists()
    }

    fn has_plan(&self) -> bool {
        self.folder.join("plan.json").exists()
    }

    /// A repository whose last two commits are the base and the head.
    pub fn repository(&self) -> Workspace {
        let repository = Workspace::empty();
        for side in
            ["before", "after"].map(|it| self.folder.join(it)).iter().filter(|it| it.exists())
        {
            let side = side.display();
            repository.shell(&format!("rm -rf stacks; mkdir stacks; cp -R '{side}' {ROOT_MODULE}"));
            repository.commit();
        }
        repository
    }

    /// What each command prints for the saved plan or else the folder, with the base where there is one.
    pub fn printed<const N: usize>(&self, commands: [&str; N]) -> [String; N] {
        let repository = self.repository();
        let path = |name| self.folder.join(name).to_string_lossy().into_owned();
        let [plan, source] = match self.has_plan() {
            true if self.folder.join("tfplan").exists() => ["plan.json", "tfplan"].map(path),
            true => [path("plan.json"), ".".into()],
            false => [path("log.jsonl"), ".".into()],
        };
        let base = if self.has_base() { "HEAD~1" } else { "none" };
        commands.map(|command| {
            let arguments = command.split(' ').chain([&plan, "--source", &source, "--base", base]);
            let run = plancause(&repository.path().join(ROOT_MODULE), arguments, b"");
            assert_eq!(run.stderr, "");
            run.stdout
        })
    }

    /// The review from each input but the base, and that input's name.
    fn reviews_without_base(&self) -> [(&'static str, Review); 3] {
        let ways: [(_, &[&str]); 3] = [
            ("from the saved plan", &["plan.json", "--source", "tfplan"]),
            ("from the folder", &["plan.json", "--source", "after"]),
            ("from JSON alone", &["plan.json"]),
        ];
        ways.map(|(way, arguments)| (way, review_in(&self.folder, arguments)))
    }
}

#[test]
fn every_case_gets_its_causes_and_moves_without_the_base() {
    let mut samples = samples("cases");
    samples.retain(Sample::has_plan);
    check_all(&samples, |sample| {
        let mut all = Vec::new();
        for (way, review) in sample.reviews_without_base() {
            let mut faults = sample.expected.wrongly_proven(&review, false);
            if way != "from JSON alone" || !sample.expected.needs_source {
                faults.extend(sample.expected.wrong_causes(&review));
            }
            faults.extend(review.notes.into_iter().filter(|note| note.contains("was not used")));
            all.extend(faults.iter().map(|fault| format!("{way}: {fault}")));
        }
        all
    });
}

#[test]
fn without_the_base_no_edit_is_proven_wrongly() {
    check_all(&samples("edit-cases"), |sample| {
        let faults = |(way, review)| {
            let faults = sample.expected.wrongly_proven(&review, false);
            faults.into_iter().map(move |fault| format!("{way}: {fault}"))
        };
        sample.reviews_without_base().into_iter().flat_map(faults).collect()
    });
}

#[test]
fn with_the_base_every_cause_has_its_guilty_lines() {
    let mut samples = all_samples();
    samples.retain(|sample| sample.has_base() && sample.expected.failure.is_none());
    assert!(samples.len() > 100);
    let confidences = std::sync::Mutex::new(Vec::new());
    check_all(&samples, |sample| {
        let [json] = sample.printed(["review --format json"]);
        let review: Review = serde_json::from_str(&json).unwrap();
        confidences.lock().unwrap().extend(review.causes.iter().map(|cause| cause.confidence));
        let shown = sample.expected.secrets.iter().filter(|secret| json.contains(&secret[..12]));
        let shown = shown.map(|secret| format!("shows {secret}"));
        sample.expected.wrong_with_base(&review).into_iter().chain(shown).collect()
    });
    let confidences = confidences.into_inner().unwrap();
    let proven = confidences.iter().filter(|it| **it == Confidence::Proven).count();
    assert!(proven * 10 >= confidences.len() * 9, "{proven} of {} are proven", confidences.len());
}
