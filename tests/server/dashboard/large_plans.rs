//! Finding one's way in a plan with hundreds of causes.

use serde_json::{Value, json};

use super::pages::assert_shows;
use crate::harness::{REPO, Solo, cascade, case_file, database, failed, plan_of, run_script};

/// A finding, for an action that no release knows.
fn unknown_action(number: usize) -> Value {
    json!({
        "address": format!("null_resource.odd{number:02}"), "mode": "managed", "type": "null_resource",
        "name": format!("odd{number:02}"), "change": { "actions": ["polish"], "before": {}, "after": {} },
    })
}

/// 300 causes, then 25 findings.
fn crowded() -> Vec<u8> {
    let cause = |number| {
        let (name, key) = (format!("db{number:03}"), format!("key-{number}"));
        database(&name, &format!("id-{number}"), ("kms_key_id", "old", &key))
    };
    plan_of(&Vec::from_iter((0..300).map(cause).chain((0..25).map(unknown_action))))
}

#[tokio::test]
async fn every_count_cause_and_finding_is_a_link_away() {
    let solo = Solo::new(&[]).await;
    let uploaded = solo.pipeline().upload(1, "pr=1", crowded()).await;
    let (operator, url) = (solo.server.operator().await, format!("/plans/{}", uploaded.id()));
    let id =
        |list: &str, place: usize| uploaded.json["review"][list][place]["id"].as_str().unwrap();
    let card = |id| format!(r#"id="item-{id}""#);

    let first = operator.page(&url).await;
    let lost = format!("{url}/changes?loses=data");
    let links = [
        &format!(r#"{lost}">and 297 more"#),
        &format!(r#"{url}/changes?action=replace"><b>300<"#),
        &format!(r#"{url}?causes=29#cards" aria-label="Page 30""#),
        &format!("?item={0}#item-{0}", id("causes", 99)),
    ];
    assert_shows(&first, &links.map(String::as_str), &[&card(id("causes", 299)), "unchanged"]);
    let apart = operator.page(&format!("{url}?apart=true")).await;
    assert_shows(&apart, &[&card(id("findings", 19))], &[&card(id("findings", 24))]);
    for id in [id("causes", 299), id("findings", 24)] {
        let page = operator.page(&format!("{url}?apart=true&item={id}")).await;
        assert_shows(&page, &[&card(id)], &[]);
    }
    let last = operator.page(&format!("{lost}&page=5")).await;
    assert_eq!(last.matches(">Its cause<").count(), 50);
    assert_shows(&last, &[&format!("/causes/{}", id("causes", 299))], &["Next"]);

    let pull_request = operator.page(&format!("/repos/{REPO}/pulls/1?page=30")).await;
    assert_shows(&pull_request, &[&format!("{url}?item={0}#item-{0}", id("findings", 0))], &[]);
}

#[tokio::test]
async fn findings_that_read_alike_share_a_card_and_a_decision() {
    let solo = Solo::new(&[]).await;
    let plan = plan_of(&Vec::from_iter((0..3).map(unknown_action)));
    let url = format!("/plans/{}", solo.pipeline().upload(1, "pr=1", plan).await.id());
    let operator = solo.server.operator().await;
    for path in [&url, &format!("/repos/{REPO}/pulls/1")] {
        let page = operator.page(path).await;
        assert_eq!(page.matches("what is at stake").count(), 1, "{page}");
        assert_shows(&page, &["odd00", "odd01", "odd02"], &[]);
    }

    // One that is decided alone no longer shares the card of the others.
    operator.decide(&format!("{url}?apart=true"), "approve", "").await.expect(303);
    assert_eq!(operator.page(&url).await.matches("what is at stake").count(), 2);
    let mut page = operator.get(&url).await;
    page.text = page.text.split_off(page.text.rfind("Needs approval").unwrap());
    operator.decide_on(&page, "approve", "").await.expect(303);
    assert_shows(&operator.page(&url).await, &["Approved by"], &["Needs approval"]);
}

#[tokio::test]
async fn the_rest_of_a_long_chain_is_a_link_away() {
    let solo = Solo::new(&[]).await;
    let change = |number: usize, name: &str, action: &str| {
        let bucket = json!({ "bucket": format!("data-{number}") });
        let [before, after] = ["delete", "create"].map(|it| (it == action).then_some(&bucket));
        json!({
            "address": format!("aws_s3_bucket.{name}[{number}]"), "mode": "managed", "type": "aws_s3_bucket",
            "name": name, "index": number, "change": { "actions": [action], "before": before, "after": after },
        })
    };
    let renamed = (0..60).flat_map(|it| [change(it, "old", "delete"), change(it, "new", "create")]);
    let id = solo.pipeline().upload(1, "", plan_of(&Vec::from_iter(renamed))).await.id();
    let operator = solo.server.operator().await;
    let page = operator.get(&format!("/plans/{id}")).await;
    let query = page.between("/list?", r#"">and 48 more"#).replace("&amp;", "&");
    let last = operator.page(&format!("/plans/{id}/list?{query}&page=1")).await;
    assert_eq!(last.matches(" → ").count(), 10, "{last}");
}

#[tokio::test]
async fn moves_imports_and_outputs_are_found_and_named() {
    let solo = Solo::new(&[]).await;
    let kept = |name: &str, more: Value| {
        let mut change = json!({
            "address": format!("aws_s3_bucket.{name}"), "mode": "managed", "type": "aws_s3_bucket", "name": name,
            "change": { "actions": ["no-op"], "before": { "id": name }, "after": { "id": name } },
        });
        change["previous_address"] = more["from"].clone();
        change["change"]["importing"] = more["importing"].clone();
        change
    };
    let moved = kept("new", json!({ "from": "aws_s3_bucket.old" }));
    let imported = kept("adopted", json!({ "importing": { "id": "adopted" } }));
    let mut plan: Value = serde_json::from_slice(&plan_of(&[moved, imported])).unwrap();
    plan["output_changes"] =
        json!({ "url": { "actions": ["create"], "before": null, "after": "x" } });
    let id = solo.pipeline().upload(1, "", plan.to_string().into()).await.id();
    solo.database.await_lists().await;
    let operator = solo.server.operator().await;

    for (action, address) in [("move", "bucket.new"), ("import", "adopted"), ("output", "url")] {
        let found = operator.page(&format!("/plans/{id}/changes?action={action}")).await;
        assert_eq!(found.matches("<details").count(), 1, "{action}");
        assert_shows(&found, &[&format!("{address}</code>")], &[">keep<"]);
    }
    let history = |name| format!("/repos/{REPO}/resource?address=aws_s3_bucket.{name}");
    let (old, new) = (operator.page(&history("old")).await, operator.page(&history("new")).await);
    assert_shows(&old, &[">move<", r#"Moves to <a href="?address=aws_s3_bucket.new""#], &[]);
    assert_shows(&new, &[">move<", r#"Moves from <a href="?address=aws_s3_bucket.old""#], &[]);
    assert_shows(&operator.page("/search?q=old").await, &["aws_s3_bucket.old"], &[]);
    operator.get(&format!("/plans/{id}/change?address=aws_s3_bucket.old")).await.expect(404);
}

#[tokio::test]
async fn what_matters_is_on_screen_and_nothing_is_cut_off() {
    let solo = Solo::new(&[]).await;
    let long = format!("workspace={}", ["a_folder_with_a_long_name"; 7].join("/"));
    let shift = case_file("first-list-item-removed-shifts-indexes", "plan.json");
    let mut arguments = vec![format!("{}{}", solo.server.url, solo.server.link(&[]))];
    for (number, query, plan) in [(1, "", cascade()), (2, &long, shift), (3, "", crowded())] {
        let uploaded = solo.pipeline().upload(number, &format!("pr={number}&{query}"), plan).await;
        arguments.push(format!("/plans/{}", uploaded.id()));
    }
    solo.database.await_lists().await;
    run_script("layout.js", &Vec::from_iter(arguments.iter().map(String::as_str))).await;
}

#[tokio::test]
async fn a_failed_run_does_not_read_as_no_changes() {
    let solo = Solo::new(&[]).await;
    solo.pipeline().upload(1, "pr=1", failed()).await;
    let operator = solo.server.operator().await;
    for path in ["/plans".into(), format!("/repos/{REPO}/pulls/1")] {
        assert_shows(&operator.page(&path).await, &["It failed before"], &["No changes"]);
    }
}
