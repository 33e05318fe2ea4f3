//! Who is calling, what they may see, and who is let in.

mod administration;
mod form_seed;
mod invitations;
mod person;
mod sign_in;
mod uploader;

pub use administration::Administration;
pub use form_seed::FormSeed;
pub use invitations::{Invitations, RepositoryChoice, repositories_in_words};
pub use person::{People, Person};
pub use sign_in::{Freshness, NewSession, Sessions, Viewer};
pub use uploader::{Uploader, Uploaders};
