//! What an import left out or replaced: each warning once, in the order met.

use indexmap::IndexSet;

const MAX_WARNINGS: usize = 100;

#[derive(Default)]
pub struct Warnings(IndexSet<String>);

impl Warnings {
    pub fn add(&mut self, warning: String) {
        let is_full = self.0.len() >= MAX_WARNINGS && !self.0.contains(&warning);
        self.0.insert(if is_full { "further warnings are left out".into() } else { warning });
    }

    pub fn into_list(self) -> Vec<String> {
        self.0.into_iter().collect()
    }
}
