//! Addresses that a cloud gives to one object: a queue's URL, a bucket's, a database's host.

/// The services whose hosts are one object's, by their label in `….amazonaws.com`.
const AWS_SERVICES: [&str; 9] =
    ["cache", "docdb", "efs", "elb", "es", "memorydb", "neptune", "rds", "redshift"];
/// Below each, a name is unique in the whole world.
const DOMAINS: [&str; 10] = [
    ".azurecr.io",
    ".blob.core.windows.net",
    ".cloudfront.net",
    ".database.azure.com",
    ".database.windows.net",
    ".dfs.core.windows.net",
    ".documents.azure.com",
    ".redis.cache.windows.net",
    ".servicebus.windows.net",
    ".vault.azure.net",
];

/// The part of a word that only one object has. It never holds a URL's user or password.
pub(super) fn locator(word: &str) -> Option<&str> {
    // Most words are names, which lack the signs of every kind of address.
    let has = |sign: u8| word.bytes().fold(false, |found, byte| found | (byte == sign));
    if !(has(b'.') || has(b'/') || has(b'_') && has(b'-')) {
        return None;
    }
    with_path(word).or_else(|| {
        let mut pieces = word.split(['/', ':', '@']).map(|it| it.trim_end_matches('.'));
        pieces.find(|it| is_host(it) || is_user_pool(it))
    })
}

fn with_path(word: &str) -> Option<&str> {
    let bare = word.strip_prefix("https:").unwrap_or(word).trim_start_matches('/');
    let (host, path) = bare.split_once('/')?;
    let start = word.len() - path.len();
    let end = match host {
        _ if host.contains('@') => return None,
        "gs:" | "s3:" | "s3a:" => {
            let bucket = path.strip_prefix('/')?.split('/').next()?;
            start + 1 + Some(bucket).filter(|it| !it.contains([':', '@']))?.len()
        }
        _ if host.ends_with(".amazonaws.com") && host.contains(".dkr.ecr.") => {
            start + path.split([':', '@']).next()?.len()
        }
        // A project and a repository, and then the name of an image or a package.
        _ if host.ends_with(".pkg.dev") => {
            let (project, rest) = path.split_once('/')?;
            start + project.len() + 1 + rest.split(['/', ':', '@']).next()?.len()
        }
        _ if host.ends_with(".amazonaws.com") && host.starts_with("sqs.")
            || host.ends_with(".vault.azure.net") && !path.is_empty()
            || host.ends_with(".googleapis.com") && path.starts_with("projects/") =>
        {
            word.len()
        }
        _ => return None,
    };
    Some(&word[..end])
}

fn is_host(text: &str) -> bool {
    match text.strip_suffix(".amazonaws.com") {
        // With fewer labels it is the service itself, such as `monitoring.rds`.
        Some(rest) => {
            bucket_of_host(text).is_some()
                || rest.split('.').count() > 2
                    && rest.rsplit('.').take(2).any(|it| AWS_SERVICES.contains(&it))
        }
        None => DOMAINS.iter().any(|domain| text.ends_with(domain)),
    }
}

/// `logs` of `logs.s3.eu-west-1.amazonaws.com`, and of its older and its website's forms.
pub fn bucket_of_host(host: &str) -> Option<&str> {
    let labels = host.strip_suffix(".amazonaws.com").filter(|it| it.contains(".s3"))?;
    let (bucket, rest) = labels.rsplit_once(".s3")?;
    let is_of_buckets = !rest.starts_with("-accesspoint") && !rest.starts_with("-control");
    (is_of_buckets && (rest.is_empty() || rest.starts_with(['.', '-']))).then_some(bucket)
}

/// Such as `eu-west-1_aB3dE6gH9`.
fn is_user_pool(text: &str) -> bool {
    text.split_once('_').is_some_and(|(region, id)| {
        matches!(region.as_bytes(), [b'a'..=b'z', b'a'..=b'z', b'-', .., b'-', b'1'..=b'9'])
            && id.len() == 9
            && id.bytes().all(|byte| byte.is_ascii_alphanumeric())
            && id.bytes().any(|byte| byte.is_ascii_uppercase())
    })
}
