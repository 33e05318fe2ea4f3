//! The source as it would be after an edit, for trying that edit.

use std::sync::Arc;

use foldhash::HashMap;

use super::blocks::Folder;
use super::{Source, SourceFile, child_key, join_paths};
use crate::config::ParseBudget;
use crate::plan::Module;
use crate::plan::redact::Found;

impl Source {
    /// The modules alone, with the files that `edited` gives for a folder added to it or replacing
    /// those of their name. None if one does not parse.
    pub(in crate::plan) fn with_files(
        &self,
        edited: impl Fn(&str) -> Vec<SourceFile>,
        budget: ParseBudget,
    ) -> Option<Self> {
        let (mut source, mut folders) = (Self { budget, ..Self::default() }, HashMap::default());
        for (key, folder) in &self.modules {
            if !folders.contains_key(&folder.dir) {
                folders
                    .insert(&folder.dir, with_files(folder, edited(&folder.dir), &source.budget)?);
            }
            source.modules.insert(key.clone(), folders[&folder.dir].clone());
        }
        Some(source)
    }

    /// Puts the references of the modules that differ from `original` into a plan's configuration.
    pub(in crate::plan) fn rewrite(&self, original: &Self, module: &mut Module, key: &str) {
        if let Some((new, old)) = self.modules.get(key).zip(original.modules.get(key))
            && !Arc::ptr_eq(new, old)
        {
            let mut planned = std::mem::replace(module, new.module.clone());
            for block in &mut module.blocks {
                block.provider =
                    planned.block(&block.address).map(|it| it.provider.clone()).unwrap_or_default();
            }
            for (name, call) in &mut module.calls {
                call.module = planned.calls.remove(name).map(|it| it.module).unwrap_or_default();
            }
        }
        for (name, call) in &mut module.calls {
            self.rewrite(original, &mut call.module, &child_key(key, name));
        }
    }

    /// The files of each module that is not downloaded, by their paths from the root module.
    pub fn own_files(&self) -> impl Iterator<Item = (String, &[u8])> {
        let (mut own, mut pending) = (std::collections::BTreeMap::new(), vec![String::new()]);
        while let Some(key) = pending.pop() {
            let Some(folder) = self.modules.get(&key) else { continue };
            own.insert(folder.dir.as_str(), &folder.files);
            let local = folder.module.calls.iter().filter(|(_, call)| call.is_local());
            pending.extend(local.map(|(name, _)| child_key(&key, name)));
        }
        own.into_iter().flat_map(|(dir, files)| {
            files.iter().map(move |file| (join_paths(dir, &file.name), &file.bytes[..]))
        })
    }
}

fn with_files(
    folder: &Arc<Folder>,
    edited: Vec<SourceFile>,
    budget: &ParseBudget,
) -> Option<Arc<Folder>> {
    if edited.is_empty() {
        return Some(folder.clone());
    }
    let mut files = folder.files.clone();
    files.retain(|file| edited.iter().all(|new| new.name != file.name));
    files.extend(edited);
    Folder::parse(&folder.dir, files, &mut Found::default(), budget).ok().map(Arc::new)
}
