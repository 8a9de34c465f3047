// Builds dist, which the binary embeds. The same source and lock file give the same bytes, wherever they are checked out.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import lock from "./package-lock.json" with { type: "json" };

/** These share one HTML file. The tracking page has its own, as it is opened from messages and names no product. */
const titles: Record<string, string> = { map: "Live map", kitchen: "Kitchen", order: "Order" };
const pages = [...Object.keys(titles), "track"];
const root = fileURLToPath(new URL(".", import.meta.url));
process.chdir(root);

const { metafile, outputFiles } = await build({
  absWorkingDir: root,
  preserveSymlinks: true, // a chunk's name depends on its modules' paths, and a link's target lies anywhere
  entryPoints: [
    ...pages.map((page) => ({ in: `src/${page}/main.tsx`, out: page })),
    { in: "maplibre-gl/dist/maplibre-gl-worker.mjs", out: "worker" },
  ],
  outdir: "dist",
  chunkNames: "chunk-[hash]", // web.go lets browsers keep these for ever
  bundle: true,
  splitting: true,
  format: "esm",
  target: ["es2022", "chrome100", "firefox115", "safari16"],
  minify: true,
  legalComments: "none",
  banner: { js: "/*! Licences: licences.txt */" },
  metafile: true,
  write: false,
});

/** A page's head names its chunks, which saves the browser a round trip to learn of them. */
function html(page: string): string {
  const links = (metafile.outputs[`dist/${page}.js`]?.imports ?? [])
    .filter(({ kind }) => kind === "import-statement")
    .map(({ path }) => `  <link rel="modulepreload" href="${path.replace("dist/", "assets/")}" />\n  `);
  const title = titles[page];
  return readFileSync(title ? "src/shared/page.html" : `src/${page}/${page}.html`, "utf8")
    .replace("{title}", title ?? "")
    .replaceAll("{page}", page)
    .replace("</head>", `${links.join("")}</head>`);
}

/** MapLibre and MQTT.js come with their dependencies inside them, so the lock file says more than the bundler can. */
function licences(): string {
  const shipped = Object.entries(lock.packages).filter(([path, entry]) => path && !("dev" in entry) && !/types/.test(path));
  const notices = shipped.map(([path]) => {
    const { name, version, license, author } = JSON.parse(readFileSync(`${path}/package.json`, "utf8"));
    const files = readdirSync(path).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    const texts = files.sort().map((file) => readFileSync(`${path}/${file}`, "utf8"));
    // A package with no licence file has its licence at the foot of its README, or only names it.
    const readme = readdirSync(path).find((file) => /^readme/i.test(file));
    const foot = readme && readFileSync(`${path}/${readme}`, "utf8").match(/^Copyright[\s\S]*/m)?.[0];
    const text = texts.join("\n") || foot || `By ${author?.name ?? author ?? "its authors"}.`;
    return `${"=".repeat(80)}\n${name} ${version} (${license})\n\n${text.replaceAll("\r", "").trim()}\n`;
  });
  const polyfills = `${"=".repeat(80)}\n${readFileSync("polyfills.txt", "utf8")}`;
  return ["The pages are built with these libraries.\n", ...notices, polyfills].join("\n");
}

rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");
for (const { path, contents } of outputFiles) {
  // A page's style sheet already holds the styles of the chunks that it loads later.
  if (!/chunk-\w+\.css$/.test(path)) writeFileSync(path, contents);
}
for (const page of pages) writeFileSync(`dist/${page}.html`, html(page));
writeFileSync("dist/licences.txt", licences());
