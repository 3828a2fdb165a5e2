//! The MCP server. Its tools have memoryweb's names, arguments and answers, and only translate between those
//! and memrepo's operations.

mod args;
mod catalog;
mod domains;
mod idle;
mod lookup;
mod overview;
mod pages;
mod record;
mod remind;
mod sessions;
mod shapes;
mod stdio;
mod workspace;

use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, GetPromptRequestParams,
    GetPromptResponse, GetPromptResult, Implementation, ListPromptsResult, ListToolsResult,
    PaginatedRequestParams, Prompt, PromptMessage, Role, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Value as Json, json};

use self::workspace::Workspace;
use super::name::name_for;
use crate::error::{Error, Result, bail};
use crate::ops::read;
use crate::ops::upkeep::HOW_TO_GO_THROUGH;
use crate::stores::{Opener, ServerStores, Stores};

/// Serves until stdin closes.
pub fn serve(open: Opener) -> Result<()> {
    let workspace = Workspace::new();
    let server = Server {
        shared: idle::Shared::start(ServerStores::new(open)),
        workspace: workspace.clone(),
    };
    tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()?
        .block_on(async {
            match server.serve(stdio::Lines::start(workspace)).await {
                Ok(running) => running
                    .waiting()
                    .await
                    .map(drop)
                    .map_err(|error| Error::new(error.to_string())),
                Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
                Err(error) => Err(Error::new(error.to_string())),
            }
        })
}

struct Server {
    shared: Arc<idle::Shared>,
    workspace: Workspace,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(
            ServerCapabilities::builder()
                .enable_tools()
                .enable_prompts()
                .build(),
        )
        .with_server_info(Implementation::new("memrepo", env!("CARGO_PKG_VERSION")))
        .with_instructions(catalog::INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = serde_json::from_value(catalog::tools())
            .map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
        Ok(ListToolsResult::with_all_items(tools))
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        let about = "Go through past sessions, and save what is worth keeping";
        Ok(ListPromptsResult::with_all_items(vec![Prompt::new(
            sessions::PROMPT,
            Some(about),
            None,
        )]))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        if request.name != sessions::PROMPT {
            return Err(ErrorData::invalid_params(
                "there is no such prompt; see prompts/list",
                None,
            ));
        }
        let text = format!("Go through my past sessions. {HOW_TO_GO_THROUGH}");
        Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)]).into())
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let mut arguments = Json::Object(request.arguments.unwrap_or_default());
        let client = context.client_info().map(|client| client.name.clone());
        let answer = self.shared.answer(|stores| {
            let agent = name_for(&client.unwrap_or_default());
            stores.change_settings(|settings| {
                settings.agent = Some(agent);
                settings.folder = self.workspace.folder().or(settings.folder.take());
            });
            let page = pages::take_page(&request.name, &mut arguments)?;
            let answer = call(stores, &request.name, &arguments);
            let notices = stores.take_notices();
            pages::fit(&request.name, with_notices(answer?, notices), page)
        });
        Ok(match answer {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(shapes::error(error))]),
        }
        .into())
    }
}

/// Adds notices to an answer: as extra lines if the answer is a string, and otherwise under `notices`.
fn with_notices(answer: Json, notices: Vec<String>) -> Json {
    match answer {
        Json::String(prose) => [vec![prose], notices].concat().join("\n").into(),
        _ if notices.is_empty() => answer,
        _ => read::extended(answer, json!({ "notices": notices })),
    }
}

fn call(stores: &mut Stores, tool: &str, json: &Json) -> Result<Json> {
    let read = match tool {
        "remember" => return record::remember(stores, json),
        "revise" => return record::revise(stores, json),
        "connect" => return record::connect(stores, json),
        "disconnect" => return record::disconnect(stores, json),
        "forget" => return record::forget(stores, json),
        "forget_all" => return record::forget_all(stores, json),
        "domains" => return domains::domains(stores, json),
        "remind" => return remind::remind(stores, json),
        "recall" => lookup::recall,
        "search" => lookup::search,
        "suggest_connections" => lookup::suggest_connections,
        "why_connected" => lookup::why_connected,
        "visualise" => lookup::visualise,
        "revisions" => lookup::revisions,
        "orient" => overview::orient,
        "history" => overview::history,
        "significance" => overview::significance,
        "audit" => overview::audit,
        _ => match catalog::replacement(tool) {
            Some(now) => bail!("the tool {tool} is retired"; "use {now}"),
            None => bail!("unknown tool {tool:?}"; "see tools/list"),
        },
    };
    stores.read(|view| view.mention_bad_files().and_then(|()| read(view, json)))
}
