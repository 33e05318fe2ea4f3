//! Recognises an upgrade in which the module's calls get new names too.

use foldhash::HashMap;

use crate::config::Block;

const MAX_VERSION_BYTES: usize = 24;

/// The version that some calls have of each package. None where they have several.
pub struct Releases<'a>(HashMap<&'a str, Option<&'a str>>);

impl<'a> Releases<'a> {
    pub fn of(calls: impl Iterator<Item = &'a Block>) -> Self {
        let mut versions = HashMap::default();
        for (package, version) in calls.filter_map(release) {
            let known = versions.entry(package).or_insert(Some(version));
            *known = known.filter(|known| *known == version);
        }
        Self(versions)
    }

    /// The old and the new version, if `call` has another one of the same package.
    pub fn changed_by(&self, call: &Block) -> Option<[String; 2]> {
        let (package, new) = release(call)?;
        let old = self.0.get(package).copied().flatten()?;
        (old != new).then(|| [old.into(), new.into()])
    }
}

fn release(call: &Block) -> Option<(&str, &str)> {
    let argument = |name: &str| call.arguments.get(name)?.value.as_str();
    split(argument("source")?, argument("version"))
}

/// A source without its subdirectory and query, and the version, if it looks like one. Anything
/// else in a source may be a credential.
fn split<'a>(source: &'a str, version: Option<&'a str>) -> Option<(&'a str, &'a str)> {
    let (address, query) = source.split_once('?').unwrap_or((source, ""));
    let path = address.find("://").map_or(0, |scheme| scheme + "://".len());
    let end = address[path..].find("//").map_or(address.len(), |end| path + end);
    let version = version.or_else(|| query.split('&').find_map(|it| it.strip_prefix("ref=")))?;
    let is_version = version.len() <= MAX_VERSION_BYTES
        && version.chars().all(|c| c.is_ascii_digit() || "v.~<>=!, ".contains(c));
    is_version.then_some((&address[..end], version))
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn a_source_is_cut_into_its_package_and_version() {
        let git = "git::https://example.com/dns.git";
        assert_eq!(
            split(&format!("{git}//modules/zones?depth=1&ref=v5.0"), None),
            Some((git, "v5.0"))
        );
        assert_eq!(split("acme/dns/aws//zones", Some("~> 6.1")), Some(("acme/dns/aws", "~> 6.1")));
        assert_eq!(split(&format!("{git}?ref=hunter2"), None), None);
        assert_eq!(split("./zones", None), None);
    }
}
