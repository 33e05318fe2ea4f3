//! The pages in Chromium, through the scripts in `tests/browser`. They need `npm ci` first.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;

use crate::harness::{
    Answer, CASCADE, REPO, World, cascade, case_file, cases, deleting, eventually, failed,
    plancause, run_script, sha,
};

/// Off the async thread, where the fake GitHub must keep answering.
async fn output_of(mut command: Command) -> Output {
    tokio::task::spawn_blocking(move || command.output().unwrap()).await.unwrap()
}

fn gate(world: &World, plan: &Path) -> Command {
    let mut command = plancause();
    command.arg("gate").arg(plan).args(["--repo", REPO, "--sha", &sha(100), "--workspace", "prod"]);
    command.envs([("PLANCAUSE_URL", &world.server.url), ("PLANCAUSE_TOKEN", &world.token)]);
    command
}

#[tokio::test]
async fn an_approval_in_the_browser_turns_the_check_green_and_opens_the_gate() {
    let world = World::new().await;
    let folder = tempfile::tempdir().unwrap();
    let (same, wider) = (folder.path().join("same.json"), folder.path().join("wider.json"));
    let [mut plan, extra] = [cascade(), deleting(&["extra"])]
        .map(|plan| serde_json::from_slice::<Value>(&plan).unwrap());
    plan["resource_changes"].as_array_mut().unwrap().push(extra["resource_changes"][0].clone());
    std::fs::write(&same, cascade()).unwrap();
    std::fs::write(&wider, plan.to_string()).unwrap();

    world.open(1, &["main.tf"]).await;
    let uploaded = world.upload(&sha(1), "pr=1&workspace=prod&expect=prod", cascade()).await;
    assert_eq!(world.conclusion(&sha(1)).await, "failure");
    assert_eq!(output_of(gate(&world, &same)).await.status.code(), Some(1));

    world.github.state().users.at_the_browser = "reviewer".into();
    run_script("approve.js", &[uploaded.json["url"].as_str().unwrap()]).await;
    assert_eq!(world.conclusion(&sha(1)).await, "success");
    let steps = world
        .database
        .texts("SELECT action FROM audit_log WHERE actor = 'reviewer' ORDER BY id")
        .await;
    assert_eq!(steps, ["reject", "revoke", "approve", "revoke", "approve"]);

    world.github.state().repo().pull(1).merged = Some((sha(100), chrono::Utc::now()));
    assert_eq!(output_of(gate(&world, &same)).await.status.code(), Some(0));
    let shut = output_of(gate(&world, &wider)).await;
    let said = String::from_utf8(shut.stdout).unwrap();
    assert_eq!(shut.status.code(), Some(1));
    assert!(said.contains("aws_s3_bucket.data") && !said.contains(&uploaded.cause()), "{said}");

    let page = said.lines().find_map(|line| line.strip_prefix(&world.server.url)).unwrap();
    let asked = world.server.log().matches("/api/v1/gates").count();
    let mut waiting = gate(&world, &wider);
    waiting.arg("--wait");
    let waiting = tokio::spawn(output_of(waiting));
    eventually("the gate to ask", async || {
        (world.server.log().matches("/api/v1/gates").count() > asked).then_some(())
    })
    .await;
    let reviewer = world.sign_in("reviewer").await;
    let mut form = reviewer.get(page).await.expect(200);
    form.text = form.text.split_off(form.text.rfind("Needs approval").unwrap());
    reviewer.decide_on(&form, "approve", "").await.expect(303);
    assert_eq!(waiting.await.unwrap().status.code(), Some(0));
}

#[tokio::test]
async fn empty_pages_and_unusual_plans_pass_inspection() {
    let world = World::new().await;
    let link = || format!("{}{}", world.server.url, world.server.link(&[]));
    run_script("look.js", &[&link(), "empty-inbox=/", &format!("empty-history=/repos/{REPO}")])
        .await;

    let keys: Vec<String> =
        (0..300).map(|number| format!("{}-{number}", "long".repeat(number % 30))).collect();
    let finding = case_file("gcp-binding-drops-members", "plan.json");
    let mut pages = Vec::new();
    for (name, plan) in [("many", deleting(&keys)), ("failed", failed()), ("finding", finding)] {
        let uploaded: Answer = world.upload(&sha(1), &format!("workspace={name}"), plan).await;
        pages.push(format!("{name}=/plans/{}", uploaded.id()));
    }
    pages.push(format!("{}/changes?q=long", pages[0].replace("many=", "changes=")));
    run_script("look.js", &[link()].iter().chain(&pages).map(String::as_str).collect::<Vec<_>>())
        .await;
}

struct Demo(Child);

impl Drop for Demo {
    fn drop(&mut self) {
        kill(Pid::from_raw(self.0.id() as i32), Signal::SIGTERM).ok();
        self.0.wait().ok();
    }
}

#[tokio::test]
async fn the_demo_has_every_page_and_leaves_real_data_alone() {
    let (real, folder) = (crate::harness::Database::new().await, tempfile::tempdir().unwrap());
    let mut command = plancause();
    command
        .args(["demo", "--listen", "127.0.0.1:0"])
        .env("DATABASE_URL", &real.url)
        .env("PLANCAUSE_DATA_DIR", folder.path());
    let mut demo = Demo(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
    let mut lines = BufReader::new(demo.0.stdout.take().unwrap()).lines().map(Result::unwrap);
    let link = lines.find(|line| line.starts_with("http")).expect("the demo prints a link");

    let seen = run_script("pages.js", &[&link]).await;
    let pages = [
        "inbox",
        "plans-id",
        "plans-id-causes-id",
        "plans-id-change",
        "repository",
        "repository-pulls-id",
        "repository-resource",
        "repository-settings",
        "repository-audit",
        "settings",
    ];
    assert_eq!(pages.map(|page| seen.lines().any(|line| line == page)), [true; 10], "{seen}");
    assert_eq!(real.count("pg_tables WHERE schemaname = 'public'").await, 0);
    assert!(!folder.path().join("postgres").exists());
}

#[tokio::test]
async fn a_report_is_one_file_that_works_alone() {
    let mut review = plancause();
    review.args(["review", "--format", "html"]).arg(cases().join(CASCADE).join("plan.json"));
    let (output, file) =
        (output_of(review).await, tempfile::Builder::new().suffix(".html").tempfile().unwrap());
    assert!(output.status.success());
    std::fs::write(&file, output.stdout).unwrap();
    run_script("report.js", &[file.path().to_str().unwrap()]).await;
}
