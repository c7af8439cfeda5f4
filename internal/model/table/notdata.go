package table

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mixwell/mixwell/internal/base/lazy"
)

// What a skipped row holds.
const (
	repeatedHeader = "the header again"
	units          = "units or descriptions"
	footnote       = "a footnote"
)

// notData finds the rows that are not data, by line, and words doubts about some that it keeps.
func notData(d *draft) (skipped map[int]string, doubts []string, err error) {
	s := newSurvey(d)
	s.skipFootnotes()
	if err := s.skipLabelledSummaries(); err != nil {
		return nil, nil, err
	}
	if !d.NewRows {
		if err := s.skipUnlabelledSummaries(); err != nil {
			return nil, nil, err
		}
	}
	skipped = map[int]string{}
	for row, what := range s.found {
		skipped[d.lines.at(row)] = what
	}
	return skipped, s.doubts, nil
}

func describeSkipped(skipped map[int]string) (notes []string) {
	const shown = 8
	var kinds []string
	lines := map[string][]string{}
	for _, line := range slices.Sorted(maps.Keys(skipped)) {
		what := skipped[line]
		if lines[what] == nil {
			kinds = append(kinds, what)
		}
		lines[what] = append(lines[what], strconv.Itoa(line))
	}
	for _, what := range kinds {
		rows := lines[what]
		if len(rows) > shown {
			rows = append(rows[:shown], fmt.Sprintf("%d more", len(rows)-shown))
		}
		n := len(rows) - 1
		if n > 0 {
			notes = append(notes, fmt.Sprintf("Rows %s and %s hold %s and were skipped.", strings.Join(rows[:n], ", "), rows[n], what))
		} else {
			notes = append(notes, fmt.Sprintf("Row %s holds %s and was skipped.", rows[0], what))
		}
	}
	return notes
}

// repeats reports whether a row is the header again, as where files were joined.
func (r record) repeats(header record) bool {
	last := len(header.cells) - 1
	if r.cell(last) != header.cells[last] || header.filled() < 2 {
		return false
	}
	for i, name := range header.cells {
		if strings.TrimPrefix(r.cell(i), "\ufeff") != name {
			return false
		}
	}
	return true
}

var (
	unit = lazy.Regexp(`(?i)^([(\[].*[)\]]|[-%‰°#]|\p{Sc}|units?:?|[ymd]{1,4}[-/.][ymd]{1,4}[-/.][ymd]{1,4}|(in )?(` +
		`([kcmdnµμuhg]?(m|g|l|s|mol|pa|w|j|v|hz|cal|wh)|°?[cf]|k|t|ha|h|hrs?|min|sec|d|(year|yr|month|week|day|hour|minute|second)s?|lbs?|ft|in|oz|mph|mpg|hp|` +
		`mmhg|bpm|rpm|ppm|ppb|psi|bar|iu|usd|eur|gbp|deg ?[cf]?|count|n|percent|points|score)(\^?-?[123]|[²³]|⁻[¹²³])?[ /·*]?)+)$`)
	// A footnote starts with a word for one, a mark that refers to one, or a comment sign.
	footnoteStart = lazy.Regexp(`(?i)^((data )?(sources?|notes?|nb|n\.b\.|key|legend|comments?|footnotes?|quellen?|anmerkung(en)?|hinweis|fuentes?|fonte|notas?|remarques?|bron|källa|kilde)\pZ?:|` +
		`[*†‡¹²³#]+\pZ*\pL+.*\pZ|©|(copyright|exported|generated|downloaded|printed|created|last updated)\b|\(\d+ rows?( affected)?\)$|\d+ rows? (selected|in set))`)
)

// unitRows finds, by line, the rows below the header that describe the columns.
func unitRows(body []record) map[int]string {
	const most = 2
	found := map[int]string{}
	for i := 0; i < most && i+2 < len(body); i++ {
		r, numeric := body[i], numericColumns(body[i+1:])
		var words []string
		known, labelled := true, false
		for column, cell := range r.cells {
			cell = Decode(cell)
			switch {
			case isMissing(cell) || isMissingNumber(cell):
			case !slices.Contains(numeric, column):
				labelled = labelled || !unit().MatchString(cell)
			case decoratedNumber().MatchString(cell) || isNumeric(cell) || bound().MatchString(cell):
				return found
			default:
				words, known = append(words, cell), known && unit().MatchString(cell)
			}
		}
		slices.Sort(words)
		distinct := len(slices.Compact(words))
		if distinct == 0 || !known && distinct < 3 && (labelled || distinct < 2) || labelled && distinct < min(2, len(numeric)) {
			break
		}
		found[r.line] = units
	}
	return found
}

// skipFootnotes skips the rows of prose below the data, and comments among them.
func (s *survey) skipFootnotes() {
	if len(s.columns) < 2 {
		return
	}
	for row := range s.uneven {
		first, _ := s.firstCell(row)
		if strings.HasPrefix(first, "#") && s.numbersIn(row) == 0 {
			s.skip(row, footnote)
		}
	}
	start := s.rows
	for row := s.rows - 1; row > 0 && row >= s.rows-mostNotes; row-- {
		first, column := s.firstCell(row)
		if first == "" {
			continue
		}
		filled, uneven := s.filled(row), s.uneven[row] > 0
		marked := footnoteStart().MatchString(first) && (uneven || filled < len(s.columns) || s.numbersIn(row) < len(s.measured))
		prose := strings.Contains(first, " ") && !decoratedNumber().MatchString(first) && s.numbersIn(row) == 0 && s.isRare(column, row)
		numbers, splitSentence := s.numbersIn(row), uneven && prose
		if marked && numbers > 0 && !uneven && numbers == len(s.measured) || !marked && (numbers > 0 || filled > 1 && !splitSentence) {
			break
		}
		above, _ := s.firstCell(row - 1)
		apart := s.lines.at(row) > s.lines.at(row-1)+1 || parseLabel(above).strong
		if marked || prose && (uneven || apart || s.isMeasured(column) || s.isLong(column, row)) {
			start = row
		}
	}
	for row := start; row < s.rows; row++ {
		if s.filled(row) > 0 {
			s.skip(row, footnote)
		}
	}
}
