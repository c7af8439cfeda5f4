package web

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/templates"
)

// contentPolicy allows nothing from elsewhere and nothing inline, but for the
// editor's style element, which carries the nonce that ends this string.
const contentPolicy = "default-src 'none'; script-src 'self'; img-src 'self' data:; font-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'; style-src 'self' 'nonce-"

// prepare runs before routing: it sets the headers of every answer, puts the
// Site in the context and takes the proxy's prefix off the path.
func (s *Server) prepare(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		site := &templates.Site{Prefix: s.public.EscapedPath(), Assets: s.assets.path, Nonce: rand.Text(), ReadOnly: s.options.ReadOnly}
		header := c.Response().Header()
		header.Set("Content-Security-Policy", contentPolicy+site.Nonce+"'")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")

		// The router prefers RawPath, so setting it means that every parameter is unescaped exactly once, by param.
		// A proxy may or may not have stripped the prefix already.
		r := c.Request()
		r.URL.RawPath = r.URL.EscapedPath()
		if rest, found := strings.CutPrefix(r.URL.RawPath, site.Prefix); found && (rest == "" || rest[0] == '/') {
			r.URL.RawPath = "/" + strings.TrimPrefix(rest, "/")
		}
		site.Menu = s.menu(site, r.URL.RawPath)
		*r = *r.WithContext(templates.WithSite(r.Context(), site))
		return next(c)
	}
}

// limitTime stops a request that runs a program, such as a call or a check of a
// fit, at the same limit as a job.
func (s *Server) limitTime(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		r := c.Request()
		whole := r.Context()
		ctx, stop := context.WithTimeout(whole, s.options.TimeLimit)
		defer stop()
		*r = *r.WithContext(ctx)
		defer func() { *r = *r.WithContext(whole) }() // in which an error or a panic is rendered
		err := next(c)
		if errors.Is(err, context.DeadlineExceeded) && ctx.Err() != nil {
			return refuse(http.StatusUnprocessableEntity, "This was stopped at the time limit of %v; --time-limit of serve sets it.", s.options.TimeLimit)
		}
		return err
	}
}

// checkHost stops DNS rebinding, in which a stranger's domain comes to point at
// this server. An IP address cannot be rebound, so any is allowed.
func (s *Server) checkHost(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		host := hostName(c.Request().Host)
		known := host == "localhost" || host == hostName(s.public.Host) || host == hostName(s.options.Addr)
		if host == "" || !known && net.ParseIP(host) == nil {
			return refuse(http.StatusForbidden, "This server does not answer to the name %q. To use that name, start it with --public-url.", host)
		}
		return next(c)
	}
}

func hostName(hostPort string) string { return strings.ToLower((&url.URL{Host: hostPort}).Hostname()) }

// guard applies what depends on the route: read-only mode, and for requests
// with a body, the checks against forgery and the limit on size.
func (s *Server) guard(rt route) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			r := c.Request()
			if !rt.isOpenOn(templates.SiteOf(r.Context())) {
				return refuse(http.StatusForbidden, "This workspace is shared read-only: you can explore its fits, but not run or change anything.")
			}
			if r.Method == http.MethodGet {
				return next(c)
			}
			// Browsers say where a request comes from. One that rests on the cookie and does not say is refused.
			anonymous := r.Header.Get("Origin") == "" && r.Header.Get("Sec-Fetch-Site") == ""
			if s.origins.Check(r) != nil || anonymous && !hasBearer(r) {
				return refuse(http.StatusForbidden, "This request did not come from mixwell's own pages, so it was refused.")
			}
			if r.ContentLength > s.options.MaxUpload {
				return &http.MaxBytesError{Limit: s.options.MaxUpload}
			}
			r.Body = http.MaxBytesReader(c.Response().Writer, r.Body, s.options.MaxUpload)
			if err := parseBody(r); err != nil {
				return err
			}
			if r.MultipartForm != nil {
				defer r.MultipartForm.RemoveAll() //nolint:errcheck // temporary files, of no further use
			}
			return next(c)
		}
	}
}
