package plots

import (
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"flag"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/fitcore"
)

var gallery = flag.String("gallery", "", "a folder in which to save the figures of TestEveryKind, to look at")

func drawn(t testing.TB, kind, query string, fits ...*fitcore.Fit) *Figure {
	t.Helper()
	values, err := url.ParseQuery(query)
	if err != nil {
		t.Fatal(err)
	}
	options, err := ParseOptions(values)
	if err != nil {
		t.Fatal(err)
	}
	figure, err := DrawComparison(t.Context(), fits, kind, options)
	if err != nil {
		t.Fatal(err)
	}
	return figure
}

func written(t testing.TB, figure *Figure, format string) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := figure.Write(&out, format); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// labels returns the text of a figure's SVG, which must be well formed and small.
func labels(t testing.TB, figure *Figure) string {
	t.Helper()
	var document struct {
		Outer []string `xml:"text"`
		Inner []string `xml:"g>text"`
	}
	svg := written(t, figure, "svg")
	if err := xml.Unmarshal(svg, &document); err != nil {
		t.Fatal(err)
	}
	if len(svg) > 500_000 {
		t.Errorf("the SVG has %d bytes", len(svg))
	}
	return strings.Join(append(document.Outer, document.Inner...), "\n")
}

// numbers returns the rows of a figure's CSV below the header; each is as long as that.
func numbers(t testing.TB, figure *Figure) [][]string {
	t.Helper()
	rows, err := csv.NewReader(bytes.NewReader(written(t, figure, "csv"))).ReadAll()
	if err != nil || len(rows) == 0 {
		t.Fatalf("the CSV has %d rows: %v", len(rows), err)
	}
	return rows[1:]
}

func TestEveryKind(t *testing.T) {
	s := newStudio(t, 100, 40)
	if *gallery != "" {
		s.draws, s.warmup = 1000, 300
	}
	usual := []*fitcore.Fit{s.regression("narrow", 120, 200, s.noisy(1.2), s.noisy(1)), s.regression("wide", 120, 10, s.noisy(1.2), s.noisy(2))}
	for _, tc := range []struct {
		name, query, needs string
		fits               []*fitcore.Fit
	}{
		{"12", "variables=mu,tau,beta[1:10]", "", usual},
		{"1", "variables=tau&warmup=1", "variables", usual},
		{"200", "variables=beta&greek=1", "variables", usual},
		{"grey", "variables=mu,tau,beta[1]&theme=grey&hide=2&transform=log:tau&brush=5:9::mu&color=beta[2]", "hide", usual},
		{"groups", "group=g&x=x&theme=dark", "group", usual},
		{"counts", "", "group", []*fitcore.Fit{s.regression("counts", 150, 1, s.tally, s.tally)}},
		{"yes-no", "", "group", []*fitcore.Fit{s.regression("yes-no", 150, 1, s.coin, s.coin)}},
		{"odd", "", "hide", []*fitcore.Fit{s.odd()}},
		{"short", "", "hide", []*fitcore.Fit{newStudio(t, 3, 0).odd()}},
		{"single", "", "hide", []*fitcore.Fit{newStudio(t, 1, 0).odd()}},
	} {
		for _, kind := range Kinds() {
			fits := tc.fits
			if kind.Group != Comparison {
				fits = fits[:1]
			} else if len(fits) == 1 {
				continue
			}
			if (tc.needs != "" && !kind.Reads(tc.needs)) || !kind.Applies(t.Context(), fits[0]) {
				continue
			}
			t.Run(kind.Name+"/"+tc.name, func(t *testing.T) {
				figure := drawn(t, kind.Name, tc.query, fits...)
				if text := labels(t, figure); !strings.Contains(text, figure.Title) || strings.Contains(text, "%!") {
					t.Errorf("the title is missing, or a label is garbled, in:\n%s", text)
				}
				if rows := numbers(t, figure); tc.needs == "" && (len(rows) == 0 || len(figure.Alt) < len(kind.Title)+15 || kind.Help == "") {
					t.Errorf("%d rows of numbers, text alternative %q, help %q", len(rows), figure.Alt, kind.Help)
				}
				for _, format := range []string{"svg", "png", "pdf"} {
					if *gallery == "" {
						break
					}
					if err := os.WriteFile(filepath.Join(*gallery, tc.name+"-"+kind.Name+"."+format), written(t, figure, format), 0o644); err != nil {
						t.Fatal(err)
					}
				}
			})
		}
	}
}
