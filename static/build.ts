// Bundles static/src and static/css into static/dist, which the binary embeds.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { buildSync } from "esbuild";

const outdir = "static/dist";

rmSync(outdir, { recursive: true, force: true });
const { metafile } = buildSync({
  entryPoints: {
    app: "static/src/app.ts",
    editor: "static/src/editor.ts",
    style: "static/css/style.css",
    icon: "static/icon.svg",
  },
  outdir,
  bundle: true,
  minify: true,
  metafile: true,
  format: "esm",
  target: "es2022",
  assetNames: "[name]",
  loader: { ".woff2": "file", ".svg": "copy" },
  // htmx holds an eval for features that we switch off.
  logOverride: { "direct-eval": "silent" },
});

// The licences of what is bundled travel with it.
const packages = Object.keys(metafile.inputs).flatMap(
  (path) => /node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path)?.[1] ?? [],
);
const licences = [...new Set(packages)]
  .sort()
  .map((name) => `\n======== ${name}: LICENSE\n\n${readFileSync(`node_modules/${name}/LICENSE`, "utf8")}`);
writeFileSync(`${outdir}/licences.txt`, licences.join(""));
