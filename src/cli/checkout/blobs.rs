//! The contents of many files from one git process.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};

use super::tree::MAX_FILE_BYTES;
use crate::cli::git;

pub enum Blob {
    Content(Vec<u8>),
    TooLarge,
    /// A partial clone has not fetched it.
    Missing,
}

pub struct Blobs {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Blobs {
    pub fn start(repository: &Path) -> io::Result<Self> {
        let mut command = git::command(repository, &["cat-file", "--batch"]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn()?;
        let answers = BufReader::new(child.stdout.take().expect("it is piped"));
        Ok(Self { child, answers })
    }

    pub fn read(&mut self, name: &str) -> io::Result<Blob> {
        if name.contains('\n') {
            return Ok(Blob::Missing);
        }
        writeln!(self.child.stdin.as_ref().expect("it is piped"), "{name}")?;
        let mut header = String::new();
        self.answers.read_line(&mut header)?;
        let size = header.trim_end().rsplit(' ').next().and_then(|size| size.parse::<u64>().ok());
        let Some(size) = size else { return Ok(Blob::Missing) };
        let blob = if size > MAX_FILE_BYTES {
            io::copy(&mut self.answers.by_ref().take(size), &mut io::sink())?;
            Blob::TooLarge
        } else {
            let mut content = vec![0; size as usize];
            self.answers.read_exact(&mut content)?;
            Blob::Content(content)
        };
        self.answers.read_exact(&mut [0; "\n".len()])?;
        Ok(blob)
    }
}

impl Drop for Blobs {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
