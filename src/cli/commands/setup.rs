//! `setup`

use std::collections::BTreeSet;
use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use etcetera::BaseStrategy;
use serde_json::{Value as Json, json};

use super::{loose, query};
use crate::agents::hosts::{self, Host};
use crate::agents::launch::Launch;
use crate::agents::setup::{self, Offer, Plan, Wiring};
use crate::cli::app::App;
use crate::cli::output;
use crate::cli::user_config::{self, UserConfig};
use crate::code::CodeRepo;
use crate::code::rules_files::OF_FOLDER;
use crate::error::{AtPath, Error, Result, bail};
use crate::format::slug;
use crate::ops::import::loose::contents::{self, Contents};
use crate::ops::{context, read, sessions};
use crate::platform::{is_in_cache, own_path};
use crate::store::{Allow, write_atomically};
use crate::stores::{Stores, Tx};
use crate::text::{count, some_of};

/// Connect your agents, and offer to replace their own memory
#[derive(Args)]
#[command(after_help = "Example:\n  memrepo setup claude-code")]
pub struct Setup {
    /// The agent to set up. By default, every one that is found on this machine
    #[arg(value_parser = host_parser())]
    agent: Option<&'static dyn Host>,
    /// Accept every offer: allow memrepo's tools, import the agent's memory files, switch its built-in memory off, and keep past sessions
    #[arg(long, conflicts_with = "remove")]
    yes: bool,
    /// Only say what would change
    #[arg(long)]
    dry_run: bool,
    /// Put every setting back as it was
    #[arg(long)]
    remove: bool,
}

impl Setup {
    pub fn run(self, app: &mut App) -> Result<()> {
        let homes = user_config::homes()?;
        let is_meant = |host: &&dyn Host| {
            self.agent.map_or(host.folder(&homes).is_dir(), |named| {
                named.name() == host.name()
            })
        };
        let hosts: Vec<_> = hosts::ALL.iter().copied().filter(is_meant).collect();
        if hosts.is_empty() {
            bail!("found no agent's settings on this machine"; "name one, such as `memrepo setup claude-code`");
        }
        let store = match self.remove {
            true => app.store_root(true)?,
            false => app.stores()?.first().store().root.clone(),
        };
        let launch = launch(&store, &lasting_program(!self.dry_run && !self.remove)?)?;
        let records = user_config::path()?.with_file_name("setup.json");
        let plan_with = |accepted: &[Offered]| {
            let mut plan = Plan::new(&homes, &launch, records.clone());
            for &host in &hosts {
                if self.remove {
                    plan.remove(host)?
                } else {
                    plan.register(host)?
                }
                for one in accepted
                    .iter()
                    .filter(|one| one.is_accepted && one.host == host.name())
                {
                    plan.accept(host, one.offer)?;
                }
            }
            Ok::<_, Error>(plan)
        };
        let plan = plan_with(&[])?;
        // The store has to exist, since the hooks keep what they know of a session in its git folder.
        if !self.dry_run && !self.remove && !app.stores()?.first().exists() {
            Stores::init(&store, false, App::settings(&store)?)?;
        }
        let mut offers = Vec::new();
        for &host in hosts.iter().filter(|_| !self.remove) {
            offers.extend(self.offer_tools(app, &plan, host)?);
            offers.extend(self.offer_memory(app, &plan, host)?);
        }
        let sessions = (!self.remove)
            .then(|| self.offer_sessions(app, &hosts))
            .transpose()?
            .flatten();
        // The plan is made again, since a host may have written its files while the user was being asked.
        let plan = plan_with(&offers)?;
        if !self.dry_run {
            plan.apply()?;
        }
        let mut lines = self.changed_files(&plan);
        offers.extend(
            sessions
                .map(|offered| self.keep_sessions(app, offered))
                .transpose()?,
        );
        lines.extend(offers.iter().filter_map(Offered::line));
        if self.remove && !self.dry_run {
            for host in hosts.iter().filter(|host| {
                host.memory_switch(&homes)
                    .is_some_and(|switch| switch.is_on_by_default)
            }) {
                let state = if plan.files_to_change(*host, Offer::ReplaceMemory).is_empty() {
                    "off"
                } else {
                    "on"
                };
                lines.push(format!(
                    "The built-in memory of {} is {state}.",
                    host.name()
                ));
            }
            lines.push(format!("Your memories stay in {}.", store.display()));
            // While another agent is set up, its sessions are still wanted.
            if !wiring().iter().any(|agent| agent.hooks) && UserConfig::take_back_sessions()? {
                lines.extend(sessions::how_to_delete(&App::settings(&store)?));
            }
            if let Some(copy) = Some(copy_of_program()?).filter(|copy| copy.exists()) {
                lines.push(format!(
                    "The copy of memrepo at {} can be deleted once no agent is set up.",
                    copy.display()
                ));
            }
        } else if !self.dry_run {
            lines.extend(what_agents_know(app, &store)?);
        }
        let offers: Vec<_> = offers
            .iter()
            .map(
                |one| json!({ "agent": one.host, "offer": one.offer, "accepted": one.is_accepted }),
            )
            .collect();
        let agents: Vec<_> = hosts.iter().map(|host| files_json(&plan, *host)).collect();
        let object =
            json!({ "store": store.display().to_string(), "agents": agents, "offers": offers });
        app.out
            .either(&object, |out| lines.iter().for_each(|line| out.line(line)))?;
        if self.remove {
            Ok(())
        } else {
            query::offer_command()
        }
    }

    fn changed_files(&self, plan: &Plan) -> Vec<String> {
        let verb = |is_change| match is_change {
            false => "Nothing to change in",
            true if self.dry_run => "Would change",
            true => "Changed",
        };
        plan.edits
            .iter()
            .map(|edit| format!("{} {}", verb(edit.is_change()), edit.path.display()))
            .collect()
    }

    /// Puts an offer to the user, and returns it with their answer. Outside a terminal, only `--yes` accepts
    /// it.
    fn ask(
        &self,
        app: &App,
        host: &dyn Host,
        offer: Offer,
        what: String,
        files: &[PathBuf],
    ) -> Offered {
        let names: Vec<_> = files
            .iter()
            .map(|file| file.display().to_string())
            .collect();
        let what = match names.is_empty() {
            true => what,
            false => format!("{what} (this changes {})", names.join(" and ")),
        };
        let can_ask = !self.dry_run
            && !app.out.json
            && std::io::stdin().is_terminal()
            && std::io::stderr().is_terminal();
        let is_accepted = self.yes || (can_ask && output::confirm(&format!("Shall I {what}?")));
        Offered {
            host: host.name(),
            offer,
            what,
            is_accepted,
            outcome: None,
        }
    }

    fn offer_tools(
        &self,
        app: &App,
        plan: &Plan,
        host: &'static dyn Host,
    ) -> Result<Option<Offered>> {
        let files = plan.files_to_change(host, Offer::AllowTools);
        if files.is_empty() {
            return Ok(None);
        }
        let what = format!(
            "let {} use memrepo's tools and hooks without asking",
            host.name()
        );
        let mut offered = self.ask(app, host, Offer::AllowTools, what, &files);
        if offered.is_accepted {
            offered.outcome = (!self.dry_run)
                .then(|| format!("{} may use memrepo's tools without asking.", host.name()));
        }
        Ok(Some(offered))
    }

    /// Offers to keep past sessions. A single offer covers the sessions of all agents.
    fn offer_sessions(&self, app: &App, hosts: &[&'static dyn Host]) -> Result<Option<Offered>> {
        let (config, homes) = (user_config::sessions()?, user_config::homes()?);
        let host = hosts.iter().find(|host| host.transcripts(&homes).is_some());
        let what = format!(
            "keep a digest of all your agents' past sessions in {}, on this machine only, so that they can be searched and a new session knows where the last one stopped",
            config.digests_folder().display()
        );
        Ok(host
            .filter(|_| !config.options.keep)
            .map(|host| self.ask(app, *host, Offer::KeepSessions, what, &[])))
    }

    fn keep_sessions(&self, app: &mut App, mut offered: Offered) -> Result<Offered> {
        if offered.is_accepted && !self.dry_run {
            UserConfig::keep_sessions()?;
            let kept = count(sessions::take_in(app.stores()?.first())?, "past session");
            offered.outcome = Some(format!(
                "Sessions are kept from now on, and {kept} came in. `memrepo sessions` lists them, and `memrepo recall WORDS --from sessions` searches them."
            ));
        }
        Ok(offered)
    }

    /// Offers to import a host's memory files and switch off its built-in memory. The files stay where they
    /// are. The built-in memory stays on unless all of them were imported.
    fn offer_memory(
        &self,
        app: &mut App,
        plan: &Plan,
        host: &'static dyn Host,
    ) -> Result<Option<Offered>> {
        let (name, switch) = (
            host.name(),
            plan.files_to_change(host, Offer::ReplaceMemory),
        );
        if let Some(file) = plan.hooks_off_in(host) {
            output::notice(&format!(
                "{} switches all hooks off, so {name} gets no memories until you change that",
                file.display()
            ));
            return Ok(None);
        }
        let mut folders = loose::of_agents(app)?;
        folders.retain(|found: &Contents| found.folder.agent.host() == name);
        let waiting = app
            .stores()?
            .read(|view| contents::count_waiting(view, &folders))?;
        let steps = [
            (waiting > 0).then(|| format!("take in {} of {name}", count(waiting, "memory file"))),
            (!switch.is_empty()).then(|| {
                format!("switch off the built-in memory of {name}, so that it saves nothing twice")
            }),
        ];
        let steps: Vec<_> = steps.into_iter().flatten().collect();
        if steps.is_empty() {
            return Ok(None);
        }
        let mut offered = self.ask(
            app,
            host,
            Offer::ReplaceMemory,
            steps.join(", and "),
            &switch,
        );
        if offered.is_accepted && !self.dry_run {
            let import = |tx: &mut Tx| contents::import(tx, &folders, None, &[]);
            let skipped = app.stores()?.write(Allow::default(), import, |_, report| {
                Ok(report.skipped.clone())
            })?;
            skipped
                .iter()
                .for_each(|item| output::notice(&format!("{}: {}", item.source, item.reason)));
            let taken = format!(
                "Took in {} of {name}. The files stay where they are.",
                count(waiting.saturating_sub(skipped.len()), "memory file")
            );
            mention_unbound(&folders);
            let fate = match skipped.len() {
                _ if switch.is_empty() => String::new(),
                0 => format!("The built-in memory of {name} is off."),
                skipped => format!(
                    "Its built-in memory stays on, since {} could not come in; mend that, and run this again.",
                    count(skipped, "file")
                ),
            };
            offered.is_accepted = skipped.is_empty();
            offered.outcome = Some(if waiting > 0 {
                format!("{taken} {fate}").trim().into()
            } else {
                fate
            });
        }
        Ok(Some(offered))
    }
}

struct Offered {
    host: &'static str,
    offer: Offer,
    /// What accepting the offer does, worded to follow "would".
    what: String,
    is_accepted: bool,
    outcome: Option<String>,
}

impl Offered {
    fn line(&self) -> Option<String> {
        let open = (!self.is_accepted)
            .then(|| format!("`memrepo setup {} --yes` would {}.", self.host, self.what));
        self.outcome
            .clone()
            .or(open)
            .or(Some(format!("Would {}.", self.what)))
    }
}

fn mention_unbound(folders: &[Contents]) {
    let unbound = folders
        .iter()
        .filter(|found| found.folder.repo.is_none() && !found.files.is_empty());
    let domains: BTreeSet<_> = unbound
        .map(|found| slug::domain(&found.folder.domain))
        .collect();
    if !domains.is_empty() {
        output::notice(&format!(
            "no repository is known for {}, so agents may get those memories in every repository; to bind one, run `memrepo domain add-trigger --domain NAME --repo .` in its repository",
            some_of(&Vec::from_iter(domains), 5)
        ));
    }
}

/// Where `setup` keeps a copy of a program that runs from a cache.
fn copy_of_program() -> Result<PathBuf> {
    Ok(user_config::folders()?
        .data_dir()
        .join(format!("memrepo/bin/memrepo{EXE_SUFFIX}")))
}

/// The path by which hosts start memrepo. If the program runs from a cache, this is the path of a copy
/// outside it, which is made only if `may_copy` is set.
fn lasting_program(may_copy: bool) -> Result<PathBuf> {
    let Some(program) = own_path() else {
        bail!("the path of this program cannot be found")
    };
    let copy = copy_of_program()?;
    if !is_in_cache(program) || program == copy {
        return Ok(program.into());
    } else if may_copy {
        write_atomically(&copy, &fs::read(program).at(program)?)?;
        fs::set_permissions(&copy, program.metadata()?.permissions()).at(&copy)?;
        output::notice(&format!(
            "memrepo is running from a cache, so your agents get a copy of it, {}; to have the command yourself, install it and run `memrepo setup` again",
            copy.display()
        ));
    }
    Ok(copy)
}

fn launch(store: &Path, program: &Path) -> Result<Launch> {
    let is_default = UserConfig::load()?
        .store()
        .map_or_else(user_config::default_store, Ok)?
        == store;
    let options = if is_default {
        Vec::new()
    } else {
        vec!["--store".into(), store.display().to_string()]
    };
    Ok(Launch {
        program: program.display().to_string(),
        options,
    })
}

fn files_json(plan: &Plan, host: &dyn Host) -> Json {
    let edits = plan
        .edits
        .iter()
        .filter(|edit| edit.host.name() == host.name());
    let files = edits.map(
        |edit| json!({ "path": edit.path.display().to_string(), "changed": edit.is_change() }),
    );
    json!({ "agent": host.name(), "files": files.collect::<Vec<_>>() })
}

/// The closing lines of `setup`, which say what a session that starts in this folder is given.
fn what_agents_know(app: &mut App, store: &Path) -> Result<Vec<String>> {
    let repo = CodeRepo::at(&std::env::current_dir()?);
    let (all, given) = app.stores()?.read(|view| {
        Ok((
            read::count_all(view)?,
            context::preview_start(view, &repo, &context::Seen::default())?
                .memories
                .len(),
        ))
    })?;
    let mut lines = vec![format!(
        "From their next session on, agents use the store at {}.",
        store.display()
    )];
    lines.push(match all {
        0 => "It is empty. Agents save to it when you correct them, or say \"remember that ...\".".into(),
        _ => format!("It holds {}. A session in this folder starts with {given}, and can find the rest; `memrepo context` shows what it gets.", count(all, "memory")),
    });
    let rules_files: Vec<_> = OF_FOLDER
        .into_iter()
        .filter(|name| repo.root().join(name).is_file())
        .collect();
    if !rules_files.is_empty() {
        lines.push(format!("Agents go on reading {}. To give those rules to every agent, run `memrepo import rules .`", some_of(&rules_files, 3)));
    }
    Ok(lines)
}

/// The agents that are set up on this machine.
pub fn wiring() -> Vec<Wiring> {
    user_config::homes()
        .map(|homes| setup::wiring(&homes))
        .unwrap_or_default()
}

pub fn has_hooks(host: &dyn Host) -> bool {
    user_config::homes().is_ok_and(|homes| setup::has_hooks(host, &homes))
}

pub fn host_parser() -> impl TypedValueParser<Value = &'static dyn Host> {
    let names = PossibleValuesParser::new(hosts::ALL.iter().map(|host| host.name()));
    names.try_map(|name| hosts::named(&name).ok_or("there is no such host"))
}
