//! What migration 0004 does with the rows of an earlier release.

use plancause::github::{Event, RepositoryEvent};
use plancause::ids::{GitHubRepositoryId, InstallationId, RepositoryId};
use plancause::service::Job;

use crate::harness::Database;

#[tokio::test]
async fn old_failures_are_sorted_and_unread_policies_are_read() {
    let database = Database::new().await;
    sqlx::migrate!().run_to(3, &database.pool).await.unwrap();
    let what = RepositoryEvent::RunEnded { run_id: 5 };
    let event =
        Event::Repository { github_id: GitHubRepositoryId(1001), name: "acme/infra".into(), what };
    let delivery = Job::Delivery { event }.row().job;
    let rows = format!(
        "INSERT INTO repositories (name, github_id, installation_id) VALUES ('acme/infra', 1001, 77);
         INSERT INTO jobs (job, last_error, failed_at) VALUES ('{delivery}', 'Bad Gateway', now()),
             ('{{}}', 'the GitHub App is not installed on acme/other', now());
         INSERT INTO sign_in_links VALUES ('link', 'auditor', now() + interval '1 day')"
    );
    database.execute(&rows).await;

    let store = database.store().await;
    for repository in [None, Some(RepositoryId(1))] {
        let failed = store.failed_jobs(repository, 10).await.unwrap();
        assert_eq!(failed.iter().map(|it| &it.job).collect::<Vec<_>>(), [&delivery]);
    }
    let sync = Job::Delivery { event: Event::Installation { id: InstallationId(77) } }.row().job;
    assert!(database.texts("SELECT job FROM jobs WHERE failed_at IS NULL").await.contains(&sync));
    assert!(store.link(b"link").await.unwrap().is_some());
}
