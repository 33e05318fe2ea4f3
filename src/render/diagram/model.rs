//! A finished drawing: boxes with their places and labels, and arrows.

use crate::review::prose;

/// However long or wide the chain, this holds a few dozen boxes at most.
#[derive(Debug, Clone, PartialEq)]
pub struct Diagram {
    pub width: usize,
    pub height: usize,
    pub nodes: Vec<Node>,
    pub arrows: Vec<Arrow>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Node {
    pub x: usize,
    pub y: usize,
    pub width: usize,
    pub height: usize,
    pub label: Label,
    /// The nodes whose arrows end here, and whether each is inferred.
    pub sources: Vec<(usize, bool)>,
}

impl Node {
    pub fn is_inferred(&self) -> bool {
        self.sources.iter().any(|&(_, inferred)| inferred)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Label {
    /// The resource type, above the name.
    pub kind: String,
    pub name: String,
    /// What happens here, below the name.
    pub note: String,
    /// The addresses behind the box, for its tooltip.
    pub full: String,
    /// `edit`, `plain` or a risk.
    pub tone: String,
}

/// One line of a label. The drawing holds it to `width`, so it fits its box in any font.
pub struct LabelLine<'a> {
    pub text: &'a str,
    pub class: &'static str,
    pub baseline: usize,
    pub width: usize,
}

impl Label {
    /// The widths of letters, in tenths of a pixel, are those of the stylesheet's monospace sizes.
    pub fn lines(&self) -> [LabelLine<'_>; 3] {
        let lines = [
            (&self.kind, "kind", 18, 66),
            (&self.name, "name", 35, 72),
            (&self.note, "note", 52, 66),
        ];
        lines.map(|(text, class, baseline, letter)| LabelLine {
            text,
            class,
            baseline,
            width: text.chars().count() * letter / 10,
        })
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Arrow {
    /// SVG path data.
    pub path: String,
    pub inferred: bool,
}

impl Diagram {
    /// The columns, for a screen on which the chain reads downwards.
    pub fn steps(&self) -> impl Iterator<Item = &[Node]> {
        self.nodes.chunk_by(|a, b| a.x == b.x)
    }

    /// What leads to the node, unless that is simply the whole step before.
    pub fn sources_of(&self, node: &Node) -> Option<String> {
        let before = self.steps().take_while(|step| step[0].x < node.x).last()?;
        let sources = || node.sources.iter().map(|&(source, _)| &self.nodes[source]);
        let named = sources().map(|it| format!("{} ({})", it.label.kind, it.label.name));
        (!sources().eq(before)).then(|| prose::and(&named.collect::<Vec<_>>()))
    }

    pub fn has_inferred(&self) -> bool {
        self.arrows.iter().any(|arrow| arrow.inferred)
    }
}
