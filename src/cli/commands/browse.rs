//! `browse`

use clap::Args;

use crate::cli::app::App;
use crate::error::{Error, Result};
use crate::platform::desktop;
use crate::web;

const USUAL_PORT: u16 = 7373;

/// See the memory in your browser, read-only
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo browse --port 0 --no-open")]
pub struct Browse {
    /// The port on 127.0.0.1, or 0 for any. By default 7373 if that is free
    #[arg(long)]
    port: Option<u16>,
    /// Only print the address
    #[arg(long)]
    no_open: bool,
    /// Put a secret in the address, and answer only browsers that have it. Always on except on Linux, where memrepo can tell which user connects
    #[arg(long)]
    secret: bool,
}

impl Browse {
    pub fn run(self, app: &mut App) -> Result<()> {
        app.read(|_, _| Ok(()))?;
        app.stores = None;
        let listener = self.port.map_or_else(
            || web::listen(USUAL_PORT).or_else(|_| web::listen(0)),
            web::listen,
        );
        let listener = listener.map_err(|error| {
            Error::new(format!(
                "cannot listen on port {}: {error}",
                self.port.unwrap_or(0)
            ))
            .hint("choose another, or --port 0 for any")
        })?;
        let access = web::Access::new(listener.local_addr()?, self.secret)?;
        let url = access.url(listener.local_addr()?);
        match app.out.json {
            true => app.out.json_line(&serde_json::json!({ "url": url }))?,
            false => app.out.line(&url),
        }
        app.out.flush()?;
        if !self.no_open {
            match access {
                web::Access::OwnUser => desktop::open_in_browser(&url),
                web::Access::Secret { .. } => desktop::open_privately(&url),
            }
        }
        web::serve(listener, access, app.opener(true)?)
    }
}
