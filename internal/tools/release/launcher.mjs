#!/usr/bin/env node
import { spawn } from "node:child_process";
import { fileURLToPath } from "node:url";

const platform = `${process.platform}-${process.arch}`;
const name = process.platform === "win32" ? "tangram-gen.exe" : "tangram-gen";
const program = fileURLToPath(new URL(`bin/${platform}/${name}`, import.meta.url));

const child = spawn(program, process.argv.slice(2), { stdio: "inherit" });

// A host stops a server by signalling this process, which it takes for the program.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => child.kill(signal));

child.on("error", (error) => {
  console.error(
    error.code === "ENOENT"
      ? `tangram-gen: this package has no build for ${platform}; build one from the source with Go`
      : `tangram-gen: ${error.message}`,
  );
  process.exit(1);
});
child.on("exit", (status) => process.exit(status ?? 1));
