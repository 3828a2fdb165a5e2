// Packs the npm packages.
//
// `node pack.js OUT TARGET PROGRAM` packs the native program of one platform.
// `node pack.js OUT` packs `memrepo` itself, which depends on all of those, so that npm picks the one that fits.
"use strict";

const { execFileSync, execSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");

/** @type {Record<string, [string, string]>} Each Rust target, with Node's names for its system and processor. */
const PLATFORMS = {
  "x86_64-unknown-linux-gnu": ["linux", "x64"],
  "aarch64-unknown-linux-gnu": ["linux", "arm64"],
  "x86_64-apple-darwin": ["darwin", "x64"],
  "aarch64-apple-darwin": ["darwin", "arm64"],
  "x86_64-pc-windows-msvc": ["win32", "x64"],
};

const [out, target, program] = process.argv.slice(2);
const metadata = execFileSync("cargo", ["metadata", "--no-deps", "--format-version=1"], { encoding: "utf8" });
const { name, version, description, keywords } = JSON.parse(metadata).packages[0];

/**
 * @param {object} manifest
 * @param {Record<string, string>} files Each file's name in the package, and where it is copied from.
 */
function pack(manifest, files) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "memrepo-npm-"));
  for (const [file, source] of Object.entries(files)) fs.copyFileSync(source, path.join(folder, file));
  fs.writeFileSync(path.join(folder, "package.json"), JSON.stringify({ name, version, description, ...manifest }, null, 2));
  const packed = execSync("npm pack --silent", { cwd: folder, encoding: "utf8" }).trim();
  fs.mkdirSync(out, { recursive: true });
  fs.copyFileSync(path.join(folder, packed), path.join(out, packed));
  fs.rmSync(folder, { recursive: true });
}

/** @param {[string, string]} platform */
const packageOf = (platform) => [name, ...platform].join("-");

if (target) {
  const [system, cpu] = PLATFORMS[target];
  const libc = system === "linux" ? ["glibc"] : undefined;
  const manifest = { name: packageOf(PLATFORMS[target]), os: [system], cpu: [cpu], libc, preferUnplugged: true };
  pack(manifest, { [path.basename(program)]: program });
} else {
  const optionalDependencies = Object.fromEntries(Object.values(PLATFORMS).map((one) => [packageOf(one), version]));
  const beside = (/** @type {string} */ file) => path.join(__dirname, file);
  pack(
    { keywords, bin: { memrepo: "memrepo" }, scripts: { postinstall: "node install.js" }, optionalDependencies },
    { memrepo: beside("launcher.js"), "install.js": beside("install.js"), "native.js": beside("native.js"), "README.md": "README.md" },
  );
}
