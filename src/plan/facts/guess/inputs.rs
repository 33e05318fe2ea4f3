//! Which forced objects share one edit, when no edit is known. That is read from the variables and
//! locals that they use, and from how their values differ.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};

use super::Guesser;
use super::text::{mentions, words};
use crate::plan::facts::Suspect;
use crate::plan::graph::{Input, ObjectId, ROOT, Symbol};
use crate::plan::{Json, Leaf, Target, bucket};

/// This many of a block's instances, and of an instance's differences, stand for the rest.
const MAX_SAMPLED: usize = 4;

/// The forcing differences of one object that no destroyed object or data source accounts for.
pub struct OwnValue<'p> {
    pub id: ObjectId,
    pub leaves: Vec<Leaf<'p>>,
    /// An updated object that hands one of them down.
    pub supplier: Option<ObjectId>,
}

/// A place that may have been edited, surest first.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Place<'p> {
    /// A variable whose value is what is new, or an updated resource that hands the value down.
    Shown(Symbol<'p>),
    /// A variable or local of unknown value, whose users differ in this way.
    Suspected(Symbol<'p>, Signature),
    /// The code of a module that is called more than once, and how the value differs.
    Code(String, &'p str, Signature),
}

/// The places that may have been edited, and for each object the position of its own.
pub fn suspects<'p>(
    guesser: &Guesser<'_, 'p>,
    values: Vec<OwnValue<'p>>,
) -> (Vec<Suspect>, HashMap<ObjectId, usize>) {
    let graph = guesser.graph;
    let blocks = bucket(values.iter().map(|value| {
        let object = &graph.objects[value.id];
        let attribute = value.leaves.first().map(|leaf| leaf.path.attribute());
        ((graph.scopes[object.scope].first_instance, object.local_block(), attribute), value)
    }));
    let of_value = |value: &&OwnValue<'p>| {
        value
            .leaves
            .iter()
            .take(MAX_SAMPLED)
            .flat_map(|leaf| places_of(guesser, value, leaf))
            .collect::<Vec<_>>()
    };
    let mut places: Vec<Vec<Place<'p>>> = blocks
        .iter()
        .map(|(_, values)| values.iter().take(MAX_SAMPLED).flat_map(of_value).collect())
        .collect();
    // Once a variable is known to have changed, it also explains values that do not show it.
    let shown: HashSet<Symbol<'p>> = places
        .iter()
        .flatten()
        .filter_map(|place| if let Place::Shown(input) = place { Some(*input) } else { None })
        .collect();
    let mut users: HashMap<Place<'p>, usize> = HashMap::default();
    for own in &mut places {
        let promote = |place: Place<'p>| match place {
            Place::Suspected(input, _) if shown.contains(&input) => Place::Shown(input),
            place => place,
        };
        *own = bucket(own.drain(..).map(|place| (promote(place), ())))
            .into_iter()
            .map(|(place, _)| place)
            .collect();
        own.iter().for_each(|place| *users.entry(place.clone()).or_default() += 1);
    }

    let (mut all, mut of) = (Vec::new(), HashMap::default());
    let mut positions: HashMap<&Place<'p>, usize> = HashMap::default();
    for ((_, values), own) in blocks.iter().zip(&places) {
        let is_distinctive =
            |place: &&Place<'p>| users[*place] > 1 || matches!(place, Place::Shown(_));
        let best = own
            .iter()
            .filter(is_distinctive)
            .max_by_key(|place| (users[*place], matches!(place, Place::Shown(_))));
        let position = best.map_or(all.len(), |place| *positions.entry(place).or_insert(all.len()));
        if position == all.len() {
            let shown = own.iter().filter_map(|place| {
                if let Place::Shown(input) = place { Some(*input) } else { None }
            });
            let inputs = shown.chain(own.iter().filter_map(Place::input));
            all.push(Suspect {
                name: best.and_then(Place::input).map(|input| input.name(graph)),
                location: graph.call_site(graph.objects[values[0].id].scope, inputs),
            });
        }
        of.extend(values.iter().map(|value| (value.id, position)));
    }
    (all, of)
}

impl<'p> Place<'p> {
    fn input(&self) -> Option<Symbol<'p>> {
        match self {
            Self::Shown(input) | Self::Suspected(input, _) => Some(*input),
            Self::Code(..) => None,
        }
    }
}

fn places_of<'p>(
    guesser: &Guesser<'_, 'p>,
    value: &OwnValue<'p>,
    leaf: &Leaf<'p>,
) -> Vec<Place<'p>> {
    let (graph, object) = (guesser.graph, &guesser.graph.objects[value.id]);
    let argument = guesser.argument(value.id, &leaf.path);
    let difference = Difference::of(leaf);
    let signature = difference.signature();
    let place = |input: &Input<'p>| Symbol::from(input).first_instance(graph);
    let mut places = Vec::new();
    let known: Vec<_> =
        argument.sources.inputs.iter().filter(|input| input.value.is_some()).collect();
    if let [only] = known[..]
        && only.value.is_some_and(|value| matches!(value.raw(), "true" | "false"))
    {
        places.push(Place::Suspected(place(only), Signature::Switch));
    }
    for input in &argument.sources.inputs {
        // A value that the object already had elsewhere is not what changed.
        let is_old = |value: Json<'_>| {
            value.as_str().is_some()
                && object.change.before().entries().any(|(_, old)| old == value)
                && leaf.after != Some(value)
        };
        let judge =
            |value| if is_old(value) { Likelihood::Unchanged } else { difference.judge(value) };
        match input.value.map_or(Likelihood::Possible, judge) {
            Likelihood::Shown => places.push(Place::Shown(place(input))),
            Likelihood::Possible => places.push(Place::Suspected(place(input), signature.clone())),
            Likelihood::Unchanged => {}
        }
    }
    // A hidden local may use any variable of its module, and so may one in each caller.
    for scope in argument.sources.hidden.iter().flat_map(|&scope| graph.enclosing(scope)) {
        for input in graph.variables_of(scope).into_iter().take_while(|_| graph.budget.visit(1)) {
            match input.value {
                Some(value) if difference.is_shown_by_text(value) => {
                    places.push(Place::Shown(place(&input)))
                }
                None if matches!(
                    (input.target, &signature),
                    (Target::Local(_), Signature::Words(_))
                ) =>
                {
                    places.push(Place::Suspected(place(&input), signature.clone()))
                }
                _ => {}
            }
        }
    }
    if let Some(upstream) = value.supplier.map(|id| &graph.objects[id]) {
        places.push(Place::Shown(
            Symbol { scope: upstream.scope, target: Target::Block(upstream.local_block()) }
                .first_instance(graph),
        ));
    }
    let is_from_callers = places.iter().any(|place| matches!(place, Place::Shown(_)));
    if object.scope != ROOT && !is_from_callers {
        places.push(Place::Code(
            graph.code_of(object.scope),
            object.local_block(),
            signature.clone(),
        ));
    }
    places
}

/// How a value differs. Ranges and numbers are computed from their input, so for them only the
/// kind of value counts.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Signature {
    Address,
    Number,
    /// In any way, for a value that only a switch decides.
    Switch,
    /// Each word that went (true) or came.
    Words(Vec<(bool, String)>),
}

enum Likelihood {
    Shown,
    Possible,
    Unchanged,
}

struct Difference<'p> {
    old: Vec<Cow<'p, str>>,
    new: Vec<Cow<'p, str>>,
}

impl<'p> Difference<'p> {
    fn of(leaf: &Leaf<'p>) -> Self {
        Self { old: leaf.before.texts(), new: leaf.after.unwrap_or(Json::NULL).texts() }
    }

    /// Whether an input with this value accounts for the difference.
    fn judge(&self, value: Json<'_>) -> Likelihood {
        let parts = value.texts();
        let is_in = |values: &[Cow<'_, str>], part: &str| {
            mentions(values, part)
                || values.iter().any(|value| words(value).any(|word| word == part))
        };
        if parts.iter().any(|part| is_in(&self.new, part) && !is_in(&self.old, part)) {
            return Likelihood::Shown;
        }
        match (&parts[..], &self.old[..], &self.new[..]) {
            ([], _, [_, ..]) => Likelihood::Unchanged,
            // `acme-prod` may have become `acme`, but only if all around it is as it was.
            ([part], [old], [new]) if !value.is_collection() && is_in(&self.new, part) => {
                let around = |(at, _): (usize, &str)| {
                    old.len() > new.len()
                        && old.starts_with(&new[..at])
                        && old.ends_with(&new[at + part.len()..])
                };
                if new.match_indices(&**part).any(around) {
                    Likelihood::Possible
                } else {
                    Likelihood::Unchanged
                }
            }
            _ => Likelihood::Possible,
        }
    }

    /// As [`Likelihood::Shown`], by text that is unlikely to be there by chance.
    fn is_shown_by_text(&self, value: Json<'_>) -> bool {
        value.as_str().is_some_and(|text| mentions(&self.new, &text) && !mentions(&self.old, &text))
    }

    fn signature(&self) -> Signature {
        let [old, new] = [&self.old, &self.new].map(|values| values.join(" ").to_lowercase());
        let all_are = |test: fn(&str) -> bool| test(&old) && test(&new);
        if all_are(|text| {
            text.split('/')
                .next()
                .is_some_and(|address| address.parse::<std::net::IpAddr>().is_ok())
        }) {
            return Signature::Address;
        } else if all_are(|text| text.parse::<f64>().is_ok()) {
            return Signature::Number;
        }
        let [old, new]: [HashSet<&str>; 2] = [&old, &new].map(|text| words(text).collect());
        let mut changed: Vec<_> = old
            .symmetric_difference(&new)
            .map(|word| (old.contains(word), (*word).to_owned()))
            .collect();
        changed.sort_unstable();
        Signature::Words(changed)
    }
}
