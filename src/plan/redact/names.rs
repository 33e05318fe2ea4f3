//! What a name says about its value. Names are read by their words, whatever their case.

use std::cell::RefCell;
use std::hash::BuildHasher;
use std::sync::LazyLock;

use foldhash::HashMap;

use super::looks::{is_key_like, is_pointer, is_random};

type Words = LazyLock<Vec<&'static str>>;

/// Words that name a secret, also at the end of a longer one such as `PGPASSWORD`.
static ENDINGS: Words = LazyLock::new(|| {
    sorted(
        "password passwd passphrase secret token apikey secretkey accesskey privatekey \
    accountkey authkey masterkey credential connectionstring",
    )
});
/// Words that do so only alone: a `bypass` is no secret.
static WORDS: Words = LazyLock::new(|| {
    sorted(
        "pass pwd pw cred psk authorization dbpass userpass requirepass masterauth storepass keypass",
    )
});
/// What makes a key a secret one.
static SECRET_KEYS: Words = LazyLock::new(|| {
    sorted(
        "access account admin api app application auth client deploy encryption hmac \
    integration jwt licence license master private routing secret session shared signing subscription",
    )
});
/// What makes a key or a token a public one.
static PUBLIC: Words = LazyLock::new(|| {
    sorted(
        "cache creation crypto existing foreign hash http idempotency kms object partition \
    public pull proxy range s3 site sort ssh tag",
    )
});
/// Words that may name a secret, if the value looks like one.
static DOUBTFUL: Words =
    LazyLock::new(|| sorted("auth code dsn hmac key pat pepper salt sas sig signature"));
/// After a secret's word, these name something about the secret.
static DESCRIPTORS: Words = LazyLock::new(|| {
    sorted(
        "age algorithm alias arn audience backend class command count date day dir \
    duration enabled endpoint engine expiration expire expiry field file filename fingerprint format \
    header host id identifier issuer label length lifetime link location manager method minute mode mount \
    name namespace path policy port prefix project provider ref reference region role rotation scope \
    second selector size source spec state status store suffix time timeout ttl type uri url usage user \
    username validity version",
    )
});
/// After a secret's word, these only say how it is written.
static SPELLINGS: Words = LazyLock::new(|| {
    sorted("b64 base binary data hash json key pem plain plaintext string text value wo")
});

/// How many names are remembered, since every object of a type has the same ones.
const MAX_REMEMBERED: usize = 4096;

/// How likely a value is a secret, by the names around it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hint {
    /// It lies in a block such as `secret_key_ref`, which only points at a secret.
    Reference,
    No,
    Maybe,
    Sure,
    /// The data of a Kubernetes secret, at any depth.
    Throughout,
}

impl Hint {
    pub fn of(name: &str) -> Self {
        // The end of a name decides, and free text may stand where a name should.
        let name = &name[name.floor_char_boundary(name.len().saturating_sub(96))..];
        if !has_stem(name) {
            return Self::No;
        }
        // By hash, as the text that is tried may be a secret.
        thread_local!(static KNOWN: RefCell<HashMap<u64, Hint>> = RefCell::default());
        KNOWN.with_borrow_mut(|known| {
            if known.len() == MAX_REMEMBERED {
                known.clear();
            }
            let hash = known.hasher().hash_one(name);
            *known.entry(hash).or_insert_with(|| Self::of_words(name))
        })
    }

    fn of_words(name: &str) -> Self {
        let words: Vec<String> = words(name).map(str::to_ascii_lowercase).collect();
        let is_variable = !name.bytes().any(|byte| byte.is_ascii_lowercase());
        let hint_at = |(at, word): (usize, &String)| {
            let (previous, rest) =
                (at.checked_sub(1).map_or("", |at| &words[at]), &words[at + 1..]);
            let is_spelling = |word: &String| {
                is_in(&SPELLINGS, word) || word.bytes().all(|byte| byte.is_ascii_digit())
            };
            let is_sure = is_in(&WORDS, word)
                || ENDINGS.iter().any(|ending| singular(word).ends_with(ending))
                || singular(word) == "key" && is_in(&SECRET_KEYS, previous)
                || (previous, singular(word)) == ("connection", "string");
            if rest.iter().any(|word| is_in(&DESCRIPTORS, word))
                || is_in(&PUBLIC, previous)
                    && !word.starts_with("passw")
                    && !word.starts_with("passp")
            {
                Self::No
            } else if is_sure {
                // `DB_PASSWORD_PROD` is a password, and `password_encryption` a setting.
                if is_variable || rest.iter().all(is_spelling) { Self::Sure } else { Self::Maybe }
            } else if is_in(&DOUBTFUL, word)
                && (word != "code" || words.len() == 1)
                && (is_variable || rest.is_empty())
            {
                Self::Maybe
            } else {
                Self::No
            }
        };
        match words.last().map(String::as_str) {
            Some("ref") => Self::Reference,
            _ => words.iter().enumerate().map(hint_at).max().unwrap_or(Self::No),
        }
    }

    /// The hint for the item that follows `previous` in a list, which may be a command's arguments.
    pub fn in_list(self, previous: &str, is_scalar: bool) -> Self {
        match previous {
            // A block under a secret's name holds settings.
            _ if !is_scalar && matches!(self, Self::Maybe | Self::Sure) => Self::No,
            "-p" | "-P" | "-a" => self.max(Self::Maybe),
            flag if flag.starts_with('-') && !flag.contains([' ', '=']) => self.max(Self::of(flag)),
            _ => self,
        }
    }

    pub fn fits(self, value: &str) -> bool {
        let is_plausible = match self {
            Self::Reference | Self::No => false,
            Self::Maybe => {
                let is_file =
                    value.rsplit_once('.').is_some_and(|(_, end)| (2..=7).contains(&end.len()));
                (is_key_like(value) || is_random(value))
                    && !is_file
                    && !value.contains(char::is_whitespace)
            }
            Self::Sure | Self::Throughout => !value.is_empty() && !value.starts_with("--"),
        };
        is_plausible && !is_pointer(value)
    }
}

/// What the members of one object say about each other.
pub struct Siblings {
    outer: Hint,
    /// Environments are often lists of `{name, value}`.
    paired: Hint,
    is_kubernetes_secret: bool,
}

impl Siblings {
    pub fn new(outer: Hint) -> Self {
        Self { outer, paired: Hint::No, is_kubernetes_secret: false }
    }

    pub fn note(&mut self, key: &str, value: &str) {
        self.is_kubernetes_secret |= (key, value) == ("kind", "Secret");
        if is_half_of_pair(key, "name") || is_half_of_pair(key, "key") {
            self.paired = self.paired.max(Hint::of(value));
        }
    }

    pub fn hint(&self, key: &str) -> Hint {
        match self.outer {
            Hint::Reference | Hint::Throughout => self.outer,
            _ if self.is_kubernetes_secret && matches!(key, "data" | "stringData") => {
                Hint::Throughout
            }
            _ if self.paired > Hint::No && is_half_of_pair(key, "value") => self.paired,
            _ if key.contains(' ') => Hint::No,
            // In a map such as `api_keys`, each key says whose secret it is.
            Hint::Sure
                if !words(key).any(|word| is_in(&DESCRIPTORS, &word.to_ascii_lowercase())) =>
            {
                Hint::of(key).max(Hint::Maybe)
            }
            _ => Hint::of(key),
        }
    }
}

/// `name`, `Name`, `ParameterKey`, `option_name` and the like.
fn is_half_of_pair(key: &str, half: &str) -> bool {
    let end = key.len().checked_sub(half.len()).and_then(|start| key.get(start..));
    end.is_some_and(|end| end.eq_ignore_ascii_case(half))
}

pub fn is_secret_name(name: &str) -> bool {
    Hint::of(name) >= Hint::Sure
}

/// A quick test that passes every name that can give a hint.
fn has_stem(name: &str) -> bool {
    find_stem(name.as_bytes()).is_some()
}

/// Where the first three letters end that such a name has.
pub fn find_stem(text: &[u8]) -> Option<usize> {
    let mut window = 0;
    text.iter().position(|&byte| {
        window = slide(window, byte);
        STEMS[window]
    })
}

/// The last three letters, in five bits each and so in either case.
const fn slide(window: usize, byte: u8) -> usize {
    (window << 5 | (byte & 31) as usize) & 0x7fff
}

/// Whether each window is a stem.
static STEMS: [bool; 1 << 15] = {
    let stems = b"pas sec tok key cre nne psk aut cod dsn hma pat pep sal sas sig ref";
    let (mut is_stem, mut at) = ([false; 1 << 15], 0);
    while at < stems.len() {
        let window = slide(slide(slide(0, stems[at]), stems[at + 1]), stems[at + 2]);
        is_stem[window] = true;
        at += 4;
    }
    // `pw` counts after anything.
    let mut before = 0;
    while before < 32 {
        let window = slide(slide(before, b'p'), b'w');
        is_stem[window] = true;
        before += 1;
    }
    is_stem
};

/// Splits at punctuation and where the case turns: `APIKey2` has `API`, `Key` and `2`.
fn words(name: &str) -> impl Iterator<Item = &str> {
    let mut rest = name;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_ascii_alphanumeric());
        let bytes = rest.as_bytes();
        let ends_before = |at: &usize| {
            let (last, next) = (bytes[at - 1], bytes[*at]);
            let starts_word =
                last.is_ascii_lowercase() || bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
            // The digit of `s3` belongs to it, and that of `KEY2` does not.
            let is_counter = next.is_ascii_digit() && !last.is_ascii_digit() && *at > 1;
            !next.is_ascii_alphanumeric() || next.is_ascii_uppercase() && starts_word || is_counter
        };
        let (word, after) =
            rest.split_at((1..bytes.len()).find(ends_before).unwrap_or(bytes.len()));
        rest = after;
        Some(word).filter(|word| !word.is_empty())
    })
}

fn singular(word: &str) -> &str {
    word.strip_suffix('s').unwrap_or(word)
}

fn sorted(words: &'static str) -> Vec<&'static str> {
    let mut words: Vec<_> = words.split(' ').collect();
    words.sort_unstable();
    words
}

fn is_in(list: &[&str], word: &str) -> bool {
    let stem = singular(word);
    list.binary_search(&word).is_ok() || stem != word && list.binary_search(&stem).is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_read_by_their_words() {
        let secret = "DB_PASS DB_PASSWORD_PROD SECRET_KEY_2 API_KEYS ENCRYPTION_KEY JWT_SIGNING_KEY PGPASSWORD \
            API_TOKEN_EU clientSecret APIKey2 x-api-key private_key_pem secret_key_base auth.rootPassword proxy_password";
        let public = "secret_name secret_id password_length token_url kms_key_id http_tokens creation_token \
            existingSecret imagePullSecrets bypass proxy_pass public_key DB_PASSWORD_FILE AWS_ACCESS_KEY_ID s3_key";
        secret.split(' ').for_each(|name| assert!(is_secret_name(name), "{name}"));
        public.split(' ').for_each(|name| assert!(Hint::of(name) == Hint::No, "{name}"));
        assert!(!Hint::of("password_encryption").fits("scram-sha-256"));
    }

    #[test]
    fn the_quick_test_passes_every_word() {
        let all = [&ENDINGS, &WORDS, &DOUBTFUL].into_iter().flat_map(|list| list.iter());
        all.for_each(|word| assert!(has_stem(word), "{word}"));
    }
}
