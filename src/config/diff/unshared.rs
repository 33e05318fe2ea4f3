//! Notes the definitions that only one commit has. They are no edits, but a value may have moved into them.

use crate::config::{Argument, ChangedCode, Edits, Module, Side};

/// Notes what `module`, which is on `side`, defines and `other` does not. `is_renamed` takes an
/// address, such as `local.zones`.
pub fn note_unshared(
    [module, other]: [&Module; 2],
    side: Side,
    is_renamed: impl Fn(&str) -> bool,
    edits: &mut Edits,
) {
    let mut note = |block: &str, name: &str, argument: &Argument| {
        let code = ChangedCode::of(block, name, argument);
        edits.changed_code.push(ChangedCode { only_in: Some(side), ..code });
    };
    for (name, local) in module.locals.iter().filter(|(name, _)| !other.locals.contains_key(*name))
    {
        let address = format!("local.{name}");
        if !is_renamed(&address) {
            note("", &address, local);
        }
    }
    for (prefix, ours, theirs) in [
        ("var.", &module.variables, &other.variables),
        ("output.", &module.outputs, &other.outputs),
        ("module.", &module.calls, &other.calls),
        ("", &module.resources, &other.resources),
    ] {
        for (name, block) in ours.iter().filter(|(name, _)| !theirs.contains_key(*name)) {
            let address = format!("{prefix}{name}");
            if !is_renamed(&address) {
                block.arguments.iter().for_each(|(name, argument)| note(&address, name, argument));
            }
        }
    }
}
