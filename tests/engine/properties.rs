//! What holds for every plan.

use comrak::nodes::NodeValue;
use plancause::plan::{Address, Step, is_traversal, quote};
use plancause::render::sections::Detail;
use plancause::render::{markdown, text};
use plancause::review::{Language, read, review};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::{cases, change, plan_with, read_json, review_of, seeded, sorted};

/// Shuffles the lists whose order means nothing.
fn shuffle(value: &mut Value, rng: &mut fastrand::Rng) {
    const LISTS: [&str; 5] =
        ["resource_changes", "resource_drift", "relevant_attributes", "resources", "child_modules"];
    const OUTER: [&str; 6] =
        ["prior_state", "values", "root_module", "configuration", "module_calls", "module"];
    for (key, inner) in value.as_object_mut().into_iter().flatten() {
        match inner.as_array_mut() {
            Some(items) if LISTS.contains(&&**key) => {
                rng.shuffle(items);
                items
                    .iter_mut()
                    .filter(|_| key == "child_modules")
                    .for_each(|item| shuffle(item, rng));
            }
            _ if OUTER.contains(&&**key) => shuffle(inner, rng),
            _ => {}
        }
    }
}

#[test]
fn neither_the_order_of_the_input_nor_the_serial_form_changes_the_review() {
    for (seed, case) in cases().into_iter().enumerate() {
        let mut plan = read_json(&case.join("plan.json"));
        let original = review_of(&plan);
        shuffle(&mut plan, &mut fastrand::Rng::with_seed(seed as u64));
        assert_eq!(review_of(&plan), original, "{case:?}");

        let source =
            plancause::plan::Source::from_archive(&std::fs::read(case.join("tfplan")).unwrap())
                .unwrap();
        let (plan, mut written) =
            (read(plan.to_string().as_bytes(), Some(&source)).unwrap().remove(0), Vec::new());
        plan.write(&mut written).unwrap();
        assert_eq!(review(&read(&written, None).unwrap()[0]), review(&plan), "{case:?}");
    }
}

#[test]
fn each_destroy_is_in_exactly_one_cause_whatever_the_actions() {
    let actions = [
        &["no-op"][..],
        &["create"],
        &["update"],
        &["delete"],
        &["delete", "create"],
        &["create", "delete"],
        &["read"],
        &["forget"],
        &["melt", "delete"],
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    for case in cases().iter().cycle().take(600) {
        let mut plan = read_json(&case.join("plan.json"));
        let mut destroyed = Vec::new();
        for entry in plan["resource_changes"].as_array_mut().into_iter().flatten() {
            if rng.usize(..3) == 0 {
                entry["change"]["actions"] = json!(rng.choice(actions));
            }
            if entry["change"]["actions"].as_array().unwrap().contains(&json!("delete")) {
                let deposed = entry["deposed"]
                    .as_str()
                    .map(|key| format!(" (deposed {key})"))
                    .unwrap_or_default();
                destroyed.push(format!("{}{deposed}", entry["address"].as_str().unwrap()));
            }
        }
        if rng.usize(..4) == 0 {
            plan.as_object_mut()
                .unwrap()
                .remove(rng.choice(["configuration", "prior_state"]).unwrap());
        }
        assert_eq!(
            sorted(review_of(&plan).causes.into_iter().flat_map(|cause| cause.members)),
            sorted(destroyed),
            "{case:?}"
        );
    }
}

fn hostile_text() -> impl Strategy<Value = String> {
    let pieces = [
        "`",
        "````",
        "\n",
        "\r",
        "\u{1b}[31m",
        "\u{202e}",
        "@someone",
        "#1",
        "<img src=x>",
        "[a](https://b.example)",
        "</details>",
        "'",
        "\"",
        "\\",
        "$(id)",
        "${x}",
        "%{",
        "]",
        ".",
        " ",
        "é",
        "|",
    ];
    let piece = prop_oneof![8 => proptest::sample::select(pieces.to_vec()).prop_map(String::from), 1 => Just("`".repeat(90))];
    proptest::collection::vec(piece, 1..6).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn any_key_comes_back_from_its_address(key in prop_oneof![hostile_text(), any::<String>()]) {
        let address = Address::from(format!("module.m[{0}].a_b.c[{0}]", quote(&key)));
        prop_assert_eq!(address.key(), Some(Step::Key(key.as_str().into())));
        prop_assert_eq!(address.config_address(), "module.m.a_b.c");
        prop_assert!(is_traversal(&address));
    }

    /// A plan typed by hand may hold a key that Terraform would have escaped.
    #[test]
    fn any_text_in_an_address_stays_text(key in hostile_text(), escaped: bool) {
        let key = if escaped { quote(&key) } else { format!("\"{key}\"") };
        let (address, bucket) = (format!("aws_s3_bucket.tainted[{key}]"), json!({"bucket": "logs"}));
        let mut tainted = change(&address, &["delete", "create"], json!({}), json!({}));
        tainted["action_reason"] = "replace_because_tainted".into();
        let renamed = [change(&format!("aws_s3_bucket.a[{key}]"), &["delete"], bucket.clone(), json!(null)), change("aws_s3_bucket.b", &["create"], json!(null), bucket)];
        let review = review_of(&plan_with(renamed.into_iter().chain([tainted])));

        let arena = comrak::Arena::new();
        let mut options = comrak::Options::default();
        options.extension.autolink = true;
        for node in comrak::parse_document(&arena, &markdown::review(&review), &options).descendants() {
            match &node.data.borrow().value {
                NodeValue::Text(words) => prop_assert!(!words.contains(['@', '#', '<', '`']), "{words}"),
                NodeValue::HtmlBlock(html) => prop_assert!(!html.literal.contains("aws_")),
                other => prop_assert!(!matches!(other, NodeValue::Link(_) | NodeValue::Image(_) | NodeValue::HtmlInline(_))),
            }
        }
        let shown = text::review(&review, Detail::Full);
        prop_assert!(!shown.contains(['\r', '\u{202e}']) && !shown.contains("\u{1b}[31m\""), "{shown:?}");
        for remedy in review.causes.iter().flat_map(|cause| &cause.remedies) {
            match (remedy.language, &remedy.code) {
                (Some(Language::Shell), Some(code)) => prop_assert_eq!(shlex::split(code).unwrap(), ["terraform", "untaint", &address]),
                (Some(Language::Hcl), Some(code)) => prop_assert!(hcl_edit::parser::parse_body(code).is_ok(), "{code}"),
                _ => prop_assert!(!escaped || remedy.code.is_some()),
            }
        }
    }
}

#[test]
fn an_escape_between_two_characters_starts_no_template() {
    assert!(is_traversal(&format!("a_b.c[{}]", quote("%\"{"))));
    assert!(!is_traversal(r#"a_b.c["%{ if x }"]"#));
}
