//! One expression, with every operator and function, and one template, JSON or YAML document.

#![no_main]

use plancause::config::syntax::{Document, parse_document, parse_expression};
use plancause::config::{Budget, Data, constant};

const STEPS: usize = 200_000;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let forms = [Document::Template, Document::Json, Document::Yaml];
    let documents = forms.into_iter().filter_map(|form| parse_document(bytes, form));
    for expr in documents.chain(str::from_utf8(bytes).ok().and_then(parse_expression)) {
        let value = constant(&expr, &Budget::new(STEPS));
        assert!(value.walk().skip(1).all(|part| part.data != Data::Error), "{expr}");
    }
});
