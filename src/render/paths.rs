//! From a path in a plan to the path in the repository.

use std::borrow::Cow;
use std::collections::HashSet;

use crate::plan::Location;
use crate::review::prose::{Span, code, spans};
use crate::review::{Cause, Finding};

/// The path of a file of the root module in `directory`. `None` if the file is outside the
/// repository, or was downloaded.
pub fn repository_path(directory: &str, file: &str) -> Option<String> {
    let mut path = Vec::new();
    for part in directory.split(['/', '\\']).chain(file.split(['/', '\\'])) {
        match part {
            "" | "." => {}
            ".." => drop(path.pop()?),
            ".terraform" | ".terragrunt-cache" => return None,
            name => path.push(name),
        }
    }
    (!file.starts_with('/') && !path.is_empty()).then(|| path.join("/"))
}

/// A guess at a workspace's root module: one that nobody named is called after its folder.
pub fn likely_directory(workspace: &str) -> &str {
    workspace.split('@').next().filter(|folder| *folder != "default").unwrap_or(".")
}

/// The cause for a text about a whole repository, where `../m/main.tf:2` would not say from which
/// folder it starts. Its patches stay relative to the root module, in which they are applied.
pub fn shown_cause<'a>(cause: &'a Cause, directory: Option<&str>) -> Cow<'a, Cause> {
    let edited = cause.edits.iter().map(|edit| &edit.location);
    let passed = cause.chain.iter().filter_map(|hop| hop.location.as_ref());
    let Some(outside) = OutsideFiles::among(edited.chain(passed).chain(&cause.location), directory)
    else {
        return Cow::Borrowed(cause);
    };
    let mut cause = cause.clone();
    cause.edits.iter_mut().for_each(|edit| outside.resolve(&mut edit.location));
    cause.location.iter_mut().for_each(|location| outside.resolve(location));
    for hop in &mut cause.chain {
        hop.location.iter_mut().for_each(|location| outside.resolve(location));
        hop.from = outside.line(&hop.from);
    }
    let account = cause.account.iter_mut().flat_map(|it| [&mut it.edit, &mut it.effect]);
    let remedies =
        cause.remedies.iter_mut().flat_map(|it| it.reasoning.iter_mut().chain([&mut it.summary]));
    let side_effects = cause.consequences.iter_mut().flat_map(|it| [&mut it.summary, &mut it.fix]);
    (account.chain(remedies).chain(side_effects).chain(&mut cause.caveat))
        .chain([&mut cause.summary])
        .for_each(|sentence| outside.reword(sentence));
    Cow::Owned(cause)
}

/// As [`shown_cause`].
pub fn shown_findings<'a>(all: &[&'a Finding], directory: Option<&str>) -> Vec<Cow<'a, Finding>> {
    let shown = |&finding: &&'a Finding| {
        let Some(outside) = OutsideFiles::among(finding.location.iter(), directory) else {
            return Cow::Borrowed(finding);
        };
        let mut finding = finding.clone();
        finding.location.iter_mut().for_each(|location| outside.resolve(location));
        outside.reword(&mut finding.summary);
        Cow::Owned(finding)
    };
    all.iter().map(shown).collect()
}

/// Files that are not below the root module in `directory`.
struct OutsideFiles<'a> {
    files: HashSet<&'a str>,
    directory: &'a str,
}

impl<'a> OutsideFiles<'a> {
    fn among(all: impl Iterator<Item = &'a Location>, directory: Option<&'a str>) -> Option<Self> {
        let files = all.map(|it| &*it.file).filter(|file| file.starts_with("../"));
        Some(Self { directory: directory?, files: files.collect() })
            .filter(|outside| !outside.files.is_empty())
    }

    fn path(&self, file: &str) -> Option<String> {
        repository_path(self.directory, self.files.get(file)?)
    }

    fn resolve(&self, location: &mut Location) {
        if let Some(path) = self.path(&location.file) {
            location.file = path;
        }
    }

    /// Changes only a text that names a line of one of the files.
    fn line(&self, text: &str) -> String {
        let resolved = |(file, line)| Some(format!("{}:{line}", self.path(file)?));
        text.rsplit_once(':').and_then(resolved).unwrap_or_else(|| text.into())
    }

    fn reword(&self, sentence: &mut String) {
        let reworded = spans(sentence).into_iter().map(|span| match span {
            Span::Words(words) => words.into(),
            Span::Code(text) => code(&self.line(text)),
        });
        *sentence = reworded.collect();
    }
}
