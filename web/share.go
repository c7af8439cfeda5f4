package web

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore/workspace"
	"github.com/mixwell/mixwell/templates"
)

const sharePage = "/share"

func shareRoutes() []route {
	return []route{
		{method: get, path: sharePage, handle: (*Server).showShare, label: "Share"},
		{method: post, path: sharePage, handle: changeReaders((*workspace.Workspace).AdmitReaders)},
		{method: post, path: sharePage + "/revoke", handle: changeReaders((*workspace.Workspace).RevokeReaders)},
	}
}

// showShare offers a link that only reads, to the view from which the visitor came.
func (s *Server) showShare(c echo.Context) error {
	r := c.Request()
	if !c.QueryParams().Has("view") && r.Referer() != "" {
		from, _ := strings.CutPrefix(viewAt(r.Referer()).String(), s.public.EscapedPath())
		return redirect(c, sharePath(from))
	}
	token, err := s.ws.ReaderToken(r.Context())
	if err != nil {
		return err
	}
	view := viewAt(c.QueryParam("view"))
	v := templates.ShareView{
		View:      view.String(),
		Revocable: token != "",
		Make:      templates.Action{Label: "Make a link", Path: sharePath(view.String()), Class: "primary"},
		Revoke: templates.Action{
			Label: "Revoke all links", Path: templates.WithQuery(sharePage+"/revoke", c.QueryParams()),
			Confirm: "Every link made here will stop working, also for people who have opened one. Revoke them?",
		},
	}
	if token == "" && s.options.ReadOnly { // the server's own token only reads
		token = s.options.Token
	}
	if token != "" {
		query := view.Query()
		query.Set("token", token)
		v.Link = cmp.Or(s.public.String(), "http://"+r.Host) + templates.WithQuery(view.EscapedPath(), query)
	}
	host := hostName(cmp.Or(s.public.Host, r.Host))
	v.Local = host == "localhost" || net.ParseIP(host).IsLoopback()
	return render(c, templates.Share(v))
}

// viewAt keeps the path and query of an address, without any token.
func viewAt(address string) *url.URL {
	u, err := url.Parse(address)
	if err != nil || !strings.HasPrefix(u.Path, "/") || ownPath(u.Path) != u.Path {
		return &url.URL{Path: "/"}
	}
	query := u.Query()
	query.Del("token")
	return &url.URL{Path: u.Path, RawPath: u.RawPath, RawQuery: query.Encode()}
}

func sharePath(view string) string { return sharePage + "?view=" + url.QueryEscape(view) }

func changeReaders(change func(*workspace.Workspace, context.Context) error) handler {
	return func(s *Server, c echo.Context) error {
		if err := change(s.ws, c.Request().Context()); err != nil {
			return err
		}
		return redirect(c, sharePath(c.QueryParam("view")))
	}
}
