//! Keys that are known by their form, wherever they stand.

use super::scan::{after, range_in, stretches};
use crate::plan::redact::looks::{is_random, runs};

/// How vendors start their keys.
const PREFIXES: &[&str] = &[
    // Code hosts and package registries.
    "ghp_",
    "gho_",
    "ghu_",
    "ghs_",
    "ghr_",
    "github_pat_",
    "glpat-",
    "glrt-",
    "gldt-",
    "glptt-",
    "glcbt-",
    "gloas-",
    "glagent-",
    "glsoat-",
    "GR1348941",
    "ATATT",
    "ATBB",
    "npm_",
    "pypi-Ag",
    "rubygems_",
    "dckr_pat_",
    "AKCp",
    "cmVmd",
    "bkua_",
    "CCIPAT_",
    "sqp_",
    "squ_",
    "sgp_",
    // Clouds and their tools.
    "AIza",
    "ya29.",
    "GOCSPX-",
    "LTAI",
    "dop_v1_",
    "doo_v1_",
    "dor_v1_",
    "dapi",
    "HRKU-",
    "fo1_",
    "fm2_",
    "hvs.",
    "hvb.",
    "hvr.",
    "pul-",
    "dp.pt.",
    "dp.st.",
    "tskey-",
    "sha256~",
    "ops_eyJ",
    "AGE-SECRET-KEY-1",
    "pscale_tkn_",
    "pscale_pw_",
    "sbp_",
    "AVNS_",
    "nfp_",
    // Payments, mail and chat.
    "sk_live_",
    "sk_test_",
    "rk_live_",
    "rk_test_",
    "whsec_",
    "sq0atp-",
    "sq0csp-",
    "shpat_",
    "shpss_",
    "shpca_",
    "SG.",
    "xkeysib-",
    "xoxa-",
    "xoxb-",
    "xoxe",
    "xoxp-",
    "xoxr-",
    "xoxs-",
    "xapp-",
    "ntn_",
    "lin_api_",
    "PMAK-",
    // Monitoring and models.
    "glsa_",
    "glc_",
    "eyJrIjoi",
    "sntrys_",
    "sntryu_",
    "NRAK-",
    "dt0c01.",
    "sk-",
    "hf_",
    "gsk_",
    "pplx-",
];
/// No key is shorter.
const MIN_KEY: usize = 20;

pub fn find<'t>(text: &'t str, found: &mut Vec<&'t str>) {
    if text.len() < MIN_KEY {
        return;
    }
    let words = stretches(text, |byte| matches!(byte, b'_' | b'-' | b'.' | b'~'));
    for word in words.filter(|word| word.len() >= MIN_KEY && is_key(word)) {
        // Some keys end in base64.
        let more = after(text, word, 1024);
        let tail =
            more.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(byte));
        let range = range_in(text, word);
        found.push(text[range.start..range.end + tail.count()].trim_end_matches('.'));
    }
    if text.contains("-----BEGIN ") {
        found.extend(private_blocks(text));
    }
}

fn is_key(word: &str) -> bool {
    let is_drawn = |tail: &str| {
        let has_digit = tail.contains(|c: char| c.is_ascii_digit());
        is_random(tail) || runs(tail).any(|run| run.len() >= if has_digit { 12 } else { 20 })
    };
    let is_aws = word.len() == 20
        && (word.starts_with("AKIA") || word.starts_with("ASIA"))
        && word.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
    let is_twilio = word.len() == 34
        && word.starts_with("SK")
        && word[2..].bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_entra = word.len() >= 37 && word[4..].starts_with("Q~");
    let is_web_token = word.starts_with("eyJ") && word.matches('.').count() >= 2;
    let alike = PREFIXES.iter().filter(|prefix| prefix.as_bytes()[..2] == word.as_bytes()[..2]);
    is_aws
        || is_twilio
        || is_entra
        || is_web_token
        || word.contains('.') && word.contains(".atlasv1.")
        || alike.filter_map(|prefix| word.strip_prefix(prefix)).any(is_drawn)
}

/// Keys in PEM, OpenSSH or PGP armour. One that is cut off goes up to the next block, or the end.
fn private_blocks(text: &str) -> impl Iterator<Item = &str> {
    const BEGIN: &str = "-----BEGIN ";
    text.split(BEGIN).skip(1).filter_map(move |block| {
        let (label, body) = block.split_once("-----")?;
        let end = body.split_once("-----END ").and_then(|(_, end)| end.split_once("-----"));
        let range = range_in(text, block);
        let is_private = label.contains("PRIVATE KEY") || label.contains("Static key");
        is_private.then(|| {
            &text[range.start - BEGIN.len()..range.end - end.map_or(0, |(_, rest)| rest.len())]
        })
    })
}
