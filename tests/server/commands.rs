//! Approving, rejecting, revoking and waiving by comment.

use std::time::Duration;

use serde_json::json;

use crate::fake_github::Trouble;
use crate::harness::{World, cascade, deleting, eventually, failed, harmless, sha};

/// A blocked pull request, and its cause's id.
async fn blocked(policy: &str) -> (World, String) {
    let world = World::with_policy(policy).await;
    world.open(1, &["main.tf"]).await;
    let cause = world.upload(&sha(1), "pr=1&expect=default", deleting(&["logs"])).await.cause();
    assert_eq!(world.conclusion(&sha(1)).await, "failure");
    (world, cause)
}

#[tokio::test]
async fn each_step_moves_the_check_and_goes_into_an_audit_log_that_cannot_be_changed() {
    let (world, cause) = blocked("").await;
    let steps = [
        ("reviewer", "approve", true, "success"),
        ("colleague", "reject", true, "failure"),
        ("admin", "approve", true, "failure"),
        ("reviewer", "revoke", true, "failure"),
        ("colleague", "revoke", true, "success"),
        ("colleague", "revoke", true, "failure"),
        ("colleague", "revoke", false, "failure"),
    ];
    for (login, verb, is_taken, conclusion) in steps {
        assert_eq!(
            world.say(1, login, &format!("/plancause {verb} {cause} for a reason")).await,
            is_taken
        );
        assert_eq!(world.conclusion(&sha(1)).await, conclusion, "after {login}'s {verb}");
    }
    let logged = "SELECT concat_ws(' ', actor, action, subject, reason) FROM audit_log WHERE pull_request = 1 ORDER BY id";
    let expected = steps.map(|(login, verb, ..)| format!("{login} {verb} {cause} for a reason"));
    assert_eq!(world.database.texts(logged).await, expected[..6]);
    for change in ["DELETE FROM audit_log", "UPDATE audit_log SET actor = ''", "TRUNCATE audit_log"]
    {
        assert!(sqlx::query(change).execute(&world.database.pool).await.is_err());
    }
}

#[tokio::test]
async fn only_its_author_or_an_admin_withdraws_a_rejection() {
    let (world, cause) = blocked("").await;
    assert!(world.say(1, "reviewer", &format!("/plancause reject {cause}")).await);
    assert!(!world.say(1, "author", &format!("/plancause revoke {cause}")).await);
    assert!(!world.say(1, "colleague", &format!("/plancause revoke {cause}")).await);
    assert!(world.say(1, "admin", &format!("/plancause revoke {cause}")).await);
}

#[tokio::test]
async fn readers_bots_and_pushers_cannot_approve() {
    let (world, cause) = blocked("").await;
    let approve = format!("/plancause approve {cause}");
    world.github.state().repo().private = false;
    world.github.state().repo().roles.insert("helper[bot]".into(), "write");
    let untouched = world.comment(1).await;
    assert!(!world.say(1, "stranger", &approve).await);
    assert!(!world.say(1, "helper[bot]", &approve).await);
    assert!(!world.say(1, "reviewer", &format!("> {approve}")).await);
    assert_eq!(world.comment(1).await, untouched);

    assert!(!world.say(1, "author", &approve).await);
    assert!(world.comment(1).await.contains("The command by `author` was refused"));
    world.github.state().repo().pull(1).committer = "reviewer".into();
    world.push(1, &sha(2), "colleague").await;
    world.upload(&sha(2), "pr=1&expect=default", deleting(&["logs"])).await;
    world.settle().await;
    assert!(!world.say(1, "colleague", &approve).await);
    assert!(!world.say(1, "reviewer", &approve).await);
    assert!(!world.github.state().repo().has_ever_passed(&sha(2)));
}

#[tokio::test]
async fn an_admin_may_approve_their_own_push_unless_the_policy_forbids_it() {
    for (policy, may) in [("", true), ("[approval]\nadmins_self_approve = false", false)] {
        let (world, cause) = blocked(policy).await;
        world.github.state().repo().roles.insert("author".into(), "admin");
        assert_eq!(world.say(1, "author", &format!("/plancause approve {cause}")).await, may);
        assert_eq!(world.conclusion(&sha(1)).await == "success", may);
    }
}

#[tokio::test]
async fn a_team_in_the_policy_takes_the_place_of_write_access() {
    let (world, cause) = blocked("[approval]\nteam = 'acme/platform'").await;
    let memberships = [("acme/platform/member", "active"), ("acme/platform/colleague", "pending")];
    world.github.state().memberships.extend(memberships.map(|(key, state)| (key.into(), state)));
    for (login, may) in [("admin", false), ("colleague", false), ("member", true)] {
        assert_eq!(
            world.say(1, login, &format!("/plancause approve {cause}")).await,
            may,
            "{login}"
        );
    }
    assert_eq!(world.conclusion(&sha(1)).await, "success");
}

#[tokio::test]
async fn an_approval_survives_a_push_and_lapses_when_its_cause_grows_or_spreads() {
    let (world, cause) = blocked("").await;
    assert!(world.say(1, "reviewer", &format!("/plancause approve {cause}")).await);
    let pushes = [
        (2, "author", "default", vec!["logs"], "success"),
        (3, "author", "default", vec!["logs", "backups"], "failure"),
        (4, "author", "prod", vec!["logs"], "failure"),
        (5, "reviewer", "default", vec!["logs"], "failure"),
    ];
    for (head, pusher, workspace, keys, conclusion) in pushes {
        world.push(1, &sha(head), pusher).await;
        world.settle().await;
        world
            .upload(
                &sha(head),
                &format!("pr=1&workspace={workspace}&expect={workspace}"),
                deleting(&keys),
            )
            .await;
        assert_eq!(world.conclusion(&sha(head)).await, conclusion, "at push {head}");
    }
}

#[tokio::test]
async fn an_approval_holds_for_one_pull_request_and_never_comes_before_its_cause() {
    let (world, cause) = blocked("").await;
    let approve = format!("/plancause approve {cause}");
    assert!(world.say(1, "reviewer", &approve).await);
    world.open(2, &["main.tf"]).await;
    assert!(!world.say(2, "reviewer", &approve).await);

    let mut late = world.github.state().comment_as("reviewer", 2, &approve);
    late["comment"]["created_at"] = json!(chrono::Utc::now() - chrono::TimeDelta::minutes(5));
    world.upload(&sha(2), "pr=2&expect=default", deleting(&["logs"])).await;
    world.github.deliver("issue_comment", late).await;
    assert!(world.comment(2).await.contains("when that was written"));
    assert!(!world.github.state().repo().has_ever_passed(&sha(2)));
}

#[tokio::test]
async fn a_repeated_overtaken_or_edited_command_approves_nothing() {
    let (world, cause) = blocked("").await;
    let comment = |verb| {
        world.github.state().comment_as("reviewer", 1, &format!("/plancause {verb} {cause}"))
    };
    let (first, second, revoke) = (comment("approve"), comment("approve"), comment("revoke"));
    let mut edited = comment("approve");
    edited["action"] = "edited".into();
    for (event, conclusion) in [
        (&first, "success"),
        (&revoke, "failure"),
        (&first, "failure"),
        (&second, "failure"),
        (&edited, "failure"),
    ] {
        world.github.deliver("issue_comment", event.clone()).await;
        assert_eq!(world.conclusion(&sha(1)).await, conclusion);
    }
}

#[tokio::test]
async fn a_revocation_waits_for_an_approval_that_is_under_way() {
    let (world, cause) = blocked("").await;
    let comment = |verb| {
        world.github.state().comment_as("reviewer", 1, &format!("/plancause {verb} {cause}"))
    };
    let (approve, revoke) = (comment("approve"), comment("revoke"));
    world.github.trouble("GET", "/permission", Trouble::Stall(Duration::from_secs(2)));
    world.github.deliver("issue_comment", approve).await;
    let has_begun = async || world.github.state().times_of("GET", "/permission").pop();
    eventually("the approval to begin", has_begun).await;
    world.github.deliver("issue_comment", revoke).await;
    assert_eq!(world.conclusion(&sha(1)).await, "failure");
    assert_eq!(world.database.count("approvals WHERE revoked_at IS NOT NULL").await, 1);
}

#[tokio::test]
async fn an_approval_that_runs_out_turns_the_check_red() {
    let (mut world, cause) = blocked("[approval]\nexpires_after_days = 1").await;
    assert!(world.say(1, "reviewer", &format!("/plancause approve {cause}")).await);
    world.server.kill();
    world.database.execute("UPDATE approvals SET created_at = now() - interval '1 day'").await;
    world.start_again().await;
    assert_eq!(world.conclusion(&sha(1)).await, "failure");
}

#[tokio::test]
async fn a_waiver_excuses_a_missing_or_failed_plan_for_one_commit() {
    let world = World::with_policy(crate::check::MAP).await;
    world.open(1, &["modules/main.tf"]).await;
    world.upload(&sha(1), "pr=1&workspace=dev", failed()).await;
    world.upload(&sha(1), "pr=1&workspace=other", harmless()).await;
    for refused in
        ["/plancause waive dev", "/plancause waive other why", "/plancause waive nowhere why"]
    {
        assert!(!world.say(1, "reviewer", refused).await, "{refused}");
    }
    assert!(!world.say(1, "author", "/plancause waive dev it is broken").await);
    assert!(world.say(1, "reviewer", "/plancause waive dev it is broken").await);
    assert_eq!(world.conclusion(&sha(1)).await, "pending");
    assert!(world.say(1, "reviewer", "/plancause waive prod it is frozen").await);
    assert_eq!(world.conclusion(&sha(1)).await, "success");
    world.upload(&sha(1), "pr=1&workspace=prod", cascade()).await;
    assert_eq!(world.conclusion(&sha(1)).await, "failure");

    let mut late =
        world.github.state().comment_as("reviewer", 1, "/plancause waive prod for the last commit");
    late["comment"]["created_at"] = json!(chrono::Utc::now() - chrono::TimeDelta::minutes(5));
    world.push(1, &sha(2), "author").await;
    world.upload(&sha(2), "pr=1&workspace=dev", harmless()).await;
    world.github.deliver("issue_comment", late).await;
    assert_eq!(world.conclusion(&sha(2)).await, "pending");
}
