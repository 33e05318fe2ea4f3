//! What an inferred cause rests on, and which input would settle it.

use crate::plan::facts::Basis;

const SOURCE: &str = "To be sure, give the saved plan as `--source`.";
const BASE: &str = "To be sure, give the saved plan, and the base commit as `--base`.";
const PLAN_BASE: &str = "To be sure, plan the base commit.";
const REPLAN: &str = "To be sure, plan again with the edit undone.";

/// What the review had to go by.
pub struct Inputs {
    pub has_base: bool,
    /// Whether it has the source of each module that the cause destroys something in.
    pub has_source: bool,
    pub is_out_of_steps: bool,
    /// Whether a value comes from new code, whose guilty line is not sure.
    pub is_from_new_code: bool,
}

pub fn caveat(basis: Basis, inputs: Inputs, is_unedited: bool) -> String {
    let Inputs { has_base, has_source, is_out_of_steps, is_from_new_code } = inputs;
    let base = if has_base { REPLAN } else { BASE };
    let (from, remedy) = match basis {
        Basis::Opaque | Basis::SharedInput | Basis::References | Basis::Resemblance
            if is_out_of_steps && has_base && has_source =>
        {
            (
                "a part of the configuration, as evaluation ran out of steps, so lines or objects may be missing",
                "A change with fewer edits would settle it.",
            )
        }
        Basis::StateDependencies => (
            "the dependencies stored in the state, because plan JSON omits locals and dynamic blocks",
            SOURCE,
        ),
        Basis::HiddenCondition => (
            "a deferred read with nothing visible to wait for, which points to a `postcondition`",
            SOURCE,
        ),
        Basis::HiddenTrigger => (
            "the dependencies stored in the state, because plan JSON omits `replace_triggered_by`",
            SOURCE,
        ),
        Basis::HiddenFunction => ("an unknown value that nothing upstream supplies", SOURCE),
        Basis::References => ("plan JSON, which has only an expression's references", SOURCE),
        Basis::Resemblance => ("values that resemble one another", base),
        Basis::Opaque if has_base && !has_source => {
            ("references alone, as a module's source is missing", SOURCE)
        }
        Basis::Opaque => (
            "the references of an expression that cannot be evaluated",
            if has_base {
                REPLAN
            } else {
                "The saved plan, reviewed in the checkout with `--base`, may settle it."
            },
        ),
        Basis::NotReproduced => (
            "a value that the provider stores in another form than the configuration gives it",
            REPLAN,
        ),
        Basis::NoPreviousResult => (
            "a data source whose previous result for these arguments is not at hand",
            if has_base {
                REPLAN
            } else {
                "The saved plan, as `--source`, has it if there is one."
            },
        ),
        Basis::NewSupplier => (
            "an unknown value with no old one to check it against, which could hide a second edit",
            base,
        ),
        Basis::NoBase => {
            ("a value that the configuration would change even if nothing upstream did", base)
        }
        Basis::UnappliedBase => {
            ("a base commit that does not give the value in the state either", PLAN_BASE)
        }
        Basis::OldModuleVersion => {
            ("the module's new version alone, as its old one is not at hand", REPLAN)
        }
        Basis::VariableFile => (
            "variable files that fit the plan equally well, as a plan does not record `-var-file`",
            REPLAN,
        ),
        Basis::ChangedFile => {
            ("a changed file that a data source or the pipeline may read", REPLAN)
        }
        Basis::NoReplacePaths => (
            "the arguments that differ",
            "Terraform 0.15.3 and later name the attribute that forces a replacement.",
        ),
        Basis::NoConfiguration => (
            "the actions alone",
            "Plan JSON with its `configuration` and `action_reason` would settle it.",
        ),
        Basis::ComputedAttribute => (
            "the other arguments, because the provider computes the forcing attribute",
            "The provider's documentation would settle it.",
        ),
        Basis::SeveralCauses => (
            "one of several reasons, each of which would replace an object alone",
            "Fixing one and planning again shows the other.",
        ),
        Basis::SharedInput if is_from_new_code => (
            "the line that switches to new code, as it is not sure which line of that code changes the value",
            "To be sure, compare that code with what it replaces.",
        ),
        Basis::SharedInput => (
            "a block, local or variable that these objects share, so there may be several edits",
            if has_base {
                "The commit that was last applied, as `--base`, would settle it."
            } else {
                BASE
            },
        ),
        Basis::EqualSettings => (
            "equal settings, which two different objects could have too",
            if has_base { "Only the author can say whether they are the same." } else { BASE },
        ),
        Basis::EqualElsewhere => (
            "equal settings, which two different objects could have too",
            "Check that both workspaces mean the same one.",
        ),
        Basis::SameName => (
            "the name alone, which an object in another account or cluster could have too",
            "Check that both workspaces use the same one.",
        ),
        Basis::SuccessorInPlace => (
            "an object of the successor type in its place, whose name is not wholly known",
            "Planning again after the fix would settle it.",
        ),
        Basis::MayForce => (
            "what is the same, though some settings differ too",
            "Plan again after the move: those may still force a replacement.",
        ),
        Basis::MayBeRenamed => (
            "a delete beside a create of the same type, which may be the same object",
            "If it is, give it a `moved` block and plan again.",
        ),
        Basis::MayBeDisplaced => (
            "the address alone: another block gets this object's old settings, so it may only have a new name",
            "If so, move it there with `terraform state mv` and plan again.",
        ),
        Basis::OtherProvider => (
            "a provider that may now be configured for another account or region",
            "Check the provider's configuration on both commits.",
        ),
        Basis::WeakShift => ("values that move to their neighbours", base),
    };
    let remedy = if is_unedited && remedy == REPLAN { PLAN_BASE } else { remedy };
    format!("Inferred from {from}. {remedy}")
}
