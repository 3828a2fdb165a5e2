//! Where agents keep their files on this machine.

use std::path::PathBuf;

use etcetera::BaseStrategy;

#[derive(Debug, Clone)]
pub struct Homes {
    pub home: PathBuf,
    /// Where desktop applications keep their settings.
    pub applications: PathBuf,
    /// `LOCALAPPDATA`, which only Windows sets
    pub local_data: Option<PathBuf>,
    /// `CLAUDE_CONFIG_DIR`
    pub claude_override: Option<PathBuf>,
    /// `CODEX_HOME`
    pub codex_override: Option<PathBuf>,
}

impl Homes {
    pub fn claude(&self) -> PathBuf {
        self.claude_override
            .clone()
            .unwrap_or(self.home.join(".claude"))
    }

    /// Claude Code's own state, with its MCP servers and its projects' paths.
    pub fn claude_state(&self) -> PathBuf {
        self.claude_override
            .as_ref()
            .unwrap_or(&self.home)
            .join(".claude.json")
    }

    /// Installed as an MSIX package, it reads a private copy of the applications' folder.
    pub fn claude_desktop(&self) -> PathBuf {
        let package = self
            .local_data
            .as_ref()
            .map(|data| data.join("Packages/Claude_pzs8sxrjxfjjc"));
        match package.filter(|package| package.is_dir()) {
            Some(package) => package.join("LocalCache/Roaming/Claude"),
            None => self.applications.join("Claude"),
        }
    }

    pub fn codex(&self) -> PathBuf {
        self.codex_override
            .clone()
            .unwrap_or(self.home.join(".codex"))
    }

    pub fn gemini(&self) -> PathBuf {
        self.home.join(".gemini")
    }
}

/// Where desktop applications keep their settings.
pub fn applications() -> Result<PathBuf, etcetera::HomeDirError> {
    let native = etcetera::base_strategy::choose_native_strategy()?;
    Ok(if cfg!(target_os = "macos") {
        native.data_dir()
    } else {
        native.config_dir()
    })
}
