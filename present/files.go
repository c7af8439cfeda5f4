package present

import (
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/xuri/excelize/v2"

	"github.com/mixwell/mixwell/internal/base/advice"
	"github.com/mixwell/mixwell/internal/storage/exchange"
)

// file is a result as it goes into a document or a spreadsheet.
type file struct {
	Table
	layouts []layout
	// remarks follow the table.
	remarks string
}

// fileFormats gives each format's media type and writer. Its key is also its file name extension.
var fileFormats = map[string]struct {
	contentType string
	write       func(*file, io.Writer) error
}{
	"md":   {"text/markdown; charset=utf-8", (*file).writeMarkdown},
	"tex":  {"text/x-tex; charset=utf-8", (*file).writeLaTeX},
	"csv":  {"text/csv; charset=utf-8", (*file).writeCSV},
	"xlsx": {"application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", (*file).writeExcel},
}

// ContentType returns the media type of a format that [Result.Write] knows, or "".
func ContentType(format string) string { return fileFormats[format].contentType }

// Write writes the table as "md" (Markdown), "tex" (LaTeX), "csv" or "xlsx" (Excel).
func (r Result) Write(w io.Writer, format string) error {
	f, ok := fileFormats[format]
	if !ok {
		return fmt.Errorf("cannot write a table as %.20q: use md, tex, csv or xlsx", format)
	}
	table := r.labelled()
	return f.write(&file{table, table.layouts(), advice.ForPage(strings.Join(slices.Concat(r.Warnings, r.Notes), " "))}, w)
}

// lines returns the header and the rows as text, names and numbers each through their own function.
func (t *file) lines(name, figure func(string) string) [][]string {
	lines := make([][]string, len(t.Rows)+1)
	for _, column := range t.Columns {
		lines[0] = append(lines[0], name(column.Label))
	}
	for i, row := range t.Rows {
		for _, cell := range row {
			write := name
			if cell.kind == number {
				write = figure
			}
			lines[i+1] = append(lines[i+1], write(cell.Text))
		}
	}
	return lines
}

func asIs(text string) string { return text }

func (t *file) writeCSV(w io.Writer) error {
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

func (t *file) writeMarkdown(w io.Writer) error {
	var b strings.Builder
	for i, line := range t.lines(escapeMarkdown, asIs) {
		b.WriteString("| " + strings.Join(line, " | ") + " |\n")
		if i > 0 {
			continue
		}
		for column := range line {
			b.WriteString(map[bool]string{true: "| ---: ", false: "| :--- "}[t.layouts[column].figures])
		}
		b.WriteString("|\n")
	}
	if t.remarks != "" {
		b.WriteString("\n" + escapeMarkdown(t.remarks) + "\n")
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
	return "$" + strings.NewReplacer("Inf", `\infty`, "%", `\%`).Replace(text) + "$"
}

// writeLaTeX writes a tabular environment that needs no package.
func (t *file) writeLaTeX(w io.Writer) error {
	var b strings.Builder
	b.WriteString(`\begin{tabular}{`)
	for column := range t.Columns {
		b.WriteString(map[bool]string{true: "r", false: "l"}[t.layouts[column].figures])
	}
	b.WriteString("}\n\\hline\n")
	for i, line := range t.lines(escapeLaTeX, latexNumber) {
		b.WriteString(strings.Join(line, " & ") + " \\\\\n")
		if i == 0 {
			b.WriteString("\\hline\n")
		}
	}
	b.WriteString("\\hline\n\\end{tabular}\n")
	if t.remarks != "" {
		b.WriteString("\n" + escapeLaTeX(t.remarks) + "\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// writeExcel writes numbers as numbers that show their rounded digits, and names as strings, which never run.
func (t *file) writeExcel(w io.Writer) error {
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
			if i == 0 || t.Rows[i-1][column].kind != number || err != nil || math.IsInf(value, 0) {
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
	if t.remarks != "" {
		if err := sheet.SetRow(fmt.Sprint("A", len(t.Rows)+3), []any{t.remarks}); err != nil {
			return err
		}
	}
	if err := sheet.Flush(); err != nil {
		return err
	}
	return book.Write(w)
}

// excelFormat returns the number format that shows a number as it is written.
func excelFormat(text string) string {
	mantissa, _, scientific := strings.Cut(text, "e")
	format := "0"
	if _, decimals, ok := strings.Cut(mantissa, "."); ok {
		format += "." + strings.Repeat("0", len(decimals))
	}
	if scientific {
		format += "E+00"
	}
	return format
}
