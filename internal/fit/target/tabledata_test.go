package target

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestAProgramReadsATableUnderAnyName(t *testing.T) {
	program := File{Name: "m.stan", Content: []byte("data { int N; vector[N] y; } parameters { real mu; } model { y ~ normal(mu, 1); }")}
	const table = "site\ty\na\t1.5\nb\t2\nc\t7\nMean\t3.5\n"
	for _, tc := range []struct {
		name, content string
		released      bool
		want          string
	}{
		{"d.txt", table, false, "N is 3, the number of rows"},
		{"d.dat", table, false, "N is 3, the number of rows"},
		{"d.tsv", table, true, "N is 4, the number of rows"}, // format 1 knew no rows of means
	} {
		prepared, err := (&Source{Program: program, Data: File{Name: tc.name, Content: []byte(tc.content)}, ReleasedData: tc.released}).Prepare(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if !slices.Contains(prepared.Notes, tc.want) {
			t.Errorf("%s: the notes are %q, want %q", tc.name, prepared.Notes, tc.want)
		}
	}
	_, err := (&Source{Program: program, Data: File{Name: "d.txt", Content: []byte("N <- 2\ny <- c(1, 2)\n")}}).Prepare(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var rds bytes.Buffer
	packed := gzip.NewWriter(&rds)
	fmt.Fprint(packed, "X\n\x00\x00\x00\x03\x00\x04")
	packed.Close()
	_, err = (&Source{Program: program, Data: File{Name: "d.rds", Content: rds.Bytes()}}).Prepare(t.Context())
	if err == nil || !strings.Contains(err.Error(), "an RDS file") {
		t.Errorf("the error is %v, want one that names an RDS file", err)
	}
}
