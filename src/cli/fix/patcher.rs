//! Checks that the checkout's files are what was planned, and writes fixes to them.

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, anyhow, ensure};

use super::choice::{Choice, Fix};
use super::text::Text;
use crate::cli::checkout::is_cache;
use crate::cli::git;
use crate::cli::input::configuration;
use crate::cli::workspaces::Workspace;
use crate::config::{Block, Module, SourceFile};
use crate::plan::SourceGap;
use crate::review::Hunk;
use crate::review::prose::visible;

/// What a patch may edit besides configuration: variable files, and the lists that functions read.
const OTHER_ENDINGS: [&str; 4] = [".tfvars", ".json", ".yaml", ".yml"];

pub struct Patcher {
    dir: PathBuf,
    /// The files that a hunk is about, by their paths from `dir`. Those outside the checkout are not here.
    texts: BTreeMap<String, Text>,
    /// The old addresses that the root module already has a `moved` or `removed` block for.
    redirected: BTreeSet<String>,
    /// `moved.tf`, or the first of `moved_2.tf`, `moved_3.tf` and so on that does not exist.
    blocks_file: String,
}

impl Patcher {
    /// Fails if a file is neither what was planned nor what these fixes make of that.
    pub fn open(dir: &Path, workspace: &Workspace, choice: &Choice) -> Result<Self> {
        let real = dir
            .canonicalize()
            .with_context(|| format!("cannot read the folder {}", dir.display()))?;
        let around = env::current_dir().ok().filter(|here| real.starts_with(here));
        let top = git::top(&real).or(around.as_deref()).unwrap_or(&real);
        let source = workspace.original.as_ref().and_then(|original| original.source.as_ref());
        let planned: BTreeMap<_, _> = source.into_iter().flat_map(|it| it.own_files()).collect();
        let mut hunks: BTreeMap<&str, Vec<&Hunk>> =
            planned.keys().map(|path| (&**path, Vec::new())).collect();
        choice.known.iter().for_each(|hunk| hunks.entry(&hunk.file).or_default().push(hunk));

        let mut texts = BTreeMap::new();
        for (path, hunks) in
            hunks.into_iter().filter(|(path, hunks)| may_edit(top, &real, path, hunks))
        {
            let text = Text::new(read(&real.join(path))?, &hunks, planned.get(path).copied());
            texts.insert(path.to_owned(), text.ok_or_else(|| differs(path))?);
        }
        let mut redirected = BTreeSet::new();
        for name in configuration(&real).into_iter().filter(|name| real.join(name).is_file()) {
            let there = redirects(&name, read(&real.join(&name))?.unwrap_or_default());
            // A new file may hold the blocks of an earlier run, but no others for the same objects.
            let mut blocks = choice.fixes.iter().flat_map(|fix| &fix.blocks);
            let contradicts = |(from, text): &(String, String)| {
                there.get(from).is_some_and(|to| {
                    redirects("moved.tf", text.clone().into()).get(from) != Some(to)
                })
            };
            ensure!(
                planned.contains_key(&name) || there.is_empty() || !blocks.any(contradicts),
                differs(&name)
            );
            redirected.extend(there.into_keys());
        }
        let numbered =
            |number| if number == 1 { "moved".into() } else { format!("moved_{number}") };
        let is_free = |stem: &String| {
            [".tf", ".tofu"]
                .iter()
                .all(|it| real.join(format!("{stem}{it}")).symlink_metadata().is_err())
        };
        let blocks_file = (1..).map(numbered).find(is_free).unwrap_or_default() + ".tf";

        let patcher = Self { dir: dir.into(), texts, redirected, blocks_file };
        let is_stale = |gap: &&SourceGap| matches!(gap, SourceGap::Different(_));
        if let Some(SourceGap::Different(folder)) = workspace.plan.source_gaps.iter().find(is_stale)
        {
            ensure!(patcher.pending(choice).is_empty(), differs(folder));
        }
        Ok(patcher)
    }

    /// Whether all that a fix edits is in the checkout.
    pub fn can_make(&self, fix: &Fix) -> bool {
        fix.patch.iter().all(|hunk| self.texts.contains_key(&hunk.file))
    }

    /// The fixes that can be made and are not yet.
    pub fn pending<'c>(&self, choice: &'c Choice) -> Vec<&'c Fix> {
        choice
            .fixes
            .iter()
            .filter(|fix| self.can_make(fix) && !self.patch(&[fix]).is_empty())
            .collect()
    }

    /// What some fixes change in the files as they were opened.
    pub fn patch(&self, fixes: &[&Fix]) -> Vec<Hunk> {
        let pending = fixes.iter().flat_map(|fix| &fix.patch).filter_map(|hunk| {
            let pending = &self.texts.get(&hunk.file)?.pending;
            let first = pending[pending.binary_search_by(|(it, _)| it.cmp(hunk)).ok()?].1 as u32;
            let last_line = first + hunk.old_text.lines().count() as u32;
            Some(Hunk { first_line: first + 1, last_line, ..hunk.clone() })
        });
        let patch: BTreeSet<Hunk> = pending.chain(self.new_blocks(fixes)).collect();
        patch.into_iter().collect()
    }

    fn new_blocks(&self, fixes: &[&Fix]) -> Option<Hunk> {
        let blocks = fixes.iter().flat_map(|fix| &fix.blocks);
        let missing = blocks.filter(|(from, _)| !self.redirected.contains(from));
        let text = Vec::from_iter(missing.map(|(_, text)| text.as_str())).join("\n\n");
        (!text.is_empty()).then(|| Hunk::new_file(self.blocks_file.clone(), text + "\n"))
    }

    /// Each file that a hunk is about, as it was opened and as it is with these fixes.
    pub fn sides(&self, fixes: &[&Fix]) -> Vec<(&str, [Option<Vec<u8>>; 2])> {
        let wanted: BTreeSet<&Hunk> = fixes.iter().flat_map(|fix| &fix.patch).collect();
        let texts = self.texts.iter().filter(|(_, text)| !text.pending.is_empty());
        let sides = texts.map(|(path, it)| {
            (&**path, [it.original.clone(), it.with(|hunk| wanted.contains(hunk))])
        });
        let blocks = self.new_blocks(fixes).map(|hunk| hunk.text.into());
        let mut sides = Vec::from_iter(sides.chain([(&*self.blocks_file, [None, blocks])]));
        // A new file gets the line ends of those that are there.
        let mut there = self.texts.values().filter_map(|text| text.original.as_ref()).peekable();
        if there.peek().is_some() && there.all(|bytes| bytes.ends_with(b"\r\n")) {
            let new =
                sides.iter_mut().filter(|(_, [old, _])| old.is_none()).flat_map(|it| &mut it.1[1]);
            new.for_each(|bytes| {
                *bytes = String::from_utf8_lossy(bytes).replace('\n', "\r\n").into()
            });
        }
        sides
    }

    /// Gives the files these fixes and no others. After a failure they are as they were opened.
    pub fn write(&self, fixes: &[&Fix]) -> Result<()> {
        let write = |(path, [_, new]): (&str, [Option<Vec<u8>>; 2])| {
            let path = self.dir.join(path);
            let written = match new {
                new if new == read(&path)? => Ok(()),
                Some(bytes) => fs::write(&path, bytes),
                None => fs::remove_file(&path),
            };
            written.with_context(|| format!("cannot write {}", path.display()))
        };
        let outcome = self.sides(fixes).into_iter().try_for_each(write);
        if outcome.is_err() {
            self.sides(&[]).into_iter().for_each(|sides| _ = write(sides));
        }
        outcome
    }
}

/// Whether the path is configuration or data, inside the checkout and outside its caches. A
/// redacted plan may come from anywhere, and a path may lead through a link.
fn may_edit(top: &Path, dir: &Path, path: &str, hunks: &[&Hunk]) -> bool {
    let (folder, name) = path.rsplit_once('/').unwrap_or((".", path));
    let is_data = OTHER_ENDINGS.iter().any(|ending| name.ends_with(ending));
    let is_known =
        SourceFile::is_configuration(name) || is_data && !hunks.iter().any(|it| it.is_new_file());
    let real = match dir.join(path).symlink_metadata() {
        Ok(_) => dir.join(path).canonicalize(),
        Err(_) => dir.join(folder).canonicalize(),
    };
    let inside = real.as_ref().ok().and_then(|real| real.strip_prefix(top).ok());
    is_known
        && inside.is_some_and(|path| path.iter().all(|name| !is_cache(&name.to_string_lossy())))
}

/// The `to` of a file's `moved` blocks, and none for its `removed` blocks, by their `from`.
fn redirects(name: &str, bytes: Vec<u8>) -> BTreeMap<String, Option<String>> {
    let module = Module::parse("", &[SourceFile { name: name.into(), bytes }]).unwrap_or_default();
    let to = |block: Block| {
        let to = &block.arguments.get("to")?.value;
        Some(to.as_str().map_or_else(|| to.to_string(), String::from))
    };
    module.redirects.into_iter().map(|(from, block)| (from.into(), to(block))).collect()
}

fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        bytes => bytes.map(Some).with_context(|| format!("cannot read {}", path.display())),
    }
}

fn differs(path: &str) -> anyhow::Error {
    anyhow!(
        "{} differs from what was planned, so nothing was changed. Plan again, and fix that plan",
        visible(path)
    )
}
