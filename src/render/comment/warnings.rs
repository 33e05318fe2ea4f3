//! Warnings below the comment, about things that are no part of the verdict.

/// Together with the comment itself, they stay under GitHub's limit.
const MAX_BYTES: usize = 1200;

/// An alert for each sentence that fits, to append to the comment.
pub fn warnings(sentences: impl IntoIterator<Item = String>) -> String {
    let mut text = String::new();
    for sentence in sentences {
        let alert = format!("\n\n> [!WARNING]\n> {sentence}");
        if text.len() + alert.len() <= MAX_BYTES {
            text += &alert;
        }
    }
    text
}
