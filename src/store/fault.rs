//! Failures on demand, so that tests can stop a transaction at each step. Debug builds only.

use crate::error::{Result, bail};

/// The failure to force, written as `STEP:crash` or `STEP:fail`.
#[derive(Debug, Clone, Default)]
pub struct Fault(pub Option<String>);

impl Fault {
    pub fn at(&self, step: &str) -> Result<()> {
        let wanted = self.0.as_deref().filter(|_| cfg!(debug_assertions));
        match wanted.and_then(|fault| fault.strip_prefix(step)) {
            Some(":crash") => std::process::abort(),
            Some(":fail") => bail!("forced failure at step {step}"),
            _ => Ok(()),
        }
    }
}
