package plots

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/fitcore"
)

func TestEffectsShowWhatWasSimulated(t *testing.T) {
	s := newStudio(t, 0, 0)
	var table strings.Builder
	table.WriteString("y,x,arm,site\n")
	for i := range 120 {
		x, treated, site := float64(i%10), float64(i/10%2), i/20
		fmt.Fprintf(&table, "%g,%g,%s,<s%d>\n", 3+2*x*treated+float64(site)-2.5+0.3*s.rng.NormFloat64(), x, []string{"control", "drug"}[int(treated)], site)
	}
	settings := fitcore.DefaultSettings()
	settings.Seed, settings.Chains = 1, 2
	fit, err := fitcore.Sample(t.Context(), fitcore.Request{
		Data: fitcore.File{Name: "t.csv", Content: []byte(table.String())}, Formula: &fitcore.Formula{Text: "y ~ x * arm + (1 | site)"}, Settings: settings,
	})
	if err != nil {
		t.Fatal(err)
	}
	for i, tc := range []struct {
		kind, query, row string
		column           int
		want, tolerance  float64
	}{
		{"effects", "x=x&group=arm", "x 9 arm = drug", 3, 21, 0.3},
		{"effects", "group=x", "arm drug x = 8", 3, 19, 0.3},
		{"group-effects", "", "r_site[<s5>,(Intercept)]", 3, 2.5, 0.3},
		// The column has the standard deviation 3.04, and y 6.32.
		{"standardized-intervals", "", "x:armdrug", 3, 2 * 3.04 / 6.32, 0.03},
	} {
		figure, found := drawn(t, tc.kind, tc.query, fit), math.NaN()
		labels(t, figure)
		for _, row := range numbers(t, figure) {
			if strings.HasPrefix(strings.Join(row, " "), tc.row+" ") {
				found, _ = strconv.ParseFloat(row[tc.column], 64)
			}
		}
		if !(math.Abs(found-tc.want) < tc.tolerance) {
			t.Errorf("%s: %s is %v, want %v", tc.kind, tc.row, found, tc.want)
		}
		if *gallery != "" {
			if err := os.WriteFile(filepath.Join(*gallery, fmt.Sprint("formula-", i, ".png")), written(t, figure, "png"), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestObservationsAreNamedByTheirRowsInTheFile(t *testing.T) {
	settings := fitcore.DefaultSettings()
	settings.Chains, settings.Warmup, settings.Draws, settings.Seed = 2, 100, 200, 1
	table := "y,x\nNA,1\n1,NA\n1,1\n2.1,2\n2.9,3\n4,4\n5.1,5\n5.9,6\n7,7\n-40,30\n"
	fit, err := newStudio(t, 0, 0).ws.Fit(t.Context(), fitcore.Request{
		Data: fitcore.File{Name: "d.csv", Content: []byte(table)}, Formula: &fitcore.Formula{Text: "y ~ x"}, Settings: settings,
	}, nil)
	if err != nil {
		t.Fatal(err)
	}
	figure := drawn(t, "pareto-k", "", fit)
	if rows := numbers(t, figure); rows[0][0] != "4" || rows[7][0] != "11" || !strings.Contains(figure.Alt, "observations 11") {
		t.Errorf("the rows are %v, and the text %q", rows, figure.Alt)
	}
}
