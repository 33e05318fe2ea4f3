//! What a variable's declaration makes of its value: the default, `nullable`, and the type.

use std::sync::Arc;

use compact_str::CompactString;

use crate::config::eval::{Document, Scope, evaluate};
use crate::config::syntax::Expr;
use crate::config::{Block, Budget, Data, EditId, Read, Reads, Side, Tracer, Type, Value, World};

/// A variable's value, from what it is given or else its default.
pub fn convert_variable(
    declaration: &Block,
    given: Option<Value>,
    world: &World,
    budget: &Budget,
) -> Value {
    let (scope, mut reads) = (Constants { world, budget }, Reads::NONE);
    let setting =
        |name: &str, reads: &mut Reads| world.pick(&declaration.arguments.get(name)?.value, reads);
    let takes_default = |value: &Value, reads: &mut Reads| {
        value.data == Data::Null
            && setting("nullable", reads)
                .is_some_and(|flag| evaluate(flag, &scope).data == Data::Bool(false))
    };
    let value = match given {
        Some(value) if !takes_default(&value, &mut reads) => value,
        overridden => {
            overridden.iter().for_each(|null| reads.add(&null.reads));
            setting("default", &mut reads)
                .map_or(Data::Error.into(), |default| evaluate(default, &scope))
        }
    };
    let converted = match setting("type", &mut reads) {
        Some(constraint) => {
            budget.expression(|| Type::of(constraint, &scope).convert(value, budget))
        }
        None => value,
    };
    converted.reading(&reads)
}

/// The value of a default, or of an entry of a variable file.
pub fn constant(expr: &Expr, budget: &Budget) -> Value {
    evaluate(expr, &Constants { world: &World::HEAD, budget })
}

/// The scope of a default, a type or a variable file, which can refer to nothing.
pub struct Constants<'a> {
    pub world: &'a World,
    pub budget: &'a Budget,
}

impl Scope for Constants<'_> {
    fn budget(&self) -> &Budget {
        self.budget
    }

    fn is_applied(&self, edit: EditId) -> bool {
        self.world.side(Read::Edit(edit)) == Side::Head
    }

    fn is_by_entry(&self) -> bool {
        self.world.is_by_entry
    }

    fn tracer(&self) -> Option<&Tracer> {
        self.world.tracer.as_ref()
    }

    fn resolve(&self, names: &[CompactString], _: Option<&str>) -> (Value, usize) {
        (Data::Opaque.into(), names.len())
    }

    fn document(&self, _: &str, _: Document) -> Result<Arc<Expr>, Value> {
        Err(Data::Opaque.into())
    }

    fn files_below(&self, _: &str) -> Value {
        Data::Opaque.into()
    }
}
