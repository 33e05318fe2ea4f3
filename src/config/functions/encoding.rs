//! Functions that encode and decode text.

use std::collections::BTreeSet;
use std::io::Read;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, PAD, STANDARD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::call::Call;
use super::function::{Function, computes};
use super::json::to_json;
use super::result::{Result, Stop, list, map, require, string};
use super::yaml::to_yaml;
use crate::config::footprint::MAP_BYTES;

const ESCAPED_IN_QUERY: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const GO_BASE64: GeneralPurpose =
    GeneralPurpose::new(&base64::alphabet::STANDARD, PAD.with_decode_allow_trailing_bits(true));

pub const FUNCTIONS: &[Function] = &[
    computes("jsonencode", 1..=1, |call| to_json(call, &call.arguments[0]).map(string))
        .with_nulls(),
    computes("yamlencode", 1..=1, |call| to_yaml(call, &call.arguments[0]).map(string))
        .with_nulls(),
    computes("base64encode", 1..=1, |call| Ok(string(STANDARD.encode(&*call.text(0)?)))),
    computes("base64decode", 1..=1, |call| {
        String::from_utf8(decoded(call)?).map(string).map_err(|_| Stop::Error)
    }),
    // No other compressor makes the same bytes as Go's.
    computes("base64gzip", 1..=1, |_| Err(Stop::Opaque)),
    computes("base64gunzip", 1..=1, base64gunzip),
    computes("textencodebase64", 2..=2, textencodebase64),
    computes("textdecodebase64", 2..=2, textdecodebase64),
    computes("urlencode", 1..=1, urlencode),
    computes("urldecode", 1..=1, urldecode),
    computes("csvdecode", 1..=1, csvdecode),
];

fn decoded(call: &Call) -> Result<Vec<u8>> {
    GO_BASE64.decode(call.text(0)?.replace(['\r', '\n'], "")).map_err(|_| Stop::Error)
}

fn base64gunzip(call: &Call) -> Result {
    const CHUNK: usize = 4096;
    let (compressed, mut bytes) = (decoded(call)?, Vec::new());
    let mut reader = flate2::read::MultiGzDecoder::new(&compressed[..]);
    while reader.by_ref().take(CHUNK as u64).read_to_end(&mut bytes).map_err(|_| Stop::Error)?
        == CHUNK
    {
        call.spend_on_text(CHUNK)?;
    }
    String::from_utf8(bytes).map(string).map_err(|_| Stop::Opaque)
}

/// Other encodings are opaque: Go goes by IANA's names and tables, and Rust's libraries by those of browsers.
fn textencodebase64(call: &Call) -> Result {
    let text = call.text(0)?;
    let bytes: Vec<u8> = match &*call.text(1)?.to_ascii_uppercase() {
        "UTF-8" => text.bytes().collect(),
        "UTF-16LE" => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "UTF-16BE" => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => return Err(Stop::Opaque),
    };
    Ok(string(STANDARD.encode(bytes)))
}

fn textdecodebase64(call: &Call) -> Result {
    let encoding = match &*call.text(1)?.to_ascii_uppercase() {
        "UTF-8" => encoding_rs::UTF_8,
        "UTF-16LE" => encoding_rs::UTF_16LE,
        "UTF-16BE" => encoding_rs::UTF_16BE,
        _ => return Err(Stop::Opaque),
    };
    let bytes = decoded(call)?;
    let text = encoding.decode_without_bom_handling(&bytes).0;
    require(!text.contains(char::REPLACEMENT_CHARACTER)).map(|()| string(text))
}

fn urlencode(call: &Call) -> Result {
    Ok(string(
        utf8_percent_encode(&call.text(0)?, ESCAPED_IN_QUERY).to_string().replace("%20", "+"),
    ))
}

fn urldecode(call: &Call) -> Result {
    let text = call.text(0)?.replace('+', " ");
    require(
        text.split('%')
            .skip(1)
            .all(|escape| escape.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2),
    )?;
    percent_decode_str(&text).decode_utf8().map(string).map_err(|_| Stop::Opaque)
}

/// Go refuses a quote in the middle of a field, and one that is never closed. The library takes both.
fn has_sound_quotes(text: &str) -> bool {
    let pieces: Vec<_> = text.split('"').collect();
    let last = pieces.len() - 1;
    let is_sound = |(index, outside): (usize, &&str)| {
        let follows_field = index == 0 || outside.starts_with([',', '\n']);
        outside.is_empty() || (follows_field && (index == last || outside.ends_with([',', '\n'])))
    };
    last % 2 == 0 && pieces.iter().enumerate().step_by(2).all(is_sound)
}

fn csvdecode(call: &Call) -> Result {
    let text = call.text(0)?.replace("\r\n", "\n");
    // The library would take a lone carriage return as the end of a line, and drop a byte order mark.
    if text.contains(['\r', '\u{feff}']) {
        return Err(Stop::Opaque);
    }
    call.spend(text.matches([',', '\n', '"']).count())?;
    call.pay(0, MAP_BYTES * text.matches('\n').count())?;
    require(has_sound_quotes(&text))?;
    let mut records =
        csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes()).into_records();
    let names: Vec<Arc<str>> =
        records.next().and_then(Result::ok).ok_or(Stop::Error)?.iter().map(Arc::from).collect();
    require(names.iter().collect::<BTreeSet<_>>().len() == names.len())?;
    let row = |fields: csv::StringRecord| {
        map(names.iter().cloned().zip(fields.iter().map(string)).collect())
    };
    records
        .map(|record| record.map(row))
        .collect::<Result<Vec<_>, _>>()
        .map(list)
        .map_err(|_| Stop::Error)
}
