package report

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/xuri/excelize/v2"

	"github.com/mixwell/mixwell/internal/storage/exchange"
)

// Table is a table of results, rounded and ready to be written in any format.
type Table struct {
	Title   string
	Note    string   // how to read it
	Caveat  string   // what limits its numbers, such as hidden chains
	Reading []string // what it shows, in sentences
	Columns []string
	Rows    [][]Cell
}

// Cell is a name or a number, as it is to be shown.
type Cell struct {
	Text    string
	Name    string // of the variable or fit that Text labels, if it does
	Numeric bool   // Text is a number, or empty for an undefined one
	Trouble bool
}

// tableFormats gives each format's media type and writer. Its key is also its file name extension.
var tableFormats = map[string]struct {
	contentType string
	write       func(*Table, io.Writer) error
}{
	"md":   {"text/markdown; charset=utf-8", (*Table).writeMarkdown},
	"tex":  {"text/x-tex; charset=utf-8", (*Table).writeLaTeX},
	"csv":  {"text/csv; charset=utf-8", (*Table).writeCSV},
	"xlsx": {"application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", (*Table).writeExcel},
}

// TableContentType returns the media type of a format that Table.Write knows, or "".
func TableContentType(format string) string { return tableFormats[format].contentType }

// Write writes the table as "md" (Markdown), "tex" (LaTeX), "csv" or "xlsx" (Excel).
func (t *Table) Write(w io.Writer, format string) error {
	f, ok := tableFormats[format]
	if !ok {
		return fmt.Errorf("cannot write a table as %.20q: use md, tex, csv or xlsx", format)
	}
	return f.write(t, w)
}

// Numeric reports whether a column holds numbers.
func (t *Table) Numeric(column int) bool { return len(t.Rows) > 0 && t.Rows[0][column].Numeric }

// Head returns the table with at most so many rows, and a note if it has more.
func (t *Table) Head(rows int) *Table {
	head := *t
	if len(t.Rows) > rows {
		head.Note, head.Rows = fmt.Sprintf("The first %d of %d rows. %s", rows, len(t.Rows), t.Note), t.Rows[:rows]
	}
	return &head
}

// Shown is the cell's text for a page, where a number has a true minus and an undefined one a dash.
func (c Cell) Shown() string {
	if !c.Numeric {
		return c.Text
	}
	return cmp.Or(signs.Replace(c.Text), "–")
}

var signs = strings.NewReplacer("-", "−", "Inf", "∞")

// Typeset returns the cells as they are shown, with spaces as wide as digits
// after the numbers, so that a column's decimal points line up.
func (t *Table) Typeset() [][]string {
	const digitSpace, pointSpace = "\u2007", "\u2008"
	tail := func(cell Cell) int { return len(strings.TrimLeft(cell.Text, "-0123456789")) }
	longest := make([]int, len(t.Columns))
	for _, row := range t.Rows {
		for column, cell := range row {
			longest[column] = max(longest[column], tail(cell))
		}
	}
	lines := make([][]string, len(t.Rows))
	for i, row := range t.Rows {
		for column, cell := range row {
			padding := ""
			if cell.Numeric {
				padding = strings.Repeat(digitSpace, longest[column]-tail(cell))
			}
			if tail(cell) == 0 {
				padding = strings.Replace(padding, digitSpace, pointSpace, 1)
			}
			lines[i] = append(lines[i], cell.Shown()+padding)
		}
	}
	return lines
}

// lines returns the header and the rows as text, names and numbers each through their own function.
func (t *Table) lines(name, number func(string) string) [][]string {
	lines := make([][]string, len(t.Rows)+1)
	for _, column := range t.Columns {
		lines[0] = append(lines[0], name(column))
	}
	for i, row := range t.Rows {
		for _, cell := range row {
			write := name
			if cell.Numeric {
				write = number
			}
			lines[i+1] = append(lines[i+1], write(cell.Text))
		}
	}
	return lines
}

func asIs(text string) string { return text }

func (t *Table) writeCSV(w io.Writer) error {
	return csv.NewWriter(w).WriteAll(t.lines(exchange.Inert, asIs))
}

// escapeMarkdown keeps a name on its line and out of every markup.
func escapeMarkdown(text string) string {
	var b strings.Builder
	for _, char := range text {
		switch {
		case unicode.IsControl(char):
			b.WriteByte(' ')
		case char == '<':
			b.WriteString("&lt;") // some dialects have no backslash for it
		case strings.ContainsRune("\\`*_[]|~&$", char):
			b.WriteString(`\` + string(char))
		default:
			b.WriteRune(char)
		}
	}
	return b.String()
}

func (t *Table) writeMarkdown(w io.Writer) error {
	var b strings.Builder
	for i, line := range t.lines(escapeMarkdown, asIs) {
		b.WriteString("| " + strings.Join(line, " | ") + " |\n")
		if i > 0 {
			continue
		}
		for column := range line {
			b.WriteString(map[bool]string{true: "| ---: ", false: "| :--- "}[t.Numeric(column)])
		}
		b.WriteString("|\n")
	}
	if t.Caveat != "" {
		b.WriteString("\n" + escapeMarkdown(t.Caveat) + "\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// latexSigns is what plain LaTeX needs for signs that it would misread or does
// not have. Brackets and stars are braced, or \\ would take them as its own.
var latexSigns = map[rune]string{
	'\\': `\textbackslash{}`, '~': `\textasciitilde{}`, '^': `\textasciicircum{}`,
	'<': `\textless{}`, '>': `\textgreater{}`, '|': `\textbar{}`, '"': `\texttt{"}`, '`': `\textasciigrave{}`,
	'#': `\#`, '$': `\$`, '%': `\%`, '&': `\&`, '_': `\_`, '{': `\{`, '}': `\}`,
	'[': `{[}`, ']': `{]}`, '*': `{*}`, '-': `-{}`, '−': `$-$`, '≤': `$\leq$`, '≥': `$\geq$`,
}

// The Greek letters in Unicode's order. Those that look Latin have no command.
var (
	latexSmallGreek = strings.Fields(`\alpha \beta \gamma \delta \epsilon \zeta \eta \theta \iota \kappa \lambda \mu \nu \xi o \pi \rho \varsigma \sigma \tau \upsilon \phi \chi \psi \omega`)
	latexLargeGreek = strings.Fields(`A B \Gamma \Delta E Z H \Theta I K \Lambda M N \Xi O \Pi P \Sigma \Sigma T \Upsilon \Phi X \Psi \Omega`)
)

func escapeLaTeX(text string) string {
	var b strings.Builder
	for _, char := range text {
		switch sign, ok := latexSigns[char]; {
		case ok:
			b.WriteString(sign)
		case unicode.IsControl(char):
			b.WriteByte(' ')
		case char >= 'α' && char <= 'ω':
			b.WriteString("$" + latexSmallGreek[char-'α'] + "$")
		case char >= 'Α' && char <= 'Ω':
			b.WriteString(`$\mathrm{` + latexLargeGreek[char-'Α'] + "}$")
		case char >= '₀' && char <= '₉':
			fmt.Fprintf(&b, `\textsubscript{%d}`, char-'₀')
		default:
			b.WriteRune(char)
		}
	}
	return b.String()
}

func latexNumber(text string) string {
	if mantissa, exponent, ok := strings.Cut(text, "e"); ok {
		power, _ := strconv.Atoi(exponent) // it was written by strconv
		text = fmt.Sprintf(`%s \times 10^{%d}`, mantissa, power)
	}
	if text == "" {
		return ""
	}
	return "$" + strings.Replace(text, "Inf", `\infty`, 1) + "$"
}

// writeLaTeX writes a tabular environment that needs no package.
func (t *Table) writeLaTeX(w io.Writer) error {
	var b strings.Builder
	b.WriteString(`\begin{tabular}{`)
	for column := range t.Columns {
		b.WriteString(map[bool]string{true: "r", false: "l"}[t.Numeric(column)])
	}
	b.WriteString("}\n\\hline\n")
	for i, line := range t.lines(escapeLaTeX, latexNumber) {
		b.WriteString(strings.Join(line, " & ") + " \\\\\n")
		if i == 0 {
			b.WriteString("\\hline\n")
		}
	}
	b.WriteString("\\hline\n\\end{tabular}\n")
	if t.Caveat != "" {
		b.WriteString("\n" + escapeLaTeX(t.Caveat) + "\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// writeExcel writes numbers as numbers that show their rounded digits, and names as strings, which never run.
func (t *Table) writeExcel(w io.Writer) error {
	book := excelize.NewFile()
	defer book.Close()
	sheet, err := book.NewStreamWriter(book.GetSheetName(0))
	if err != nil {
		return err
	}
	if err := sheet.SetColWidth(1, 1, 28); err != nil {
		return err
	}
	styles := map[string]int{}
	for i, line := range t.lines(asIs, asIs) {
		values := make([]any, len(line))
		for column, text := range line {
			values[column] = text
			value, err := strconv.ParseFloat(text, 64)
			if i == 0 || !t.Rows[i-1][column].Numeric || err != nil || math.IsInf(value, 0) {
				continue
			}
			format := excelFormat(text)
			if _, ok := styles[format]; !ok {
				if styles[format], err = book.NewStyle(&excelize.Style{CustomNumFmt: &format}); err != nil {
					return err
				}
			}
			values[column] = excelize.Cell{StyleID: styles[format], Value: value}
		}
		if err := sheet.SetRow(fmt.Sprint("A", i+1), values); err != nil {
			return err
		}
	}
	if t.Caveat != "" {
		if err := sheet.SetRow(fmt.Sprint("A", len(t.Rows)+3), []any{t.Caveat}); err != nil {
			return err
		}
	}
	if err := sheet.Flush(); err != nil {
		return err
	}
	return book.Write(w)
}

// excelFormat returns the number format that shows a number as it is written.
func excelFormat(number string) string {
	mantissa, _, scientific := strings.Cut(number, "e")
	format := "0"
	if _, decimals, ok := strings.Cut(mantissa, "."); ok {
		format += "." + strings.Repeat("0", len(decimals))
	}
	if scientific {
		format += "E+00"
	}
	return format
}
