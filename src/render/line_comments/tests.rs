use comrak::nodes::NodeValue;

use super::*;
use crate::config::{Hunk, Side};

/// Head lines 1 to 5 and 21 to 22. Line 3 is new, and takes the place of base line 3.
const PATCH: &str = "@@ -1,5 +1,5 @@\n a {\n }\n-old\n+new\n b {\n }\n@@ -21 +21,2 @@ c {\n }\n+end\n\\ No newline at end of file";

fn file(patch: &str) -> ChangedFile {
    ChangedFile { filename: "main.tf".into(), previous_filename: None, patch: Some(patch.into()) }
}

fn diff() -> PullDiff {
    PullDiff::new(vec![file(PATCH)], &[], true)
}

fn hunk(first_line: u32, old_text: &str, text: &str) -> Hunk {
    let last_line = first_line + old_text.lines().count() as u32 - 1;
    let (old_text, text) = (old_text.into(), text.into());
    Hunk { file: "main.tf".into(), first_line, last_line, old_text, text, ..Hunk::default() }
}

fn blame(lines: &[u32], patch: &[Hunk]) -> Blame {
    Blame {
        places: lines.iter().map(|line| ("main.tf".into(), Side::Head, *line)).collect(),
        fix: "FIX".into(),
        fix_with_code: "FIX AND PATCH".into(),
        patch: patch.into(),
        ..Blame::default()
    }
}

/// Each comment's first and last line, and its suggestion as a Markdown parser reads it.
fn shown(blames: &[Blame], diff: &PullDiff) -> Vec<(u32, u32, Option<String>)> {
    let read = |comment: LineComment| {
        let arena = comrak::Arena::new();
        let document = comrak::parse_document(&arena, &comment.text, &Default::default());
        let suggestion = document.descendants().find_map(|node| match &node.data.borrow().value {
            NodeValue::CodeBlock(it) if it.info == "suggestion" => Some(it.literal.to_string()),
            _ => None,
        });
        let (first, last) = comment.anchor.lines.map_or((0, 0), |it| (it.first, it.last));
        (first, last, suggestion)
    };
    line_comments(blames, diff).into_iter().map(read).collect()
}

#[test]
fn a_fix_within_the_diff_is_suggested_exactly() {
    for text in ["\tx = \"@all\"\n\ny\n", ""] {
        let blames = [blame(&[3], &[hunk(3, "new\nb {\n", text)])];
        assert_eq!(shown(&blames, &diff()), [(3, 4, Some(text.into()))]);
        let crlf = PullDiff::new(vec![file(&PATCH.replace('\n', "\r\n"))], &[], true);
        assert_eq!(shown(&blames, &crlf), [(3, 4, Some(text.into()))]);
    }
}

#[test]
fn each_part_of_a_fix_says_that_it_is_one() {
    let blames = [blame(&[3], &[hunk(5, "}\n", "x\n}\n"), hunk(22, "end\n", "")])];
    let parts = [(3, 3, None), (5, 5, Some("x\n}\n".into())), (22, 22, Some("".into()))];
    assert_eq!(shown(&blames, &diff()), parts);
    let comments = line_comments(&blames, &diff());
    assert!(comments[0].text.contains("suggested on `main.tf:5` and `main.tf:22`"));
    assert!(comments[1].text.contains("part 1 of 2") && comments[2].text.contains("part 2 of 2"));
}

#[test]
fn any_other_fix_is_carried_as_a_patch() {
    let fitting = hunk(3, "new\n", "x\n");
    for patch in [
        vec![fitting.clone(), hunk(10, "}\n", "x\n")],
        vec![fitting.clone(), Hunk::new_file("new.tf".into(), "x\n".into())],
        vec![hunk(3, "other\n", "x\n")],
        vec![hunk(2, "}\nnew\n", "across a removed line\n")],
        vec![hunk(5, "}\n}\n", "across two hunks\n")],
        vec![hunk(3, "new\n", "```\n@all\n")],
        vec![hunk(3, "new\n", "a\rb\u{202e}\n")],
        vec![hunk(3, "new\n", "\n")],
    ] {
        let blames = [blame(&[3], &patch)];
        assert_eq!(shown(&blames, &diff()), [(3, 3, None)], "{patch:?}");
        assert!(line_comments(&blames, &diff())[0].text.contains("FIX AND PATCH"));
    }
}

#[test]
fn lines_count_only_above_what_the_base_branch_has_moved() {
    // Three lines further up there is the same text.
    let blames = [blame(&[3], &[hunk(5, "}\n", "x\n")])];
    let after =
        |on_base: &str| shown(&blames, &PullDiff::new(vec![file(PATCH)], &[file(on_base)], true));
    assert_eq!(after("@@ -1 +1,4 @@\n+1\n+2\n+3\n a {"), [(0, 0, None)]);
    for harmless in ["@@ -9 +9,2 @@\n+1\n z", "@@ -1 +1 @@\n-a {\n+z {"] {
        assert_eq!(after(harmless), [(3, 3, None), (5, 5, Some("x\n".into()))]);
    }
    assert_eq!(shown(&blames, &PullDiff::new(vec![file(PATCH)], &[], false)), [(0, 0, None)]);
}

#[test]
fn a_removed_line_is_found_under_its_files_old_name() {
    let renamed = ChangedFile { previous_filename: Some("old.tf".into()), ..file(PATCH) };
    let diff = PullDiff::new(vec![renamed], &[], true);
    for (line, side) in [(3, Side::Base), (4, Side::Head)] {
        let lines = Some(Lines { side, first: line, last: line });
        let anchor = Anchor { path: "main.tf".into(), lines };
        assert_eq!(diff.line("old.tf", Side::Base, line), Some(anchor));
    }
}

#[test]
fn a_handful_is_shared_among_the_causes() {
    let blames = [blame(&[1, 2, 3, 4, 5], &[hunk(21, "}\n", "x\n")]), blame(&[22], &[])];
    let lines = [1, 22, 2, 3, 4].map(|line| (line, line, None));
    assert_eq!(shown(&blames, &diff()), lines);
}
