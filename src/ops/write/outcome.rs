//! What a write did to one memory.

/// What a write did to one memory.
#[derive(Debug, Clone)]
pub struct Outcome {
    pub path: String,
    pub effect: Effect,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Effect {
    Created,
    /// A create found the memory there already.
    Known,
    Changed,
    Unchanged,
}

impl Outcome {
    pub fn of_change(path: String, changed: bool) -> Self {
        Self {
            path,
            effect: if changed {
                Effect::Changed
            } else {
                Effect::Unchanged
            },
        }
    }
}
