package columns_test

import (
	"strings"
	"testing"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/model/columns"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stan/syntax"
)

const csv = `y,X.2,X.1,site,id,sick,scale,gap,Z1,Z3
0.5,10,1,north,3,yes,2,1,0,0
1.5,20,2,east,1,no,2,,0,0
2.5,30,3,north,1,no,2,3,0,0
`

func TestFill(t *testing.T) {
	for declarations, want := range map[string]string{
		"int N; vector[N] y; real scale;":                          `{"N":3,"scale":2,"y":[0.5,1.5,2.5]} N is 3, the number of rows`,
		"int N; int K; matrix[N, K] X;":                            `{"K":2,"N":3,"X":[[1,10],[2,20],[3,30]]}`,
		"int K; array[3] row_vector[K] y;":                         `{"K":1,"y":[[0.5],[1.5],[2.5]]}`,
		"int J; int<lower=1, upper=J> site[3];":                    `{"J":2,"site":[2,1,2]} site is 1 for "east", 2 for "north"`,
		"array[3] int<lower=0, upper=1> sick;":                     `{"sick":[1,0,0]} sick is 0 for "no", 1 for "yes"`,
		"int N; array[3] int<lower=1, upper=N> site; vector[N] y;": `{"N":3,`,
		"int J; array[3] int<lower=1, upper=J> site, id;":          `{"J":3,`,
		"int N; matrix[N, N] X;":                                   "suggest different values",
		"int M; array[3] int<lower=0, upper=M> id;":                "no column for M",
		"int N; vector[N] gap;":                                    `"gap" has no value in row 3`,
		"vector[3] site;":                                          "holds text",
		"real y;":                                                  "does not hold one value",
		"vector[3] Y;":                                             `did you mean "y"?`,
		"matrix[3, 2] Z;":                                          `"Z3" is in place 2`,
		"int N; vector[N] y; array[N] tuple(real, real) X; complex_vector[N] site;": "no column for X",
	} {
		program, err := syntax.Parse(&source.File{Text: "data {" + declarations + "}"}, nil)
		if err != nil {
			t.Fatal(err)
		}
		rows, err := table.Read("t.csv", []byte(csv))
		if err != nil {
			t.Fatal(err)
		}
		set, notes, err := columns.Fill(program.Variables(syntax.Data), rows)
		text, _ := set.MarshalJSON()
		got := string(text) + " " + strings.Join(notes, "; ")
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s\ngot  %s\nwant %s", declarations, got, want)
		}
	}
}
