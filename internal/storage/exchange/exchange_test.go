package exchange

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"pgregory.net/rapid"

	"github.com/mixwell/mixwell/internal/stats/draws"
	"github.com/mixwell/mixwell/internal/storage/entry"
)

// Whole files are tested through fitcore, which reads them into a workspace.

func TestStanNames(t *testing.T) {
	for column, want := range map[string]string{
		"lp__": "lp__", "real": "real", "a.2.3": "a[2,3]", "z.real": "z.real", "z.2.imag": "z[2].imag",
		"t:1": "t.1", "t.2:1.3": "t[2].1[3]", "t:1:2.real": "t.1.2.real", "Sepal.Length": "Sepal.Length", "x:z": "x:z", "a.": "a.",
	} {
		if got, _ := fromStanName(column); got != want {
			t.Errorf("fromStanName(%q) = %q, want %q", column, got, want)
		}
	}
	names := strings.Fields("a[1,1] a[2,1] a[1,2] a[2,2] rows[1,1] rows[1,2] rows[2,1] rows[2,2] gap[2] t[1].2[1] z.real (Intercept) x:z x_z =1")
	want := strings.Fields("a.1.1 a.2.1 a.1.2 a.2.2 rows_1_1 rows_1_2 rows_2_1 rows_2_2 gap_2 t.1:2.1 z.real Intercept x_z_13 x_z v1")
	if got := toStanNames(names); !slices.Equal(got, want) {
		t.Errorf("toStanNames = %v, want %v", got, want)
	}
}

func TestPlainNumbersAreReadExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`-?\d{1,9}(\.\d{0,12})?`).Draw(t, "text")
		want, _ := strconv.ParseFloat(text, 64)
		row := []float64{0, 0}
		if err := parseRow([]byte(text+","+text), row, []string{"a", "b"}); err != nil || math.Float64bits(row[0]) != math.Float64bits(want) || row[1] != want {
			t.Fatalf("%s is read as %v, %v", text, row, err)
		}
	})
}

// checkingSink drops the draws, having checked their width.
type checkingSink struct {
	t     testing.TB
	width int
}

func (s *checkingSink) Declare(_ context.Context, variables []draws.Variable) error {
	s.width = len(variables)
	return nil
}

func (s *checkingSink) Chain(_ int, _ bool, width int) (Appender, error) {
	return &checkingSink{s.t, width}, nil
}

func (s *checkingSink) Flush(context.Context) error { return nil }

func (s *checkingSink) Append(_ context.Context, row []float64) error {
	if len(row) != s.width {
		s.t.Errorf("a row has %d values for %d variables", len(row), s.width)
	}
	return nil
}

func fileOf(content []byte) File {
	return File{"f", io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))}
}

func TestACompressedFileCannotUnpackWithoutEnd(t *testing.T) {
	pack := func(text string) []byte {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		if _, err := io.WriteString(w, text); err != nil || w.Close() != nil {
			t.Fatal(err)
		}
		return packed.Bytes()
	}
	// Gzip members may follow one another, which makes a large file cheaply.
	content := append(pack("# method = optimize\nx\n"), bytes.Repeat(pack(strings.Repeat("#", 1<<20)+"\n"), freeExpansion>>20+1)...)
	if _, err := Read(t.Context(), []File{fileOf(content)}, &checkingSink{t: t}); err == nil || !strings.Contains(err.Error(), "256 MB") {
		t.Errorf("Read = %v, want the limit", err)
	}
}

func sampleSource(width, length int) Source {
	s := Source{Lengths: []int{length}, Rows: func(_ int, visit func([]float64) error) error {
		row := make([]float64, width)
		for draw := range length {
			for i := range row {
				row[i] = math.Round(1e7*math.Sin(float64(draw*width+i))) / 1e7
			}
			if err := visit(row); err != nil {
				return err
			}
		}
		return nil
	}}
	for i := range width {
		s.Names = append(s.Names, fmt.Sprintf("x[%d]", i+1))
	}
	return s
}

func written(t testing.TB, write func(io.Writer) error) []byte {
	var out bytes.Buffer
	if err := write(&out); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestStanCSVHasWhatCmdStanPyNeeds(t *testing.T) {
	content := written(t, func(w io.Writer) error { return WriteStanCSV(w, sampleSource(2, 3), 0) })
	for _, want := range []string{"num_warmup = 1\n", "lp__,x.1,x.2\n# Adaptation terminated\n# Step size = ", "inverse mass matrix:\n# nan\n"} {
		if !bytes.Contains(content, []byte(want)) {
			t.Errorf("no %q in\n%s", want, content)
		}
	}
	report, err := Read(t.Context(), []File{fileOf(content)}, &checkingSink{t: t})
	if err != nil || report.Warmup != 0 {
		t.Errorf("a run without warm-up comes back as %+v, %v", report, err)
	}
}

func FuzzRead(f *testing.F) {
	s := sampleSource(2, 3)
	f.Add(written(f, func(w io.Writer) error { return WriteStanCSV(w, s, 0) }))
	f.Add(written(f, func(w io.Writer) error { return WriteCSV(w, s) }))
	f.Add(written(f, func(w io.Writer) error {
		return WriteBundle(w, Manifest{Fit: json.RawMessage("{}"), Width: 2, Chains: 1}, []entry.Entry{{Kind: entry.Input, Name: "data"}},
			func(chain int, _ bool, visit func([]float64) error) error { return s.Rows(chain, visit) })
	}))
	f.Add([]byte("# method = variational\n# save_warmup = 1\nlp__,t.1:2.real\n0,1\n# Adaptation terminated\nnan,1"))
	f.Add([]byte("chain,draw,\"('posterior', 'a[0]', 'x')\",\"('')\"\n0,0,1,2\n"))
	f.Fuzz(func(t *testing.T, content []byte) {
		// Errors are expected. What must not happen is a panic or a row of the wrong width.
		if b, _ := OpenBundle(fileOf(content)); b != nil && b.Width < 100 {
			_ = b.ReadDraws(t.Context(), &checkingSink{t: t})
		}
		_, _ = ReadPlain(t.Context(), fileOf(content), &checkingSink{t: t})
		_, _ = Read(t.Context(), []File{fileOf(content)}, &checkingSink{t: t})
	})
}

func BenchmarkReadStanCSV(b *testing.B) {
	content := written(b, func(w io.Writer) error { return WriteStanCSV(w, sampleSource(2000, 1000), 0) })
	b.SetBytes(int64(len(content)))
	for b.Loop() {
		if _, err := Read(b.Context(), []File{fileOf(content)}, &checkingSink{t: b}); err != nil {
			b.Fatal(err)
		}
	}
}
