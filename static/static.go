// Package static holds the pages' scripts, styles and fonts. `npm run build`
// makes dist from src and css; dist is committed so that Go alone builds the app.
package static

import "embed"

// Files holds the built assets, under dist.
//
//go:embed dist
var Files embed.FS
