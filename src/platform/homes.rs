//! Where agents keep their files on this machine.

use std::path::PathBuf;

use etcetera::BaseStrategy;

use super::env::variable;

#[derive(Debug, Clone)]
pub struct Homes {
    pub home: PathBuf,
    /// Where desktop applications keep their settings.
    pub applications: PathBuf,
}

impl Homes {
    /// The folder that an environment variable names. A leading `~` is expanded here, since no shell has done
    /// so if the value comes from a settings file.
    pub fn named_by(&self, name: &str) -> Option<PathBuf> {
        let folder = PathBuf::from(variable(name)?);
        Some(
            folder
                .strip_prefix("~")
                .map_or(folder.clone(), |below| self.home.join(below)),
        )
    }

    pub fn claude(&self) -> PathBuf {
        self.named_by("CLAUDE_CONFIG_DIR")
            .unwrap_or(self.home.join(".claude"))
    }

    /// Claude Code's own state, with its MCP servers and its projects' paths.
    pub fn claude_state(&self) -> PathBuf {
        self.named_by("CLAUDE_CONFIG_DIR")
            .unwrap_or(self.home.clone())
            .join(".claude.json")
    }

    pub fn codex(&self) -> PathBuf {
        self.named_by("CODEX_HOME")
            .unwrap_or(self.home.join(".codex"))
    }

    /// Gemini's settings folder. `GEMINI_CLI_HOME` replaces the home folder above it, and not the settings
    /// folder itself.
    pub fn gemini(&self) -> PathBuf {
        self.named_by("GEMINI_CLI_HOME")
            .unwrap_or(self.home.clone())
            .join(".gemini")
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
