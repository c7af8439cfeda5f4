package web

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"log/slog"
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/templates"
)

// The cookies differ, so that whoever has the server's token loses nothing by trying a reader's link.
const (
	ownerCookie  = "mixwell"
	readerCookie = "mixwell-reader"
)

// checkToken admits whoever shows the server's token and, to read only, whoever shows the workspace's reader token.
// Scripts send it in their Authorization header. Browsers show it in the URL once, and get a cookie.
func (s *Server) checkToken(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if c.Path() == assetRoute { // the refusal below needs its styles
			return next(c)
		}
		r := c.Request()
		offered := ""
		if r.Method == http.MethodGet {
			offered = c.QueryParam("token")
		}
		if sameSecret(offered, s.options.Token) {
			return s.signIn(c, ownerCookie, offered)
		}
		isOwner := s.shows(r, ownerCookie, s.options.Token)
		if isOwner && offered == "" {
			return next(c)
		}
		readerToken, err := s.ws.ReaderToken(r.Context())
		if err != nil { // its words are not for strangers
			slog.Error("cannot read the reader token", "error", err)
			return refuse(http.StatusServiceUnavailable, "The workspace cannot be read at the moment. Try again soon.")
		}
		switch {
		case sameSecret(offered, readerToken):
			return s.signIn(c, readerCookie, offered)
		case isOwner:
		case s.shows(r, readerCookie, readerToken):
			site := templates.SiteOf(r.Context())
			site.ReadOnly = true
			site.Menu = s.menu(site, r.URL.RawPath)
		default:
			return refuseStranger(c)
		}
		return next(c)
	}
}

func refuseStranger(c echo.Context) error {
	c.Response().Header().Set("WWW-Authenticate", "Bearer")
	if fromScript(c) || fromHtmx(c) || hasBearer(c.Request()) {
		return refuse(http.StatusUnauthorized, "This needs the server's token. Open the link that mixwell printed when it started; a script sends the header \"Authorization: Bearer TOKEN\".")
	}
	templates.SiteOf(c.Request().Context()).Menu = nil
	return renderStatus(c, http.StatusUnauthorized, templates.Private())
}

// signIn trades the token in the URL for a cookie.
func (s *Server) signIn(c echo.Context, cookie, token string) error {
	r := c.Request()
	c.SetCookie(s.sessionCookie(r, cookie, token))
	query := r.URL.Query()
	query.Del("token")
	return redirect(c, templates.WithQuery(ownPath(r.URL.RawPath), query))
}

// ownPath keeps a path on this server: two slashes in front would name another host.
func ownPath(path string) string { return "/" + strings.TrimLeft(path, `/\`) }

// shows reports whether a request holds the token, or the cookie that it was traded for.
func (s *Server) shows(r *http.Request, cookie, token string) bool {
	if hasBearer(r) {
		return sameSecret(strings.TrimSpace(r.Header.Get("Authorization")[len(bearer):]), token)
	}
	session := s.sessionCookie(r, cookie, token)
	sent, err := r.Cookie(session.Name)
	return token != "" && err == nil && sameSecret(sent.Value, session.Value)
}

const bearer = "bearer "

// hasBearer tells our header from one that a proxy's own sign-in adds.
func hasBearer(r *http.Request) bool {
	return strings.HasPrefix(strings.ToLower(r.Header.Get("Authorization")), bearer)
}

// sessionCookie is named for the port, since browsers share cookies among the
// ports of a host, and holds a digest, since a token may be any text.
func (s *Server) sessionCookie(r *http.Request, name, token string) *http.Cookie {
	digest := hmac.New(sha256.New, []byte(token))
	digest.Write([]byte("mixwell session"))
	return &http.Cookie{
		Name:     name + (&url.URL{Host: r.Host}).Port(),
		Value:    hex.EncodeToString(digest.Sum(nil)),
		Path:     s.public.EscapedPath() + "/",
		HttpOnly: true,
		Secure:   s.public.Scheme == "https",
		SameSite: http.SameSiteLaxMode,
	}
}

// sameSecret is false for the empty secret, which stands for none.
func sameSecret(shown, secret string) bool {
	return secret != "" && hmac.Equal([]byte(shown), []byte(secret))
}
