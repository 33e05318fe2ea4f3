//! Secrets outside the lists of changes: variables, the configuration, diagnostics.

use std::collections::BTreeSet;

use compact_str::CompactString;

use super::mask::Mask;
use super::search::Place;
use super::{Found, Redactor, is_secret_name};
use crate::plan::wanted::Paths;
use crate::plan::{Expression, JsonBuf, Module, PROVIDER, Path, Plan, Step, Target};

/// A module's variables that hold a secret, and where in their values.
type SecretInputs = BTreeSet<(CompactString, Path)>;

/// How many locals in a row are followed to a variable.
const MAX_LOCALS: usize = 16;

impl Found {
    pub fn add_from_context(&mut self, plan: &Plan) {
        let mut secret_inputs = SecretInputs::new();
        for provider in plan.configuration.providers.values() {
            self.add_arguments(
                plan.configuration.root.as_ref(),
                &provider.arguments,
                &mut secret_inputs,
            );
        }
        if let Some(root) = &plan.configuration.root {
            secret_inputs = self.add_module(root, secret_inputs, plan.errored);
        }
        for (name, value) in &plan.variables {
            self.add_input(name, value, &secret_inputs);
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
        mut secret: SecretInputs,
        errored: bool,
    ) -> SecretInputs {
        // Elsewhere the changes hold the same values, with their marks.
        for block in module.blocks.iter().filter(|_| errored) {
            self.add_arguments(Some(module), &block.arguments, &mut secret);
        }
        for call in module.calls.values() {
            self.add_from_text(&call.source);
            let secret_inputs = self.add_module(&call.module, SecretInputs::new(), errored);
            for (name, input) in &call.arguments.parts {
                input.constant.iter().for_each(|value| self.add_input(name, value, &secret_inputs));
                for path in secret_parts(&secret_inputs, name) {
                    secret.extend(variable_behind(Some(module), input, path));
                }
            }
        }
        for output in module.outputs.values().filter(|output| output.sensitive) {
            output.expression.constant.iter().for_each(|constant| self.add_all(constant.view()));
        }
        for (name, variable) in &module.variables {
            secret.extend(variable.sensitive.then(|| (name.clone(), Path::default())));
            self.add_input(name, &variable.default, &secret);
        }
        secret
    }

    fn add_input(&mut self, name: &str, value: &JsonBuf, secret_inputs: &SecretInputs) {
        if !value.is_null() {
            let parts =
                secret_parts(secret_inputs, name).flat_map(|path| value.view().select(path));
            parts.for_each(|part| self.add_all(part));
            self.add_named(name, value.view());
        }
    }

    fn add_arguments(
        &mut self,
        module: Option<&Module>,
        arguments: &Expression,
        secret_inputs: &mut SecretInputs,
    ) {
        for (name, argument) in arguments.walk().flat_map(|block| &block.parts) {
            if let Some(constant) = &argument.constant {
                self.add_named(name, constant.view());
            } else if is_secret_name(name) {
                secret_inputs.extend(variable_behind(module, argument, &[]));
            }
        }
    }
}

fn secret_parts<'a>(inputs: &'a SecretInputs, name: &'a str) -> impl Iterator<Item = &'a Path> {
    let from_name = inputs.range((name.into(), Path::default())..);
    from_name.take_while(move |(other, _)| other == name).map(|(_, path)| path)
}

/// The variable, and the part of it, that is all there is to the expression at `path`. With several
/// references, some only choose the secret, such as an environment's name.
fn variable_behind<'a>(
    module: Option<&'a Module>,
    mut expression: &'a Expression,
    path: &[Step],
) -> Option<(CompactString, Path)> {
    let mut path = path.to_vec();
    for _ in 0..MAX_LOCALS {
        let [reference] = &expression.references[..] else { return None };
        path.splice(..0, reference.path().0);
        match reference.target() {
            Target::Variable(name) => return Some((name.into(), Path(path))),
            Target::Local(name) => expression = &module?.locals.get(name)?.expression,
            _ => return None,
        }
    }
    None
}

impl Redactor<'_> {
    pub(super) fn redact_context(&mut self, plan: &mut Plan) {
        plan.variables.clear();
        plan.links.retain(|text| self.is_clean_text("", text));
        for argument in plan.arguments.values_mut().flat_map(|arguments| arguments.values_mut()) {
            let mask = if argument.is_secret { &Mask::All } else { &Mask::Nothing };
            for value in [&mut argument.spelt_out, &mut argument.traced] {
                self.json(value, Place { mask, names: Paths::ALL, ..Place::PLAIN });
            }
        }
        let settings = &self.wishes.of(PROVIDER).names;
        for provider in plan.configuration.providers.values_mut() {
            provider.arguments.for_each_mut(&mut |part| {
                let is_switch =
                    |constant: &&mut JsonBuf| matches!(constant.view().raw(), "true" | "false");
                if let Some(constant) =
                    part.constant.as_mut().filter(|constant| !is_switch(constant))
                {
                    self.json(
                        constant,
                        Place { mask: &Mask::All, names: settings, ..Place::PLAIN },
                    );
                }
            });
        }
        plan.relevant_attributes.iter_mut().for_each(|relevant| self.path(&mut relevant.attribute));
        for error in &mut plan.diagnostics {
            [&mut error.summary, &mut error.detail]
                .into_iter()
                .chain(&mut error.values)
                .for_each(|text| self.text(text));
        }
    }
}
