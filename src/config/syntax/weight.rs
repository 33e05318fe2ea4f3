//! What hcl-edit's tree and ours take together for a piece of source, as measured in the densest text.

/// A name, a number, a string, or a line or other piece of a template.
pub const OPERAND: usize = 320;
const OPERATOR: usize = 2 * OPERAND;
/// A bracket, or the first dot of a traversal. Each makes a list with room for four.
pub const LIST: usize = 3 * OPERAND;
/// For each byte, since both trees and the respelled text have a copy.
pub const TEXT: usize = 4;

/// The weight of code that has no strings, brackets or comments.
pub fn of_code(code: &str) -> usize {
    let (mut weight, mut is_in_word, mut has_dot) = (0, false, false);
    for byte in code.bytes() {
        let is_letter = !byte.is_ascii() || byte.is_ascii_alphanumeric() || byte == b'_';
        weight += match byte {
            _ if is_letter && is_in_word => 0,
            _ if is_letter => OPERAND,
            b'.' if has_dot => 0,
            b'.' => LIST,
            b' ' | b'\t' | b',' => 0,
            _ => OPERATOR,
        };
        (is_in_word, has_dot) = (is_letter, byte == b'.' || has_dot && is_letter);
    }
    weight
}
