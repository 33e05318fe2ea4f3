//! What an empty page tells people to do.

pub struct Start {
    pub server: String,
    pub repository: Option<String>,
}

impl Start {
    /// `upload` finds the commit and the pull request in the CI system's variables.
    pub fn snippet(&self) -> String {
        let repository = self.repository.as_deref().unwrap_or("OWNER/NAME");
        let server = &self.server;
        format!(
            "export PLANCAUSE_URL={server}\nterraform plan -out=tfplan\nplancause upload tfplan --repo {repository}"
        )
    }
}
