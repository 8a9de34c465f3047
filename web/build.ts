// Builds dist, which the binary embeds.
import { rmSync } from "node:fs";
import { build } from "esbuild";

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: [
    { in: "src/map/map.html", out: "map" },
    { in: "src/map/main.tsx", out: "map" },
    { in: "src/track/track.html", out: "track" },
    { in: "src/track/main.tsx", out: "track" },
    { in: "maplibre-gl/dist/maplibre-gl-worker.mjs", out: "worker" },
  ],
  outdir: "dist",
  loader: { ".html": "copy" },
  bundle: true,
  splitting: true,
  format: "esm",
  target: "es2022",
  minify: true,
});
