//! The pages, signing in, and the gate.

mod browser;
mod diagram;
mod gate;
mod pages;
mod routes;
mod settings;
mod sign_in;
