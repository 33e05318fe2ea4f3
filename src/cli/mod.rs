//! Commands, files and processes.

mod checkout;
mod ci;
mod client;
mod completions;
mod explain;
mod fix;
mod gate;
pub mod input;
#[cfg(any(test, not(feature = "server")))]
mod no_server;
mod redact;
mod review;
#[cfg(feature = "server")]
mod server;
mod summary;
mod together;
mod units;
mod upload;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

#[cfg(not(feature = "server"))]
use self::no_server as server;
use crate::review::prose::visible;

/// Exit status when the plan failed, reached `--fail-on` or is not approved.
pub const BLOCKED: u8 = 1;
/// Exit status for unusable input or an unusable call.
pub const UNUSABLE: u8 = 2;

/// Explains why a Terraform or OpenTofu plan destroys things, and what to do instead.
#[derive(Parser)]
#[command(version)]
pub struct Cli {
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
        Command::Completions(arguments) => completions::run(&arguments),
    };
    outcome.unwrap_or_else(|error| {
        let message = format!("{error:#}");
        eprintln!("error: {}", message.lines().map(visible).collect::<Vec<_>>().join("\n"));
        ExitCode::from(UNUSABLE)
    })
}

/// Prints a result. A reader that has seen enough, such as `head`, is no error.
pub fn print(output: &[u8]) -> io::Result<()> {
    unless_closed(io::stdout().lock().write_all(output))
}

/// As [`print`], with colour only where it is wanted.
pub fn print_styled(output: &str) -> io::Result<()> {
    match anstream::AutoStream::choice(&io::stdout()) {
        anstream::ColorChoice::Never => {
            print(anstream::adapter::strip_str(output).to_string().as_bytes())
        }
        _ => unless_closed(anstream::stdout().lock().write_all(output.as_bytes())),
    }
}

fn unless_closed(written: io::Result<()>) -> io::Result<()> {
    written.or_else(
        |error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) },
    )
}
