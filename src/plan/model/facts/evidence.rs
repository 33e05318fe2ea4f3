//! What a fact rests on.

use serde::{Deserialize, Serialize};

/// It has no default, so that no fact can be made without saying.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Evidence {
    /// The plan says so, or evaluating the configuration reproduced the plan.
    Exact,
    Guessed(Basis),
}

impl Evidence {
    /// Two facts together are as sure as the weaker.
    pub fn and(self, other: Self) -> Self {
        if self == Self::Exact { other } else { self }
    }

    pub fn guessed_if(condition: bool, basis: Basis) -> Self {
        if condition { Self::Guessed(basis) } else { Self::Exact }
    }

    pub fn is_guessed(self) -> bool {
        self != Self::Exact
    }
}

/// What a guess goes by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// The dependencies in the state, where plan JSON omits a local or a dynamic block.
    StateDependencies,
    /// A deferred read with nothing visible to wait for.
    HiddenCondition,
    HiddenTrigger,
    HiddenFunction,
    /// References that were not evaluated, for lack of source.
    References,
    /// One value occurs in another.
    Resemblance,
    /// The source is there, but a part of the value cannot be evaluated.
    Opaque,
    /// The evaluated value is not the plan's, as when a provider rewrites it.
    NotReproduced,
    /// A data source's previous result is not at hand.
    NoPreviousResult,
    /// The supplier is new, so there is no old value to check against.
    NewSupplier,
    NoBase,
    /// The base commit does not give the old value either, though the value is edited.
    UnappliedBase,
    /// The old version of an upgraded module is not at hand.
    OldModuleVersion,
    /// Which variable file was used cannot be told for sure.
    VariableFile,
    /// The change touches a file that a data source or the pipeline may read.
    ChangedFile,
    NoReplacePaths,
    NoConfiguration,
    ComputedAttribute,
    /// Either of two causes would replace the object.
    SeveralCauses,
    /// What several objects read, or the new code that a value comes from, may hold several edits.
    SharedInput,
    /// Objects without a name have equal settings.
    EqualSettings,
    /// Likewise in two workspaces, where no base commit tells more.
    EqualElsewhere,
    /// Two workspaces have an object of one name, and the account of one is not known.
    SameName,
    /// An object of a successor type stands in its place, and what names it is not all known.
    SuccessorInPlace,
    /// Settings differ, and it is not known whether they can change in place.
    MayForce,
    /// A created object may be this one under a new address.
    MayBeRenamed,
    /// Another block gets the old settings of a replaced object.
    MayBeDisplaced,
    OtherProvider,
    /// Only values that change in place moved to their neighbours.
    WeakShift,
}
