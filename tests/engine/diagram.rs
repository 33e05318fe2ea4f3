//! The drawing of a chain stays small and tidy, whatever the chain.

use plancause::config::Side;
use plancause::plan::{Action, Location};
use plancause::render::diagram::Diagram;
use plancause::review::{Cause, CauseKind, Confidence, EditedLine, Hop, Impact, Loss, Risk};

fn cause(hops: impl IntoIterator<Item = (usize, usize, bool)>) -> Cause {
    let address =
        |number: usize| format!("module.m{}.type_{}.name[{number}]", number % 3, number % 7);
    let hop = |(from, to, inferred)| Hop {
        from: address(from),
        to: address(to),
        attribute: "name".into(),
        location: None,
        inferred,
    };
    Cause {
        account: None,
        consequences: Vec::new(),
        id: "id".into(),
        kind: CauseKind::DeferredRead,
        risk: Risk::High,
        avoidable: true,
        confidence: Confidence::Proven,
        caveat: None,
        introduced: None,
        edits: Vec::new(),
        roots: vec![address(0)],
        members: Vec::new(),
        title: String::new(),
        summary: String::new(),
        location: None,
        chain: hops.into_iter().map(hop).collect(),
        remedies: Vec::new(),
        impacts: Vec::new(),
    }
}

fn names(diagram: &Diagram) -> Vec<&str> {
    diagram.nodes.iter().map(|node| node.label.name.as_str()).collect()
}

#[test]
fn a_long_chain_keeps_its_ends_and_its_doubt() {
    let diagram = Diagram::of(&cause((0..1000).map(|step| (step, step + 1, step == 500)))).unwrap();
    assert_eq!(
        names(&diagram),
        ["m0 / name[0]", "m1 / name[1]", "997 in between", "m0 / name[999]", "m1 / name[1000]"]
    );
    let dashed: Vec<bool> = diagram.arrows.iter().map(|arrow| arrow.inferred).collect();
    assert_eq!(dashed, [false, false, true, false]);
}

#[test]
fn a_box_that_no_arrow_reaches_is_a_start_even_when_it_is_no_resource() {
    let hops = [(0, 1, false), (1, 2, false)];
    let diagram = Diagram::of(&Cause { roots: Vec::new(), ..cause(hops) }).unwrap();
    assert_eq!(diagram.nodes[0].label.note, "starts here");
    assert_eq!(diagram.nodes[1].label.note, "name → passes it on");
}

fn losing_data(address: &str) -> Impact {
    Impact {
        holds: None,
        address: address.into(),
        moved_from: None,
        resource_type: "type".into(),
        action: Action::Replace,
        loses: Loss::Data,
        risk: Risk::High,
        forced_by: Vec::new(),
        notes: Vec::new(),
    }
}

#[test]
fn the_chain_starts_at_the_edited_line_or_else_at_a_root_that_is_destroyed() {
    let mut cause = cause([(0, 1, false)]);
    cause.impacts.push(losing_data(&cause.roots[0]));
    assert_eq!(Diagram::of(&cause).unwrap().nodes[0].label.note, "starts here → data lost");

    let location = Location { file: "main.tf".into(), line: 4 };
    cause.edits.push(EditedLine { location, side: Side::Head });
    let diagram = Diagram::of(&cause).unwrap();
    assert_eq!(names(&diagram), ["main.tf:4", "m0 / name[0]", "m1 / name[1]"]);
    let notes: Vec<_> = diagram.nodes.iter().map(|node| &node.label.note).collect();
    assert_eq!(notes, ["starts here", "data lost", "name → passes it on"]);

    // A hop that starts at the line itself adds no second box for it.
    let (from, to) = ("main.tf:4".into(), cause.roots[0].clone());
    cause.chain.insert(0, Hop { from, to, ..cause.chain[0].clone() });
    assert_eq!(names(&Diagram::of(&cause).unwrap()), names(&diagram));
}

#[test]
fn a_step_that_loses_nothing_says_what_happens_to_it() {
    for (action, note) in [(Action::Replace, "name → replaced"), (Action::Delete, "name → deleted")]
    {
        let mut cause = cause([(0, 1, false), (1, 2, false)]);
        let step = Impact { action, loses: Loss::Nothing, ..losing_data(&cause.chain[0].to) };
        cause.impacts = vec![step, losing_data(&cause.chain[1].to)];
        assert_eq!(Diagram::of(&cause).unwrap().nodes[1].label.note, note);
    }
}

#[test]
fn names_that_differ_only_in_their_middles_stay_apart() {
    let (mut cause, long) = (cause((1..=4).map(|to| (0, to, false))), "x".repeat(40));
    let keys = [("eu", "one"), ("eu", "two"), ("us", "one"), ("us", "two")];
    for (hop, (region, number)) in cause.chain.iter_mut().zip(keys) {
        hop.to = format!(r#"module.{long}["{region}-{long}-{number}"].type.{long}"#);
    }
    let diagram = Diagram::of(&cause).unwrap();
    for (region, number) in keys {
        let fits = |name: &&str| name.contains(region) && name.contains(number) && name.len() < 60;
        assert_eq!(names(&diagram).into_iter().filter(fits).count(), 1, "{:?}", names(&diagram));
    }
}

#[test]
fn a_member_without_a_hop_hangs_from_the_cause() {
    let impacts = vec![losing_data("type.alone")];
    let diagram = Diagram::of(&Cause { impacts, ..cause([(0, 1, false)]) }).unwrap();
    assert_eq!(names(&diagram), ["Deferred read", "m0 / name[0]", "alone", "m1 / name[1]"]);
    let sources: Vec<_> = diagram.nodes.iter().map(|node| diagram.sources_of(node)).collect();
    assert_eq!(sources, [None, None, None, Some("type_0 (m0 / name[0])".into())]);
    assert_eq!(diagram.arrows.len(), 3);
}

#[test]
fn a_wide_fan_out_is_folded_by_type() {
    let diagram = Diagram::of(&cause((1..=7000).map(|member| (0, member, false)))).unwrap();
    assert_eq!(
        names(&diagram),
        ["m0 / name[0]", "1000 resources", "1000 resources", "1000 resources", "4000 more"]
    );
    assert!(!diagram.has_inferred());
}

#[test]
fn any_graph_gives_boxes_that_fit_apart_and_account_for_every_address() {
    for seed in 0..300 {
        let mut random = fastrand::Rng::with_seed(seed);
        let size = random.usize(2..60);
        let mut hops: Vec<_> =
            (1..size).map(|to| (random.usize(..to), to, random.bool())).collect();
        hops.extend(
            (0..random.usize(..8)).map(|_| (random.usize(..size), random.usize(..size), false)),
        );
        let diagram = Diagram::of(&cause(hops)).unwrap();
        assert!(diagram.nodes.len() <= 20, "seed {seed}");
        let linked = |place: usize| {
            let mut sources = diagram.nodes.iter().flat_map(|node| &node.sources);
            !diagram.nodes[place].sources.is_empty() || sources.any(|source| source.0 == place)
        };
        assert!((0..diagram.nodes.len()).all(linked), "seed {seed}");
        let counted = names(&diagram)
            .into_iter()
            .filter(|name| *name != CauseKind::DeferredRead.label())
            .map(|name| name.split(' ').next().unwrap().parse().unwrap_or(1));
        assert_eq!(counted.sum::<usize>(), size, "seed {seed}");
        for (position, a) in diagram.nodes.iter().enumerate() {
            assert!(
                a.x + a.width <= diagram.width && a.y + a.height <= diagram.height,
                "seed {seed}"
            );
            for b in &diagram.nodes[position + 1..] {
                assert!(
                    a.x + a.width < b.x || a.y + a.height < b.y || b.y + b.height < a.y,
                    "seed {seed}"
                );
            }
        }
    }
}
