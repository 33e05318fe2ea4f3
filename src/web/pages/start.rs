//! What an empty page tells people to do.

pub struct GettingStarted {
    pub server: String,
    pub repository: Option<String>,
    /// Whether the reader may create a token for it, or without one add a repository.
    pub is_admin: bool,
}

impl GettingStarted {
    /// `upload` finds the commit in the CI system's variables, or else in the checkout.
    pub fn snippet(&self) -> String {
        let repository = self.repository.as_deref().unwrap_or("OWNER/NAME");
        let server = &self.server;
        format!(
            "export PLANCAUSE_URL={server}\nterraform plan -out=tfplan\nplancause upload tfplan --repo {repository}"
        )
    }
}
