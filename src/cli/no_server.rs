//! Answers the server's commands in a build without the feature `server`.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Result, bail};

#[derive(clap::Subcommand)]
pub enum Command {
    #[command(hide = true, disable_help_flag = true)]
    #[command(aliases = ["demo", "login", "token", "repo", "app", "doctor"])]
    Serve {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
}

pub fn run(_: Command) -> Result<ExitCode> {
    bail!(
        "this build of plancause has no server, which that command needs. For one that has, \
         download the release's `plancause-OS-ARCH.tar.gz` (not `plancause-cli-…`), or run \
         `cargo install --locked --path .` in plancause's source"
    )
}

#[cfg(all(test, feature = "server"))]
mod tests {
    use clap::Subcommand;

    use crate::cli::server;

    #[test]
    fn every_command_of_the_server_is_refused_whatever_its_arguments() {
        let real = server::Command::augment_subcommands(clap::Command::new("plancause"));
        let mut stand_in = super::Command::augment_subcommands(clap::Command::new("plancause"));
        assert!(real.has_subcommands());
        for name in real.get_subcommands().map(clap::Command::get_name) {
            for rest in [&[][..], &["--help"], &["create", "--repo", "acme/infra"]] {
                let call = [&["plancause", name], rest].concat();
                assert!(stand_in.try_get_matches_from_mut(&call).is_ok(), "{call:?}");
            }
        }
        let error = super::run(super::Command::Serve { arguments: Vec::new() }).unwrap_err();
        assert!(error.to_string().contains("has no server"));
    }
}
