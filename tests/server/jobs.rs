//! The queue, without a worker.

use std::time::Duration;

use plancause::store::NewJob;
use serde_json::json;

use crate::harness::Database;

#[tokio::test]
async fn only_retries_lengthen_the_wait_and_new_work_shortens_it() {
    let database = Database::new().await;
    let store = database.store().await;
    let work =
        [NewJob { job: "comment".into(), lane: None, repository_id: None, delay: Duration::ZERO }];
    let fail = async |retry_in| {
        let claim = store.claim_job().await.unwrap().unwrap();
        let counted = (claim.attempts, claim.is_retry);
        claim.fail("Bad Gateway", Some(Duration::from_secs(retry_in))).await.unwrap();
        counted
    };

    store.enqueue(&work).await.unwrap();
    assert_eq!(fail(0).await, (1, false));
    assert_eq!(fail(0).await, (2, true));
    assert_eq!(fail(300).await, (3, true));
    assert!(store.claim_job().await.unwrap().is_none());
    for _ in 0..10 {
        store.enqueue(&work).await.unwrap();
        assert_eq!(fail(300).await, (1, true));
    }
    assert_eq!(database.count("jobs").await, 1);
}

#[tokio::test]
async fn a_waiting_job_is_found_by_its_own_kind_whatever_text_it_holds() {
    let database = Database::new().await;
    let store = database.store().await;
    let job = json!({"event": {"kind": "inbox", "text": "\0 \\u0000"}, "kind": "delivery"});
    let work =
        NewJob { job: job.to_string(), lane: None, repository_id: None, delay: Duration::ZERO };
    store.enqueue(&[work]).await.unwrap();
    assert!(!store.has_waiting_job(&["inbox"]).await.unwrap());
    assert!(store.has_waiting_job(&["inbox", "delivery"]).await.unwrap());

    store.claim_job().await.unwrap().unwrap().fail("Bad Gateway", None).await.unwrap();
    assert!(!store.has_waiting_job(&["delivery"]).await.unwrap());
}
