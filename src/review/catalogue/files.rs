//! Finds a resource type's table in the catalogue's files, which are a part of the binary.

use std::borrow::Cow;
use std::sync::{LazyLock, OnceLock};

use foldhash::HashMap;
use memchr::memmem;

use super::resource_type::ResourceType;

/// The one file that is not about a provider.
pub const ACROSS: &str = "across.toml";

#[derive(rust_embed::Embed)]
#[folder = "catalogue"]
pub struct Files;

/// A provider's file is indexed, and a type's table parsed, on first use: parsing them all would
/// take many times as long as a small review.
pub fn lookup(resource_type: &str) -> Option<&'static ResourceType> {
    type Tables = HashMap<&'static [u8], (&'static [u8], OnceLock<Box<ResourceType>>)>;
    static PROVIDERS: LazyLock<HashMap<String, OnceLock<Tables>>> = LazyLock::new(|| {
        let names = Files::iter().filter(|name| name != ACROSS);
        let empty =
            |name: Cow<'_, str>| Some((name.strip_suffix(".toml")?.into(), OnceLock::new()));
        names.filter_map(empty).collect()
    });
    let provider = resource_type.split('_').next()?;
    let tables = PROVIDERS.get(provider)?.get_or_init(|| {
        let Some(Cow::Borrowed(file)) = Files::get(&format!("{provider}.toml")).map(|it| it.data)
        else {
            unreachable!("the catalogue is embedded in every build")
        };
        tables_in(file).map(|(name, table)| (name, (table, OnceLock::new()))).collect()
    });
    let (table, parsed) = tables.get(resource_type.as_bytes())?;
    Some(parsed.get_or_init(|| toml::from_slice(table).expect("a test parses the whole catalogue")))
}

/// The name and the text of each table.
fn tables_in(file: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let mut starts = memmem::find_iter(file, b"\n[").peekable();
    std::iter::from_fn(move || {
        let text = &file[starts.next()? + 2..starts.peek().copied().unwrap_or(file.len())];
        let end = memchr::memchr(b']', text)?;
        Some((&text[..end], &text[end + 1..]))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_table_of_every_file_is_found_and_parses() {
        let files = Files::iter().filter(|name| name.ends_with(".toml") && name != ACROSS);
        let tables = files
            .map(|name| toml::from_slice::<toml::Table>(&Files::get(&name).unwrap().data).unwrap());
        let names: Vec<String> =
            tables.flat_map(|table| table.into_iter().map(|(name, _)| name)).collect();
        assert!(names.len() >= 400);
        // The header of a table within a table would cut its type's text short.
        let all = Files::iter().filter(|name| name.ends_with(".toml") && name != ACROSS);
        let headers = all.map(|name| tables_in(&Files::get(&name).unwrap().data).count());
        assert_eq!(headers.sum::<usize>(), names.len());

        for name in names {
            for parent in &lookup(&name).expect(&name).parents {
                assert!(lookup(&parent.resource_type).is_some(), "{name} has an unknown parent");
            }
        }
    }
}
