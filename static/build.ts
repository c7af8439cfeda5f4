// Bundles static/src and static/css into static/dist, which the binary embeds.
import { copyFileSync, rmSync } from "node:fs";
import { buildSync } from "esbuild";

const outdir = "static/dist";

rmSync(outdir, { recursive: true, force: true });
buildSync({
  entryPoints: {
    app: "static/src/app.ts",
    editor: "static/src/editor.ts",
    style: "static/css/style.css",
    icon: "static/icon.svg",
  },
  outdir,
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  assetNames: "[name]",
  loader: { ".woff2": "file", ".svg": "copy" },
  // htmx holds an eval for features that we switch off.
  logOverride: { "direct-eval": "silent" },
});

// The licences of what is bundled travel with it.
const licences = {
  "source-sans": "@fontsource-variable/source-sans-3",
  "source-serif": "@fontsource-variable/source-serif-4",
  codemirror: "@codemirror/view",
  htmx: "htmx.org",
};
for (const [name, from] of Object.entries(licences)) {
  copyFileSync(`node_modules/${from}/LICENSE`, `${outdir}/${name}-licence.txt`);
}
