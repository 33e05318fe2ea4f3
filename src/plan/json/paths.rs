//! The parts of a value, by their paths or at any depth.

use std::borrow::Cow;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::view::Json;
use crate::config::Step;

impl<'a> Json<'a> {
    pub fn step(self, step: &Step) -> Self {
        match step {
            Step::Key(key) => self.get(key),
            Step::Index(index) => self.items().nth(*index).unwrap_or(self.absent()),
            Step::Any | Step::InstanceKey => self,
        }
    }

    pub fn at(self, path: &[Step]) -> Self {
        path.iter().fold(self, Self::step)
    }

    /// Every value that a reference's path may mean. A scalar stands for all that lies below it,
    /// which is how a mask's `true` works.
    pub fn select(self, path: &[Step]) -> Vec<Self> {
        path.iter().fold(vec![self], |values, step| {
            let next = |value: Self| match step {
                _ if !value.is_collection() => vec![value],
                Step::Any | Step::InstanceKey => value.children().map(|(_, child)| child).collect(),
                step => vec![value.step(step)],
            };
            values.into_iter().flat_map(next).collect()
        })
    }

    /// Follows a dotted path such as `metadata.0.name`.
    pub fn dotted(self, path: &str) -> Self {
        path.split('.').fold(self, |value, part| value.step(&Step::from_dotted(part)))
    }

    /// Follows a path through a mask, in which `true` covers everything below it.
    pub fn mask_at(self, path: &[Step]) -> Self {
        path.iter().fold(self, |mask, step| if mask.is_true() { mask } else { mask.step(step) })
    }

    /// Whether a mask marks anything, at any depth.
    pub fn marks_anything(self) -> bool {
        let follows_punctuation = |at: usize| {
            self.raw()[..at].trim_end().bytes().last().is_none_or(|byte| b":,[".contains(&byte))
        };
        static TRUE: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("true"));
        self.raw().len() >= 4 && TRUE.find_iter(self.raw().as_bytes()).any(follows_punctuation)
    }

    /// The strings, numbers and booleans at any depth.
    pub fn scalars(self) -> Vec<Json<'a>> {
        if !self.is_collection() {
            return if self.is_null() { Vec::new() } else { vec![self] };
        }
        self.entries()
            .map(|(_, member)| member)
            .chain(self.items())
            .flat_map(Self::scalars)
            .collect()
    }

    /// Those that are not empty, as text.
    pub fn texts(self) -> Vec<Cow<'a, str>> {
        self.scalars().into_iter().map(Self::text).filter(|text| !text.is_empty()).collect()
    }
}
