package table

import (
	"archive/zip"
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

// column reads the cells, which have a bar between them, as a column of a file with the given separator.
func column(cells, separator string, kind Kind) (*Column, error) {
	text := "x" + separator + "g\n"
	for cell := range strings.SplitSeq(cells, "|") {
		text += `"` + cell + `"` + separator + "a\n"
	}
	t, err := Read("t", []byte(text))
	if err == nil {
		t, err = t.With(Choices{Types: map[string]Kind{"x": kind}})
	}
	if err != nil {
		return nil, err
	}
	return t.Columns[0], nil
}

// values is the column's cells, or what stops it from being used.
func values(c *Column, err error) string {
	if err != nil {
		return err.Error()
	}
	if c.Problem != "" {
		return c.Problem
	}
	cells := make([]string, c.Len())
	for row := range cells {
		cells[row] = c.Cell(row)
	}
	return strings.Join(cells, "|")
}

func TestLabelsKeepTheirSpellingAndAmountsAreNamedAsInR(t *testing.T) {
	for cells, want := range map[string]string{
		"1.1|1.10|1.2":                        "1.1|1.10|1.2",
		"1.8|1.9|1.10":                        "1.8|1.9|1.10",
		"0.1|1.1|1.10":                        "0.1|1.1|1.10",
		"007|7|12":                            "007|7|12",
		"9007199254740993|9007199254740992|5": "9007199254740993|9007199254740992|5",
		"12E3|12000|5":                        "12E3|12000|5",
		"0.50|1.00|1.10":                      "0.5|1|1.1",
		"0.50|1.20|2":                         "0.5|1.2|2",
		"1|1.0|2.50":                          "1|1|2.5",
	} {
		if got := values(must(column(cells, ",", "")).AsText(), nil); got != want {
			t.Errorf("%s as categories is %s, want %s", cells, got, want)
		}
		if got := values(column(cells, ",", Text)); got != cells {
			t.Errorf("%s as text is %s", cells, got)
		}
	}
}

func TestEveryCellIsGivenBackAsItCame(t *testing.T) {
	pool := strings.Split("00123|1.10|1.1|+5|1e3|1.5E-05|.5|5.|-0|-0.0|100|12345678901234567890|0.000|NA||.|Inf|1.2e+03|2024-01-31|T|a", "|")
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var cells []string
		for range 1 + random.IntN(4) {
			cells = append(cells, pool[random.IntN(len(pool))])
		}
		c, err := column(strings.Join(cells, "|"), ",", "")
		if err != nil {
			continue // such as a last row that is the sum of the others
		}
		for row := range c.Len() {
			if want := cells[c.Line(row)-2]; c.Spelling(row) != want {
				t.Fatalf("%q of %q comes back as %q", want, cells, c.Spelling(row))
			}
		}
	}
}

func TestNewRowsAreReadAsTheFittedOnes(t *testing.T) {
	for _, tc := range []struct{ fitted, fresh, want string }{
		{"007|012|A1", "007|7", "007|7"},
		{"007|012|7", "7|007", "7|007"},
		{"1|2|3", "3.0|4", "3|4"},
		{"1.1|1.10|1.2", "1.10|1.1", "1.10|1.1"},
		{"13/01/2024|14/01/2024", "02/03/2024|2024-05-06", "2024-03-02|2024-05-06"},
		{"01/13/2024|01/14/2024", "02/03/2024|02/04/2024", "2024-02-03|2024-02-04"},
		{"T|F|other", "T|F", "T|F"},
	} {
		got := must(must(column(tc.fresh, ",", "")).Like(must(column(tc.fitted, ",", ""))))
		if got.Kind == Number {
			got = got.AsText()
		}
		if values(got, nil) != tc.want {
			t.Errorf("after %s, %s is %s, want %s", tc.fitted, tc.fresh, values(got, nil), tc.want)
		}
	}
}

func TestNumbersAndDatesAreReadRightlyOrQuestioned(t *testing.T) {
	const ambiguous = "could be a decimal mark or a thousands separator"
	for _, tc := range []struct {
		cells, separator string
		kind             Kind
		want             string
	}{
		{"1.200|950|1.075", ";", "", ambiguous},
		{"1.200|950|1.075", "\t", "", ambiguous},
		{"1.200|950|1.075", ";", DecimalComma, "1200|950|1075"},
		{"1.200|950|1.075", ";", DecimalPoint, "1.2|950|1.075"},
		{"1,200|950", ",", Number, ambiguous},
		{"1,200|950", ";", "", ambiguous},
		{"1,200|950.5", ",", Number, "1200|950.5"},
		{"1,200,000|950|1,200", ",", "", "1200000|950|1200"},
		{"1.200,5|950|1.200", ";", "", "1200.5|950|1200"},
		{"1 200|950|12'500", ";", "", "1200|950|12500"},
		{"1,20,000|950", ",", "", "120000|950"},
		{"$1,200.50|($30.00)", ",", Number, "1200.5|-30"},
		{"<0.5|<0.5|<0.5|0.7|1.2", ",", "", "is a bound"},
		{"≥100|80|≥100", ",", Number, "is a bound"},
		{"<18|18-65|>65", ",", "", "<18|18-65|>65"},
		{"2024-01-31|2024-02-01T14:30:00Z|2024-02-01 02:00+02:00", ",", "", "2024-01-31|2024-02-01 14:30:00|2024-02-01"},
		{"01/02/2024|13/02/2024", ",", "", "2024-02-01|2024-02-13"},
		{"01/02/2024|1/13/2024 3:05 PM", ",", "", "2024-01-02|2024-01-13 15:05:00"},
		{"01/02/2024|03/02/2024", ",", "", "could be 2024-02-01 or 2024-01-02"},
		{"01/02/2024|03/02/2024", ",", MonthFirst, "2024-01-02|2024-03-02"},
		{"13/02/2024|02/13/2024", ",", "", "write them in one order"},
		{"5 Jan 2024|March 3rd, 2024|07-Feb-24|1. März 2024|05JAN2024|Jan 2024", ";", "", "2024-01-05|2024-03-03|2024-02-07|2024-03-01|2024-01-05|2024-01-01"},
		{"2024-01-31|2024-02-30|2024-03-01", ",", "", `row 3 of column x holds "2024-02-30", which is not a date`},
		{"20240131|20240201", ",", Date, "2024-01-31|2024-02-01"},
		{"2024.031|2024.366", ",", "%Y.%j", "2024-01-31|2024-12-31"},
		{"2010-11|2011-12", ",", "", "2010-11|2011-12"},
		{"1.2.10|1.3.11", ",", "", "1.2.10|1.3.11"},
	} {
		got := values(column(tc.cells, tc.separator, tc.kind))
		if got != tc.want && (strings.Contains(tc.want, "|") || !strings.Contains(got, tc.want)) {
			t.Errorf("%s with %q as %q\ngot  %s\nwant %s", tc.cells, tc.separator, tc.kind, got, tc.want)
		}
	}
}

func TestRowsThatAreNotDataAreSkipped(t *testing.T) {
	const (
		header = "site,x,y\n"
		north  = "a,1.5,12\nb,2.25,7\nc,4.0,31\n"
		south  = "d,3.5,18\ne,6.75,25\nf,9.0,3\n"
		data   = header + north + south
	)
	want := describe(must(Read("t", []byte(data))))
	for name, text := range map[string]string{
		"total above a footnote": data + "Total,27,96\nSource: the 2020 census,,\n",
		"short footnotes":        data + "\nSUMME:,27,96\n\n* provisional figures\nAll rights are reserved\n",
		"mean and SD":            data + "Mean,4.5,16\nSD,2.85,10.77\n",
		"many statistics":        data + "n,6,6\nMin,1.5,3\nMax,9,31\nMedian,3.75,15\nAverage,4.50,16.0\n",
		"unlabelled sums":        data + ",27,96\n",
		"unlabelled means":       data + "\n,4.5,16\n",
		"unknown label":          data + "Jumla,27,96\n",
		"total first":            header + "Total,27,96\n" + north + south,
		"subtotals":              header + north + "North total,7.75,50\n" + south + "South total,19.25,46\nGrand total,27,96\n",
		"unlabelled subtotals":   header + north + ",7.75,50\n" + south + ",19.25,46\n",
		"stale total":            data + "Total,26,95\n",
		"units":                  header + ",kg,cm\n" + north + south,
		"joined files":           header + north + header + south,
	} {
		got, err := Read("t", []byte(text))
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if describe(got) != want || len(got.Notes) == 0 {
			t.Errorf("%s: read %s with the notes %q", name, describe(got), got.Notes)
		}
	}
	for name, text := range map[string]string{
		"a firm called Total": header + north + "Total,5.5,14\n" + south,
		"a dog called Max":    header + north + "Max,5.5,14\n" + south,
		"South Dakota":        data + "SD,5.5,14\n",
		"a gap":               data + ",5.5,14\n",
	} {
		got, err := Read("t", []byte(text))
		if err != nil || got.Rows != 7 {
			t.Errorf("%s lost a row of data: %v", name, err)
		}
	}
}

func TestRandomRowsAreNeverTakenForSummaries(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 3000 {
		text, rows, scale := "g,x,y\n", 4+random.IntN(30), 1+random.IntN(20)
		for range rows {
			text += fmt.Sprintf("%c,%d,%.1f\n", 'a'+random.IntN(3), int(random.ExpFloat64()*float64(scale)), random.NormFloat64())
		}
		got, err := Read("t", []byte(text))
		if err != nil || got.Rows != rows {
			t.Fatalf("a row was lost (%v) of\n%s", err, text)
		}
	}
}

func TestWorkbookKeepsCodesAndTimes(t *testing.T) {
	book := excelize.NewFile()
	noon := time.Date(2024, 1, 31, 12, 0, 0, 0, time.UTC)
	for i, row := range [][]any{{"clinic", "plot", "dose", "id", "at"}, {"007", "1.1", "1.20", "9007199254740993", noon}, {"012", "1.10", "2.5", "9007199254740992", noon}} {
		if err := book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row); err != nil {
			t.Fatal(err)
		}
	}
	want := "clinic text 007 012|plot text 1.1 1.10|dose number 1.2 2.5|id text 9007199254740993 9007199254740992|at date 2024-01-31 12:00:00 2024-01-31 12:00:00"
	if got := describe(must(Read("t", must(book.WriteToBuffer()).Bytes()))); got != want {
		t.Errorf("read %s\nwant %s", got, want)
	}
}

// PyArrow wrote the file, with made-up values.
func TestParquetTypes(t *testing.T) {
	got := must(Read("t", must(os.ReadFile("testdata/types.parquet"))))
	for name, want := range map[string]string{
		"uuid":     "00000000-0000-0000-0000-000000000001|00000000-0000-0000-0000-000000000002",
		"half":     "1.5|-0.25",
		"country":  "NA|DE",
		"code":     "007|7",
		"time":     "2024-01-31 12:00:00|NA",
		"day":      "1969-12-31|2024-02-29",
		"duration": "90|86400",
	} {
		if cells := values(got.Column(name), nil); cells != want {
			t.Errorf("%s is %s, want %s", name, cells, want)
		}
	}
	if got.Column("country").Missing(0) {
		t.Error("Namibia is missing")
	}
	if ids := values(got.Column("id").AsText(), nil); ids != "9007199254740993|9007199254740992" {
		t.Errorf("the ids are %s", ids)
	}
	if grade := got.Column("grade"); !grade.Ordered || !slices.Equal(grade.Levels, []string{"low", "mid", "high"}) {
		t.Errorf("the grades are %q", grade.Levels)
	}
	if got.Column("list") != nil || len(got.Notes) != 1 {
		t.Errorf("a column of lists gave the notes %q", got.Notes)
	}
}

func zipped(namesAndContents ...string) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for member := range slices.Chunk(namesAndContents, 2) {
		must(must(w.Create(member[0])).Write([]byte(member[1])))
	}
	return must(&out, w.Close()).String()
}

func TestWindows1252(t *testing.T) {
	if got := describe(must(Read("t", []byte("Gr\xf6\xdfe;Ort\n1;Z\xfcrich \x80\n")))); got != "Größe number 1|Ort text Zürich €" {
		t.Errorf("read %s", got)
	}
}

func TestOtherFormatsAreNamed(t *testing.T) {
	for want, content := range map[string]string{
		"NetCDF or HDF5":  "\x89HDF\r\n\x1a\n\x00",
		"a NetCDF file":   "CDF\x01\x00\x00",
		"Stata":           "<stata_dta><header><release>118",
		"SPSS":            "$FL2@(#) SPSS DATA FILE",
		"a SAS file":      strings.Repeat("\x00", 12) + "\xc2\xea\x81\x60",
		"SAS transport":   "HEADER RECORD*******LIBRARY HEADER RECORD",
		"an RDS file":     gzipped(t, []byte("X\n\x00\x00\x00\x03\x00\x04\x04\x01")),
		"an RData file":   gzipped(t, []byte("RDX3\nX\n\x00\x00\x00\x03")),
		"JSON":            `{"N": 3}`,
		`"a.csv", "b.csv`: zipped("a.csv", clean, "b.csv", clean),
	} {
		if _, err := Read("t", []byte(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error is %v, want %q", err, want)
		}
	}
}
