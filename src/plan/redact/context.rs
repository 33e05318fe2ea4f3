//! Secrets outside the lists of changes: variables, the configuration, diagnostics.

use compact_str::CompactString;
use foldhash::HashSet;

use super::{Found, Redactor, is_secret_name};
use crate::plan::{Expression, JsonBuf, Module, Plan, Target};

impl Found {
    pub fn add_from_context(&mut self, plan: &Plan) {
        let mut secret_inputs = HashSet::default();
        for provider in plan.configuration.providers.values() {
            self.add_arguments(&provider.arguments, &mut secret_inputs);
        }
        if let Some(root) = &plan.configuration.root {
            secret_inputs = self.add_module(root, secret_inputs, plan.errored);
        }
        for (name, value) in &plan.variables {
            if secret_inputs.contains(name) {
                self.add_all(value.view())
            } else {
                self.add_named(name, value.view())
            }
        }
        for error in &plan.diagnostics {
            [&error.summary, &error.detail]
                .into_iter()
                .chain(&error.values)
                .for_each(|text| self.add_from_text(text));
            for (name, value) in error.values.iter().filter_map(|seen| seen.split_once(" is \"")) {
                if is_secret_name(name) {
                    self.add(value.trim_end_matches('"'));
                }
            }
        }
    }

    /// Returns the module's variables that hold secrets, by their flag or by where they are passed.
    fn add_module(
        &mut self,
        module: &Module,
        mut secret: HashSet<CompactString>,
        errored: bool,
    ) -> HashSet<CompactString> {
        // Elsewhere the changes hold the same values, with their marks.
        for block in module.blocks.iter().filter(|_| errored) {
            self.add_arguments(&block.arguments, &mut secret);
        }
        for call in module.calls.values() {
            self.add_from_text(&call.source);
            let secret_inputs = self.add_module(&call.module, HashSet::default(), errored);
            for (name, input) in &call.arguments.parts {
                if secret_inputs.contains(name) {
                    self.add_secret_expression(input, &mut secret);
                } else if let Some(constant) = &input.constant {
                    self.add_named(name, constant.view());
                }
            }
        }
        for output in module.outputs.values().filter(|output| output.sensitive) {
            output.expression.constant.iter().for_each(|constant| self.add_all(constant.view()));
        }
        for (name, variable) in &module.variables {
            if variable.sensitive || secret.contains(name) {
                self.add_all(variable.default.view());
                secret.insert(name.clone());
            } else if !variable.default.is_null() {
                self.add_named(name, variable.default.view());
            }
        }
        secret
    }

    fn add_arguments(
        &mut self,
        arguments: &Expression,
        secret_inputs: &mut HashSet<CompactString>,
    ) {
        for (name, argument) in arguments.walk().flat_map(|block| &block.parts) {
            if let Some(constant) = &argument.constant {
                self.add_named(name, constant.view());
            } else if is_secret_name(name) && argument.parts.is_empty() {
                self.add_secret_expression(argument, secret_inputs);
            }
        }
    }

    fn add_secret_expression(
        &mut self,
        expression: &Expression,
        secret_inputs: &mut HashSet<CompactString>,
    ) {
        expression.constant.iter().for_each(|constant| self.add_all(constant.view()));
        // With several references, some only choose the secret, such as an environment's name.
        if let [reference] = &expression.references[..]
            && let Target::Variable(name) = reference.target()
            && reference.path().is_empty()
        {
            secret_inputs.insert(name.into());
        }
    }
}

impl Redactor {
    pub fn redact_context(&self, plan: &mut Plan) {
        for (name, value) in &mut plan.variables {
            let declared =
                plan.configuration.root.as_ref().and_then(|root| root.variables.get(name));
            self.constant(value, declared.is_some_and(|variable| variable.sensitive));
        }
        for provider in plan.configuration.providers.values_mut() {
            self.expression(&mut provider.arguments, &|constant| {
                let is_switch = matches!(constant.view().raw(), "true" | "false");
                self.constant(constant, !is_switch);
            });
        }
        if let Some(root) = &mut plan.configuration.root {
            root.for_each_mut(&mut |module| self.module(module, plan.errored));
        }
        for relevant in &mut plan.relevant_attributes {
            if let Some(clean) = self.address(&relevant.resource) {
                relevant.resource = clean.into();
            }
            self.path(&mut relevant.attribute);
        }
        let in_errors = plan.diagnostics.iter_mut().filter_map(|error| error.address.as_mut());
        for address in plan.deferred.iter_mut().chain(&mut plan.invocations).chain(in_errors) {
            if let Some(clean) = self.address(address) {
                *address = clean;
            }
        }
        for error in &mut plan.diagnostics {
            [&mut error.summary, &mut error.detail]
                .into_iter()
                .chain(&mut error.values)
                .for_each(|text| self.text(text));
        }
    }

    fn module(&self, module: &mut Module, errored: bool) {
        let scrub = |constant: &mut JsonBuf| self.constant(constant, false);
        let discard = |constant: &mut JsonBuf| *constant = JsonBuf::default();
        for block in &mut module.blocks {
            self.expression(&mut block.arguments, if errored { &scrub } else { &discard });
            block
                .count
                .iter_mut()
                .chain(&mut block.for_each)
                .for_each(|each| self.expression(each, &scrub));
        }
        for call in module.calls.values_mut() {
            call.source = without_credentials(&call.source);
            call.count
                .iter_mut()
                .chain(&mut call.for_each)
                .for_each(|each| self.expression(each, &scrub));
            self.expression(&mut call.arguments, &scrub);
        }
        for output in module.outputs.values_mut().chain(module.locals.values_mut()) {
            self.expression(&mut output.expression, &discard);
        }
        for variable in module.variables.values_mut() {
            self.constant(&mut variable.default, variable.sensitive);
        }
    }

    fn expression(&self, expression: &mut Expression, on_constant: &dyn Fn(&mut JsonBuf)) {
        expression.for_each_mut(&mut |part| {
            if std::mem::take(&mut part.is_from_source) {
                part.constant.iter_mut().for_each(|constant| self.constant(constant, true));
            }
            part.constant.iter_mut().for_each(on_constant);
            for reference in &mut part.references {
                if let Some(clean) = self.address(&reference.text) {
                    reference.text = clean.into();
                }
            }
        });
    }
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
