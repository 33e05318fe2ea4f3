//! The values that the reader of a plan asks for by name.

use compact_str::CompactString;
use foldhash::{HashMap, HashSet};

use super::{Block, Plan, Step};

/// The resource type under which the settings of provider blocks are asked for.
pub const PROVIDER: &str = "provider";

/// What is asked of one resource type, as dotted paths such as `metadata.0.name`.
#[derive(Debug, Clone, Default)]
pub struct Wanted {
    /// Names and settings, which are kept of every object. A secret that only happens to equal a
    /// part of one does not change it.
    pub names: Vec<&'static str>,
    /// Free text, which is kept of the objects that change.
    pub texts: Vec<&'static str>,
    /// Settings that are judged when they change. Where they are kept, they count as names.
    pub settings: Vec<&'static str>,
    /// Arguments that are looked up in the configuration, when a failed run has no values.
    pub arguments: Vec<&'static str>,
    /// The arguments whose change replaces the object. No value is kept for these.
    pub forcing: Vec<&'static str>,
    /// Where the type is known, the arguments whose change may replace it, or may in some part.
    pub may_force: Option<Vec<&'static str>>,
    pub holds_data: bool,
}

/// Given the resource types of a plan, says what is wanted of each, in the same order.
pub type Ask<'a> = &'a dyn Fn(&[&str]) -> Vec<Wanted>;

/// The answers for one plan.
#[derive(Default)]
pub(super) struct Wishes(HashMap<CompactString, Wish>);

pub(super) struct Wish {
    pub names: Paths,
    pub names_and_texts: Paths,
    pub names_and_settings: Paths,
    /// Of a type that holds data, the arguments whose change replaces the object.
    pub vital: Vec<&'static str>,
    pub may_force: Option<Vec<&'static str>>,
    pub arguments: Vec<&'static str>,
}

impl Wishes {
    pub fn new(plan: &Plan, ask: Ask<'_>) -> Self {
        let objects = plan.lists().into_iter().flatten();
        let mut types: HashSet<&str> =
            objects.map(|object| object.resource_type.as_str()).collect();
        types.insert(PROVIDER);
        let mut modules: Vec<_> = plan.configuration.root.iter().filter(|_| plan.errored).collect();
        while let Some(module) = modules.pop() {
            types.extend(module.blocks.iter().map(Block::type_name));
            modules.extend(module.calls.values().map(|call| &call.module));
        }
        let types: Vec<&str> = types.into_iter().collect();
        let wish =
            |Wanted { names, texts, settings, arguments, forcing, may_force, holds_data }| Wish {
                vital: if holds_data { forcing } else { Vec::new() },
                may_force,
                names: Paths::of(&names),
                names_and_settings: Paths::of(&[&names[..], &settings].concat()),
                names_and_texts: Paths::of(&[names, texts].concat()),
                arguments,
            };
        Self(
            types
                .iter()
                .map(|name| (*name).into())
                .zip(ask(&types).into_iter().map(wish))
                .collect(),
        )
    }

    pub fn of(&self, resource_type: &str) -> &Wish {
        static NOTHING: Wish = Wish {
            names: Paths::NONE,
            names_and_texts: Paths::NONE,
            names_and_settings: Paths::NONE,
            arguments: Vec::new(),
            vital: Vec::new(),
            may_force: None,
        };
        self.0.get(resource_type).unwrap_or(&NOTHING)
    }
}

/// Some parts of a value. A path holds for every item of a list on its way.
pub(super) struct Paths {
    is_all: bool,
    parts: Vec<(&'static str, Paths)>,
}

impl Paths {
    pub const NONE: Self = Self { is_all: false, parts: Vec::new() };
    pub const ALL: &Self = &Self { is_all: true, parts: Vec::new() };

    fn of(paths: &[&'static str]) -> Self {
        let mut root = Self::NONE;
        for path in paths {
            let keys = path.split('.').filter(|key| *key != "*" && key.parse::<usize>().is_err());
            keys.fold(&mut root, Self::part_mut).is_all = true;
        }
        root
    }

    fn part_mut(&mut self, key: &'static str) -> &mut Self {
        let position = self.parts.iter().position(|(own, _)| *own == key).unwrap_or_else(|| {
            self.parts.push((key, Self::NONE));
            self.parts.len() - 1
        });
        &mut self.parts[position].1
    }

    pub fn at(&self, step: &Step) -> &Self {
        step.as_key().map_or(self, |key| self.get(key))
    }

    pub fn get(&self, key: &str) -> &Self {
        static NONE: Paths = Paths::NONE;
        if self.is_all { self } else { self.part(key).unwrap_or(&NONE) }
    }

    /// The paths that lead through this key, if any does.
    pub fn part(&self, key: &str) -> Option<&Self> {
        self.parts.iter().find(|(own, _)| *own == key).map(|(_, part)| part)
    }

    pub fn is_all(&self) -> bool {
        self.is_all
    }
}
