//! Where a download's redirects may take its password.

use std::time::Duration;

use axum::extract::RawQuery;
use axum::http::header::AUTHORIZATION;
use axum::http::{HeaderMap, StatusCode};
use axum::response::Redirect;
use axum::routing::get;
use plancause::outbound::fetch;

/// Starts a host on loopback, and returns its address.
async fn host() -> String {
    let login = async |headers: HeaderMap| {
        headers.get(AUTHORIZATION).map_or("none", |value| value.to_str().unwrap()).to_owned()
    };
    let router = axum::Router::new()
        .route("/login", get(login))
        .route("/to", get(async |RawQuery(place)| Redirect::temporary(&place.unwrap())))
        .route("/loop", get(async || Redirect::temporary("/loop")))
        .fallback(StatusCode::NOT_FOUND);
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap().to_string();
    tokio::spawn(axum::serve(listener, router).into_future());
    address
}

#[tokio::test]
async fn a_password_stays_with_its_host_and_out_of_errors() {
    let (own, other) = (host().await, host().await);
    let ask = async |path: &str| match fetch(
        &format!("http://me:hunter2@{own}{path}"),
        Duration::from_secs(60),
    )
    .await
    {
        Ok(response) => response.text().await.unwrap(),
        Err(error) => format!("{error:#}"),
    };
    for place in ["/login".into(), format!("http://{own}/login")] {
        assert_eq!(ask(&format!("/to?{place}")).await, "Basic bWU6aHVudGVyMg==");
    }
    for place in [format!("http://{other}/login"), format!("//{other}/login")] {
        assert_eq!(ask(&format!("/to?{place}")).await, "none");
    }
    assert_eq!(ask("/loop").await, "it redirects over 10 times");
    let error = ask("/missing?signature=hunter2").await;
    assert!(error.contains("404") && !error.contains("hunter2"), "{error}");
}
