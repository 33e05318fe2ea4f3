//! Leaves the configuration's constants out of what is sent.

use crate::plan::{Expression, JsonBuf, Module};

/// Leaves of each constant only that it is one.
pub fn withhold_constants(module: &mut Module) {
    let withhold = |expression: &mut Expression| {
        expression.for_each_mut(&mut |part| {
            part.constant.iter_mut().for_each(|it| *it = JsonBuf::default())
        });
    };
    for block in &mut module.blocks {
        withhold(&mut block.arguments);
        block.count.iter_mut().chain(&mut block.for_each).for_each(|each| withhold(each));
        let origin = block.origin.iter_mut();
        origin.flat_map(|it| it.triggers.iter_mut().chain(&mut it.conditions)).for_each(withhold);
    }
    for call in module.calls.values_mut() {
        call.source = without_credentials(&call.source);
        withhold(&mut call.arguments);
        call.count.iter_mut().chain(&mut call.for_each).for_each(|each| withhold(each));
    }
    for output in module.outputs.values_mut().chain(module.locals.values_mut()) {
        withhold(&mut output.expression);
    }
    module.variables.values_mut().for_each(|variable| variable.default = JsonBuf::default());
}

/// A module's URL can carry a token as its user, and a key or a signature in its query.
fn without_credentials(source: &str) -> String {
    let source = source.split('?').next().unwrap_or_default();
    match source
        .split_once("://")
        .and_then(|(scheme, rest)| Some((scheme, rest.rsplit_once('@')?.1)))
    {
        Some((scheme, rest)) => format!("{scheme}://{rest}"),
        None => source.into(),
    }
}
