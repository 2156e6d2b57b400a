//! The script as the window edits it: which number of a declaration is which literal of the text, and how one is rewritten.

mod declarations;
mod edits;
mod external;
mod literal;
mod syntax;
#[cfg(test)]
mod tests;
mod trace;

pub use declarations::{Declaration, Declarations, Node, Number};
pub use edits::Edits;
pub use external::open_in_editor;
pub use literal::Literal;
