//! Gives the engine a version that changes with its source, so that no release can forget to,
//! and keeps the compiler away from databases.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::Path;

fn main() -> io::Result<()> {
    // Otherwise sqlx's macros connect to any `DATABASE_URL` in the builder's environment or `.env`.
    println!("cargo::rustc-env=SQLX_OFFLINE=true");

    let mut hasher = DefaultHasher::new();
    for folder in ["catalogue", "src/config", "src/plan", "src/review"] {
        println!("cargo::rerun-if-changed={folder}");
        add(Path::new(folder), &mut hasher)?;
    }
    println!("cargo::rustc-env=PLANCAUSE_ENGINE={:016x}", hasher.finish());
    Ok(())
}

fn add(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if !path.is_dir() {
        std::fs::read(path)?.hash(hasher);
        return Ok(());
    }
    let mut entries = path.read_dir()?.map(|it| Ok(it?.path())).collect::<io::Result<Vec<_>>>()?;
    entries.sort();
    entries.iter().try_for_each(|entry| add(entry, hasher))
}
