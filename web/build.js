// Bundles the dashboard into dist/, which stays flat because spoord embeds it by file name.
import { rm } from "node:fs/promises";
import { build } from "esbuild";

await rm("dist", { recursive: true, force: true });
await build({
  entryPoints: [
    { in: "src/index.html", out: "index" },
    { in: "src/icon.svg", out: "icon" },
    { in: "src/main.tsx", out: "app" },
    { in: "src/styles/app.css", out: "app" },
    { in: "src/network/layout.worker.ts", out: "layout" },
    { in: "src/network/paint.worker.ts", out: "paint" },
  ],
  loader: { ".html": "copy", ".svg": "copy" },
  outdir: "dist",
  bundle: true,
  minify: true,
  target: "es2024",
  logLevel: "warning",
});
