package web

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"mime/multipart"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workspace"
	"github.com/mixwell/mixwell/internal/base/parallel"
	"github.com/mixwell/mixwell/internal/storage/store/storetest"
)

func TestAnErrorThatIsNotKnownToBeTheUsersIsA500(t *testing.T) {
	_, missing := os.Open("absent")
	_, unwritable := json.Marshal(math.NaN())
	s := newTestServer(t, Options{})
	s.ws.Close()
	_, closed := s.ws.List(t.Context())
	for _, cause := range []error{
		missing, unwritable, closed, net.ErrClosed, &net.DNSError{}, io.ErrShortWrite,
		parallel.Guarded(func() error { panic("out of luck") })(),
	} {
		for _, err := range []error{cause, fmt.Errorf("in words: %w", cause), errors.Join(errors.New("a refusal"), cause)} {
			if status, _ := explain(err); status != http.StatusInternalServerError {
				t.Errorf("status %d for %.80q", status, err)
			}
		}
	}
	if status, _ := explain(io.EOF); status != http.StatusInternalServerError {
		t.Errorf("status %d for a bare EOF", status)
	}
}

func TestMistakesGetA4xxAndTheirWords(t *testing.T) {
	s := newTestServer(t, Options{})
	addFit(t, s, "m", normalColumns(100, "mu"))
	const program, table = "data { int n; } parameters { real x; } model { x ~ normal(n, 1); }", "x,y\n1,2\n2,3\n3,5\n"
	for _, c := range []struct {
		path, words string
		fields      []string
	}{
		{"/api/fits", "nothing to fit", nil},
		{"/api/fits", "sigam", []string{"program", "model { target += sigam; }"}},
		{"/api/fits", "data:1", []string{"program", program, "data", `{"n": }`}},
		{"/api/fits", "chains", []string{"program", program, "data", `{"n": 1}`, "chains", "many"}},
		{"/api/fits", "chains", []string{"program", program, "data", `{"n": 1}`, "chains", "-1"}},
		{"/api/fits", "taken", []string{"program", program, "data", `{"n": 1}`, "name", "m"}},
		{"/api/fits", "weight", []string{"formula", "y ~ weight", "data", table}},
		{"/api/fits", "prior", []string{"formula", "y ~ x", "data", table, "prior", "x ~ normal("}},
		{"/api/call", "no such luck", []string{"program", `functions { real f() { reject("no such luck"); } }`, "function", "f"}},
		{"/api/fits/m/questions", "nu", []string{"name", "q", "expression", "nu > 0"}},
		{"/api/fits/m/calibrate", "made elsewhere", nil},
		{"/api/fits/m/retry", "cannot be run again", nil},
		{"/api/fits/absent/cancel", "not found", nil},
	} {
		w := postForm(t, s, c.path, c.fields...)
		if w.Code/100 != 4 || !strings.Contains(w.Body.String(), c.words) {
			t.Errorf("%s %q: status %d: %s", c.path, c.fields, w.Code, w.Body)
		}
	}
}

func upload(t *testing.T, s *Server, path, field, name string, content []byte) *httptest.ResponseRecorder {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	file, err := form.CreateFormFile(field, name)
	if err == nil {
		_, err = file.Write(content)
	}
	if err := errors.Join(err, form.WriteField("formula", "absent ~ 1"), form.Close()); err != nil {
		t.Fatal(err)
	}
	return send(s, post, path, &body, withToken("Content-Type", form.FormDataContentType())...)
}

// The libraries that read these formats have errors of their own, of many types.
func TestADamagedUploadIsNeverA500(t *testing.T) {
	s := newTestServer(t, Options{})
	addFit(t, s, "m", normalColumns(20, "mu", "sigma"))
	files := map[string][]byte{"t.xlsx": []byte(page(t, s, "/fits/m/tables/summary.xlsx"))}
	fit, err := s.ws.Get(t.Context(), "m")
	if err != nil {
		t.Fatal(err)
	}
	for name, format := range map[string]fitcore.ExportFormat{"t.csv": fitcore.CSV, "t.parquet": fitcore.Parquet, "t.mixwell": fitcore.Bundle} {
		var out bytes.Buffer
		if err := workspace.Export(t.Context(), fit, &out, format); err != nil {
			t.Fatal(err)
		}
		files[name] = out.Bytes()
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	if _, err := packer.Write(files["t.csv"]); errors.Join(err, packer.Close()) != nil {
		t.Fatal("cannot pack the table")
	}
	files["t.csv.gz"] = packed.Bytes()
	for name, whole := range files {
		rng := rand.New(rand.NewPCG(1, 1))
		for try := range 60 {
			content, at := bytes.Clone(whole), rng.IntN(len(whole))
			content[at] ^= byte(1 + rng.IntN(255))
			if try%4 == 0 {
				content = content[:at]
			}
			for path, field := range map[string]string{"/api/import": "files", "/api/fits": "data"} {
				if w := upload(t, s, path, field, name, content); w.Code >= http.StatusInternalServerError {
					t.Errorf("%s to %s, damaged at byte %d: status %d: %.200s", name, path, at, w.Code, w.Body)
				}
			}
		}
	}
}

func TestEveryRouteAnswers503DuringAnOutage(t *testing.T) {
	database := storetest.NewServer(t)
	ws, err := workspace.Open(t.Context(), workspace.Options{Database: database.URL})
	if err != nil {
		t.Fatal(err)
	}
	defer ws.Close()
	s, err := New(ws, Options{Token: testToken})
	if err != nil {
		t.Fatal(err)
	}
	addFit(t, s, "m", normalColumns(100, "mu"))
	database.Stop(storetest.Immediate)
	for _, r := range s.routes {
		if !strings.Contains(r.path, fitRoute) && r.path != "/" && (r.path != "/api/fits" || r.method != get) {
			continue
		}
		w := send(s, r.method, address(r, "m"), nil, withToken()...)
		if w.Code != http.StatusServiceUnavailable || w.Header().Get("Retry-After") == "" || strings.Contains(w.Body.String(), "user=") {
			t.Errorf("%s %s: status %d: %.300s", r.method, r.path, w.Code, w.Body)
		}
	}
	database.Start()
	page(t, s, "/api/fits/m/summary")
}
