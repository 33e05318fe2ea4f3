//! One error of a failed run, as the rules look at it.

use super::kubernetes::PROVIDERS;
use crate::plan::{Address, Block, Diagnostic};
use crate::review::graph::{Graph, ModuleId};
use crate::review::prose::code;

pub struct ParsedDiagnostic<'p> {
    /// The summary and the detail in lower case, without the line breaks of a terminal.
    pub text: String,
    pub error: &'p Diagnostic,
    /// The resource or data source at fault.
    pub address: Option<Address>,
    pub block: Option<(ModuleId, &'p Block)>,
}

impl<'p> ParsedDiagnostic<'p> {
    pub fn new(graph: &Graph<'p>, error: &'p Diagnostic) -> Self {
        let words = error.summary.split_whitespace().chain(error.detail.split_whitespace());
        let address = error.address.clone().or_else(|| address_of_context(graph, error));
        let address = address.map(Address::from).filter(is_plain);
        let block = address.as_ref().and_then(|address| {
            let (scope, block) = graph.split(address)?;
            Some((scope, graph.scopes[scope].module?.block(block)?))
        });
        Self { text: words.collect::<Vec<_>>().join(" ").to_lowercase(), error, address, block }
    }

    /// Whether it holds one of these phrases, given in lower case.
    pub fn says(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.text.contains(phrase))
    }

    /// Whether the failing expression is known to use this reference or value.
    pub fn mentions(&self, part: &str) -> bool {
        self.error.values.iter().any(|value| value.contains(part))
    }

    pub fn resource_type(&self) -> Option<&str> {
        self.address.as_ref()?.local_block().rsplit('.').nth(1)
    }

    pub fn is_data_source(&self) -> bool {
        self.address.as_ref().is_some_and(Address::is_data)
    }

    /// The provider at fault, or that of the resource at fault.
    pub fn provider(&self) -> Option<&str> {
        let of_resource = self.resource_type().and_then(|name| name.split('_').next());
        let of_block =
            || self.error.context.as_ref()?.strip_prefix("provider \"")?.strip_suffix('"');
        let of_address = || {
            let source = self.error.address.as_ref()?.split_once("provider[\"")?.1;
            source.split('"').next()?.rsplit('/').next()
        };
        of_resource.or_else(of_address).or_else(of_block)
    }

    pub fn is_from_kubernetes(&self) -> bool {
        let signs = [
            "kubernetes",
            "/api/v1/",
            "/apis/",
            "in api group",
            "getting credentials: exec",
            "rest client",
        ];
        self.provider().map_or_else(|| self.says(&signs), |name| PROVIDERS.contains(&name))
    }

    /// Whether a Kubernetes or Helm provider had no address to connect to.
    pub fn lacks_cluster_address(&self) -> bool {
        let is_default =
            self.says(&["//localhost/", "//localhost:8080/", "127.0.0.1:80:", "[::1]:80:"]);
        self.is_from_kubernetes()
            && (is_default && self.says(&["refused"])
                || self.says(&["no configuration has been provided", "no client config"]))
    }

    /// Prose for what is at fault. Instance keys are left out, since they come from values.
    pub fn subject(&self, otherwise: &str) -> String {
        self.address
            .as_ref()
            .map_or_else(|| otherwise.into(), |address| code(&address.config_address()))
    }
}

/// An error in an expression names only its block, such as `data "aws_vpc" "main"`, and its file.
fn address_of_context(graph: &Graph<'_>, error: &Diagnostic) -> Option<String> {
    let local = match error.context.as_ref()?.split('"').collect::<Vec<_>>()[..] {
        ["resource ", resource_type, " ", name, ""] => format!("{resource_type}.{name}"),
        ["data ", resource_type, " ", name, ""] => format!("data.{resource_type}.{name}"),
        _ => return None,
    };
    let file = error.location.as_ref().map(|location| &location.file);
    let home = graph.scopes.iter().find(|scope| {
        let block = scope.module.and_then(|module| module.block(&local));
        block.is_some_and(|block| {
            block.origin.as_ref().is_none_or(|origin| Some(&origin.file) == file)
        })
    });
    Some(home.map_or_else(|| local.clone(), |scope| scope.absolute(&local)))
}

/// Whether it reads as a block's address, and not as other text that stood in its place.
fn is_plain(address: &Address) -> bool {
    let local = address.local_block();
    let config_address = address.config_address();
    local.matches('.').count() == 1 + usize::from(address.is_data())
        && config_address.len() <= 500
        && config_address.chars().all(|c| c.is_alphanumeric() || "._-".contains(c))
}
