package web

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore/workspace"
	"github.com/mixwell/mixwell/internal/base/contract"
)

// TestAnswersKeepTheContract calls every route under /api, in the order of their table.
func TestAnswersKeepTheContract(t *testing.T) {
	s, description := newTestServer(t, Options{}), OpenAPI()
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- s.ws.Work(ctx, workspace.WorkOptions{}) }()
	defer func() { stop(); <-stopped }()

	const (
		table   = "y,x,g\n1.1,1,a\n2.3,2,b\n2.8,3,a\n4.4,4,b\n4.9,5,a\n6.3,6,b\n6.8,7,a\n8.4,8,b\n"
		program = "functions { vector f(real x) { return [x, not_a_number(), 1 / 0.0]'; } } parameters { real a; } model { a ~ normal(0, 1); }"
	)
	fit := func(name, warmup string) url.Values {
		return url.Values{"name": {name}, "formula": {"y ~ x + g"}, "data": {table}, "truth": {`{"x": 1}`}, "warmup": {warmup}, "thin": {"1"}, "draws": {"100"}, "chains": {"2"}, "seed": {"1"}}
	}
	endless := fit("endless", "10000000")
	for _, name := range []string{"line", "renamed", "deleted"} {
		callAPI(t, s, post, "/api/fits", fit(name, "100"))
		page(t, s, "/api/fits/"+name+"/events")
	}
	fits := map[string]string{"cancel": "endless", "retry": "endless", "rename": "renamed", "delete": "deleted"}
	fields := map[string]url.Values{
		"submit":        fit("submitted", "100"),
		"import":        {"files": {"a,.chain\n1,1\n2,1\n"}},
		"compare":       {"fits": {"line", "renamed"}},
		"coefficients":  {"fits": {"line", "renamed"}, "level": {"0.9"}},
		"summary":       {"level": {"0.9"}},
		"problems":      {"program": {"model { target += sigam; }"}},
		"call":          {"program": {program}, "function": {"f"}, "arguments": {`{"x": 1}`}},
		"rename":        {"name": {"other"}},
		"predict":       {"newdata": {"x,g\n1,a\nNA,b\n"}},
		"calibrate":     {"simulations": {"20"}, "seed": {"1"}},
		"crossvalidate": {"folds": {"2"}, "seed": {"1"}},
		"robustness":    {"expression": {"x"}},
		"ask":           {"expression": {"x > 0"}},
		"saveQuestion":  {"name": {"VARIABLE"}, "expression": {"2 * x"}},
	}
	for _, r := range s.routes {
		if !strings.HasPrefix(r.path, "/api/") {
			continue
		}
		id := r.api.id
		if id == "" {
			t.Fatalf("%s belongs in apiRoutes", r.path)
		}
		operation := r.operation(description.Components.Schemas)
		for name := range fields[id] {
			if !slices.ContainsFunc(strings.Fields(r.api.fields), func(field string) bool { described, _ := fieldSchema(field); return described == name }) {
				t.Errorf("%s takes %s, which is not described", id, name)
			}
		}
		if id == "cancel" {
			callAPI(t, s, post, "/api/fits", endless)
		}
		name := fits[id]
		if name == "" {
			name = "line"
		}
		status, body := callAPI(t, s, r.method, address(r, name), fields[id])
		if id == "retry" {
			callAPI(t, s, post, "/api/fits/endless/cancel", nil)
		}
		if name == "endless" {
			page(t, s, "/api/fits/endless/events")
		}
		if status == http.StatusNoContent && operation.Responses["204"] != nil {
			continue
		}
		if status != http.StatusOK {
			t.Errorf("%s: status %d: %s", id, status, body)
			continue
		}
		for mediaType, content := range operation.Responses["200"].Content {
			if mediaType == eventStream {
				_, body, _ = bytes.Cut(body, []byte("event: fit\ndata: "))
			}
			if err := contract.Check(description, content.Schema, body); err != nil {
				t.Errorf("%s: %.1000v", id, err)
			}
		}
	}

	problem := description.Paths["/api/fits"].Get.Responses["default"].Content[echo.MIMEApplicationJSON].Schema
	for code, answer := range map[Code]func() (int, []byte){
		"not_found":     func() (int, []byte) { return callAPI(t, s, get, "/api/fits/absent", nil) },
		"name_taken":    func() (int, []byte) { return callAPI(t, s, post, "/api/fits", fit("line", "100")) },
		"invalid_input": func() (int, []byte) { return callAPI(t, s, post, "/api/fits", fit("new", "-1")) },
		"usage":         func() (int, []byte) { return callAPI(t, s, get, "/api/check", nil) },
		"unauthorized":  func() (int, []byte) { return 0, send(s, get, "/api/fits", nil).Body.Bytes() },
	} {
		_, body := answer()
		var got Problem
		if json.Unmarshal(body, &got) != nil || got.Code != code || contract.Check(description, problem, body) != nil {
			t.Errorf("got %s, want the code %s", body, code)
		}
	}
	if contract.Check(description, problem, []byte(`{"error": "", "code": "novel"}`)) == nil {
		t.Error("a code that is not described passes")
	}
}

func callAPI(t *testing.T, s *Server, method, path string, fields url.Values) (status int, body []byte) {
	var sent bytes.Buffer
	form := multipart.NewWriter(&sent)
	for name, values := range fields {
		create := form.CreateFormField
		if name == "files" {
			create = func(name string) (io.Writer, error) { return form.CreateFormFile(name, "draws.csv") }
		}
		part, err := create(name)
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprint(part, values[0])
	}
	form.Close()
	if method == get {
		path += "?" + fields.Encode()
	}
	w := send(s, method, path, &sent, withToken("Content-Type", form.FormDataContentType())...)
	return w.Code, w.Body.Bytes()
}

func TestEveryCodeIsInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../docs/api.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, kind := range errorKinds {
		wantContains(t, string(manual), "| `"+string(kind.code)+"` |")
	}
}
