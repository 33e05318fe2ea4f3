//! The dashboard. Each route is in a group, and a group's guard runs before any of its handlers.

mod access;
mod app_setup;
mod assets;
mod audit;
mod change;
mod chart;
mod cookies;
mod decision;
mod failed_jobs;
mod filter;
mod history;
mod lists;
mod map;
mod operator;
mod parameters;
mod plan;
mod plan_frame;
mod plan_list;
mod pull_request;
mod refusal;
mod reviewers;
mod settings;
mod shell;
mod sign_in;
mod start;
mod users;

use axum::Router;
use axum::extract::FromRequestParts;
use axum::http::{HeaderValue, header};
use axum::middleware::from_fn_with_state;
use axum::routing::{MethodRouter, get, post};
use tower_http::compression::{CompressionLayer, CompressionLevel};
use tower_http::csrf::CsrfLayer;
use tower_http::set_header::SetResponseHeaderLayer;

pub use refusal::{not_found, wrong_method};

use self::access::{Admin, Operator, PlanReader, Reader};
use super::AppState;
use crate::service::Viewer;

type Routes = Vec<(&'static str, MethodRouter<AppState>)>;

fn for_anybody() -> Routes {
    vec![
        ("/static/{name}", get(assets::serve)),
        ("/sign-in", get(sign_in::page)),
        ("/sign-in/link", get(sign_in::open_link).post(sign_in::accept_invitation)),
        ("/sign-in/github", get(sign_in::leave_for_github)),
        ("/sign-in/single-sign-on", get(sign_in::single_sign_on)),
        (sign_in::CALLBACK, get(sign_in::return_from_github)),
        ("/sign-out", post(sign_in::sign_out)),
    ]
}

fn for_viewers() -> Routes {
    vec![
        ("/", get(lists::inbox)),
        ("/plans", get(lists::plans)),
        ("/repos", get(lists::repositories)),
        ("/search", get(lists::search)),
        ("/settings", get(operator::settings)),
    ]
}

fn for_readers() -> Routes {
    vec![
        ("/repos/{owner}/{name}", get(history::repository)),
        ("/repos/{owner}/{name}/resource", get(history::resource)),
        ("/repos/{owner}/{name}/workspaces", get(map::page)),
        ("/repos/{owner}/{name}/pulls/{number}", get(pull_request::page)),
        ("/repos/{owner}/{name}/pulls/{number}/decisions", post(decision::on_pull_request)),
        ("/repos/{owner}/{name}/pulls/{number}/dismiss", post(decision::dismiss_pull_request)),
        ("/repos/{owner}/{name}/audit", get(audit::of_repository)),
        ("/repos/{owner}/{name}/audit.csv", get(audit::export_repository)),
        ("/repos/{owner}/{name}/settings", get(settings::page)),
    ]
}

fn for_plan_readers() -> Routes {
    vec![
        ("/plans/{id}", get(plan::page)),
        ("/plans/{id}/causes/{item}", get(plan::cause)),
        ("/plans/{id}/fixes/{item}", get(plan::fix)),
        ("/plans/{id}/list", get(plan_list::page)),
        ("/plans/{id}/changes", get(change::search)),
        ("/plans/{id}/change", get(change::page)),
        ("/plans/{id}/change.txt", get(change::text)),
        ("/plans/{id}/diff", get(change::fragment)),
        ("/plans/{id}/decisions", post(decision::on_plan)),
        ("/plans/{id}/dismiss", post(decision::dismiss_plan)),
    ]
}

fn for_admins() -> Routes {
    vec![
        ("/repos/{owner}/{name}/tokens", post(settings::create_token)),
        ("/repos/{owner}/{name}/tokens/revoke", post(settings::revoke_token)),
        ("/repos/{owner}/{name}/workspaces/forget", post(map::forget)),
        ("/repos/{owner}/{name}/deliveries/retry", post(failed_jobs::retry_in_repository)),
        ("/repos/{owner}/{name}/deliveries/dismiss", post(failed_jobs::dismiss_in_repository)),
    ]
}

fn for_the_operator() -> Routes {
    vec![
        ("/settings/repositories", post(operator::add_repository)),
        ("/settings/repositories/remove", post(operator::remove_repository)),
        ("/settings/reviewers", post(reviewers::invite)),
        ("/settings/reviewers/remove", post(reviewers::remove)),
        ("/settings/deliveries/retry", post(failed_jobs::retry)),
        ("/settings/deliveries/dismiss", post(failed_jobs::dismiss)),
        ("/settings/github", post(app_setup::begin)),
        ("/settings/github/remove", post(app_setup::remove)),
        (app_setup::CREATED, get(app_setup::complete)),
        ("/settings/audit", get(audit::of_server)),
        ("/settings/audit.csv", get(audit::export_server)),
    ]
}

/// Every route's pattern, so that a test can walk them all.
pub fn paths() -> impl Iterator<Item = &'static str> {
    let groups =
        [for_anybody, for_viewers, for_readers, for_plan_readers, for_admins, for_the_operator];
    groups.into_iter().flat_map(|group| group()).map(|(path, _)| path)
}

pub fn router(app: &AppState) -> Router<AppState> {
    let fixed =
        |name, value| SetResponseHeaderLayer::if_not_present(name, HeaderValue::from_static(value));
    routed(for_anybody())
        .merge(guarded::<Viewer>(app, for_viewers()))
        .merge(guarded::<Reader>(app, for_readers()))
        .merge(guarded::<PlanReader>(app, for_plan_readers()))
        .merge(guarded::<Admin>(app, for_admins()))
        .merge(guarded::<Operator>(app, for_the_operator()))
        // A proxy may change `Host`, which browsers without `Sec-Fetch-Site` are judged by.
        .route_layer(
            CsrfLayer::new().add_trusted_origin(app.links.public_url()).unwrap_or_default(),
        )
        .route_layer(from_fn_with_state(app.clone(), refusal::explain))
        .route_layer(fixed(header::CONTENT_SECURITY_POLICY, shell::POLICY))
        .route_layer(fixed(header::REFERRER_POLICY, "same-origin"))
        .route_layer(CompressionLayer::new().quality(CompressionLevel::Fastest))
}

fn routed(routes: Routes) -> Router<AppState> {
    routes.into_iter().fold(Router::new(), |router, (path, handler)| router.route(path, handler))
}

fn guarded<Access>(app: &AppState, routes: Routes) -> Router<AppState>
where
    Access: FromRequestParts<AppState> + Clone + Send + Sync + 'static,
{
    routed(routes).route_layer(from_fn_with_state(app.clone(), access::guard::<Access>))
}
