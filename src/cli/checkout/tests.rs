use std::process::Command;

use tempfile::TempDir;

use super::*;
use crate::config::{BaseFiles, Files};

/// A repository after this script, in which `commit` commits everything.
fn repository(script: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let start = "set -e; git() { command git -c user.name=a -c user.email=a@example.com \
                 -c protocol.file.allow=always \"$@\"; }; commit() { git add -A; git commit -qm edit; }
                 mkdir repo; cd repo; git init -qb main; mkdir stack";
    let mut shell = Command::new("sh");
    shell
        .args(["-c", &format!("{start}\n{script}")])
        .current_dir(&folder)
        .env("HOME", folder.path());
    let output = shell.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    folder
}

fn against(folder: &TempDir, revision: &str) -> Checkout {
    open(&folder.path().join("repo/stack"), Some(MergeTarget::named(revision)))
}

fn base(checkout: &Checkout) -> &dyn BaseFiles {
    match checkout.base() {
        Base::Found(files) => &**files,
        _ => panic!("{}", why_missing(checkout)),
    }
}

fn why_missing(checkout: &Checkout) -> &str {
    if let Base::Missing(why) = checkout.base() { why } else { "" }
}

fn text(files: &dyn Files, path: &str) -> Option<String> {
    files.read(path).map(|bytes| String::from_utf8(bytes).unwrap())
}

#[test]
fn the_base_is_where_the_branch_left_and_has_the_untracked_files() {
    let folder = repository(
        "mkdir gone; echo 1 >stack/main.tf; echo 1 >gone/a.tf; echo 1 >other.tf; commit
         git checkout -qb work; echo 2 >stack/main.tf; echo 2 >stack/new.tf; rm -r gone; commit
         git checkout -q main; echo 3 >other.tf; commit; git checkout -q work
         echo 4 >stack/ci.tfvars; mkdir stack/.terraform; echo 4 >stack/.terraform/x; touch -d 2001-01-01 other.tf",
    );
    let index = || std::fs::read(folder.path().join("repo/.git/index")).unwrap();
    let (before, checkout) = (index(), against(&folder, "main"));
    let base = base(&checkout);
    assert_eq!(checkout.root, "stack");
    assert_eq!(base.changed(), ["../gone/a.tf", "main.tf", "new.tf"]);
    assert_eq!(base.all(), ["../gone/a.tf", "../other.tf", "ci.tfvars", "main.tf"]);
    assert_eq!(checkout.head.all(), ["../other.tf", "ci.tfvars", "main.tf", "new.tf"]);
    assert_eq!(base.names_in(""), ["ci.tfvars", "main.tf"]);
    assert_eq!(base.names_in("../gone"), ["a.tf"]);
    for (path, content) in [("./main.tf", "1\n"), ("../other.tf", "1\n"), (".terraform/x", "4\n")] {
        assert_eq!(text(base, path).unwrap(), content);
    }
    assert_eq!(before, index());
}

#[test]
fn links_are_followed_on_their_own_side_and_never_out_of_the_repository() {
    let folder = repository(
        "echo secret >../outside; mkdir v1 v2 stack/was; echo 1 >v1/a; echo 2 >v2/a; echo 2 >v2/b; echo 1 >shared
         echo 2 >stack/was/a; cd stack; ln -s ../shared common.tf; ln -s ../v1 module; ln -s ../../outside out
         ln -s \"$(cd ../..; pwd -P)/outside\" absolute; ln -s loop loop; ln -s .. up; cd ..; commit
         echo 2 >shared; rm -r stack/module stack/was; ln -s ../v2 stack/module; ln -s ../v2 stack/was; commit",
    );
    let checkout = against(&folder, "HEAD~1");
    let base = base(&checkout);
    assert_eq!(base.changed(), ["../shared", "common.tf", "module/a", "module/b", "was/b"]);
    for (files, content) in [(base as &dyn Files, "1\n"), (&*checkout.head, "2\n")] {
        assert_eq!(text(files, "common.tf").unwrap(), content);
        assert_eq!(text(files, "module/a").unwrap(), content);
        assert_eq!(files.names_in("."), ["common.tf"]);
        for path in ["out", "absolute", "loop", "../../outside", "../.git/HEAD", "/common.tf"] {
            assert_eq!(text(files, path), None, "{path}");
        }
    }
}

#[test]
fn line_ends_are_an_edit_only_when_they_were_committed() {
    let converted = repository(
        "printf 'a\\nb\\n' | tee stack/same >stack/edited; commit; printf 'a\\nc\\n' >stack/edited; commit
         git config core.autocrlf true; rm stack/*; git checkout -q .; touch -d 2001-01-01 stack/same",
    );
    let checkout = against(&converted, "HEAD~1");
    assert_eq!(base(&checkout).changed(), ["edited"]);
    assert_eq!(text(base(&checkout), "edited").unwrap(), "a\r\nb\r\n");

    let committed =
        repository("echo a >stack/boot.sh; commit; printf 'a\\r\\n' >stack/boot.sh; commit");
    assert_eq!(base(&against(&committed, "HEAD~1")).changed(), ["boot.sh"]);
}

#[test]
fn a_submodule_has_its_old_files() {
    let folder = repository(
        "(mkdir ../lib; cd ../lib; git init -q; echo 1 >a.tf; echo 1 >b.tf; commit)
         git submodule -q add ../lib stack/lib; commit; (cd stack/lib; echo 2 >a.tf; commit); commit",
    );
    let checkout = against(&folder, "HEAD~1");
    assert_eq!(base(&checkout).changed(), ["lib/a.tf"]);
    assert_eq!(base(&checkout).names_in("lib"), ["a.tf", "b.tf"]);
    assert_eq!(text(base(&checkout), "lib/a.tf").unwrap(), "1\n");
}

#[test]
fn a_base_that_cannot_be_had_says_why_and_fetches_nothing() {
    let folder = repository(
        "echo 1 >stack/a; commit; echo 2 >stack/a; commit; git config uploadpack.allowFilter true
         cd ..; mv repo origin; git clone -q --filter=blob:none file://$PWD/origin repo",
    );
    assert!(why_missing(&against(&folder, "HEAD~1")).contains("partial clone"));
    for revision in ["HEAD~2", "nothing", "--all", "--output=made"] {
        assert!(why_missing(&against(&folder, revision)).contains(revision), "{revision}");
    }
    std::fs::remove_dir_all(folder.path().join("repo/.git")).unwrap();
    let checkout = against(&folder, "HEAD");
    assert!(why_missing(&checkout).contains("not in a git repository"));
    assert_eq!((checkout.root.as_str(), checkout.head.all()), ("", &["a".to_owned()][..]));
}

#[test]
fn each_ci_system_gives_the_base_that_was_planned() {
    let folder = repository(
        "echo fork >stack/a; commit; git branch work; echo stale >stack/a; commit; git tag stale
         git update-ref refs/remotes/origin/main HEAD; echo tip >stack/a; commit
         git checkout -q work; touch stack/b; commit; git update-ref refs/remotes/origin/PR-7 HEAD
         git checkout -qb merged main; git merge -q --no-edit work",
    );
    let top = folder.path().join("repo");
    let [stale, head] = ["stale", "work"].map(|name| git::commit_in(&top, name).unwrap());
    let event =
        serde_json::json!({"pull_request": {"base": {"sha": stale}, "head": {"sha": head}}});
    std::fs::write(folder.path().join("pull"), event.to_string()).unwrap();
    let event = serde_json::json!({"merge_group": {"base_sha": stale}});
    std::fs::write(folder.path().join("queue"), event.to_string()).unwrap();
    let target = |words: &str| {
        let words = words.replace("$BASE", &stale).replace("$HEAD", &head);
        let words = words.replace("$DIR", folder.path().to_str().unwrap());
        let value = |name: &str| {
            words
                .split(' ')
                .find_map(|word| Some(word.strip_prefix(name)?.strip_prefix('=')?.into()))
        };
        MergeTarget::detect(&value)
    };
    let found = |words| text(base(&open(&top.join("stack"), target(words))), "a").unwrap();
    let systems = [
        "GITHUB_ACTIONS=true GITHUB_EVENT_PATH=$DIR/pull",
        "GITLAB_CI=1 CI_MERGE_REQUEST_DIFF_BASE_SHA=$BASE CI_MERGE_REQUEST_SOURCE_BRANCH_SHA=$HEAD",
        "TF_BUILD=1 SYSTEM_PULLREQUEST_TARGETBRANCH=refs/heads/main SYSTEM_PULLREQUEST_SOURCECOMMITID=$HEAD",
        "BITBUCKET_BUILD_NUMBER=1 BITBUCKET_PR_DESTINATION_COMMIT=$BASE BITBUCKET_COMMIT=$HEAD",
        "JENKINS_URL=1 CHANGE_ID=7 CHANGE_TARGET=main",
        "ATLANTIS_TERRAFORM_VERSION=1 BASE_BRANCH_NAME=main HEAD_COMMIT=$HEAD",
        "BUILDKITE=1 BUILDKITE_PULL_REQUEST_BASE_BRANCH=main BUILDKITE_COMMIT=$HEAD",
    ];
    assert_eq!(found("GITHUB_ACTIONS=true GITHUB_EVENT_PATH=$DIR/queue"), "stale\n");
    for (branch, before, is_base) in
        [("main", &*stale, true), ("work", &stale, false), ("main", "0000", false)]
    {
        let event = serde_json::json!({"ref": format!("refs/heads/{branch}"), "before": before, "repository": {"default_branch": "main"}});
        std::fs::write(folder.path().join("push"), event.to_string()).unwrap();
        let gitlab = format!(
            "GITLAB_CI=1 CI_DEFAULT_BRANCH=main CI_COMMIT_BRANCH={branch} CI_COMMIT_BEFORE_SHA={before}"
        );
        for push in ["GITHUB_ACTIONS=true GITHUB_EVENT_PATH=$DIR/push", &gitlab] {
            let found = target(push).map(|target| target.base_in(&top).unwrap());
            assert_eq!(found, is_base.then(|| stale.clone()), "{push}");
        }
    }
    systems.iter().for_each(|system| assert_eq!(found(system), "tip\n", "{system}"));
    git::output(&top, &["checkout", "-q", "work"]).unwrap();
    systems.iter().for_each(|system| assert_eq!(found(system), "fork\n", "{system}"));

    assert!(["", "GITHUB_ACTIONS=true", "GITLAB_CI=1"].iter().all(|push| target(push).is_none()));
    let unnamed = open(&top, target("CIRCLECI=1 CIRCLE_PULL_REQUEST=7"));
    assert!(why_missing(&unnamed).contains("pass --base"));
}
