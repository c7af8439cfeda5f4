package workspace

import (
	"bytes"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/fit/contents"
)

func noError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func errorMentions(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("the error is %v, want one that mentions %q", err, part)
		}
	}
}

func workspaceAt(t testing.TB, folder, url string) *Workspace {
	t.Helper()
	ws, err := Open(t.Context(), Options{Workspace: folder, Database: url})
	noError(t, err)
	t.Cleanup(func() { noError(t, ws.Close()) })
	return ws
}

func emptyWorkspace(t testing.TB) *Workspace { return workspaceAt(t, t.TempDir(), "") }

// briefRequest asks for two short chains of a program.
func briefRequest(name, program string) fitcore.Request {
	settings := fitcore.DefaultSettings()
	settings.Chains, settings.Warmup, settings.Draws, settings.Seed = 2, 100, 50, 7
	return fitcore.Request{Name: name, Program: fitcore.File{Name: "m.stan", Content: []byte(program)}, Settings: settings}
}

func importable(name, content string) ImportFile {
	return ImportFile{Name: name, Content: io.NewSectionReader(bytes.NewReader([]byte(content)), 0, int64(len(content)))}
}

// drawsByName returns every stored draw of a fit.
func drawsByName(t testing.TB, f *fitcore.Fit) map[string][][]float64 {
	t.Helper()
	columns := make([][][]float64, len(contents.Of(f).Stored()))
	err := contents.Of(f).ScanUncut(t.Context(), contents.Of(f).Stored(), func(i int, chains [][]float64) error {
		for _, chain := range chains {
			columns[i] = append(columns[i], slices.Clone(chain))
		}
		return nil
	})
	noError(t, err)
	all := map[string][][]float64{}
	for i, v := range contents.Of(f).Stored() {
		all[v.Name] = columns[i]
	}
	return all
}

// sameBits tells 0 from -0, and takes any NaN for any other.
func sameBits(a, b [][]float64) bool {
	return slices.EqualFunc(a, b, func(a, b []float64) bool {
		return slices.EqualFunc(a, b, func(x, y float64) bool {
			return math.Float64bits(x) == math.Float64bits(y) || math.IsNaN(x) && math.IsNaN(y)
		})
	})
}

func wantSameDraws(t testing.TB, got, want *fitcore.Fit) {
	t.Helper()
	has := drawsByName(t, got)
	if len(has) != len(contents.Of(want).Stored()) || len(has) == 0 {
		t.Errorf("%s has %d variables, want %d", got.Name, len(has), len(contents.Of(want).Stored()))
	}
	for name, chains := range drawsByName(t, want) {
		if !sameBits(has[name], chains) {
			t.Errorf("%s of %s differs from that of %s", name, got.Name, want.Name)
		}
	}
}
