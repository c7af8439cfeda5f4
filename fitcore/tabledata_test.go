package fitcore

import (
	"slices"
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
		prepared, err := prepare(t.Context(), Request{Program: program, Data: File{Name: tc.name, Content: []byte(tc.content)}, ReleasedData: tc.released})
		noError(t, err)
		if !slices.Contains(prepared.notes, tc.want) {
			t.Errorf("%s: the notes are %q, want %q", tc.name, prepared.notes, tc.want)
		}
	}
	_, err := prepare(t.Context(), Request{Program: program, Data: File{Name: "d.txt", Content: []byte("N <- 2\ny <- c(1, 2)\n")}})
	noError(t, err)
	_, err = prepare(t.Context(), Request{Program: program, Data: File{Name: "d.rds", Content: []byte(gzipped(t, "X\n\x00\x00\x00\x03\x00\x04"))}})
	errorMentions(t, err, "an RDS file")
}
