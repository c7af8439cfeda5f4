package web

import (
	"html"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

// sharedLink returns the link that the Share page shows to someone who comes from a view.
func sharedLink(t *testing.T, s *Server, view string, headers ...string) *url.URL {
	t.Helper()
	moved := send(s, get, sharePage, nil, append(headers, "Referer", "http://"+testHost+view)...)
	body := send(s, get, moved.Header().Get("Location"), nil, headers...).Body.String()
	links := found(`<input type="text" value="([^"]+)"`, body)
	if len(links) != 1 {
		return nil
	}
	wantContains(t, body, "every fit in this workspace")
	link, err := url.Parse(html.UnescapeString(links[0]))
	if err != nil {
		t.Fatal(err)
	}
	return link
}

func TestSharedLinkReadsUntilItIsRevoked(t *testing.T) {
	const view = "/fits/a%3Fb/table?sort=rhat"
	s := newTestServer(t, Options{})
	addFit(t, s, "a?b", normalColumns(50, "mu", "sigma"))
	if link := sharedLink(t, s, view, withToken()...); link != nil {
		t.Fatalf("looking at the page made the link %s", link)
	}
	send(s, post, sharePage, nil, withToken()...)
	link := sharedLink(t, s, view, withToken()...)
	token := link.Query().Get("token")
	if token == testToken {
		t.Fatal("the link holds the server's token")
	}

	opened := send(s, get, link.RequestURI(), nil)
	if got := opened.Header().Get("Location"); got != view {
		t.Fatalf("the link leads to %q", got)
	}
	cookie, _, _ := strings.Cut(opened.Header().Get("Set-Cookie"), ";")
	readers := [][]string{{"Cookie", cookie, "Origin", "http://" + testHost}, {"Authorization", "Bearer " + token}}
	guards := stubbed(t, Options{})
	guards.ws = s.ws
	for _, headers := range readers {
		w := send(s, get, view, nil, headers...)
		wantContains(t, w.Body.String(), "sigma", "Read-only")
		if strings.Contains(w.Body.String(), "/new/formula") {
			t.Error("a reader is offered a form")
		}
		for _, r := range guards.routes {
			want := map[bool]int{false: passed, true: http.StatusForbidden}[r.changes()]
			if w := send(guards, r.method, address(r, "a"), nil, headers...); w.Code != want {
				t.Errorf("%s %s: a reader gets status %d, want %d", r.method, r.path, w.Code, want)
			}
		}
	}
	if again := sharedLink(t, s, view, readers[0]...); again.String() != link.String() {
		t.Errorf("a reader is shown the link %s", again)
	}
	if w := send(s, get, "/new/formula", nil, "Cookie", cookie+"; "+signIn(t, s)); w.Code != http.StatusOK {
		t.Errorf("an owner who tried the link gets status %d", w.Code)
	}

	for _, change := range []string{sharePage + "/revoke", sharePage} { // a new link does not revive the old one
		send(s, post, change, nil, withToken()...)
		for _, headers := range append(readers, nil) {
			if w := send(s, get, link.RequestURI(), nil, headers...); w.Code != http.StatusUnauthorized {
				t.Errorf("after %s, %v gets status %d", change, headers, w.Code)
			}
		}
	}
}

func TestStrangerIsToldWhatToAskFor(t *testing.T) {
	s := newTestServer(t, Options{})
	forged := s.sessionCookie(&http.Request{Host: testHost}, readerCookie, "")
	w := send(s, get, "/fits/a?token=", nil, "Cookie", forged.Name+"="+forged.Value)
	if w.Code != http.StatusUnauthorized {
		t.Errorf("with no reader token, the empty one gets status %d", w.Code)
	}
	wantContains(t, w.Body.String(), "Share")
}

func TestSharedLinkStaysOnThePublicSite(t *testing.T) {
	s := newTestServer(t, Options{ReadOnly: true, PublicURL: "https://example.org/team"})
	for view, want := range map[string]string{"/team/compare?fits=a&token=old": "/team/compare", "//other.example/": "/team/"} {
		link := sharedLink(t, s, view, withToken()...)
		if link.Host != "example.org" || link.Path != want || len(link.Query()["token"]) != 1 {
			t.Errorf("from %s the link is %s", view, link)
		}
	}
}
