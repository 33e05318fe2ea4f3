//! What an expression reads, and the objects that this means.

use std::borrow::Cow;

use super::{Graph, ModuleId, ObjectId};
use crate::plan::{Json, Path, Step, Target};

#[derive(Debug, Default)]
pub struct Sources<'p> {
    pub reads: Vec<Read<'p>>,
    /// The variables and locals on the way, nearest first.
    pub inputs: Vec<Input<'p>>,
    /// Module instances in which the walk met a local and had no source to follow it.
    pub hidden: Vec<ModuleId>,
    /// The value calls `timestamp()`, `uuid()` or the like.
    pub volatile: bool,
}

/// An attribute of a resource or data block.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Read<'p> {
    pub scope: ModuleId,
    pub block: &'p str,
    /// The instance key if the block has any, then attributes. [`Graph::objects_read`] splits it.
    pub path: Path,
    /// Read only for the instance of the referring block that has this key.
    pub only_for: Option<Step>,
    /// It only steers a loop.
    pub is_loop_only: bool,
    pub spread: Option<Spread>,
}

/// Makes one read stand for the same read in many module instances, so that thousands of readers
/// do not each get a list of thousands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Spread {
    /// The read is made in every instance of its module below this one.
    pub below: ModuleId,
    /// Each instance of the outermost call is read only by the referring block's instance with its key.
    pub is_by_key: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Input<'p> {
    pub scope: ModuleId,
    /// A variable or a local.
    pub target: Target<'p>,
    /// Where the plan has it: a root variable, a constant argument, a default.
    pub value: Option<Json<'p>>,
}

impl<'p> Read<'p> {
    /// Whether each instance of the referring block reads objects of its own.
    pub fn is_by_key(&self) -> bool {
        self.path.first() == Some(&Step::InstanceKey) || self.spread.is_some_and(|it| it.is_by_key)
    }

    /// All of a block, in one module instance.
    pub fn of_block(scope: ModuleId, block: &'p str) -> Self {
        let path = Path::default();
        Self { scope, block, path, only_for: None, is_loop_only: false, spread: None }
    }
}

impl<'p, K: Copy> Graph<'p, K> {
    /// The read once for each module instance that it is made in.
    pub fn unspread<'r>(&self, read: &'r Read<'p>) -> Vec<Cow<'r, Read<'p>>> {
        let Some(Spread { is_by_key, .. }) = read.spread else { return vec![Cow::Borrowed(read)] };
        let one = |(outermost, scope): (ModuleId, ModuleId)| {
            let only_for = if is_by_key { &self.scopes[outermost].key } else { &read.only_for };
            Cow::Owned(Read { scope, only_for: only_for.clone(), spread: None, ..read.clone() })
        };
        self.scopes_read(read, None).into_iter().map(one).collect()
    }

    /// The module instances of a read, each after the instance of the outermost call that it is in.
    fn scopes_read(&self, read: &Read<'p>, own_key: Option<&Step>) -> Vec<(ModuleId, ModuleId)> {
        let Some(Spread { below, is_by_key }) = read.spread else {
            return vec![(read.scope, read.scope)];
        };
        let top = self.scopes[below].first_instance;
        let calls = self.enclosing(read.scope).map(|scope| &self.scopes[scope]);
        let mut names =
            Vec::from_iter(calls.take_while(|it| it.first_instance != top).map(|it| it.name));
        let Some(name) = names.pop() else { return Vec::new() };
        let outermost = match own_key.filter(|_| is_by_key) {
            Some(key) => {
                self.instance_of_call(below, name, key).map_or(&[][..], std::slice::from_ref)
            }
            None => self.calls(below, name),
        };
        if !self.budget.visit(outermost.len()) {
            return Vec::new();
        }
        let mut scopes = Vec::from_iter(outermost.iter().map(|&scope| (scope, scope)));
        while let Some(name) = names.pop() {
            let inner = |(outermost, scope)| {
                self.calls(scope, name).iter().map(move |&inner| (outermost, inner))
            };
            scopes = scopes.into_iter().flat_map(inner).collect();
        }
        scopes
    }

    /// At least as many as the objects that a read may mean, told without listing them.
    pub fn max_objects_read(&self, read: &Read<'p>) -> usize {
        match read.spread {
            Some(_) => self.all_instances(read.scope, read.block).len(),
            None => self.instances(read.scope, read.block).len(),
        }
    }

    /// The objects that a read may mean, the step that picks among them, and the path within them.
    pub fn objects_read<'r>(
        &self,
        read: &'r Read<'p>,
    ) -> (Vec<ObjectId>, Option<&'r Step>, &'r [Step]) {
        self.objects_read_for(read, None)
    }

    /// As [`Self::objects_read`], for the referring block's instance with this key.
    pub fn objects_read_by<'r>(
        &self,
        read: &'r Read<'p>,
        own_key: Option<&Step>,
    ) -> (Vec<ObjectId>, &'r [Step]) {
        let (ids, _, path) = self.objects_read_for(read, own_key);
        (ids, path)
    }

    fn objects_read_for<'r>(
        &self,
        read: &'r Read<'p>,
        own_key: Option<&Step>,
    ) -> (Vec<ObjectId>, Option<&'r Step>, &'r [Step]) {
        let scopes = self.scopes_read(read, own_key).into_iter();
        let found = scopes.map(|(_, scope)| self.objects_read_in(scope, read, own_key));
        let joined = found.reduce(|(mut all, key, path), next| match all.is_empty() {
            true => next,
            false => {
                all.extend(next.0);
                (all, key, path)
            }
        });
        joined.unwrap_or((Vec::new(), None, &read.path))
    }

    fn objects_read_in<'r>(
        &self,
        scope: ModuleId,
        read: &'r Read<'p>,
        own_key: Option<&Step>,
    ) -> (Vec<ObjectId>, Option<&'r Step>, &'r [Step]) {
        let instances = self.instances(scope, read.block);
        let present = || instances.iter().copied().filter(|&id| self.objects[id].remains());
        let all =
            || if self.budget.visit(instances.len()) { present().collect() } else { Vec::new() };
        let is_keyed = || {
            present()
                .next()
                .is_some_and(|id| !self.objects[id].change.address.key_text().is_empty())
        };
        let with_key = |key: &Step| {
            self.find(&self.scopes[scope].absolute(&[read.block, &key.bracketed()].concat()))
        };
        match read.path.split_first() {
            Some((key @ Step::InstanceKey, path)) if let Some(id) = own_key.and_then(with_key) => {
                (vec![id], Some(key), path)
            }
            Some((key @ (Step::Key(_) | Step::Index(_)), path)) if is_keyed() => {
                (with_key(key).into_iter().collect(), Some(key), path)
            }
            // A splat also takes a single object.
            Some((key @ (Step::Any | Step::InstanceKey), path)) => {
                (all(), Some(key).filter(|_| is_keyed()), path)
            }
            _ => (all(), None, &read.path),
        }
    }
}
