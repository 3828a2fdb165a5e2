//! `entity`

use clap::Subcommand;

use crate::cli::app::App;
use crate::cli::args::{Listing, New, Secrets, Target};
use crate::cli::one_kind;
use crate::error::Result;
use crate::format::{Key, Kind, Memory};
use crate::ops::write::{self, Revision};

#[derive(Subcommand)]
pub enum Entity {
    /// Record a person, an organisation or a thing
    #[command(
        after_help = "Example:\n  memrepo entity add --name \"Payment gateway\" --domain billing --entity-type service"
    )]
    Add {
        /// Its name
        #[arg(long)]
        name: String,
        /// The domain that it belongs to
        #[arg(long)]
        domain: String,
        /// The type, as free text, such as person or service
        #[arg(long, value_name = "TYPE", default_value = "person")]
        entity_type: String,
        /// A project that it is part of. A memory of the kind `project` is created if the name is new
        #[arg(long, value_name = "NAME")]
        project: Vec<String>,
        /// What to know about it
        #[arg(long, allow_hyphen_values = true)]
        description: Option<String>,
        #[command(flatten)]
        new: New,
    },
    /// List entities, as `list --kind entity` does
    #[command(after_help = "Example:\n  memrepo entity list --domain billing")]
    List(Listing),
    /// Show an entity, as `show` does
    #[command(after_help = "Example:\n  memrepo entity get \"Payment gateway\"")]
    Get(Target),
    /// Change an entity, as `revise` does
    #[command(
        after_help = "Example:\n  memrepo entity update \"Payment gateway\" --description \"Rounds half-even\""
    )]
    Update {
        #[command(flatten)]
        target: Target,
        /// Its name
        #[arg(long)]
        name: Option<String>,
        /// The type, as free text, such as person or service
        #[arg(long, value_name = "TYPE")]
        entity_type: Option<String>,
        /// Add it to this project, which is a memory of the kind `project`
        #[arg(long, value_name = "NAME")]
        project: Vec<String>,
        /// What to know about it
        #[arg(long, allow_hyphen_values = true)]
        description: Option<String>,
        /// The status, as free text
        #[arg(long)]
        status: Option<String>,
        #[command(flatten)]
        secrets: Secrets,
    },
}

impl Entity {
    pub fn run(self, app: &mut App) -> Result<()> {
        let projects = |names: Vec<String>| {
            names
                .into_iter()
                .map(|name| (Kind::Project, name))
                .collect()
        };
        match self {
            Self::Add {
                name,
                domain,
                entity_type,
                project,
                description,
                new,
            } => {
                let entity = Memory::new(Kind::Entity)
                    .with(Key::Title, name)
                    .with(Key::EntityType, entity_type);
                app.destination = new.to.clone();
                let mut draft = new.draft(
                    Some(&domain),
                    entity.with_body(&app.optional_text(&description)?.unwrap_or_default()),
                );
                draft.subjects = projects(project);
                app.write_one(new.secrets, |tx| write::create_named(tx, draft.clone()))
            }
            Self::List(listing) => one_kind::list(app, Kind::Entity, &listing),
            Self::Get(target) => one_kind::show(app, Kind::Entity, &target),
            Self::Update {
                target,
                name,
                entity_type,
                project,
                description,
                status,
                secrets,
            } => {
                let revision = Revision {
                    body: app.optional_text(&description)?,
                    subjects: projects(project),
                    ..Revision::default()
                }
                .with(Key::Title, name)
                .with(Key::EntityType, entity_type)
                .with(Key::Status, status);
                one_kind::revise(app, Kind::Entity, &target, revision, secrets)
            }
        }
    }
}
