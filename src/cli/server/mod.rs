//! The commands that need the feature `server`.

mod app;
mod demo;
mod doctor;
mod login;
mod repo;
mod serve;
mod token;

use std::process::ExitCode;

use anyhow::Result;

use crate::service::Settings;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run the service
    Serve(Box<Settings>),
    /// Run the server on sample plans, and print a link that signs in
    Demo(demo::Arguments),
    /// Print a one-time link that signs in to the server's pages
    Login(login::Arguments),
    /// Manage upload tokens
    #[command(subcommand)]
    Token(token::Command),
    /// List and remove the server's repositories, or forget a workspace
    #[command(subcommand)]
    Repo(repo::Command),
    /// Remove the server's GitHub App
    #[command(subcommand)]
    App(app::Command),
    /// Check the database, the GitHub App and the public URL, under the settings of `serve`
    Doctor(Box<Settings>),
}

pub fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Serve(settings) => serve::run(*settings),
        Command::Demo(arguments) => demo::run(arguments),
        Command::Login(arguments) => login::run(arguments),
        Command::Token(command) => token::run(command),
        Command::Repo(command) => repo::run(command),
        Command::App(command) => app::run(command),
        Command::Doctor(settings) => doctor::run(*settings),
    }
}
