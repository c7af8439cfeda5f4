// Package web serves a workspace to browsers and scripts. Handlers load from
// fitcore, fill a view and render it; they hold no statistics.
package web

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"

	"github.com/mixwell/mixwell/fitcore/workspace"
)

// DefaultMaxUpload is the largest request that a server takes unless told otherwise.
const DefaultMaxUpload = 2 << 30

// SpareThreads is how far GOMAXPROCS should exceed the cores given to fits in a
// process that also serves pages. With none to spare, a request waits for the Go
// scheduler to preempt a chain at each of its steps.
const SpareThreads = 2

// Options configure a Server. The zero value serves on a free loopback port, with a random token.
type Options struct {
	// Addr is the HOST:PORT to listen on.
	Addr string
	// Token is the secret that every request must show.
	Token string
	// ReadOnly refuses whatever would run a program or change the workspace.
	ReadOnly bool
	// NoWork leaves every fit to the workers, so that the editor fits nothing as one types.
	NoWork bool
	// PublicURL is the address that browsers use, such as https://example.org/mixwell,
	// when that is a host name or a reverse proxy.
	PublicURL string
	// MaxUpload limits the body of a request, in bytes.
	MaxUpload int64
	// TimeLimit is how long one request may compute, or 0 for [workspace.DefaultTimeLimit].
	TimeLimit time.Duration
}

// Server is the app as an http.Handler.
type Server struct {
	ws      *workspace.Workspace
	options Options
	public  *url.URL
	origins *http.CrossOriginProtection
	assets  assets
	routes  []route
	echo    *echo.Echo

	lastTable lastTable
	checks    runningChecks
	editors   editors
}

// New returns a server for the workspace. It submits fits; running them is the workers' job.
func New(ws *workspace.Workspace, options Options) (*Server, error) {
	options.Addr = cmp.Or(options.Addr, "127.0.0.1:0")
	options.Token = cmp.Or(options.Token, rand.Text())
	options.MaxUpload = cmp.Or(options.MaxUpload, DefaultMaxUpload)
	options.TimeLimit = cmp.Or(options.TimeLimit, workspace.DefaultTimeLimit)
	s := &Server{ws: ws, options: options, origins: http.NewCrossOriginProtection(), routes: routeTable(), echo: echo.New()}

	var err error
	s.public, err = url.Parse(strings.TrimRight(options.PublicURL, "/"))
	if err == nil && options.PublicURL != "" {
		err = s.origins.AddTrustedOrigin(s.public.Scheme + "://" + s.public.Host)
	}
	if err != nil {
		return nil, fmt.Errorf("the public URL %q is not of the form https://example.org/path", options.PublicURL)
	}
	s.assets, err = loadAssets()
	if err != nil {
		return nil, fmt.Errorf("load the pages' assets: %w", err)
	}

	s.echo.HTTPErrorHandler = s.reportError
	s.echo.Pre(s.prepare)
	s.echo.Use(middleware.RecoverWithConfig(middleware.RecoverConfig{LogErrorFunc: logPanic}), s.checkHost, s.checkToken, s.limitTime)
	for i, r := range s.routes {
		s.echo.Add(r.method, r.path, func(c echo.Context) error { return s.routes[i].handle(s, c) }, s.guard(r))
	}
	return s, nil
}

// ServeHTTP answers one request.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.echo.ServeHTTP(w, r) }

// Serve serves the workspace until ctx ends. Once it listens, it calls ready
// with the URL to open, token included.
func Serve(ctx context.Context, ws *workspace.Workspace, options Options, ready func(url string)) error {
	s, err := New(ws, options)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", s.options.Addr)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --addr", err)
	}
	server := &http.Server{
		Handler:           s,
		ReadHeaderTimeout: 30 * time.Second,
		IdleTimeout:       2 * time.Minute,
		BaseContext:       func(net.Listener) context.Context { return ctx },
	}
	defer s.checks.cancelAll()
	defer context.AfterFunc(ctx, func() { server.Close() })()
	ready(s.entryURL(listener.Addr().(*net.TCPAddr)))
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serve: %w", err)
	}
	return nil
}

func (s *Server) entryURL(listening *net.TCPAddr) string {
	entry := *s.public
	if entry.Host == "" {
		reachable := *listening
		if reachable.IP.IsUnspecified() {
			reachable.IP = net.IPv4(127, 0, 0, 1)
		}
		entry.Scheme, entry.Host = "http", reachable.String()
	}
	return entry.String() + "/?token=" + url.QueryEscape(s.options.Token)
}
