//! Credentials that a command, a statement or a header takes without naming them.

use super::scan::{after, argument, is_substitution, quoted, range_in, stretches};
use crate::plan::redact::looks::{is_key_like, is_pointer, is_random};

const MAX_LINE: usize = 1024;

pub fn find<'t>(text: &'t str, found: &mut Vec<&'t str>) {
    if !text.contains(' ') {
        return;
    }
    for word in stretches(text, |byte| matches!(byte, b'-' | b'_')) {
        let rest = || after(text, word, MAX_LINE);
        let secret = match word {
            "mysql" | "mysqladmin" | "mysqldump" | "mariadb" | "mongo" | "mongosh" | "sshpass"
            | "login" => flag(rest(), " -p"),
            "redis-cli" => flag(rest(), " -a"),
            "sqlcmd" => flag(rest(), " -P"),
            "curl" => flag(rest(), " -u").or_else(|| flag(rest(), " --user")).and_then(password_of),
            "ConvertTo-SecureString" => {
                argument(rest().trim_start().trim_start_matches("-String "))
            }
            "-passin" | "-passout" | "-pass" => {
                argument(rest().trim_start()).and_then(|it| it.strip_prefix("pass:"))
            }
            "put-parameter" => flag(rest(), " --value"),
            "chpasswd" if rest().starts_with(':') => {
                found.extend(listed_passwords(rest()));
                None
            }
            "IDENTIFIED" | "identified" => {
                let (_, value) =
                    rest().split_once(" BY ").or_else(|| rest().split_once(" by ")).unzip();
                value.and_then(quoted)
            }
            "chpasswd" | "--password-stdin" => {
                piped(&text[..range_in(text, word).start]).and_then(|value| {
                    if word == "chpasswd" { password_of(value) } else { Some(value) }
                })
            }
            "Bearer" | "bearer" | "Basic" | "Token" | "token" | "ApiKey" => {
                // A signed token can be longer than a line.
                let credential =
                    after(text, word, 8 * MAX_LINE).strip_prefix(' ').and_then(argument);
                credential.filter(|value| is_random(value) || is_key_like(value))
            }
            _ => None,
        };
        found.extend(secret.filter(|secret| secret.len() >= 4 && !is_pointer(secret)));
    }
}

/// The value of a flag in the command that `rest` goes on with.
fn flag<'t>(rest: &'t str, flag: &str) -> Option<&'t str> {
    let (between, value) = rest.split_once(flag)?;
    let is_other_command = between.replace("\\\n", "").contains(['\n', '|', ';', '&']);
    argument(value.trim_start_matches([' ', '='])).filter(|_| !is_other_command)
}

fn password_of(pair: &str) -> Option<&str> {
    let (user, password) = pair.split_once(':')?;
    // Some services take a key as the user, and no password.
    Some(if password.is_empty() { user } else { password }).filter(|value| !is_substitution(value))
}

/// The `user:password` lines under cloud-init's `chpasswd`.
fn listed_passwords(rest: &str) -> impl Iterator<Item = &str> {
    let lines = rest.lines().skip(1).take_while(|line| line.starts_with([' ', '\t']));
    let pairs = lines.map(|line| line.trim().trim_start_matches("- ").trim_matches(['"', '\'']));
    let pairs = pairs.filter(|pair| !pair.contains(' ') && !pair.ends_with(':'));
    pairs.filter_map(password_of).filter(|password| password.len() >= 4 && *password != "RANDOM")
}

/// What `echo` writes into the command that `before` leads up to.
fn piped(before: &str) -> Option<&str> {
    let line = before[before.floor_char_boundary(before.len().saturating_sub(MAX_LINE))..]
        .rsplit('\n')
        .next()?;
    argument(line.rsplit_once("echo ")?.1.trim_start_matches("-n "))
}
