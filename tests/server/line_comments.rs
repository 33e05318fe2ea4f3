//! The comments on guilty lines, from real plans with their saved plan and base.

use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::fake_github::{Pull, ReviewComment, Texts, Trouble};
use crate::harness::{World, cascade, harmless, plancause, sha};

/// Lines 3 and 12 are guilty, and the fix edits lines 12 and 24.
const DEFERRED: &str = "depends-on-added-to-zone-lookup";
const MAIN: &str = "stack/main.tf";

struct Sample {
    plan: Vec<u8>,
    pull: Pull,
}

impl Sample {
    /// The root module is in `stack`, and the pull request changes these files of it.
    fn new(name: &str, files: &[&str]) -> Self {
        let case = Path::new(env!("CARGO_MANIFEST_DIR")).join("samples/edit-cases").join(name);
        let checkout = tempfile::tempdir().unwrap();
        let script = r#"git init -q && for side in before after; do
            rm -rf stack && cp -R "$0/$side" stack && git add -A &&
            git -c user.name=test -c user.email=test@example.com commit -qm $side; done"#;
        let mut shell = Command::new("sh");
        assert!(
            shell
                .args(["-ec", script])
                .arg(&case)
                .current_dir(&checkout)
                .status()
                .unwrap()
                .success()
        );
        let mut redact = plancause();
        redact.arg("redact").arg(case.join("plan.json")).arg("--source").arg(case.join("tfplan"));
        let output = redact.args(["--base", "HEAD~1"]).current_dir(checkout.path().join("stack"));
        let output = output.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let mut pull = Pull::new(1, &sha(1), &[]);
        for file in files {
            let read =
                |side| std::fs::read_to_string(case.join(side).join(file)).unwrap_or_default();
            let texts = Texts { merge_base: read("before"), head: read("after"), base: None };
            pull.files.push(format!("stack/{file}"));
            pull.texts.insert(format!("stack/{file}"), texts);
        }
        Self { plan: output.stdout, pull }
    }

    fn deferred() -> Self {
        Self::new(DEFERRED, &["main.tf"])
    }

    fn main(&mut self) -> &mut Texts {
        self.pull.texts.get_mut(MAIN).unwrap()
    }

    async fn open(&self, world: &World) -> Vec<ReviewComment> {
        world.open_pull(self.pull.clone()).await;
        self.upload(world, 1, "stack").await
    }

    async fn upload(&self, world: &World, commit: u32, workspace: &str) -> Vec<ReviewComment> {
        world.upload(&sha(commit), &format!("pr=1&workspace={workspace}"), self.plan.clone()).await;
        ours(world).await
    }
}

async fn ours(world: &World) -> Vec<ReviewComment> {
    world.settle().await;
    world.github.state().repo().review_comments.iter().filter(|it| it.is_ours()).cloned().collect()
}

/// Each one's first line, or 0 for a whole file.
fn lines(comments: &[ReviewComment]) -> Vec<usize> {
    comments.iter().map(|it| it.lines.as_ref().map_or(0, |lines| *lines.start())).collect()
}

fn ids(comments: &[ReviewComment]) -> Vec<i64> {
    comments.iter().map(|it| it.id).collect()
}

async fn push(world: &World, commit: u32, text: &str) -> Vec<ReviewComment> {
    world.github.state().repo().push_text(1, &sha(commit), MAIN, text);
    world.announce(1, "synchronize", "author").await;
    ours(world).await
}

#[tokio::test]
async fn each_guilty_line_has_one_across_workspaces_and_lost_replies() {
    let (world, sample) = (World::new().await, Sample::deferred());
    world.github.trouble("POST", "/pulls/1/comments", Trouble::LostReply);
    let first = sample.open(&world).await;
    assert_eq!(lines(&first), [3, 12]);
    let patch = "```diff\n--- stack/main.tf\n+++ stack/main.tf\n";
    assert!(first[0].body.contains(patch), "line 24 is outside the diff: {}", first[0].body);
    assert!(first.iter().all(|it| !it.body.contains("```suggestion")));

    let copy = ReviewComment { id: 9001, ..first[0].clone() };
    let pasted = ReviewComment { id: 9002, login: "stranger".into(), ..copy.clone() };
    world.github.state().repo().review_comments.extend([copy, pasted]);
    let second = sample.upload(&world, 1, "stack@eu").await;
    assert_eq!(ids(&second), ids(&first));
    assert!(second[0].body.contains("In `stack` and `stack@eu`."), "{}", second[0].body);
    assert_eq!(world.github.state().repo().review_comments.len(), 3);
}

#[tokio::test]
async fn committing_the_suggestions_makes_the_planned_fix() {
    let (world, mut sample) = (World::new().await, Sample::deferred());
    // The pull request also drops a last line, which brings the end of the file into the diff.
    let head = sample.main().head.clone();
    sample.main().merge_base += "# The end.\n";
    let comments = sample.open(&world).await;
    assert_eq!(lines(&comments), [3, 12, 24]);

    let mut fixed = Vec::from_iter(head.split_inclusive('\n'));
    for comment in comments[1..].iter().rev() {
        assert!(comment.body.contains("of 2, and they work only together"), "{}", comment.body);
        let text = comment.body.split_once("```suggestion\n").unwrap().1;
        let lines = comment.lines.clone().unwrap();
        fixed.splice(lines.start() - 1..*lines.end(), text.split("```").next());
    }
    let depends_on = "  depends_on = [terraform_data.delegation]\n";
    let without = head.replace(depends_on, "");
    assert_eq!(
        fixed.concat(),
        format!("{}\n{depends_on}}}\n", without.strip_suffix("}\n").unwrap())
    );

    // What the base branch does after the plan does not move them.
    let moved = format!("# New.\n{}", sample.main().merge_base);
    world.github.state().repo().pull(1).texts.get_mut(MAIN).unwrap().base = Some(moved);
    world.announce(1, "edited", "author").await;
    assert_eq!(ids(&ours(&world).await), ids(&comments));
}

#[tokio::test]
async fn a_plan_of_the_merge_commit_marks_no_line_that_the_base_has_moved() {
    let (world, mut sample) = (World::new().await, Sample::deferred());
    // The plan has a first line that only the base branch has, so its lines are off by one.
    let main = sample.main();
    main.merge_base += "# The end.\n";
    main.base = Some(main.merge_base.clone());
    for text in [&mut main.merge_base, &mut main.head] {
        *text = text.split_once('\n').unwrap().1.into();
    }
    let comments = sample.open(&world).await;
    assert_eq!(lines(&comments), [0]);
    assert!(comments[0].body.contains("```diff") && !comments[0].body.contains("```suggestion"));
}

#[tokio::test]
async fn they_follow_pushes_and_go_with_their_cause() {
    let (world, mut sample) = (World::new().await, Sample::deferred());
    let first = sample.open(&world).await;
    let edited = sample.main().head.replace("ns3", "ns4");

    let waiting = push(&world, 2, &edited).await;
    assert_eq!(ids(&waiting), ids(&first), "no plan has come yet");
    assert!(waiting[0].is_outdated);
    let second = sample.upload(&world, 2, "stack").await;
    assert_eq!((lines(&second), second[0].id), (vec![12, 3], first[1].id));
    assert!(second.iter().all(|it| !it.is_outdated));

    world.github.state().reply_as("author", &second[0], "Is that so?");
    push(&world, 3, &(edited + "# Fixed.\n")).await;
    world.upload(&sha(3), "pr=1&workspace=other", harmless()).await;
    assert_eq!(ids(&ours(&world).await), ids(&second), "their own workspace has no plan yet");
    world.upload(&sha(3), "pr=1&workspace=stack", harmless()).await;
    let left = ours(&world).await;
    assert_eq!(ids(&left), [second[0].id]);
    assert!(left[0].body.contains("no longer applies") && !left[0].body.contains("depends_on"));
}

#[tokio::test]
async fn a_removed_line_has_its_comment_on_the_left() {
    let sample = Sample::new("tfvars-list-item-removed-with-crlf", &["terraform.tfvars"]);
    let comments = sample.open(&World::new().await).await;
    assert_eq!((lines(&comments), &*comments[0].side), (vec![5], "LEFT"));
}

#[tokio::test]
async fn the_policy_switches_them_off() {
    let (world, sample) = (World::new().await, Sample::deferred());
    assert_eq!(sample.open(&world).await.len(), 2);
    world.github.state().repo().policy = Some("[comments]\non_lines = false".into());
    let commits = json!([{ "modified": [".plancause.toml"] }]);
    world.github.deliver("push", json!({ "ref": "refs/heads/main", "commits": commits })).await;
    assert_eq!(ours(&world).await.len(), 0);
}

#[tokio::test]
async fn a_refusal_holds_up_neither_the_check_nor_the_main_comment() {
    let (world, sample) = (World::new().await, Sample::deferred());
    world.github.state().forbidden = Some("/pulls/1/comments");
    world.open_pull(sample.pull.clone()).await;
    world.upload(&sha(1), "pr=1&workspace=stack&expect=stack", sample.plan.clone()).await;
    crate::harness::eventually("all but the line comments", async || {
        let has_failed = world.database.count("jobs WHERE last_error IS NOT NULL").await == 1;
        let mut state = world.github.state();
        let has_passed = state.repo().has_ever_passed(&sha(1));
        (has_failed && has_passed && state.repo().own_comments(1).len() == 1).then_some(())
    })
    .await;
    world.github.state().forbidden = None;
    assert_eq!(lines(&ours(&world).await), [3, 12]);
}

#[tokio::test]
async fn a_pull_request_without_guilty_lines_costs_no_call() {
    let world = World::new().await;
    world.open(1, &["main.tf"]).await;
    world.upload(&sha(1), "pr=1", cascade()).await;
    world.comment(1).await;
    for route in ["/pulls/1/comments", "/compare/"] {
        assert_eq!(world.github.state().times_of("", route).len(), 0);
    }
}
