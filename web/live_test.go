package web

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mixwell/mixwell/fitcore"
)

const liveTable = "y,x,z\n1.1,1,3\n1.9,2,\n3.2,3,4\n3.8,4,1\n5.1,5,5\n6.2,6,9\n6.8,7,2\n8.1,8,6\n"

// testEditor sends edits of a formula as one open editor does.
type testEditor struct {
	t      *testing.T
	s      *Server
	fields []string
	edits  int
}

func newTestEditor(t *testing.T) *testEditor {
	s := newTestServer(t, Options{})
	upload, err := s.ws.SaveUpload(t.Context(), fitcore.File{Name: "line.csv", Content: []byte(liveTable)})
	if err != nil {
		t.Fatal(err)
	}
	return &testEditor{t: t, s: s, fields: []string{"editor", "e", "upload", upload, "warmup", "150", "draws", "100"}}
}

func (e *testEditor) post(path string, fields ...string) *httptest.ResponseRecorder {
	return postForm(e.t, e.s, path, slices.Concat(fields, e.fields)...)
}

// edit returns the HTML of each part that the answer has.
func (e *testEditor) edit(fields ...string) map[string]string {
	e.edits++
	return liveParts(e.t, e.post("/new/live", append(fields, "edit", strconv.Itoa(e.edits))...))
}

func liveParts(t *testing.T, w *httptest.ResponseRecorder) map[string]string {
	parts := map[string]string{}
	for line := range strings.Lines(w.Body.String()) {
		var message struct{ Part, HTML string }
		if err := json.Unmarshal([]byte(line), &message); err != nil {
			t.Errorf("%v in %s", err, line)
		}
		parts[message.Part] = message.HTML
	}
	return parts
}

func (e *testEditor) list() []fitcore.Info {
	fits, err := e.s.ws.List(e.t.Context())
	if err != nil {
		e.t.Fatal(err)
	}
	return fits
}

func TestKeepStoresTheDrawsThatWereShown(t *testing.T) {
	e := newTestEditor(t)
	e.edit("formula", "y ~ 1")
	parts := e.edit("formula", "y ~ x")
	wantContains(t, parts["live-accuracy"], "formula: 1 to x", "Change in elpd", "+")
	wantContains(t, parts["live-estimates"], "Before")
	shown := e.s.editors.state("e").current

	broken := e.edit("formula", " y ~ x + w")
	wantContains(t, broken["underline"], " y ~ x + <u>w</u>")
	if broken["live-estimates"] != "" || e.s.editors.state("e").current != shown || len(e.list()) != 0 {
		t.Fatal("a draft was stored, or a broken one took the place of the last good one")
	}

	e.post("/new/formula", "formula", "y ~ x")
	kept, err := e.s.ws.Get(t.Context(), "line")
	if err != nil || kept.Status != fitcore.Done { // no worker runs, so it was not queued
		t.Fatalf("%v, %v", kept, err)
	}
	for _, name := range []string{"x", "lp__", "y_rep[3]"} {
		want, _ := shown.Draws(t.Context(), name)
		got, err := kept.Draws(t.Context(), name)
		if err != nil || !reflect.DeepEqual(got, want) || kept.WarmupLength() != shown.WarmupLength() {
			t.Errorf("the kept draws of %s are not those shown: %v", name, err)
		}
	}

	e.post("/new/formula", "formula", "y ~ x", "family", "student", "from", kept.Ref())
	want := fitcore.Lineage{Series: kept.ID, Parent: kept.ID, Number: 2, Changes: []string{"family: gaussian to student"}}
	if next := e.list()[0]; next.Name != "line-v2" || next.Status != fitcore.Queued || !reflect.DeepEqual(next.Lineage, want) {
		t.Errorf("a model that was not shown was kept as %+v", next)
	}
	ran, err := e.s.ws.Get(t.Context(), "line-v2")
	if err == nil {
		err = e.s.ws.Cancel(t.Context(), ran.Name)
	}
	if err == nil {
		ran, err = e.s.ws.Retry(t.Context(), ran.Name, nil)
	}
	if err != nil || !reflect.DeepEqual(ran.Lineage, want) {
		t.Errorf("running the version changed its lineage: %v", err)
	}
}

func TestAStaleEditChangesNothing(t *testing.T) {
	e := newTestEditor(t)
	e.edits = 5
	e.edit("formula", "y ~ x")
	late := e.post("/new/live", "formula", "y ~ z", "edit", "3")
	if late.Body.Len() > 0 || e.s.editors.state("e").current.Title != "y ~ x" {
		t.Errorf("an older edit was answered: %s", late.Body)
	}
}

func TestASlowModelWaitsToBeAsked(t *testing.T) {
	e := newTestEditor(t)
	e.edit("formula", "y ~ x")
	state := e.s.editors.state("e")
	state.slow = true
	e.s.editors.update("e", e.edits, state)
	wantContains(t, e.edit("formula", "y ~ 1")["live-status"], `data-state="paused"`)
	wantContains(t, e.edit("formula", "y ~ 1", "asked", "1")["live-status"], `data-state="fitted"`)
}

func TestAHundredQuickEditsLeaveNothingBehind(t *testing.T) {
	e := newTestEditor(t)
	settle := func() (goroutines int, heap uint64) {
		e.post("/new/live/close")
		runtime.GC()
		runtime.GC() // which empties the pools
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		return runtime.NumGoroutine(), memory.HeapAlloc
	}
	e.edit("formula", "y ~ x")
	goroutines, heap := settle()

	// Each fit would run for hours, so it ends only if the next edit cancels it.
	var running sync.WaitGroup
	for i := range 100 {
		fields := []string{"formula", fmt.Sprintf("y ~ I(x + %d)", i), "draws", "100000000", "thin", "100000", "asked", "1", "edit", strconv.Itoa(i + 1)}
		running.Go(func() { e.post("/new/live", fields...) })
		time.Sleep(5 * time.Millisecond)
	}
	e.edits = 100
	wantContains(t, e.edit("formula", "y ~ x", "asked", "1")["live-status"], `data-state="fitted"`)
	running.Wait()

	after, grown := settle()
	for tries := 0; after > goroutines && tries < 100; tries++ { // one that has signalled its end may not have exited
		time.Sleep(20 * time.Millisecond)
		after, grown = settle()
	}
	if after > goroutines || grown > heap+1<<20 || len(e.list()) > 0 || len(e.s.editors.open) > 0 {
		t.Errorf("%d goroutines became %d and %d bytes %d, with %d fits", goroutines, after, heap, grown, len(e.list()))
	}
}

func TestFitsThatDroppedDifferentRowsAreRefittedOnTheSharedOnes(t *testing.T) {
	e := newTestEditor(t)
	for name, formula := range map[string]string{"all": "y ~ x", "some": "y ~ x + z"} {
		e.edit("formula", formula)
		e.post("/new/formula", "formula", formula, "name", name)
	}
	wantContains(t, page(t, e.s, "/compare?fits=all&fits=some"), "Refit on the 7 rows that they share")
	next := e.post("/compare/shared-rows?fits=all&fits=some").Header().Get("HX-Redirect")
	wantContains(t, page(t, e.s, next), "when the fits have ended")
	err := e.s.ws.Cancel(t.Context(), "all-v2")
	if err == nil {
		_, err = e.s.ws.Retry(t.Context(), "all-v2", nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	wantContains(t, page(t, e.s, next), "Predictive accuracy, best first", "all-v2")
}

func TestTheEditorOpensOnAllOfAFormula(t *testing.T) {
	e := newTestEditor(t)
	fields := []string{"formula", "y ~ x", "family", "Student", "subset", "x > 1", "complete", "z"}
	wantContains(t, e.edit(fields...)["live-status"], "to 6 observations")
	e.post("/new/formula", fields...)
	wantContains(t, page(t, e.s, "/new?from=line"), `value="Student" selected`, `value="x &gt; 1"`, `value="z" checked`)
}
