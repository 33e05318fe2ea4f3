//! The Action's scripts, run as its steps run them.

use crate::common::SHA;
use crate::runner::{BINARY, Runner, project};
use crate::stacks::STACK;

const RUN: &str = r#"bash "$GITHUB_ACTION_PATH/.github/action/run.sh""#;
const FETCH: &str = r#"bash "$GITHUB_ACTION_PATH/.github/action/fetch-base.sh""#;

fn job() -> Runner {
    let mut runner = Runner::new();
    runner.write("main.tf", STACK);
    runner.sh("terraform plan -out=tfplan && mkdir temp && touch output").exits(0);
    let paths =
        ["temp", "summary.md", "output"].map(|name| runner.path(name).display().to_string());
    runner.set(&[
        ("GITHUB_ACTIONS", "true"),
        ("GITHUB_ACTION_PATH", project("").to_str().unwrap()),
        ("GITHUB_REPOSITORY", "acme/infra"),
        ("GITHUB_SHA", SHA),
        ("RUNNER_TEMP", &paths[0]),
        ("GITHUB_STEP_SUMMARY", &paths[1]),
        ("GITHUB_OUTPUT", &paths[2]),
        ("PLANCAUSE_URL", ""),
        ("PLANCAUSE_TOKEN", ""),
        ("INPUT_PLAN", "tfplan"),
        ("INPUT_GATE", "false"),
        ("INPUT_WAIT", "0"),
        ("UNTRUSTED", "false"),
    ]);
    runner
}

#[test]
fn without_a_server_it_writes_the_job_summary() {
    let runner = job();
    runner.sh(RUN).exits(0);
    assert!(runner.read("summary.md").contains("1 to create"));
    assert!(runner.read("output").is_empty() && runner.received().is_empty());
}

#[test]
fn inputs_reach_the_command_as_data() {
    let mut runner = job();
    let (url, name) = (runner.url.clone(), "--out=x $(touch made) 'a' *");
    runner.set(&[("INPUT_URL", &url), ("INPUT_TOKEN", "token"), ("INPUT_WORKSPACE", name)]);
    runner.sh(RUN).exits(0);
    assert_eq!(runner.sent("workspace"), [name]);
    assert!(!runner.path("made").exists());
}

#[test]
fn a_fork_leaves_a_redacted_artifact_and_never_passes_the_gate() {
    let mut runner = job();
    let url = runner.url.clone();
    runner.set(&[("INPUT_URL", &url)]);
    runner.sh(RUN).exits(2).says("id-token: write");
    runner.set(&[("UNTRUSTED", "true")]);
    runner.sh(RUN).exits(0);
    let kept =
        runner.sh(". ./output && echo $artifact && cat $folder/default.json").exits(0).stdout;
    assert!(
        kept.starts_with("plancause-")
            && kept.contains("plancause_format")
            && !kept.contains("horse")
    );

    let again =
        runner.sh(&format!("{RUN} >/dev/null && grep artifact= output | uniq")).exits(0).stdout;
    assert_eq!(again.lines().count(), 1, "another attempt uses the same name");

    runner.sh(&format!("INPUT_GATE=true {RUN}")).exits(2);
    runner.sh(&format!("INPUT_GATE=yes {RUN}")).exits(2).says("true or false");
    runner.sh(&format!("INPUT_GATE=true INPUT_URL= {RUN}")).exits(2).says("PLANCAUSE_URL");
}

#[test]
fn it_installs_its_own_release_only_when_the_checksum_holds() {
    let mut runner = job();
    let release = format!("host/acme/plancause/releases/download/v{}", env!("CARGO_PKG_VERSION"));
    let pack = |build: &str, content: &str| {
        format!(
            "cd {release} && echo {content} >plancause && tar -czf {build}-Linux-X64.tar.gz plancause"
        )
    };
    let publish = |build: &str, content: &str| {
        let archive = format!("{build}-Linux-X64.tar.gz");
        let checksum = format!("shasum --algorithm 256 {archive} >{archive}.sha256");
        format!("mkdir -p {release} && {} && {checksum}", pack(build, content))
    };

    let binaries = format!("{}:", std::path::Path::new(BINARY).parent().unwrap().display());
    let path = runner.variables["PATH"].replace(&binaries, "");
    let path =
        Vec::from_iter(std::env::split_paths(&path).filter(|dir| !dir.join("plancause").exists()));
    let host = format!("file://{}", runner.path("host").display());
    runner.set(&[
        ("PATH", std::env::join_paths(path).unwrap().to_str().unwrap()),
        ("GITHUB_SERVER_URL", &host),
    ]);
    runner.set(&[
        ("ACTION_REPOSITORY", "acme/plancause"),
        ("RUNNER_OS", "Linux"),
        ("RUNNER_ARCH", "X64"),
    ]);
    let install = r#"GITHUB_PATH=$PWD/path bash "$GITHUB_ACTION_PATH/.github/action/install.sh""#;
    for (build, content) in [("plancause", "with-server"), ("plancause-cli", "without-server")] {
        runner.sh(&publish(build, content)).exits(0);
        runner
            .sh(&format!("{install} && cat $(cat path)/plancause && rm path"))
            .exits(0)
            .says(content);
    }

    runner.sh(&pack("plancause-cli", "tampered")).exits(0);
    runner.sh(install).exits(1);
    assert!(!runner.path("path").exists());
}

#[test]
fn it_fetches_the_base_into_a_shallow_clone() {
    let mut runner = job();
    runner.sh("git checkout -qb trunk && git add main.tf").exits(0);
    let (first, fork, stale, tip) =
        (runner.commit(), runner.commit(), runner.commit(), runner.commit());
    runner
        .sh(&format!("git checkout -qb work {fork} && echo >>main.tf && git add main.tf"))
        .exits(0);
    let head = runner.commit();
    let merge = "git -c user.name=a -c user.email=a@example.com merge -q --no-edit work";
    runner.sh(&format!("git checkout -qb merged trunk && {merge}")).exits(0);
    runner.sh("git config uploadpack.allowFilter true").exits(0);
    let url = runner.url.clone();
    runner.set(&[("GITHUB_SERVER_URL", &url), ("FETCH_TOKEN", "job-token")]);
    runner.set(&[("EVENT_BASE", &stale), ("EVENT_HEAD", &head)]);
    let after = |options: &str, before: &str, check: &str| {
        let clone = format!("rm -rf clone && git clone -q {options} file://$PWD clone && cd clone");
        let script =
            format!("{clone} && : >../output && {before} {FETCH} && GIT_ALLOW_PROTOCOL= {check}");
        runner.sh(&script).exits(0).stdout.trim().to_owned()
    };
    let old_file = format!("git show {tip}:main.tf");
    assert_eq!(after("--depth=1 -b merged", "", &old_file), STACK.trim());
    assert_eq!(after("--depth=1 -b merged --filter=blob:none", "", &old_file), STACK.trim());
    assert_eq!(after("--depth=1 -b work", "", &format!("git merge-base {stale} HEAD")), fork);
    for (base, commit) in [("trunk", &tip), ("origin/trunk", &tip), ("HEAD~2", &first)] {
        let named = after("--depth=1 -b work", &format!("INPUT_BASE={base}"), "cat ../output");
        assert_eq!(named, format!("commit={commit}"));
    }
    assert_eq!(
        after("--single-branch -b work", "", "git rev-parse --is-shallow-repository"),
        "false"
    );

    // The scripted server is no git server, so this also shows that a failed fetch is only a warning.
    let remote = format!("git remote set-url origin {url}/acme/infra &&");
    assert!(
        after("--depth=1 -b merged", &remote, "test -z $(grep -r Basic .git)")
            .contains("::warning::")
    );
    let login = runner.sh("printf x-access-token:job-token | base64").stdout;
    assert_eq!(runner.received()[0].bearer, format!("Basic {}", login.trim()));
}

#[test]
fn every_action_that_it_uses_is_pinned_to_a_commit() {
    for file in ["action.yml", ".github/workflows/ci.yml", ".github/workflows/release.yml"] {
        let text = std::fs::read_to_string(project(file)).unwrap();
        let versions = text.split("uses: ").skip(1).map(|rest| rest.split(['@', ' ', '\n']).nth(1));
        let lengths = Vec::from_iter(versions.map(|version| version.unwrap().len()));
        assert!(!lengths.is_empty() && lengths.iter().all(|length| *length == SHA.len()), "{file}");
    }
}
