package present

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
)

var oddNames = []string{"<script>", "=1+1", "a_b%", "β₁", "[x|y]*"}

func TestRounded(t *testing.T) {
	for _, tc := range []struct {
		value, mcse float64
		want        string
	}{
		{3.14159, 0.02, "3.14"}, {3.14159, 0.5, "3.1"}, {2, 0.004, "2.000"}, {12345.6, 30, "12350"}, {-0.0004, 0.02, "0.00"},
		{1e9 + 0.123, 0.016, "1000000000.12"}, {1.234e-12, 2e-14, "1.23e-12"}, {4.56e30, 1e29, "4.6e+30"}, {1e-20, 1e-12, "0"},
		{1.0 / 3, math.NaN(), "0.333333"}, {7, 0, "7"}, {math.NaN(), 1, ""}, {math.Inf(1), 1, "Inf"},
	} {
		if got := Rounded(tc.value, tc.mcse).Text; got != tc.want {
			t.Errorf("%g with an error of %g is %q, want %q", tc.value, tc.mcse, got, tc.want)
		}
	}
}

func TestLongTailCostsTheOtherQuantilesNoDigits(t *testing.T) {
	// A lognormal with a log-scale sd of 2, from 4,000 independent draws.
	r := row{Q2_5: 0.01984, Q25: 0.2595, Median: 1.004, Q75: 3.853, Q97_5: 50.4, ESSBulk: 4000, ESSTail: 4000}
	for key, want := range map[string]string{"q2.5": "0.020", "median": "1.00", "q97.5": "50"} {
		named, err := StatisticsNamed(key)
		if err != nil {
			t.Fatal(err)
		}
		if got := Rounded(float64(named[0].Of(r)), float64(named[0].mcse(r))).Text; got != want {
			t.Errorf("%s is %s, want %s", key, got, want)
		}
	}
}

func oddTable(t *testing.T, format string) string {
	t.Helper()
	table := Result{Table: Labelled("", "Variable", "2.5%")}
	for i, value := range []Cell{Fixed(-1.5, 2), Rounded(1.2e-12, 1e-13), Fixed(math.NaN(), 1), Fixed(math.Inf(-1), 1), Int(3)} {
		table.Rows = append(table.Rows, []Cell{{Text: oddNames[i]}, value})
	}
	var out strings.Builder
	if err := table.Write(&out, format); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestNamesStayTextInCSVAndLaTeX(t *testing.T) {
	for format, want := range map[string]string{
		"csv": "Variable,2.5%\n<script>,-1.50\n'=1+1,1.2e-12\na_b%,\nβ₁,-Inf\n[x|y]*,3\n",
		"tex": `\begin{tabular}{lr}
\hline
Variable & 2.5\% \\
\hline
\textless{}script\textgreater{} & $-1.50$ \\
=1+1 & $1.2 \times 10^{-12}$ \\
a\_b\% &  \\
$\beta$\textsubscript{1} & $-\infty$ \\
{[}x\textbar{}y{]}{*} & $3$ \\
\hline
\end{tabular}
`,
	} {
		if got := oddTable(t, format); got != want {
			t.Errorf("%s:\n%s\nwant:\n%s", format, got, want)
		}
	}
}

func TestMarkdownTableRendersItsNames(t *testing.T) {
	var html strings.Builder
	if err := goldmark.New(goldmark.WithExtensions(extension.Table)).Convert([]byte(oddTable(t, "md")), &html); err != nil {
		t.Fatal(err)
	}
	page := html.String()
	for _, name := range oddNames {
		if cell := ">" + strings.NewReplacer("<", "&lt;", ">", "&gt;").Replace(name) + "</td>"; !strings.Contains(page, cell) {
			t.Errorf("no cell %q in %s", name, page)
		}
	}
}

func TestExcelHasTextAndNumbersButNoFormulas(t *testing.T) {
	book, err := excelize.OpenReader(bytes.NewReader([]byte(oddTable(t, "xlsx"))))
	if err != nil {
		t.Fatal(err)
	}
	defer book.Close()
	sheet := book.GetSheetName(0)
	for i, name := range oddNames {
		cell := fmt.Sprint("A", i+2)
		text, _ := book.GetCellValue(sheet, cell)
		if formula, _ := book.GetCellFormula(sheet, cell); text != name || formula != "" {
			t.Errorf("%s holds %q and the formula %q", cell, text, formula)
		}
	}
	shown, _ := book.GetCellValue(sheet, "B2")
	if stored, _ := book.GetCellValue(sheet, "B2", excelize.Options{RawCellValue: true}); shown != "-1.50" || stored != "-1.5" {
		t.Errorf("B2 shows %q and holds %q", shown, stored)
	}
}

func TestNumbersShowTheirScale(t *testing.T) {
	for _, tc := range []struct {
		value, spread float64
		want          string
	}{
		{-3.7153, 1.98, "−3.72"},
		{0.013335, 0.018, "0.013"},
		{-0.001, 1, "0.00"},
		{12345.678, 250, "12346"},
		{1e9 + 0.25, 1, "1000000000.25"},
		{1.23456e-10, 2e-12, "1.235e−10"},
		{3e30, 2e30, "3.0e+30"},
		{0.1, 0, "0.1"},
		{math.Inf(-1), math.NaN(), "−∞"},
		{math.NaN(), 1, "–"},
	} {
		if got := AtScale(tc.value, tc.spread).Shown(); got != tc.want {
			t.Errorf("AtScale(%g, %g) = %q, want %q", tc.value, tc.spread, got, tc.want)
		}
	}
}

func TestOneTableInEveryMedium(t *testing.T) {
	r := Result{Table: NewTable("Shares", "name", "Name", "share", "Share", "", "Range", "ess", "", "fine", "Fine"), Headline: "Two rows.", Warnings: []string{"Rough; --refit mends it."}}
	r.Add(Name("=a"), Percent(0.12345), Interval(-1.0, 3.0), ess(7727.9), YesNo(true))
	r.Add(Name("β\x1b"), Rounded(-20.26, 0.3), Interval(math.NaN(), 1), Fixed(math.NaN(), 0), YesNo(false))
	for medium, tc := range map[string]struct {
		write func(io.Writer) error
		want  string
	}{
		"terminal": {r.WriteText, "name   share   ess  fine\n=a     12.3%  7727  yes\nβ�    -20.3      -  no\n\nTwo rows.\n"},
		"script":   {r.WriteExact, "name,share,ess,fine\n'=a,0.12345,7727.9,true\nβ\x1b,-20.26,NaN,false\n"},
		"paper": {
			func(w io.Writer) error { return r.Write(w, "md") },
			"| Name | Share | Range | Fine |\n| :--- | ---: | ---: | :--- |\n| =a | 12.3% | -1.00 to 3.00 | yes |\n| β  | -20.3 |  | no |\n\nRough.\n",
		},
	} {
		var got strings.Builder
		if err := tc.write(&got); err != nil || got.String() != tc.want {
			t.Errorf("%s: %v\n%s\nwant:\n%s", medium, err, &got, tc.want)
		}
	}
}

func TestIntervalsAreTypesetWithATrueMinus(t *testing.T) {
	r := Result{Table: Labelled("", "Term", "Interval")}
	r.Add(Text("a-b"), Interval(-1.5, 2.5))
	for format, want := range map[string]string{"tex": `a-{}b & $-$1.50 to 2.50`, "html": ">−1.50 to 2.50<", "md": "| -1.50 to 2.50 |"} {
		var out strings.Builder
		if err := r.Write(&out, format); err != nil || !strings.Contains(out.String(), want) {
			t.Errorf("%s lacks %q: %v\n%s", format, want, err, &out)
		}
	}
}
