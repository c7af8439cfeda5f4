package table

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"
)

const (
	clean     = "y,g,ok\n1.5,b,TRUE\nNA,a,FALSE\n-20,NA,TRUE\n"
	cleanRead = "y number 1.5 NA -20|g text b a NA|ok logical TRUE FALSE TRUE"
)

func describe(t *Table) string {
	var columns []string
	for _, c := range t.Columns {
		cells := []string{c.Name, string(c.Kind)}
		for row := range t.Rows {
			cells = append(cells, c.Cell(row))
		}
		columns = append(columns, strings.Join(cells, " ")+c.Problem)
	}
	return strings.Join(columns, "|")
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func gzipped(t *testing.T, text []byte) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	must(w.Write(text))
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func workbook(t testing.TB) string {
	book := excelize.NewFile()
	if err := book.SetSheetCol("Sheet1", "A1", &[]string{"Read me", "The data are on the next sheet."}); err != nil {
		t.Fatal(err)
	}
	must(book.NewSheet("Data"))
	for i, row := range [][]any{{"Trial results"}, {}, {"y", "g", "ok"}, {1.5, "b", true}, {nil, "a", false}, {-20, nil, true}} {
		if err := book.SetSheetRow("Data", fmt.Sprint("B", i+1), &row); err != nil {
			t.Fatal(err)
		}
	}
	if err := book.SetColStyle("Data", "B", must(book.NewStyle(&excelize.Style{NumFmt: 1}))); err != nil {
		t.Fatal(err)
	}
	return must(book.WriteToBuffer()).String()
}

func TestChosenSheet(t *testing.T) {
	content := []byte(workbook(t))
	for sheet, column := range map[string]string{"": "y", "data": "y", "2": "y", "1": "Read me"} {
		if got := must(ReadWith("t", content, Choices{Sheet: sheet})); got.Names()[0] != column || len(got.Sheets) != 2 {
			t.Errorf("sheet %q has the columns %q, among %q", sheet, got.Names(), got.Sheets)
		}
	}
	for mention, content := range map[string][]byte{`"Data"`: content, "not an Excel workbook": []byte(clean)} {
		if _, err := ReadWith("t", content, Choices{Sheet: "3"}); err == nil || !strings.Contains(err.Error(), mention) {
			t.Errorf("got %v, want a word of %s", err, mention)
		}
	}
}

func TestExcelDatesAreReadAsInCSV(t *testing.T) {
	for format, want := range map[string]string{
		"yyyy-mm-dd": "2024-01-15", "m/d/yy": "2024-01-15", "dd.mm.yyyy": "2024-01-15", "d-mmm-yy": "2024-01-15", "d-mmm": "2024-01-15",
		"mmm-yy": "2024-01-15", "dddd, mmmm d, yyyy": "2024-01-15", "m/d/yy h:mm": "2024-01-15", "#,##0.00": "45306", "000-00-0000": "45306",
	} {
		book := excelize.NewFile()
		style := must(book.NewStyle(&excelize.Style{CustomNumFmt: &format}))
		if err := errors.Join(book.SetSheetCol("Sheet1", "A1", &[]any{"day", 45306}), book.SetCellStyle("Sheet1", "A2", "A2", style)); err != nil {
			t.Fatal(err)
		}
		if got := must(Read("t", must(book.WriteToBuffer()).Bytes())).Columns[0].Cell(0); got != want {
			t.Errorf("with the format %s: %s, want %s", format, got, want)
		}
	}
}

func parquetFile(t testing.TB) string {
	type row struct {
		Y  float32 `parquet:"y,optional"`
		G  string  `parquet:"g,optional,dict"`
		OK bool    `parquet:"ok"`
	}
	var out bytes.Buffer
	if err := parquet.Write(&out, []row{{1.5, "b", true}, {0, "a", false}, {-20, "", true}}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestEveryFormGivesTheCleanTable(t *testing.T) {
	for name, content := range map[string]string{
		"clean":          clean,
		"tabs":           "y\tg\tok\n1.5\tb\ttrue\n\ta\tfalse\n-20\t\tTrue",
		"decimal commas": "y;g;ok\n1,5;b;TRUE\n.;a;FALSE\n-20;;TRUE\n",
		"quoted commas":  "y,g,ok\n\"1,5\",b,TRUE\n#N/A,a,FALSE\n−20,n/a,TRUE\n",
		"spaces":         "y , g, ok\n1.5, \"b\", TRUE\n  \n,,\n?, a ,FALSE\n-2e1,,TRUE\n",
		"write.csv":      "\"\",\"y\",\"g\",\"ok\"\n\"1\",1.5,\"b\",TRUE\n\"2\",NA,\"a\",FALSE\n\"3\",-20,NA,TRUE\n",
		"write.table":    "\"y\" \"g\" \"ok\"\n\"1\" 1.5 \"b\" TRUE\n\"2\" NA \"a\" FALSE\n\"3\" -20 NA TRUE\n",
		"title":          "Results, final\n\n" + clean,
		"padded title":   "Results,,\n" + clean,
		"totals":         clean + "Total,,\n",
		"sep line":       "sep=,\n" + clean,
		"trailing comma": strings.ReplaceAll(clean, "\n", ",\n"),
		"CR":             strings.ReplaceAll(clean, "\n", "\r"),
		"BOM and CRLF":   "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":         must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"gzip":           gzipped(t, []byte(clean)),
		"zip":            zipped("README.txt", "The trial", "data/t.csv", clean, "__MACOSX/data/._t.csv", "\x00"),
		"Excel":          workbook(t),
		"Parquet":        parquetFile(t),
	} {
		t.Run(name, func(t *testing.T) {
			table, err := Read("t", []byte(content))
			if err != nil {
				t.Fatal(err)
			}
			if got := describe(table); got != cleanRead {
				t.Errorf("read %s\nwant %s", got, cleanRead)
			}
		})
	}
}

func TestColumnsAreReadOrQuestioned(t *testing.T) {
	for _, tc := range []struct{ content, want string }{
		{"x\n1,5\n2,25\n", "x number 1.5 2.25"},
		{"x\ninf\n-Inf\n1.#INF\n-nan\n", "x number Inf -Inf Inf NA"},
		{"x\nnone\nmild\n1_0\n", "x text none mild 1_0"},
		{"x,y\n1,1\n2,1\nabout 3,1\n", `row 4 holds "about 3"`},
		{",g,x\np,a,1\nq,b,two\nr,a,3\ns,b,4\n", `row 3 holds "two"`},
		{"Exported,2024\nRows,2\n\ng,x\na,1\nb,2\n", "g text a b|x number 1 2"},
		{"x\nT\nF\n", "x logical TRUE FALSE"},
		{"x\ty\n$1,200\t1\n$900\t1\n", `row 2 holds "$1,200"`},
		{"x\ty\n1,200\t1\n900\t1\n", "thousands separator"},
		{"x;y\n1,200;1\n9,000;1\n", "x number 1.2 9|"},
		{"x;y\n1.200;1,5\n900;1\n", "x number 1200 900|"},
		{"x;y\n1.25;1\n1,5;1\n", "has both"},
	} {
		if got := describe(must(Read("t", []byte(tc.content)))); !strings.Contains(got, tc.want) {
			t.Errorf("%q reads as %s, want %s", tc.content, got, tc.want)
		}
	}
}

func TestBadFilesNameTheCause(t *testing.T) {
	for want, content := range map[string]string{
		"is empty":          "\n\n",
		"no rows":           "a,b\n",
		"only numbers":      "1,2\n3,4\n",
		`two columns "a"`:   "a,a\n1,2\n",
		"row 4 has 1 cells": "a,b\n1,2\n3,4\n5\n",
		"row 3 has 3 cells": "a,b\n1,950\n2,1,200\n3,875\n",
		"row 2 has 3 cells": "id,b\n1,1,950\n2,1,200\n3,2,875\n",
		"row 2 has a stray": "a,b\n1,\"x\n2,y\n",
		"known encoding":    "a\x00,\x00b\x00\n\x001\x00",
		"longer than":       gzipped(t, bytes.Repeat([]byte("a"), maxRowSize+1)),
	} {
		if _, err := Read("t", []byte(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error is %v, want %q", err, want)
		}
	}
}

func TestChoicesChangeTypesAndReferences(t *testing.T) {
	table := must(Read("t", []byte("dose,fruit,n\n10,Date,1\n2,apple,2\n0.5,Banana,few\n")))
	table = must(table.With(Choices{Types: map[string]Kind{"dose": Text, "n": Number}, References: map[string]string{"fruit": "Date"}}))
	got := fmt.Sprint(table.Columns[0].Levels, table.Columns[1].Levels, table.Columns[2].Numbers)
	if want := "[0.5 2 10] [Date apple Banana] [1 2 NaN]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestProfileCountsEveryValue(t *testing.T) {
	table := must(Read("t", []byte("n,x,g\n1,0.5,a\n2,NA,b\n2,1e308,a\n4,-1e308,\n")))
	got := fmt.Sprint(table.Columns[0].Profile(5), table.Columns[1].Profile(3), table.Columns[2].Profile(5))
	if want := `{0 1 to 4 [1 2 0 1]} {1 -1e+308 to 1e+308 [1 1 1]} {1 "a", "b" [2 1]}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(clean))
	f.Add([]byte(workbook(f)))
	f.Add([]byte(parquetFile(f)))
	f.Add([]byte("title\n\na;b\n1,5;\"x\"\nTotal;\n"))
	f.Fuzz(func(t *testing.T, content []byte) {
		table, err := Read("t", content)
		if err != nil {
			return
		}
		for _, c := range table.Columns {
			if c.Len() != table.Rows {
				t.Errorf("column %q has %d of %d rows", c.Name, c.Len(), table.Rows)
			}
		}
	})
}

func BenchmarkRead(b *testing.B) {
	for _, shape := range [][2]int{{100_000, 20}, {400, 10_000}} {
		var text []byte
		for row := range shape[0] + 1 {
			for column := range shape[1] {
				if row == 0 {
					text = fmt.Appendf(text, "x%d,", column)
				} else {
					text = append(strconv.AppendFloat(text, rand.NormFloat64(), 'g', -1, 64), ',')
				}
			}
			text[len(text)-1] = '\n'
		}
		b.Run(fmt.Sprint(shape[0], "x", shape[1]), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				must(Read("t", text))
			}
		})
	}
}
