//! What the pages let each role on GitHub do, and what single sign-on hides.

use serde_json::json;

use crate::api::decide;
use crate::fake_github::SingleSignOn;
use crate::harness::{Answer, REPO, World, cascade, run_script, sha};

/// `author` has opened a pull request that needs approval. `reader` and `member` can only read.
struct Scene {
    world: World,
    plan: String,
}

impl Scene {
    async fn under(policy: &str) -> Self {
        let world = World::with_policy(policy).await;
        let readers = ["reader", "member"].map(|login| (login.to_string(), "read"));
        world.github.state().repo().roles.extend(readers);
        world.github.state().memberships.insert("acme/platform/member".into(), "active");
        world.github.state().memberships.insert("acme/platform/colleague".into(), "pending");
        world.open(1, &["main.tf"]).await;
        let plan = world.upload(&sha(1), "pr=1&expect=default", cascade()).await.id();
        world.settle().await;
        Self { world, plan: format!("/plans/{plan}") }
    }

    /// Sends the operator's form, so that a hidden button is not all that stops somebody.
    async fn approve_as(&self, login: &str) -> Answer {
        let form = self.world.server.operator().await.get(&self.plan).await.expect(200);
        self.world.sign_in(login).await.decide_on(&form, "approve", "").await
    }

    async fn refuses(&self, login: &str, words: &str) {
        let refusal = self.approve_as(login).await.expect(403);
        assert!(refusal.text.contains(words), "{login}: {}", refusal.text);
        assert_eq!(self.world.conclusion(&sha(1)).await, "failure");
    }

    /// With the form on their own page.
    async fn is_approved_by(&self, login: &str) {
        self.world.sign_in(login).await.decide(&self.plan, "approve", "").await.expect(303);
        assert_eq!(self.world.conclusion(&sha(1)).await, "success");
    }
}

#[tokio::test]
async fn every_role_reads_and_only_an_admin_manages() {
    let Scene { world, plan } = Scene::under("[approval]\nteam = 'acme/platform'").await;
    let base = format!("/repos/{REPO}");
    for login in ["reader", "member", "reviewer", "admin"] {
        let (mut visitor, is_admin) = (world.sign_in(login).await, login == "admin");
        assert!(visitor.page(&plan).await.contains("google_storage_bucket"));
        for path in ["", "/pulls/1", "/audit", "/audit.csv"] {
            assert!(visitor.page(&format!("{base}{path}")).await.contains(REPO), "{login} {path}");
        }
        let settings = visitor.page(&format!("{base}/settings")).await;
        assert!(settings.contains("acme/platform") && !settings.contains("Remove repository"));
        for part in ["Upload tokens", "Failed deliveries"] {
            assert_eq!(settings.contains(part), is_admin, "{login}: {part}");
        }
        let form = [("name", REPO), ("confirmation", REPO), ("id", "1")];
        for path in ["tokens", "tokens/revoke", "deliveries/retry", "deliveries/dismiss"] {
            let status = visitor.submit(&format!("{base}/{path}"), &form).await.status;
            assert!(
                if is_admin { status < 400 } else { status == 403 },
                "{login} {path}: {status}"
            );
        }
        assert!(!visitor.page("/settings").await.contains("Named reviewers"));
        visitor.get("/settings/audit").await.expect(403);
        for path in ["reviewers", "repositories/remove", "github/remove"] {
            visitor.submit(&format!("/settings/{path}"), &form).await.expect(403);
        }
    }
}

#[tokio::test]
async fn a_writer_approves_and_a_reader_cannot() {
    let scene = Scene::under("").await;
    scene.refuses("reader", "write access").await;
    scene.is_approved_by("reviewer").await;
}

#[tokio::test]
async fn under_a_team_only_its_members_approve_and_they_need_no_write_access() {
    let scene = Scene::under("[approval]\nteam = 'acme/platform'").await;
    scene.refuses("reader", "write access").await;
    for login in ["reviewer", "colleague", "admin"] {
        scene.refuses(login, "acme/platform").await;
    }
    scene.is_approved_by("member").await;
}

#[tokio::test]
async fn nobody_approves_their_own_change_but_an_admin_whom_the_policy_lets() {
    let scene = Scene::under("[approval]\nadmins_self_approve = false").await;
    for pusher in ["colleague", "admin"] {
        scene.world.announce(1, "synchronize", pusher).await;
    }
    scene.world.settle().await;
    for login in ["author", "colleague", "admin"] {
        scene.refuses(login, "pushed to it").await;
    }
    scene.world.github.state().repo().policy = None;
    scene.refuses("author", "pushed to it").await;
    scene.is_approved_by("admin").await;
}

#[tokio::test]
async fn an_admin_who_is_demoted_manages_nothing_from_that_moment() {
    let Scene { world, .. } = Scene::under("").await;
    let mut admin = world.sign_in("admin").await;
    world.github.state().repo().roles.insert("admin".into(), "write");
    admin.submit(&format!("/repos/{REPO}/tokens"), &[("name", "parting")]).await.expect(403);
    assert_eq!(world.database.count("tokens WHERE name = 'parting'").await, 0);
}

#[tokio::test]
async fn whoever_single_sign_on_holds_back_is_told_what_to_do_and_it_works() {
    let Scene { world, plan } = Scene::under("").await;
    let advice = r#"href="/sign-in/single-sign-on""#;
    let ways = [SingleSignOn::Announced, SingleSignOn::Refused, SingleSignOn::Silent];
    for (way, login) in ways.into_iter().zip(["reviewer", "colleague", "admin"]) {
        world.github.state().users.single_sign_on = Some(way);
        let is_told = way != SingleSignOn::Silent;
        let visitor = world.sign_in(login).await;
        let inbox = visitor.page("/").await;
        assert!(inbox.contains(advice), "{way:?}");
        assert_eq!(inbox.contains("GitHub hides some"), is_told, "{way:?}");
        let hidden = visitor.get(&plan).await.expect(404).text;
        assert!(hidden.contains(advice));
        assert_eq!(visitor.get("/repos/acme/absent").await.expect(404).text, hidden);

        let request = json!({ "repo": REPO, "pr": 1, "action": "approve", "items": ["any"] });
        let refusal = decide(&world, login, request).await.expect(if is_told { 403 } else { 404 });
        assert!(refusal.text.contains("single sign-on"), "{}", refusal.text);
        assert_eq!(refusal.text.contains("/orgs/acme/sso?authorization_request="), is_told);

        world.github.state().users.signed_on.insert(login.into());
        world.sign_in(login).await.get(&plan).await.expect(404);
        world.github.state().users.authorizations.remove(login);
        assert!(!world.sign_in(login).await.page(&plan).await.contains(advice));
    }
    let steps = world.server.nobody().page("/sign-in/single-sign-on").await;
    for place in ["/orgs/ORGANISATION/sso", "/settings/apps/authorizations"] {
        assert!(steps.contains(&format!("{}{place}", world.github.url)), "{steps}");
    }
    world.github.state().users.at_the_browser = "reader".into();
    let sign_in = format!("{}/sign-in/github", world.server.url);
    run_script("look.js", &[&sign_in, "held-back=/", "single-sign-on=/sign-in/single-sign-on"])
        .await;
}
