//! The pages, and signing in.

mod app;
mod browser;
mod failed_jobs;
mod large_plans;
mod lists;
mod pages;
mod refusals;
mod repositories;
mod reviewers;
mod roles;
mod routes;
mod settings;
mod sign_in;
