#!/usr/bin/env node
// Starts the native program. It is used only where install.js could not put that program in its place.
"use strict";

const { spawnSync } = require("node:child_process");
const { nativeProgram } = require("./native.js");

try {
  const { status, signal, error } = spawnSync(nativeProgram(), process.argv.slice(2), { stdio: "inherit" });
  if (error) throw error;
  if (signal) process.kill(process.pid, signal);
  process.exitCode = status ?? 1;
} catch (error) {
  console.error(`error: ${error instanceof Error ? error.message : error}`);
  process.exitCode = 1;
}
