package data

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var readable = map[string]string{
	``: `{}`,
	"\xef\xbb\xbf {\"N\": 3,\r\n\"a\": 1e6}\r\n":            `{"N":3,"a":1000000}`,
	`{"x": [[1, 2.5], [-3, 4e-3]], "\u0079": true}`:         `{"x":[[1,2.5],[-3,0.004]],"y":1}`,
	`{"x": [NaN, "Inf", -Infinity, "-inf", 1e999]}`:         `{"x":["NaN","Inf","-Inf","-Inf","Inf"]}`,
	`{"a": [], "b": [[], []]}`:                              `{"a":[],"b":[[],[]]}`,
	`{"t": [{"2": [1, 2], "1": 3}, {"1": 4, "2": [5, 6]}]}`: `{"t":[{"1":3,"2":[1,2]},{"1":4,"2":[5,6]}]}`,
	`{"t": {"1": [{"1": 1}, {"1": 2}], "2": 3}}`:            `{"t":{"1":[{"1":1},{"1":2}],"2":3}}`,

	"N <- 3L # rows\n\"y\" <-\nc(1.5, -Inf, TRUE); `z` = 3:1":             `{"N":3,"y":[1.5,"-Inf",1],"z":[3,2,1]}`,
	"a <- integer(0)\nb <- double(2)\nd <- c(x = 1, `y z` = 2:3)":         `{"a":[],"b":[0,0],"d":[1,2,3]}`,
	"m <- structure(c(1, 2, 3, 4, 5, 6), .Dim = c(2L, 3L))":               `{"m":[[1,3,5],[2,4,6]]}`,
	"m <- structure(1:12, dim = as.integer(c(2, 3.5, 2)))":                `{"m":[[[1,7],[3,9],[5,11]],[[2,8],[4,10],[6,12]]]}`,
	`m <- structure(1:2, dim = 1:2, dimnames = list(NULL, c("a)", "b")))`: `{"m":[[1,2]]}`,
	`f <- structure(c(2L, 1L), levels = c("a", "b"), class = "factor")`:   `{"f":[2,1]}`,
	"e <- structure(numeric(0), .Dim = c(2, 0))":                          `{"e":[[],[]]}`,
}

var refused = map[string]string{
	"x <- structure()":                    "has no values",
	`{"x": [[1, 2], [3]]}`:                `1:16: in "x": this array has length 1, but those before it have length 2`,
	`{"x": [1, [2]]}`:                     "not shaped like",
	`{"x": [[1], 2]}`:                     "not shaped like",
	`{"x": [{"1": 1}, {"1": 1, "2": 2}]}`: "not shaped like",
	`{"x": {"2": 1}}`:                     "lacks a slot",
	`{"data": {"N": 1}}`:                  "top level of the file",
	`{"x": [1, null]}`:                    "a value is missing",
	`{"x": ["NA"]}`:                       "a value is missing",
	`{"x": "north"}`:                      "not a number",
	`{"x": 1, "x": 2}`:                    `"x" is given twice`,
	`{"x": [1, 2,]}`:                      "remove the last comma",
	`{"x": [1, 2`:                         "cut short",
	`{x: 1}`:                              "double quotes",
	`{} {}`:                               "end of the file",
	`[1, 2]`:                              "one object",
	`{"x": ` + strings.Repeat("[", 100):   "nest more than",

	"y <- c(1, NA)":                       `1:11: in "y": a value is missing`,
	"y <- rnorm(10)":                      "other R code",
	"y <- 1:2000000000":                   "at most",
	"y <- structure(1:5, .Dim = c(2, 3))": "do not fit 5 values",
	"x,y\n1,2":                            "expected an assignment",
	"y <- " + strings.Repeat("c(", 100):   "nest more than",
}

func TestRead(t *testing.T) {
	for text, want := range readable {
		set, err := Read("data", []byte(text))
		got, _ := set.MarshalJSON()
		if err != nil || string(got) != want {
			t.Errorf("%s\ngot  %s, %v\nwant %s", text, got, err, want)
		}
	}
}

func TestReadExplainsBadFiles(t *testing.T) {
	for text, want := range refused {
		if _, err := Read("data", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot  %v\nwant %s", text, err, want)
		}
	}
}

func TestIntegerMeansEveryNumberFitsAnInt(t *testing.T) {
	set, err := Read("data", []byte(`{"a": [1, 2.0], "b": [1, 2.5], "c": 3e9}`))
	if err != nil || !set["a"].Integer || set["b"].Integer || set["c"].Integer {
		t.Errorf("got %+v, %v", set, err)
	}
}

// Whatever is read can be written, and reads back the same.
func FuzzRead(f *testing.F) {
	for _, cases := range []map[string]string{readable, refused} {
		for text := range cases {
			f.Add([]byte(text))
		}
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		set, err := Read("data", content)
		if err != nil {
			_ = err.Error()
			return
		}
		for _, v := range set {
			if len(v.Reals) > 1000 || slices.ContainsFunc(v.Dims, func(size int) bool { return size > 100 }) {
				return // a short range can stand for millions of numbers
			}
		}
		written, _ := set.MarshalJSON()
		again, err := Read("data", written)
		rewritten, _ := again.MarshalJSON()
		if err != nil || !bytes.Equal(written, rewritten) {
			t.Errorf("%s reads back as %s, %v", written, rewritten, err)
		}
	})
}

func BenchmarkReadJSON(b *testing.B) {
	r, content := rand.New(rand.NewPCG(1, 2)), []byte(`{"x": [0`)
	for range 1 << 19 {
		content = fmt.Append(append(content, ','), r.NormFloat64())
	}
	content = append(content, "]}"...)
	b.SetBytes(int64(len(content)))
	for b.Loop() {
		if _, err := Read("data.json", content); err != nil {
			b.Fatal(err)
		}
	}
}
