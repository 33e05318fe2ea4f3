//! Commands, files and processes.

mod checkout;
mod ci;
mod client;
mod completions;
mod explain;
mod fix;
mod gate;
mod git;
pub mod input;
mod job_summary;
#[cfg(any(test, not(feature = "server")))]
mod no_server;
mod output;
mod redact;
mod review;
#[cfg(feature = "server")]
mod server;
mod threshold;
mod upload;
mod workspaces;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

#[cfg(not(feature = "server"))]
use self::no_server as server;

/// Explains why a Terraform or OpenTofu plan destroys things, and what to do instead.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Review plans offline
    Review(review::Arguments),
    /// Make the edits that avoid a plan's destroys, and say what is left
    Fix(fix::Arguments),
    /// Print a plan without its secrets, safe to keep as a CI artifact
    Redact(redact::Arguments),
    /// Say what a rule finds and how to mend it
    Explain(explain::Arguments),
    /// Redact plans and send them to the server, from a pipeline
    Upload(upload::Arguments),
    /// Exit with 0 only if all that needs approval in a fresh plan is approved
    Gate(gate::Arguments),
    #[command(flatten)]
    Server(server::Command),
    /// Print a shell's completion script
    Completions(completions::Arguments),
}

pub fn run() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Review(arguments) => review::run(&arguments),
        Command::Fix(arguments) => fix::run(arguments),
        Command::Explain(arguments) => explain::run(&arguments),
        Command::Redact(arguments) => redact::run(&arguments),
        Command::Upload(arguments) => upload::run(arguments),
        Command::Gate(arguments) => gate::run(arguments),
        Command::Server(command) => server::run(command),
        Command::Completions(arguments) => completions::run(&arguments, Cli::command()),
    };
    outcome.unwrap_or_else(|error| output::fail(&error))
}
