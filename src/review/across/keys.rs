//! The one spelling of an identifier, and what else it tells.

use std::borrow::Cow;

use crate::plan::bucket_of_host;

/// The data source whose ARN is that of whoever plans.
pub const CALLER: &str = "aws_caller_identity";

/// A kind of place, such as `region`, and its name.
pub type Place = (String, String);

pub fn key(identifier: &str) -> String {
    key_in(identifier).into()
}

/// As [`key`], without a copy where the identifier is spelt so already.
pub fn key_in(identifier: &str) -> Cow<'_, str> {
    let text = identifier.trim_end_matches(['.', '/', ':']);
    // Asking first is several times as quick where the mark is absent, as it mostly is.
    let after = |mark: &str| Some(text.contains(mark).then(|| text.split_once(mark))??.1);
    if text.starts_with("arn:") {
        // An API's integration wraps the ARN of its function.
        let wrapped = text.contains("/arn:").then(|| text.rfind("/arn:")).flatten();
        let inner = wrapped.map_or(text, |at| &text[at + 1..]);
        let inner = inner.strip_suffix("/invocations").unwrap_or(inner);
        inner.strip_suffix(":*").unwrap_or(inner).into()
    } else if text.ends_with(".gserviceaccount.com") {
        text.rsplit([':', '/']).next().unwrap_or(text).into()
    } else if let Some(bucket) = after("googleapis.com/storage/v1/b/") {
        format!("gs://{bucket}").into()
    } else if let Some(path) = after("googleapis.com/").and_then(|_| after("/projects/")) {
        format!("projects/{path}").into()
    } else if let Some(bucket) = after("s3://").or(after("s3a://")).or(bucket_of_host(text)) {
        format!("arn:aws:s3:::{bucket}").into()
    } else if let Some(repository) = after(".pkg.dev/").and_then(|_| artifact_repository(text)) {
        repository.into()
    } else if is_host(text) {
        // Route 53 puts this before a load balancer's name.
        text.trim_start_matches("dualstack.").to_ascii_lowercase().into()
    } else if text.starts_with('/') || text.contains(".azure.net/") {
        // Azure ignores case, and its services differ in it.
        text.to_ascii_lowercase().into()
    } else {
        text.into()
    }
}

/// The id of the repository at `LOCATION-FORMAT.pkg.dev/PROJECT/NAME`.
fn artifact_repository(address: &str) -> Option<String> {
    let (host, path) = address.split_once(".pkg.dev/")?;
    let (location, _) = host.rsplit('/').next()?.rsplit_once('-')?;
    let (project, name) = path.split_once('/')?;
    Some(format!("projects/{project}/locations/{location}/repositories/{name}"))
}

pub fn is_host(key: &str) -> bool {
    !key.contains(['/', ':', '@']) && key.contains('.')
}

/// The object that this key names a part or a version of, such as the bucket of `BUCKET/*`.
pub fn whole(key: &str) -> Option<&str> {
    let before = |separator: u8, position: usize| {
        memchr::memchr_iter(separator, key.as_bytes()).nth(position).map(|at| &key[..at])
    };
    let fields = key.strip_prefix("arn:").unwrap_or_default().as_bytes();
    let mut fields = fields.split(|byte| *byte == b':').skip(1);
    match fields.next() {
        Some(b"s3") if fields.take(2).eq([b"", b""]) => before(b'/', 0),
        Some(b"dynamodb" | b"es" | b"kinesis") => before(b'/', 1),
        Some(b"lambda" | b"logs" | b"secretsmanager") => before(b':', 6),
        Some(b"sns") => before(b':', 5),
        _ if key.contains(".vault.azure.net/") => before(b'/', 4),
        _ if key.starts_with("projects/") => {
            ["/cryptoKeyVersions/", "/versions/"].iter().find_map(|it| Some(key.split_once(it)?.0))
        }
        _ => None,
    }
}

/// The object that the one with this key is inside.
pub fn container(key: &str) -> Option<&str> {
    if !key.starts_with("/subscriptions/") {
        return whole(key);
    }
    let outer = key.rsplitn(3, '/').nth(2)?;
    let outer =
        outer.rsplit_once("/providers/").filter(|it| !it.1.contains('/')).map_or(outer, |it| it.0);
    outer.contains("/resourcegroups/").then_some(outer)
}

/// Where the object with this key is.
pub fn places(key: &str) -> impl Iterator<Item = (&'static str, &str)> {
    let mut parts = key.split([':', '/']);
    let found = match std::array::from_fn(|_| parts.next()) {
        [Some("arn"), _, _, Some(region), Some(account)] => {
            [("region", region), ("account", account)]
        }
        [Some(""), Some("subscriptions"), Some(name), ..] => [("subscription", name), ("", "")],
        _ => [("project", project_of(key).unwrap_or_default()), ("", "")],
    };
    found.into_iter().filter(|(_, name)| !name.is_empty())
}

pub fn place((kind, name): (&str, &str)) -> Place {
    (kind.into(), name.into())
}

/// The id of the Google project that a key names. A project's number is none.
pub fn project_of(key: &str) -> Option<&str> {
    let named = key.strip_prefix("projects/").and_then(|rest| rest.split([':', '/']).next());
    let of_account = || Some(key.strip_suffix(".iam.gserviceaccount.com")?.split_once('@')?.1);
    named
        .filter(|name| name.parse::<u64>().is_err())
        .or_else(of_account)
        .filter(|it| !it.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_object_have_one_key() {
        let function = "arn:aws:lambda:eu-west-1:123456789012:function:api";
        let network = "projects/shop/global/networks/main";
        let account = "app@shop.iam.gserviceaccount.com";
        for (spelling, expected) in [
            (
                format!(
                    "arn:aws:apigateway:eu-west-1:lambda:path/2015-03-31/functions/{function}/invocations"
                ),
                function,
            ),
            (format!("https://www.googleapis.com/compute/v1/{network}"), network),
            (format!("//compute.googleapis.com/{network}"), network),
            (format!("serviceAccount:{account}"), account),
            (format!("projects/shop/serviceAccounts/{account}"), account),
            ("https://www.googleapis.com/storage/v1/b/logs".into(), "gs://logs"),
            ("/subscriptions/1/resourceGroups/Shop".into(), "/subscriptions/1/resourcegroups/shop"),
        ] {
            assert_eq!(key(&spelling), expected);
        }
    }

    #[test]
    fn a_part_names_its_whole_and_a_longer_name_does_not() {
        assert_eq!(whole("arn:aws:s3:::logs/2026/*"), Some("arn:aws:s3:::logs"));
        assert_eq!(whole("arn:aws:s3:::logs-old"), None);
        assert_eq!(
            whole("arn:aws:dynamodb:r:1:table/a/index/*"),
            Some("arn:aws:dynamodb:r:1:table/a")
        );
        assert_eq!(whole("arn:aws:iam::1:role/team/app"), None);
        let group = "/subscriptions/1/resourcegroups/shop";
        let network = format!("{group}/providers/microsoft.network/virtualnetworks/main");
        assert_eq!(container(&format!("{network}/subnets/app")), Some(&*network));
        assert_eq!((container(&network), container(group)), (Some(group), None));
    }
}
