package report

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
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
		if got := rounded(tc.value, tc.mcse).Text; got != tc.want {
			t.Errorf("%g with an error of %g is %q, want %q", tc.value, tc.mcse, got, tc.want)
		}
	}
}

func TestLongTailCostsTheOtherQuantilesNoDigits(t *testing.T) {
	// A lognormal with a log-scale sd of 2, from 4,000 independent draws.
	r := row{Q2_5: 0.01984, Q25: 0.2595, Median: 1.004, Q75: 3.853, Q97_5: 50.4, ESSBulk: 4000, ESSTail: 4000}
	for key, want := range map[string]string{"q2.5": "0.020", "median": "1.00", "q97.5": "50"} {
		named, err := StatisticsNamed(key)
		must(t, err)
		if got := rounded(float64(named[0].Of(r)), float64(named[0].mcse(r))).Text; got != want {
			t.Errorf("%s is %s, want %s", key, got, want)
		}
	}
}

func oddTable(t *testing.T, format string) string {
	t.Helper()
	table := Table{Columns: []string{"Variable", "2.5%"}}
	for i, value := range []Cell{fixed(-1.5, 2), rounded(1.2e-12, 1e-13), fixed(math.NaN(), 1), fixed(math.Inf(-1), 1), fixed(3, 0)} {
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
	page := rendered(t, oddTable(t, "md"))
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
