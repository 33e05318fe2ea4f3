//! Code for remedies. Each is `None` if an address is not safe to paste.

use std::borrow::Cow;

use super::prose::sentences;
use super::{Handover, Hunk, Import, Language, Move, Remedy};
use crate::config::unified_diff;
use crate::plan::{has_secret, is_traversal, quote};

/// A longer diff would crowd everything else out of a comment.
const MAX_DIFF_LINES: usize = 80;
pub const REMOVED_NEEDS: &str = "Terraform 1.7 or OpenTofu 1.10, or later";

/// The address, if it can go into code: it is no more than an address, and no part of it is hidden.
pub fn pasteable(address: &str) -> Option<&str> {
    (is_traversal(address) && !has_secret(address)).then_some(address)
}

/// The address as one word for a shell.
pub fn shell_word(address: &str) -> Option<Cow<'_, str>> {
    shlex::try_quote(pasteable(address)?).ok()
}

/// The code of a remedy, before it is written out.
pub enum Snippet {
    None,
    MovedBlocks(Vec<Move>),
    Handovers(Vec<Handover>),
    /// In the order in which they must run.
    StateMoves(Vec<Move>),
    IgnoreChanges(Vec<String>),
    Patch(Vec<Hunk>),
    Hcl(String),
    Shell(String),
}

impl Snippet {
    pub fn ignoring<'a>(attributes: impl IntoIterator<Item = &'a str>) -> Self {
        Self::IgnoreChanges(attributes.into_iter().map(String::from).collect())
    }

    /// None if there is nothing to write, or an address is not safe to paste.
    pub fn written(&self) -> Option<(Language, String)> {
        let each = |moves: &[Move], write: fn(&str, &str) -> Option<String>, between: &str| {
            let all: Vec<String> =
                moves.iter().map(|pair| write(&pair.from, &pair.to)).collect::<Option<_>>()?;
            (!all.is_empty()).then(|| all.join(between))
        };
        Some(match self {
            Self::None => return None,
            Self::MovedBlocks(moves) => (Language::Hcl, each(moves, moved_block, "\n\n")?),
            Self::Handovers(all) => {
                let blocks = all.iter().map(handover_blocks).collect::<Option<Vec<_>>>()?;
                (Language::Hcl, blocks.join("\n\n"))
            }
            Self::StateMoves(moves) => (Language::Shell, each(moves, state_move, "\n")?),
            Self::IgnoreChanges(attributes) => {
                (Language::Hcl, ignore_changes(attributes.iter().map(String::as_str))?)
            }
            Self::Patch(patch) => (Language::Diff, diff(patch)?),
            Self::Hcl(code) => (Language::Hcl, code.clone()),
            Self::Shell(code) => (Language::Shell, code.clone()),
        })
    }
}

impl Remedy {
    pub(super) fn new(summary: impl Into<String>, snippet: Snippet) -> Self {
        let (language, code) = snippet.written().unzip();
        let remedy = Self { summary: summary.into(), code, language, ..Self::default() };
        match snippet {
            _ if remedy.code.is_none() => remedy,
            Snippet::MovedBlocks(moved_blocks) => Self { moved_blocks, ..remedy },
            Snippet::Handovers(handovers) => Self { handovers, ..remedy },
            Snippet::Patch(patch) => Self { patch, ..remedy },
            _ => remedy,
        }
    }

    pub(super) fn because(self, reasoning: impl Into<String>) -> Self {
        Self { reasoning: Some(reasoning.into()).filter(|it| !it.is_empty()), ..self }
    }

    /// Its summary, and then its reasoning.
    pub fn in_full(&self) -> String {
        sentences([&*self.summary, self.reasoning.as_deref().unwrap_or_default()])
    }
}

fn diff(patch: &[Hunk]) -> Option<String> {
    let diff = unified_diff(patch);
    let (mut lines, all) =
        (Vec::from_iter(diff.lines().take(MAX_DIFF_LINES)), diff.lines().count());
    let rest =
        format!("# {} more lines. The review as JSON has the whole patch.", all - lines.len());
    lines.extend((all > MAX_DIFF_LINES).then_some(&*rest));
    (all > 0).then(|| lines.join("\n"))
}

pub fn moved_block(from: &str, to: &str) -> Option<String> {
    Some(format!("moved {{\n  from = {}\n  to   = {}\n}}", pasteable(from)?, pasteable(to)?))
}

/// A `lifecycle` block that ignores these top-level attributes.
pub fn ignore_changes<'a>(attributes: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let mut attributes: Vec<&str> = attributes.into_iter().map(pasteable).collect::<Option<_>>()?;
    attributes.sort_unstable();
    attributes.dedup();
    (!attributes.is_empty())
        .then(|| format!("lifecycle {{\n  ignore_changes = [{}]\n}}", attributes.join(", ")))
}

/// The text beside it must give [`REMOVED_NEEDS`]. Earlier OpenTofu refuses the `lifecycle` block,
/// but that has to stay: without it, Terraform destroys the object.
pub fn removed_block(address: &str) -> Option<String> {
    let address = pasteable(address)?;
    Some(format!("removed {{\n  from = {address}\n  lifecycle {{\n    destroy = false\n  }}\n}}"))
}

pub fn import_block(to: &str, id: &str) -> Option<String> {
    Some(format!("import {{\n  to = {}\n  id = {}\n}}", pasteable(to)?, quote(id)))
}

/// A `removed` block, and an `import` block for each of its objects.
pub fn handover_blocks(handover: &Handover) -> Option<String> {
    let import = |Import { to, id }: &Import| import_block(to, id);
    let blocks =
        [removed_block(&handover.from)].into_iter().chain(handover.imports.iter().map(import));
    Some(blocks.collect::<Option<Vec<_>>>()?.join("\n\n"))
}

pub fn state_move(from: &str, to: &str) -> Option<String> {
    Some(format!("terraform state mv {} {}", shell_word(from)?, shell_word(to)?))
}

/// A plan replaces only what it names, so all the objects go into one command.
pub fn replace_command<'a>(addresses: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let flags = addresses.into_iter().map(|it| Some(format!("-replace {}", shell_word(it)?)));
    Some(format!("terraform plan {}", flags.collect::<Option<Vec<_>>>()?.join(" \\\n  ")))
}
