package web

import (
	"context"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"github.com/labstack/echo/v4"
)

// stubbed replaces every handler, so that the status says only whether the guards let a request through.
func stubbed(t *testing.T, options Options) *Server {
	s := newTestServer(t, options)
	for i := range s.routes {
		s.routes[i].handle = func(_ *Server, c echo.Context) error { return c.NoContent(http.StatusTeapot) }
	}
	return s
}

const passed = http.StatusTeapot

func signIn(t *testing.T, s *Server) string {
	t.Helper()
	cookies := send(s, get, "/?token="+url.QueryEscape(testToken), nil).Result().Cookies()
	if len(cookies) != 1 {
		t.Fatalf("signing in set %d cookies", len(cookies))
	}
	return cookies[0].Name + "=" + cookies[0].Value
}

func TestGuardsOnEveryRoute(t *testing.T) {
	s := stubbed(t, Options{MaxUpload: 100})
	readOnly := stubbed(t, Options{ReadOnly: true})
	cookie, own := signIn(t, s), "http://"+testHost
	large := strings.Repeat("x", 101)
	const form = "application/x-www-form-urlencoded"
	cases := []struct {
		name          string
		headers       []string
		body          func() io.Reader
		onGet, onPost int
	}{
		{name: "no token", onGet: 401, onPost: 401},
		{name: "wrong token", headers: []string{"Authorization", "Bearer wrong"}, onGet: 401, onPost: 401},
		{name: "empty token", headers: []string{"Authorization", "Bearer "}, onGet: 401, onPost: 401},
		{name: "wrong cookie", headers: []string{"Cookie", cookie + "0", "Origin", own}, onGet: 401, onPost: 401},
		{name: "wrong token beside the cookie", headers: []string{"Cookie", cookie, "Authorization", "Bearer wrong"}, onGet: 401, onPost: 401},
		{name: "token", headers: withToken(), onGet: passed, onPost: passed},
		{name: "cookie from own page", headers: []string{"Cookie", cookie, "Origin", own}, onGet: passed, onPost: passed},
		{name: "cookie behind a proxy's sign-in", headers: []string{"Cookie", cookie, "Origin", own, "Authorization", "Basic YTpi"}, onGet: passed, onPost: passed},
		{name: "cookie without origin", headers: []string{"Cookie", cookie}, onGet: passed, onPost: 403},
		{name: "cookie from another site", headers: []string{"Cookie", cookie, "Origin", "http://other.example"}, onGet: passed, onPost: 403},
		{name: "cookie from another port", headers: []string{"Cookie", cookie, "Origin", "http://127.0.0.1:9000", "Sec-Fetch-Site", "same-site"}, onGet: passed, onPost: 403},
		{name: "cookie from a sandbox", headers: []string{"Cookie", cookie, "Origin", "null"}, onGet: passed, onPost: 403},
		{name: "localhost", headers: withToken("Host", "localhost:8000"), onGet: passed, onPost: passed},
		{name: "IPv6", headers: withToken("Host", "[::1]:8000"), onGet: passed, onPost: passed},
		{name: "rebound host", headers: withToken("Host", "localhost.other.example:8000"), onGet: 403, onPost: 403},
		{name: "large body", headers: withToken("Content-Type", form), body: func() io.Reader { return strings.NewReader(large) }, onGet: passed, onPost: 413},
		{name: "large body of unstated length", headers: withToken("Content-Type", form), body: func() io.Reader { return io.MultiReader(strings.NewReader(large)) }, onGet: passed, onPost: 413},
	}
	for _, r := range s.routes {
		t.Run(r.method+" "+r.path, func(t *testing.T) {
			for _, tc := range cases {
				want := map[bool]int{true: tc.onGet, false: tc.onPost}[r.method == get]
				if r.path == assetRoute && want == http.StatusUnauthorized {
					want = passed
				}
				var body io.Reader
				if tc.body != nil {
					body = tc.body()
				}
				w := send(s, r.method, address(r, "a"), body, tc.headers...)
				if w.Code != want {
					t.Errorf("%s: status %d, want %d", tc.name, w.Code, want)
				}
				policy := w.Header().Get("Content-Security-Policy")
				if !strings.HasPrefix(policy, "default-src 'none'; script-src 'self';") || strings.Contains(policy, "unsafe") {
					t.Errorf("%s: the policy is %q", tc.name, policy)
				}
			}
			want := map[bool]int{true: passed, false: http.StatusForbidden}[r.method == get && !r.form]
			if w := send(readOnly, r.method, address(r, "a"), nil, withToken()...); w.Code != want {
				t.Errorf("read-only: status %d, want %d", w.Code, want)
			}
		})
	}
}

func TestTokenInURLBecomesCookie(t *testing.T) {
	s := newTestServer(t, Options{})
	token := url.QueryEscape(testToken)
	for target, want := range map[string]string{
		"/?token=" + token:                           "/",
		"/fits/a%3Fb/table?sort=rhat&token=" + token: "/fits/a%3Fb/table?sort=rhat",
		"//other.example/?token=" + token:            "/other.example/",
	} {
		w := send(s, get, target, nil)
		if got := w.Header().Get("Location"); w.Code != http.StatusSeeOther || got != want {
			t.Errorf("%s: status %d to %q, want a redirect to %q", target, w.Code, got, want)
		}
		wantContains(t, w.Header().Get("Set-Cookie"), "HttpOnly", "SameSite=Lax")
	}
	if w := send(s, get, "/?token=wrong", nil); w.Code != http.StatusUnauthorized || w.Header().Get("Set-Cookie") != "" {
		t.Errorf("a wrong token got status %d and cookie %q", w.Code, w.Header().Get("Set-Cookie"))
	}
}

// wantPrefix checks that each address in a page has the proxy's prefix, once.
func wantPrefix(t *testing.T, s *Server, target, body string) {
	t.Helper()
	prefix := s.public.Path
	for _, link := range found(`(?:href|src|action|hx-get|hx-post|data-[a-z]+)="(/[^"]+)"`, body) {
		if prefix != "" && (!strings.HasPrefix(link, prefix+"/") || strings.Count(link, prefix) > 1) {
			t.Errorf("%s links to %s", target, link)
		}
	}
}

func TestBehindProxy(t *testing.T) {
	s := newTestServer(t, Options{PublicURL: "https://example.org/team/mixwell/"})
	addFit(t, s, "a", normalColumns(50, "mu", "sigma"))
	for _, r := range s.routes {
		if r.method != get || r.path == assetRoute {
			continue
		}
		stripped := send(s, get, address(r, "a"), nil, withToken()...)
		whole := send(s, get, "/team/mixwell"+address(r, "a"), nil, withToken("Host", "example.org")...)
		if stripped.Code != whole.Code || whole.Code == http.StatusForbidden {
			t.Errorf("%s: status %d with the prefix and %d without", r.path, whole.Code, stripped.Code)
		}
	}
	w := send(s, get, "/team/mixwell?token="+url.QueryEscape(testToken), nil)
	wantContains(t, w.Header().Get("Set-Cookie"), "Path=/team/mixwell/", "Secure")
	if got := w.Header().Get("Location"); got != "/team/mixwell/" {
		t.Errorf("signing in led to %q", got)
	}
	// The proxy has replaced the Host, which no longer matches the Origin.
	w = send(s, post, "/fits/a/delete", nil, "Cookie", signIn(t, s), "Origin", "https://example.org")
	if w.Code != http.StatusSeeOther {
		t.Errorf("a form of the public site got status %d", w.Code)
	}
}

func TestBadPublicURL(t *testing.T) {
	for _, public := range []string{"example.org/mixwell", "/mixwell", "https://", "http://a b"} {
		if _, err := New(nil, Options{PublicURL: public}); err == nil {
			t.Errorf("%q was accepted", public)
		}
	}
}

func TestPanicFailsOneRequest(t *testing.T) {
	s := newTestServer(t, Options{})
	s.echo.GET("/bug", func(echo.Context) error { panic("a secret") })
	if w := send(s, get, "/bug", nil, withToken()...); w.Code != http.StatusInternalServerError || strings.Contains(w.Body.String(), "a secret") {
		t.Errorf("status %d\n%s", w.Code, w.Body)
	}
	page(t, s, "/")
}

func TestServeGivesAWorkingURLAndStops(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	ws := newTestServer(t, Options{}).ws
	entry, ended := make(chan string, 1), make(chan error, 1)
	go func() { ended <- Serve(ctx, ws, Options{}, func(url string) { entry <- url }) }()
	select {
	case err := <-ended:
		t.Fatal(err)
	case address := <-entry:
		jar, _ := cookiejar.New(nil)
		reply, err := (&http.Client{Jar: jar}).Get(address)
		if err != nil {
			t.Fatal(err)
		}
		reply.Body.Close()
		if reply.StatusCode != http.StatusOK || !strings.HasPrefix(address, "http://127.0.0.1:") {
			t.Errorf("%s gave status %d", address, reply.StatusCode)
		}
	}
	stop()
	if err := <-ended; err != nil {
		t.Error(err)
	}
}
