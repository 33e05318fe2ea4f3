//! Which workspace a remote state or a dependency is. No plan says so: it is told by the identifiers
//! in the outputs, or else by the state's key or path.

use compact_str::CompactString;
use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::keys::key;
use crate::plan::{OtherState, Outputs, join_paths};

/// So many outputs are enough to tell one state from another.
const SAMPLED: usize = 6;
/// Words of a state's key that say nothing of whose it is.
const FILLERS: [&str; 7] = ["", "terraform", "tfstate", "tofu", "state", "default", "d"];

/// What a reader knows of the state that it reads.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct StateClues {
    place: String,
    /// Some of its outputs, each with the key of one identifier that it holds.
    outputs: Vec<(String, Option<String>)>,
}

impl StateClues {
    pub fn identifier(&self) -> Option<&str> {
        self.outputs.iter().find_map(|(_, key)| key.as_deref())
    }

    pub fn names(&self, reader: &str, workspace: &str) -> bool {
        names(&self.place, reader, workspace)
    }
}

/// The key of the uses that may know this workspace's state only by its name.
pub fn key_by_name(workspace: &str) -> Option<String> {
    words(workspace).pop().map(|sign| key_of(&sign))
}

/// One output of another state, as its readers see it.
pub struct ReadOutput {
    /// What to find its uses by.
    pub key: String,
    pub clues: StateClues,
    /// Those of the identifiers in it. None for a dependency.
    keys: Option<HashSet<String>>,
}

impl ReadOutput {
    pub fn new(state: &OtherState, output: &str) -> Option<Self> {
        let own = state.outputs.get_key_value(output);
        // A reader with a fallback may name an output that the state lacks.
        if own.is_none() && !state.outputs.is_empty() {
            return None;
        }
        let others = |has_ids: bool| {
            state
                .outputs
                .iter()
                .filter(move |(name, all)| *name != output && all.is_empty() != has_ids)
        };
        let sample = own.into_iter().chain(others(true)).chain(others(false)).take(SAMPLED);
        let outputs: Vec<_> =
            sample.map(|(name, all)| (name.to_string(), all.first().map(|it| key(it)))).collect();
        let sign = outputs.iter().find_map(|(_, key)| key.clone());
        Some(Self {
            key: key_of(&sign.or_else(|| words(&state.place).pop())?),
            clues: StateClues { place: state.place.clone(), outputs },
            keys: own.map(|(_, all)| keys_of(all)),
        })
    }

    pub fn may_hold(&self, key: &str) -> bool {
        self.keys.as_ref().is_none_or(|keys| keys.contains(key))
    }
}

fn keys_of(identifiers: &[String]) -> HashSet<String> {
    identifiers.iter().map(|it| key(it)).collect()
}

fn key_of(sign: &str) -> String {
    format!("outputs of {sign}")
}

/// A workspace, as its readers may know it.
pub struct Identity {
    /// The keys in each output.
    outputs: HashMap<CompactString, HashSet<String>>,
    /// The keys of its objects.
    pub manages: HashSet<String>,
}

impl Identity {
    pub fn new(outputs: &Outputs, manages: HashSet<String>) -> Self {
        let outputs = outputs.iter().map(|(name, all)| (name.clone(), keys_of(all))).collect();
        Self { outputs, manages }
    }

    /// The keys of all uses of its outputs, and of some uses of others'.
    pub fn keys(&self, workspace: &str) -> impl Iterator<Item = String> {
        self.outputs.values().flatten().map(|sign| key_of(sign)).chain(key_by_name(workspace))
    }

    /// `reader` is the reading workspace. It is none in another repository, where names say nothing.
    pub fn is_read_by(&self, workspace: &str, reader: Option<&str>, clues: &StateClues) -> bool {
        let (mut has_all, mut shares_an_object, mut differs) = (true, false, false);
        for (name, seen) in &clues.outputs {
            let own = self.outputs.get(name.as_str());
            has_all &= own.is_some();
            if let Some((own, seen)) = own.filter(|own| !own.is_empty()).zip(seen.as_ref()) {
                let is_same = own.contains(seen);
                shares_an_object |= is_same && self.manages.contains(seen);
                differs |= !is_same;
            }
        }
        let is_named = reader.is_some_and(|reader| names(&clues.place, reader, workspace));
        if shares_an_object { has_all || is_named } else { is_named && !differs }
    }
}

/// Whether a key or a path, as `reader` writes it, means `workspace`.
fn names(place: &str, reader: &str, workspace: &str) -> bool {
    let folder = |name: &str| name.rsplit_once('/').map_or("", |(folder, _)| folder).to_owned();
    if place.starts_with("..") {
        let beside = reader.split('@').next().unwrap_or(reader);
        if words(&join_paths(beside, place)) == words(workspace) {
            return true;
        }
        // Plans that are named after their files have lost their folders.
        if folder(reader) != folder(workspace)
            || place.starts_with("../..") && folder(reader).contains('/')
        {
            return false;
        }
    }
    let [place, own, context] = [place, workspace, reader].map(words);
    let shared = place.iter().rev().zip(own.iter().rev()).take_while(|(a, b)| a == b).count();
    let (place, own) = (&place[..place.len() - shared], &own[..own.len() - shared]);
    // What the key leaves out must be where the reader is too: `network`, read from `prod/app`.
    let last = words(workspace.rsplit('/').next().unwrap_or(workspace)).len();
    shared > 0
        && own.iter().all(|word| context.contains(word))
        && (place.is_empty() || own.is_empty() || shared > last)
}

fn words(name: &str) -> Vec<String> {
    let words = name.split(|c: char| !c.is_alphanumeric()).map(str::to_lowercase);
    words.filter(|word| !FILLERS.contains(&&**word)).collect()
}

#[cfg(test)]
mod tests {
    use super::names;

    #[test]
    fn a_place_names_the_workspace_of_its_own_environment() {
        for (place, reader, workspace, is_meant) in [
            ("../network/terraform.tfstate", "app", "network", true),
            ("../network", "live/prod/app", "live/prod/network", true),
            ("../network", "live/prod/app", "live/staging/network", false),
            ("../../network", "live/prod/app", "live/prod/network", false),
            ("../../staging/network", "live/prod/app", "live/prod/network", false),
            ("../network", "prod-app", "prod-network", true),
            ("../network", "prod-app", "staging-network", false),
            ("network.tfstate", "envs/prod/app", "envs/prod/network", true),
            ("network.tfstate", "envs/prod/app", "envs/staging/network", false),
            ("acme/prod/network/terraform.tfstate", "envs/prod/app", "envs/prod/network", true),
            ("staging/network/terraform.tfstate", "envs/prod/app", "envs/prod/network", false),
            ("network/terraform.tfstate@prod", "app@prod", "network@prod", true),
            ("network/terraform.tfstate@prod", "app@prod", "network@staging", false),
            ("terraform.tfstate", "app", "network", false),
        ] {
            assert_eq!(names(place, reader, workspace), is_meant, "{place} {reader} {workspace}");
        }
    }
}
