//! A real Terraform working directory. Its built-in provider is enough: `terraform_data` stands for
//! any resource, and `terraform_remote_state` on a local file for any data source.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use plancause::review::Review;
use tempfile::TempDir;

use crate::support::review_in;

/// The arguments of a data source whose `outputs.value` is what [`Workspace::set_remote_state`] last set.
pub const REMOTE_STATE: &str = "backend = \"local\"\nconfig = { path = \"lookup.tfstate\" }";

/// Reviews the saved plan against the commit before the last.
pub const WITH_BASE: &[&str] = &["plan.json", "--source", "tfplan", "--base", "HEAD~1"];

const IGNORED: &str = ".terraform*\n.terragrunt-cache\n*.tfstate*\ntfplan\nplan.json\n";

pub struct Workspace(TempDir);

impl Workspace {
    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Has only the files that data sources read.
    pub fn with_remote_states() -> Self {
        let workspace = Self::empty();
        workspace.set_remote_state("lookup.tfstate", "123456789012");
        workspace.set_remote_state("image.tfstate", "image-0001");
        workspace
    }

    /// Writes the files and applies them.
    pub fn applied(files: &[(impl AsRef<str>, impl AsRef<str>)]) -> Self {
        let workspace = Self::with_remote_states();
        workspace.write(files);
        workspace.shell("terraform apply -auto-approve");
        workspace
    }

    /// Applies and commits the old side of each file, then commits and plans the new one.
    pub fn pull_request(files: &[(&str, &str)]) -> Self {
        let workspace = Self::applied(&expand_all(files, false));
        workspace.propose(&expand_all(files, true));
        workspace
    }

    /// Commits the base as it stands, then commits and plans these files.
    pub fn propose(&self, files: &[(impl AsRef<str>, impl AsRef<str>)]) {
        self.commit();
        self.write(files);
        self.commit();
        self.save_plan("");
    }

    /// A module to download, with a tag `v1`, `v2` and so on for each text of its `main.tf`, and its source.
    pub fn publish(versions: &[&str]) -> (Self, String) {
        let repository = Self::empty();
        for (text, number) in versions.iter().zip(1..) {
            repository.write_only(&[("main.tf", expand(text, true))]);
            repository.commit();
            repository.shell(&format!("git tag v{number}"));
        }
        let source = format!("git::file://{}", repository.path().display());
        (repository, source)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn set_remote_state(&self, file: &str, value: &str) {
        let outputs = serde_json::json!({"value": {"value": value, "type": "string"}});
        let state =
            serde_json::json!({"version": 4, "serial": 1, "lineage": "test", "outputs": outputs});
        fs::write(self.path().join(file), state.to_string()).unwrap();
    }

    /// Writes the files and installs the modules that they call.
    pub fn write(&self, files: &[(impl AsRef<str>, impl AsRef<str>)]) {
        self.write_only(files);
        self.shell("terraform get");
    }

    pub fn write_only(&self, files: &[(impl AsRef<str>, impl AsRef<str>)]) {
        for (name, text) in files {
            let path = self.path().join(name.as_ref());
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text.as_ref()).unwrap();
        }
    }

    /// Commits all but what Terraform and Terragrunt make, in a repository that starts if need be.
    pub fn commit(&self) {
        self.write_only(&[(".gitignore", IGNORED)]);
        self.shell("git init -q; git add -A; git commit -q --allow-empty -m Edit");
    }

    pub fn edit(&self, name: &str, from: &str, to: &str) {
        let text = fs::read_to_string(self.path().join(name)).unwrap();
        assert!(text.contains(from), "{name} lacks {from}");
        self.write(&[(name, text.replace(from, to))]);
    }

    pub fn shell(&self, script: &str) {
        let mut command = Command::new("sh");
        command.args(["-ec", script]).current_dir(self.path());
        let output = command
            .env("CHECKPOINT_DISABLE", "1")
            .env("TF_CLI_ARGS_apply", "-auto-approve")
            .env("TF_INPUT", "0")
            .envs([("GIT_CONFIG_GLOBAL", "/dev/null"), ("EMAIL", "test@example.com")])
            .envs([("GIT_AUTHOR_NAME", "test"), ("GIT_COMMITTER_NAME", "test")])
            .output()
            .unwrap();
        assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
    }

    /// Saves `tfplan` and `plan.json`.
    pub fn save_plan(&self, flags: &str) {
        self.shell(&format!(
            "terraform plan -out=tfplan {flags}\nterraform show -json tfplan > plan.json"
        ));
    }

    /// Saves a plan and reviews it, without a base.
    pub fn plan(&self, flags: &str) -> Review {
        self.save_plan(flags);
        review_in(self.path(), &["plan.json", "--source", "tfplan"])
    }

    pub fn review_with_base(&self) -> Review {
        review_in(self.path(), WITH_BASE)
    }

    pub fn review_without_source(&self) -> Review {
        review_in(self.path(), &["plan.json"])
    }
}

pub fn resource(name: &str, body: &str) -> String {
    format!("resource \"terraform_data\" \"{name}\" {{\n{body}\n}}\n")
}

/// `R name { ... }` is a resource, `D name { ... }` a data source, `;` a line break, and `<old|new>` the edit.
pub fn expand(text: &str, after: bool) -> String {
    let edited = text.split('<').enumerate().map(|(position, piece)| {
        match piece.split_once('>').filter(|_| position > 0) {
            Some((edit, rest)) => [edit.split('|').nth(usize::from(after)).unwrap(), rest].concat(),
            None => piece.into(),
        }
    });
    let statement = |line: &str| match line.trim().splitn(3, ' ').collect::<Vec<_>>()[..] {
        ["R", name, body] => resource(name, &body[1..body.len() - 1]),
        ["D", name, body] => format!(
            "data \"terraform_remote_state\" \"{name}\" {{\n{REMOTE_STATE}\n{}\n}}\n",
            &body[1..body.len() - 1]
        ),
        _ => format!("{line}\n"),
    };
    let text: String = edited.collect::<String>().lines().map(statement).collect();
    text.replace(';', "\n")
        .replace("R.", "terraform_data.")
        .replace("D.", "data.terraform_remote_state.")
        .replace("force", "triggers_replace")
}

/// One side of each file, written out.
pub fn expand_all<'a>(files: &[(&'a str, &str)], after: bool) -> Vec<(&'a str, String)> {
    files.iter().map(|(name, text)| (*name, expand(text, after))).collect()
}

/// Takes the providers from where `scripts/test` installs them.
pub fn init_command() -> String {
    let cache =
        env::var("XDG_CACHE_HOME").unwrap_or_else(|_| env::var("HOME").unwrap() + "/.cache");
    format!("terraform init -plugin-dir='{cache}/plancause-tools/plugins'")
}

/// A failed test leaves its directory to look at.
impl Drop for Workspace {
    fn drop(&mut self) {
        self.0.disable_cleanup(std::thread::panicking());
    }
}
