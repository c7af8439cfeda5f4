// Package templates renders the pages. Components take typed views and hold no statistics.
package templates

import (
	"context"
	"net/url"
	"strings"
)

// Site is what every page knows without being told. It travels in the context.
type Site struct {
	// Prefix is the path under which a reverse proxy serves the app, or empty.
	Prefix string
	// Assets is the path of the scripts and styles, which changes with their content.
	Assets string
	// Nonce lets the editor add its styles under the content security policy.
	Nonce    string
	ReadOnly bool
	Menu     []Link
	// Fit is set on the pages of one fit.
	Fit FitHead
}

// FitHead is the heading and the table of contents of one fit's pages.
type FitHead struct {
	// Ref stands for the fit in addresses and forms, since its name may change.
	// CanRerun means that the fit has a model which can be fitted again.
	CanRerun bool
	Ref      string
	// Title is the formula or the name of the program, and About what follows it.
	Name, Title string
	About       []string
	// Caveat says what makes the draws less than a finished run, if anything does.
	Caveat string
	// Contents is a function because only whole pages need it.
	Contents func() []Section
}

// Section is a titled group of links.
type Section struct {
	Title string
	Links []Link
}

// Link leads to Path, which lacks the prefix. Key is its keyboard shortcut, if any.
type Link struct {
	Label, Path, Key string
	Current          bool
}

type siteKey struct{}

// WithSite returns a context in which components can be rendered.
func WithSite(ctx context.Context, site *Site) context.Context {
	return context.WithValue(ctx, siteKey{}, site)
}

// SiteOf returns the Site that WithSite stored.
func SiteOf(ctx context.Context) *Site { return ctx.Value(siteKey{}).(*Site) }

// URL turns a path of the route table into one that the browser can follow.
func URL(ctx context.Context, path string) string { return SiteOf(ctx).Prefix + path }

// FitPath is the path of a page of a fit: FitPath(fit.Ref(), "/estimates").
func FitPath(fit, page string) string { return "/fits/" + url.PathEscape(fit) + page }

// VariablePath is the path of the page of one variable.
func VariablePath(fit, variable string) string {
	return WithQuery(FitPath(fit, "/variable"), url.Values{"variables": {variable}})
}

// Here is the path of another page of the fit being shown.
func Here(ctx context.Context, page string) string { return FitPath(SiteOf(ctx).Fit.Ref, page) }

// WithQuery adds a query to a path, leaving brackets and commas readable.
func WithQuery(path string, query url.Values) string {
	if query.Encode() == "" {
		return path
	}
	return path + "?" + readable.Replace(query.Encode())
}

var readable = strings.NewReplacer("%5B", "[", "%5D", "]", "%2C", ",", "%3A", ":")

func assetURL(ctx context.Context, name string) string {
	return URL(ctx, SiteOf(ctx).Assets+"/"+name)
}
