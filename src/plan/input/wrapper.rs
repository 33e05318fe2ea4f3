//! Lines that CI wrappers print around a command's output. Some repeat that output.

const PREFIXES: [&str; 3] = ["[command]", "::", "##["];

pub fn reports_failure(wrapper_lines: &str) -> bool {
    wrapper_lines.lines().any(|line| line.starts_with("::error") || line.starts_with("##[error]"))
}

pub fn skip_wrapper_lines(text: &str, start: usize) -> usize {
    let mut rest = &text[start..];
    loop {
        // Files joined with `cat` each keep their byte order mark.
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        if !PREFIXES.iter().any(|prefix| rest.starts_with(prefix)) {
            return text.len() - rest.len();
        }
        rest = rest.split_once('\n').map_or("", |(_, after)| after);
    }
}
