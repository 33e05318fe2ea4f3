//! A head and a base commit: both syntaxes, variable files, Terragrunt's files and those that
//! functions read, through the diff, the evaluator and the fixes.

#![no_main]

use std::collections::BTreeMap;

use plancause::config::{Base, Checkout, Files, MemoryFiles, join_paths};
use plancause::plan::{Source, SourceFile};
use plancause_fuzz::{check, sample_and_files};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((plan, files)) = sample_and_files(input) else { return };
    let commit = |prefix: &str| -> MemoryFiles {
        let own =
            files.iter().filter_map(|(path, bytes)| Some((path.strip_prefix(prefix)?, bytes)));
        own.map(|(path, bytes)| (join_paths("", path), bytes.to_vec())).collect()
    };
    let (head, base) = (commit("after/"), commit("before/"));
    let files_in = |dir: &str| {
        let file =
            |name: String| Some(SourceFile { bytes: head.read(&join_paths(dir, &name))?, name });
        head.names_in(dir).into_iter().filter_map(file).collect()
    };
    let Ok(source) = Source::from_folder(files_in, None) else { return };
    let base = || Base::Found(Box::new(base));
    let source =
        source.with_checkout(Checkout::new(Box::new(commit("after/")), String::new(), base));
    let reviews = check(&plan, Some(&source));

    // A fix replaces only lines that are there.
    let mut texts = BTreeMap::new();
    let remedies = reviews.iter().flat_map(|it| &it.causes).flat_map(|it| &it.remedies);
    for hunk in remedies.flat_map(|it| &it.patch).filter(|hunk| !hunk.is_new_file()) {
        let text = texts.entry(&hunk.file).or_insert_with(|| {
            let bytes = head.read(&hunk.file).expect("the patched file is there");
            String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n")
        });
        let lines = text.split_inclusive('\n').take(hunk.last_line as usize);
        let old: String = lines.skip(hunk.first_line as usize - 1).collect();
        assert_eq!(old.trim_end_matches('\n'), hunk.old_text.trim_end_matches('\n'));
    }
});
