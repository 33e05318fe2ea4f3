//! The source inside a saved plan. Its previous state stays packed until it is asked for.

use std::collections::BTreeMap;
use std::io::{Cursor, Read};

use zip::ZipArchive;

use super::body::Body;
use super::packed::Packed;
use super::{Installed, Source, SourceError, SourceFile, join_paths};
use crate::plan::{Kind, Plan};

/// The refreshed state, which plan JSON repeats.
const UNREAD_STATE: &[u8] = b"tfstate";
const MAX_ENTRIES: usize = 200_000;
const MAX_SOURCE_BYTES: u64 = 128 << 20;
const MAX_BODY_BYTES: u64 = 256 << 20;

impl Source {
    /// Unpacks `tfstate-prev`, the state as the last apply left it, anew on each call. It is full of
    /// secrets. None without a saved plan, or if the state is damaged or too large.
    pub(in crate::plan) fn previous_state(&self) -> Option<Vec<u8>> {
        self.previous_state.as_ref()?.unpack()
    }

    /// The Terraform workspace that a saved plan was made in.
    pub fn workspace(&self) -> Option<&str> {
        self.body.as_ref()?.workspace.as_deref()
    }

    /// Whether this is a saved plan of a run that failed.
    pub fn errored(&self) -> bool {
        self.body.as_ref().is_some_and(|body| body.errored)
    }

    /// How a plan shows that it is not the saved plan that this source is from, if it does.
    pub(in crate::plan) fn difference(
        &self,
        plan: &Plan,
        timestamp: Option<&str>,
    ) -> Option<&'static str> {
        self.body.as_ref()?.difference(plan, timestamp)
    }

    /// The bytes of a saved plan that reading it unpacks. Zero for anything else.
    pub fn unpacked_size(bytes: &[u8]) -> usize {
        let Ok(mut archive) = ZipArchive::new(Cursor::new(bytes)) else { return 0 };
        let positions = 0..archive.len();
        let size = |position| {
            let entry = archive.by_index_raw(position).ok()?;
            (entry.name_raw() != UNREAD_STATE).then(|| entry.size())
        };
        let all = positions.filter_map(size).fold(0, u64::saturating_add);
        usize::try_from(all).unwrap_or(usize::MAX)
    }

    pub fn from_archive(bytes: &[u8]) -> Result<Self, SourceError> {
        let unreadable = |_| match Kind::of(bytes) {
            Kind::Saved => SourceError::Damaged("it is cut off".into()),
            _ => SourceError::NotASavedPlan,
        };
        let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(unreadable)?;
        if archive.len() > MAX_ENTRIES {
            return Err(SourceError::TooLarge("200,000 entries"));
        }
        let mut entries: BTreeMap<String, Vec<(String, usize)>> = BTreeMap::new();
        for position in 0..archive.len() {
            let name = archive.name_for_index(position).and_then(Result::ok).unwrap_or_default();
            if let Some((key, file)) =
                name.strip_prefix("tfconfig/m-").and_then(|rest| rest.split_once('/'))
            {
                entries.entry(key.into()).or_default().push((file.into(), position));
            }
        }
        let (Some(body), Some(manifest)) =
            (archive.index_for_name("tfplan"), archive.index_for_name("tfconfig/modules.json"))
        else {
            return Err(SourceError::NotASavedPlan);
        };

        let previous_state = Packed::of(&mut archive, "tfstate-prev");
        let body = match unpack(&mut archive, body, &mut { MAX_BODY_BYTES }) {
            Err(SourceError::TooLarge(_)) => None,
            bytes => Body::decode(&bytes?),
        };
        let mut source = Self { previous_state, body, ..Self::default() };

        let mut room = MAX_SOURCE_BYTES;
        let manifest: Vec<Installed> =
            serde_json::from_slice(&unpack(&mut archive, manifest, &mut room)?)
                .map_err(|_| SourceError::Damaged("its list of modules does not parse".into()))?;
        let mut folders = BTreeMap::new();
        for module in manifest.into_iter().take(super::MAX_MODULE_CALLS) {
            let dir = join_paths("", &module.dir);
            if !folders.contains_key(&dir) {
                let files =
                    entries.remove(&module.key).into_iter().flatten().map(|(name, position)| {
                        Ok(SourceFile { name, bytes: unpack(&mut archive, position, &mut room)? })
                    });
                let files = files.collect::<Result<_, SourceError>>()?;
                folders.insert(dir.clone(), source.parse(&dir, files));
            }
            source.modules.extend(folders[&dir].clone().map(|folder| (module.key, folder)));
        }
        Ok(source)
    }
}

fn unpack(
    archive: &mut ZipArchive<Cursor<&[u8]>>,
    position: usize,
    room: &mut u64,
) -> Result<Vec<u8>, SourceError> {
    let entry =
        archive.by_index(position).map_err(|error| SourceError::Damaged(error.to_string()))?;
    let size = entry.size();
    *room = room.checked_sub(size).ok_or(SourceError::TooLarge("128 MiB of source"))?;
    let mut bytes = Vec::new();
    entry
        .take(size + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| SourceError::Damaged(error.to_string()))?;
    if bytes.len() as u64 > size {
        return Err(SourceError::Damaged("an entry is larger than it says".into()));
    }
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_saved_plan_has_its_workspace_and_previous_state() {
        let saved = std::fs::read("samples/cases/gcp-module-depends-on-cascade/tfplan");
        let source = Source::from_archive(&saved.unwrap()).unwrap();
        let state: serde_json::Value =
            serde_json::from_slice(&source.previous_state().unwrap()).unwrap();
        assert!(state["resources"].as_array().unwrap().iter().any(|r| r["mode"] == "data"));
        assert_eq!(source.workspace(), Some("default"));
    }
}
