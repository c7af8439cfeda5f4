package present

import (
	"encoding/csv"
	"fmt"
	"html"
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
	"html": {"text/html; charset=utf-8", (*file).writeHTML},
	"csv":  {"text/csv; charset=utf-8", (*file).writeCSV},
	"xlsx": {"application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", (*file).writeExcel},
}

// ContentType returns the media type of a format that [Result.Write] knows, or "".
func ContentType(format string) string { return fileFormats[format].contentType }

// Write writes the table as "md" (Markdown), "tex" (LaTeX), "html", "csv" or "xlsx" (Excel).
func (r Result) Write(w io.Writer, format string) error {
	f, ok := fileFormats[format]
	if !ok {
		return fmt.Errorf("cannot write a table as %.20q: use md, tex, html, csv or xlsx", format)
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

// typeset gives intervals the true minus that single numbers get.
func (t *file) typeset() *file {
	out := *t
	out.Table = t.Head(t.Len())
	for _, row := range out.Rows {
		for i, cell := range row {
			if cell.kind == phrase {
				row[i].Text = strings.ReplaceAll(cell.Text, "-", "−")
			}
		}
	}
	return &out
}

// ruleBelow reports whether a line, of which the header is 0, ends the header, the body or the footer.
func (t *file) ruleBelow(line int) bool {
	return line == 0 || line == len(t.Rows) || line == len(t.Rows)-t.Footer
}

// writeHTML writes a page whose table a word processor takes as its own, so the styles are in the tags.
func (t *file) writeHTML(w io.Writer) error {
	const rule = "1px solid black"
	var b strings.Builder
	fmt.Fprintf(&b, "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"><title>%s</title></head><body>\n", html.EscapeString(t.Title))
	b.WriteString(`<table style="border-collapse: collapse; border-top: ` + rule + "\">\n")
	for i, line := range t.typeset().lines(html.EscapeString, signs.Replace) {
		b.WriteString("<tr>")
		for column, text := range line {
			tag, style := "td", "padding: 2pt 6pt; text-align: "+map[bool]string{true: "right", false: "left"}[t.layouts[column].figures]
			if i == 0 {
				tag = "th"
			}
			if t.ruleBelow(i) {
				style += "; border-bottom: " + rule
			}
			fmt.Fprintf(&b, `<%s style="%s">%s</%[1]s>`, tag, style, text)
		}
		b.WriteString("</tr>\n")
	}
	fmt.Fprintf(&b, "</table>\n<p>%s</p>\n</body></html>\n", html.EscapeString(t.remarks))
	_, err := io.WriteString(w, b.String())
	return err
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
	for i, line := range t.typeset().lines(escapeLaTeX, latexNumber) {
		b.WriteString(strings.Join(line, " & ") + " \\\\\n")
		if t.ruleBelow(i) {
			b.WriteString("\\hline\n")
		}
	}
	b.WriteString("\\end{tabular}\n")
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
				styles[format], err = book.NewStyle(&excelize.Style{CustomNumFmt: &format})
				if err != nil {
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
