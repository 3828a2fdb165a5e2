// Replaces the launcher with a link to the native program, since Node takes longer to start than a search takes.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { nativeProgram } = require("./native.js");

// Other package managers, and npm on Windows, start a package's command through Node whatever it holds.
if (process.platform !== "win32" && process.env.npm_config_user_agent?.startsWith("npm/")) {
  const command = path.join(__dirname, "memrepo");
  try {
    fs.symlinkSync(path.relative(__dirname, nativeProgram()), `${command}.new`);
    fs.renameSync(`${command}.new`, command);
  } catch {
    // The launcher stays, and explains what is missing when it is run.
  }
}
