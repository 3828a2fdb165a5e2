// Gives OpenCode's events to memrepo's hooks. `memrepo setup opencode` writes this file, and replaces any edit.

import { execFile } from "node:child_process";

/** @type {string[]} */
const COMMAND = ["memrepo"];
const TIMEOUT_MS = 20_000;
/** The commands of OpenCode whose output a program reads. */
const UNATTENDED = ["run", "serve", "github"];

/**
 * @typedef {object} Answer
 * @property {{ additionalContext?: string }} [hookSpecificOutput] For the agent.
 * @property {string} [systemMessage] For the person.
 * @property {string} [reason] A request that the agent go on.
 */

/**
 * Never fails, so that a missing or broken memrepo does not stop the agent.
 * @param {string} hook
 * @param {object} event
 * @returns {Promise<Answer>}
 */
function run(hook, event) {
  const [program, ...options] = COMMAND;
  const args = ["hook", hook, "--agent", "opencode", ...options];
  return new Promise((resolve) => {
    const child = execFile(program, args, { timeout: TIMEOUT_MS }, (_error, stdout) => resolve(stdout));
    child.stdin?.on("error", () => {}).end(JSON.stringify(event));
  })
    .then(JSON.parse)
    .catch(() => ({}));
}

/** @type {import("@opencode-ai/plugin").Plugin} */
export const Memrepo = async ({ client, directory }) => {
  /** The text of each session's start, which goes with every request. @type {Map<string, string>} */
  const starts = new Map();
  /** @type {Set<string>} */
  const subagents = new Set();
  /** The sessions whose turn is no ordinary one, since it was aborted or we have asked for it. @type {Set<string>} */
  const unusual = new Set();
  const isScripted = process.argv.slice(2).some((word) => UNATTENDED.includes(word));

  /** @type {(hook: string, session: string, fields?: object) => Promise<Answer>} */
  const send = async (hook, session, fields) => {
    const attended = !isScripted && !subagents.has(session);
    const answer = await run(hook, { session_id: session, cwd: directory, attended, ...fields });
    if (answer.systemMessage) {
      client.tui.showToast({ body: { message: answer.systemMessage, variant: "info" } }).catch(() => {});
    }
    return answer;
  };

  /** @type {(hook: string, session: string, fields?: object) => Promise<string>} */
  const context = async (hook, session, fields) =>
    (await send(hook, session, fields)).hookSpecificOutput?.additionalContext ?? "";

  return {
    "chat.message": async ({ sessionID }, { parts }) => {
      if (!starts.has(sessionID)) starts.set(sessionID, await context("session-start", sessionID));
      const typed = parts.flatMap((part) => (part.type === "text" && !part.synthetic ? [part] : []));
      if (typed.length === 0) return;
      unusual.delete(sessionID);
      const prompt = typed.map((part) => part.text).join("\n");
      const text = await context("user-prompt-submit", sessionID, { prompt });
      if (text) parts.push({ ...typed[0], id: `${typed[0].id}m`, text, synthetic: true });
    },

    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const start = starts.get(sessionID ?? "");
      if (start) system.push(start);
    },

    "tool.execute.after": async ({ sessionID, tool, args }, result) => {
      // The result of an MCP tool has another shape.
      if (typeof result?.output !== "string") return;
      const error = result.metadata?.exit ? result.output : undefined;
      const text = await context("post-tool-use", sessionID, { tool_name: tool, tool_input: args, error });
      if (text) result.output += `\n\n${text}`;
    },

    "shell.env": async (_input, { env }) => {
      env.MEMREPO_AGENT = "opencode";
    },

    event: async ({ event }) => {
      if (event.type === "session.created" && event.properties.info.parentID) {
        subagents.add(event.properties.info.id);
      } else if (event.type === "session.error") {
        unusual.add(event.properties.sessionID ?? "");
      } else if (event.type === "session.compacted") {
        await send("pre-compact", event.properties.sessionID);
      } else if (event.type === "session.idle" && !isScripted) {
        const id = event.properties.sessionID;
        const { reason } = await send("stop", id, { stop_hook_active: unusual.has(id) });
        if (!reason) return;
        unusual.add(id);
        const body = { parts: [{ type: /** @type {const} */ ("text"), text: reason, synthetic: true }] };
        await client.session.promptAsync({ path: { id }, body }).catch(() => {});
      }
    },
  };
};
