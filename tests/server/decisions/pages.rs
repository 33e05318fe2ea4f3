//! A decision on a page does what its button says, and the page says who decided what.

use serde_json::json;

use super::{ENCRYPT, approve_all, approved, pull_page};
use crate::harness::{
    Browser, REPO, Solo, World, case_file, database, deleting, failed, harmless, plan_of, sha,
};

/// Pull request 1 has one cause in dev and prod. Gives their plans' pages.
async fn in_two_workspaces(world: &World) -> [String; 2] {
    world.open(1, &["main.tf"]).await;
    let mut pages = Vec::new();
    for workspace in ["dev", "prod"] {
        let query = format!("pr=1&workspace={workspace}&expect=dev,prod");
        pages
            .push(format!("/plans/{}", world.upload(&sha(1), &query, deleting(&["a"])).await.id()));
    }
    pages.try_into().unwrap()
}

async fn gates(world: &World) -> [String; 2] {
    let gate = async |name| {
        world.pipeline().gate(1, &format!("workspace={name}&together=true"), deleting(&["a"])).await
    };
    [gate("dev").await, gate("prod").await]
}

#[tokio::test]
async fn a_decision_reaches_only_its_workspaces_and_each_button_ends_one_decision() {
    let world = World::new().await;
    let [dev, prod] = in_two_workspaces(&world).await;
    approve_all(&world, 1).await;
    let mut browser = Browser::on_github(&world, "reviewer").await;
    browser.go(&prod).await;
    browser.press("Reject").await.shows(&["Rejected by reviewer for prod"], &[]);
    assert!(!browser.go(&dev).await.shows(&["Approved"], &["Rejected"]).has("Withdraw rejection"));
    assert_eq!(gates(&world).await, ["open", "rejected"]);
    assert_eq!(
        world.pipeline().read(&format!("{}/verdict", &dev[1..])).await.json["outcome"],
        "pass"
    );
    assert_eq!(world.conclusion(&sha(1)).await, "failure");

    browser
        .go(&pull_page(1))
        .await
        .shows(&["Rejected by reviewer for prod", "Approved by reviewer for dev and prod"], &[]);
    browser.inspect("rejected-and-approved").await;
    browser.press("Withdraw rejection").await.shows(&["Approved by reviewer"], &["Rejected"]);
    assert_eq!(world.conclusion(&sha(1)).await, "success");

    browser.go(&dev).await;
    browser.press("Revoke").await.shows(&["Needs approval"], &[]);
    assert_eq!(gates(&world).await, ["waiting", "open"]);
    browser.go(&pull_page(1)).await.shows(
        &["Approved by reviewer for prod", "It still needs approval in dev."],
        &["another workspace"],
    );

    browser.become_user(&world, "colleague").await;
    browser.go(&dev).await;
    browser.press("Approve").await;
    browser
        .go(&pull_page(1))
        .await
        .shows(&["Approved by reviewer for prod", "Approved by colleague for dev"], &[]);
    assert!(world.comment(1).await.contains("By `reviewer` for `prod`. By `colleague` for `dev`."));

    browser.go(&format!("/repos/{REPO}/audit")).await.shows(
        &[
            "Bucket data[\"a\"] loses its data: aws_s3_bucket.data[\"a\"].",
            "Ends the rejection by reviewer",
            "Ends the approval by reviewer",
        ],
        &[],
    );
    let ended = "SELECT array_to_string(workspaces, ' ') FROM audit_log WHERE action = 'revoke' ORDER BY id";
    assert_eq!(world.database.texts(ended).await, ["prod", "dev"]);
}

#[tokio::test]
async fn stale_tabs_double_clicks_and_buttons_for_those_who_may_not_use_them() {
    let world = World::new().await;
    in_two_workspaces(&world).await;
    let id = world.pipeline().first_item(1).await;
    let mut browser = Browser::on_github(&world, "reviewer").await;
    browser.go(&pull_page(1)).await;
    assert!(world.say(1, "colleague", &format!("/plancause reject {id} not yet")).await);
    browser.press("Approve").await.shows(&["rejected since that page was drawn"], &[]);
    assert!(!browser.go(&pull_page(1)).await.has("Withdraw rejection"), "it is somebody else's");
    assert!(world.say(1, "colleague", &format!("/plancause withdraw {id}")).await);

    browser.go(&pull_page(1)).await;
    browser.send(json!({ "press": "Approve", "twice": true })).await.shows(&["Approved by"], &[]);
    browser.send(json!({ "press": "Revoke", "twice": true })).await.shows(&["Needs approval"], &[]);
    world.settle().await;
    let logged = "SELECT action FROM audit_log WHERE actor = 'reviewer' ORDER BY id";
    assert_eq!(world.database.texts(logged).await, ["approve", "revoke"]);
    assert_eq!(
        world.database.count("approvals WHERE NOT rejected").await,
        2,
        "one for each workspace"
    );

    browser.become_user(&world, "author").await;
    let own = browser.go(&pull_page(1)).await.shows(&["cannot let it through"], &[]);
    assert!(own.has("Reject") && !own.has("Approve"));
}

#[tokio::test]
async fn the_operator_withdraws_a_rejection_and_leaves_the_approvals() {
    let world = approved(deleting(&["a"])).await;
    let id = world.pipeline().first_item(1).await;
    assert!(world.say(1, "colleague", &format!("/plancause reject {id}")).await);
    let mut browser = Browser::as_operator(&world.server).await;
    browser.go(&pull_page(1)).await;
    browser.press("Withdraw rejection").await.shows(&["Approved by reviewer"], &["colleague"]);
    assert_eq!(world.conclusion(&sha(1)).await, "success");
}

#[tokio::test]
async fn a_gate_keeps_its_approver_once_the_change_is_applied() {
    let world = approved(deleting(&["a"])).await;
    world.merge(1, 100).await;
    let gate = world.pipeline().enter_gate(100, "", deleting(&["a"])).await.id();
    assert_eq!(world.pipeline().gate(101, "", harmless()).await, "open");
    let mut browser = Browser::on_github(&world, "reviewer").await;
    let wanted = [
        "Approved, no longer planned",
        "Approved by reviewer",
        "pull request 1",
        "The gate opened",
    ];
    browser
        .go(&format!("/plans/{gate}"))
        .await
        .shows(&wanted, &["needs approval", "Needs approval"]);
    browser.inspect("applied").await;
    browser.go(&pull_page(1)).await.shows(&["Approved by reviewer"], &["needs approval"]);
    assert_eq!(world.pipeline().read(&format!("gates/{gate}")).await.json["open"], false);
}

#[tokio::test]
async fn the_list_of_pushes_and_the_comment_tell_the_same_news() {
    let solo = Solo::new(&[]).await;
    let pipeline = solo.pipeline();
    let many = || deleting(&Vec::from_iter((0..13).map(|key| key.to_string())));
    let pushes = [
        (vec![("dev", deleting(&["0"])), ("prod", deleting(&["0"]))], "New Bucket", ""),
        (
            vec![("dev", harmless()), ("prod", deleting(&["0"]))],
            r#"Partly gone Bucket data["0"] loses its data (in dev)"#,
            "",
        ),
        (vec![("dev", harmless())], "No cause or finding came or went.", ""),
        (
            vec![("dev", harmless()), ("prod", deleting(&["0"]))],
            "No cause or finding came or went.",
            "",
        ),
        (vec![("dev", harmless()), ("prod", many())], "Larger Buckets", "Larger since"),
        (vec![("dev", harmless()), ("prod", failed())], "No cause or finding came or went.", ""),
        (vec![("dev", harmless()), ("prod", harmless())], "Gone Buckets", "Gone since"),
    ];
    let mut browser = Browser::as_operator(&solo.server).await;
    for (commit, (plans, listed, commented)) in (1..).zip(pushes) {
        for (workspace, plan) in plans {
            pipeline.upload(commit, &format!("pr=1&workspace={workspace}"), plan).await;
        }
        let mut screen = browser.go(&pull_page(1)).await;
        let latest = screen.text.split_once("Latest").unwrap().1;
        screen.text = latest.split(&sha(commit - 1)[..7]).next().unwrap().into();
        screen.shows(&[listed], &[]);
        let comment = pipeline.read("pulls/1/markdown").await.text;
        assert_eq!(comment.contains(" since the last push"), !commented.is_empty(), "{comment}");
        assert!(comment.contains(commented), "{comment}");
    }
    browser.inspect("pushes").await;
}

#[tokio::test]
async fn a_pull_request_s_page_shows_the_side_effects_that_are_approved_with_a_cause() {
    let solo = Solo::new(&[]).await;
    let plan = case_file("attachment-renamed-revokes-grant", "plan.json");
    solo.pipeline().upload(1, "pr=1&workspace=prod", plan).await;
    let mut browser = Browser::as_operator(&solo.server).await;
    browser.go(&pull_page(1)).await.shows(&["Side effect", "grant-revoked"], &[]);
}

#[tokio::test]
async fn replacements_for_different_reasons_are_two_cards() {
    let solo = Solo::new(&[]).await;
    for (workspace, why) in
        [("dev", ENCRYPT), ("staging", ENCRYPT), ("prod", ("engine", "mysql", "postgres"))]
    {
        let plan = plan_of(&[database("main", &format!("db-{workspace}"), why)]);
        solo.pipeline().upload(1, &format!("pr=1&workspace={workspace}"), plan).await;
    }
    let mut browser = Browser::as_operator(&solo.server).await;
    let wanted = ["storage_encrypted", "engine", "In 2 of 3 workspaces", "In 1 of 3 workspaces"];
    browser.go(&pull_page(1)).await.shows(&wanted, &["In 3 of 3"]);
    browser.send(json!({ "press": "Approve", "within": "storage_encrypted" })).await;
    assert_eq!(
        solo.database.texts("SELECT workspace FROM approvals ORDER BY 1").await,
        ["dev", "staging"]
    );
}

#[tokio::test]
async fn recurring_causes_count_the_gate_and_say_where_they_stop() {
    let solo = Solo::new(&[]).await;
    let plan = |count: usize| {
        let change = |number| {
            database(&format!("d{number}"), "db-OLD", ("engine", "a", &format!("b{number}")))
        };
        plan_of(&Vec::from_iter((0..count).map(change)))
    };
    let mut browser = Browser::as_operator(&solo.server).await;
    for (count, rows, is_cut) in [(12, 12, false), (60, 50, true)] {
        for commit in [count, count + 1] {
            solo.pipeline().gate(commit as u32, "", plan(count)).await;
        }
        let text = browser.go(&format!("/repos/{REPO}")).await.text;
        assert_eq!((text.matches(" ×").count(), text.contains("there are more")), (rows, is_cut));
    }
}
