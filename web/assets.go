package web

import (
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"net/http"
	"path"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/plots"
	"github.com/mixwell/mixwell/static"
)

const assetRoute = "/static/:version/:name"

// assets are the scripts, styles and fonts. Their path holds a hash of them all, so browsers may keep them for good.
type assets struct {
	path  string
	files map[string][]byte
}

// assetTypes spares us the system's table of types, which on Windows may call a script plain text.
var assetTypes = map[string]string{
	".css":   "text/css; charset=utf-8",
	".js":    "text/javascript; charset=utf-8",
	".svg":   "image/svg+xml",
	".txt":   "text/plain; charset=utf-8",
	".woff2": "font/woff2",
}

func loadAssets() (assets, error) {
	names, err := fs.Glob(static.Files, "dist/*")
	if err != nil {
		return assets{}, err
	}
	files := map[string][]byte{"plots.css": []byte(plots.Stylesheet())}
	hash := sha256.New()
	hash.Write(files["plots.css"])
	for _, name := range names {
		content, err := static.Files.ReadFile(name)
		if err != nil {
			return assets{}, err
		}
		files[path.Base(name)] = content
		hash.Write(content)
	}
	return assets{path: "/static/" + hex.EncodeToString(hash.Sum(nil)[:6]), files: files}, nil
}

func (s *Server) sendAsset(c echo.Context) error {
	name := param(c, "name")
	content, found := s.assets.files[name]
	if !found {
		return echo.ErrNotFound
	}
	c.Response().Header().Set("Cache-Control", "max-age=31536000, immutable")
	return c.Blob(http.StatusOK, assetTypes[path.Ext(name)], content)
}
