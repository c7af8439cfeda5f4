package lower_test

import (
	"encoding/json"
	"os"
	"regexp"
	"testing"

	"github.com/mixwell/mixwell/internal/engine/graph"
)

func TestMatchesCmdStan(t *testing.T) {
	const tolerance = 1e-11 // the same formulas, so only rounding differs
	punctuation := regexp.MustCompile(`[^\pL\pN_]+`)
	for _, name := range []string{"constraints", "language"} {
		var want struct {
			At, Draw []float64
			With     []float64 `json:"with_jacobian"`
			Without  []float64 `json:"without_jacobian"`
			Columns  []string
		}
		if err := json.Unmarshal([]byte(readFile(t, name+".json")), &want); err != nil {
			t.Fatal(err)
		}
		for _, without := range []graph.Passes{0, graph.AllPasses} {
			m := bind(t, readFile(t, name+".stan"), "", without)
			if m.Dim() != len(want.At) {
				t.Fatalf("%s: %d coordinates, want %d", name, m.Dim(), len(want.At))
			}
			for jacobian, want1 := range map[bool][]float64{true: want.With, false: want.Without} {
				got := evaluate(t, m.NewDensity(t.Context(), jacobian), want.At)
				if !agree(got, want1, tolerance) {
					t.Errorf("%s, Jacobian %t:\ngot  %v\nwant %v", name, jacobian, got, want1)
				}
			}
			got := draw(t, m, want.At)
			for i, column := range m.Columns() {
				if punctuation.ReplaceAllString(column+".", ".") != punctuation.ReplaceAllString(want.Columns[i]+".", ".") {
					t.Fatalf("%s: column %d is %s, want %s", name, i, column, want.Columns[i])
				}
				if !agree([]float64{got[column]}, want.Draw[i:i+1], tolerance) {
					t.Errorf("%s: %s = %v, want %v", name, column, got[column], want.Draw[i])
				}
			}
		}
	}
}

func readFile(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}
