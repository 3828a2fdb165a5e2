// Finds the native program, which npm has installed as the one optional dependency that fits this machine.
"use strict";

/** @returns {string} */
exports.nativeProgram = () => {
  const name = `memrepo-${process.platform}-${process.arch}`;
  try {
    return require.resolve(`${name}/memrepo${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    throw new Error(
      `the package ${name} is not installed. Install memrepo again without --omit=optional. ` +
        "If there is no such package for this system, build memrepo with cargo.",
    );
  }
};
