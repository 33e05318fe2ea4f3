//! Standard output, error messages and exit statuses.

use std::io::{self, BufWriter, StdoutLock, Write};
use std::process::ExitCode;

use crate::review::prose::visible;

/// Exit status when the plan failed, reached `--fail-on` or is not approved.
pub const BLOCKED: u8 = 1;
/// Exit status for unusable input or an unusable call.
const UNUSABLE: u8 = 2;

/// Prints an error with its causes, and gives the status to exit with.
pub fn fail(error: &anyhow::Error) -> ExitCode {
    let message = format!("{error:#}");
    eprintln!("error: {}", message.lines().map(visible).collect::<Vec<_>>().join("\n"));
    ExitCode::from(UNUSABLE)
}

/// Prints a result. A reader that has seen enough, such as `head`, is no error.
pub fn print(output: &[u8]) -> io::Result<()> {
    unless_closed(io::stdout().lock().write_all(output))
}

/// As [`print`], for a result that may be too large to hold as a whole.
pub fn print_with(
    write: impl FnOnce(&mut BufWriter<StdoutLock>) -> io::Result<()>,
) -> io::Result<()> {
    let mut output = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    unless_closed(write(&mut output).and_then(|()| output.flush()))
}

/// As [`print`], with colour only where it is wanted.
pub fn print_styled(output: &str) -> io::Result<()> {
    match anstream::AutoStream::choice(&io::stdout()) {
        anstream::ColorChoice::Never => {
            print(anstream::adapter::strip_str(output).to_string().as_bytes())
        }
        _ => unless_closed(anstream::stdout().lock().write_all(output.as_bytes())),
    }
}

fn unless_closed(written: io::Result<()>) -> io::Result<()> {
    written.or_else(
        |error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) },
    )
}
