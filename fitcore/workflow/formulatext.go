package workflow

import (
	"regexp"
	"slices"
	"strings"
)

// formulaText edits a formula as its author would, and leaves the rest as it was typed.
type formulaText string

// terms returns what stands between the + signs to the right of the ~ at a position, and where that side ends.
func (t formulaText) terms(tilde int) (terms []string, end int) {
	depth, quote, start := 0, byte(0), tilde+1
	for end = start; end < len(t); end++ {
		c := t[end]
		if quote == 0 && depth == 0 && strings.IndexByte(";,)", c) >= 0 {
			break
		}
		switch {
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '`' || c == '"' || c == '\'':
			quote = c
		case c == '(':
			depth++
		case c == ')':
			depth--
		case c == '+' && depth == 0:
			terms, start = append(terms, strings.TrimSpace(string(t[start:end]))), end+1
		}
	}
	return append(terms, strings.TrimSpace(string(t[start:end]))), end
}

func (t formulaText) edit(tilde int, change func(terms []string) []string) formulaText {
	terms, end := t.terms(tilde)
	return t[:tilde] + "~ " + formulaText(strings.Join(change(terms), " + ")) + t[end:]
}

func (t formulaText) tilde() int { return strings.IndexByte(string(t), '~') }

// with adds a term to the mean.
func (t formulaText) with(term string) formulaText { return t.replacing("", term) }

// replacing puts a term in the place of another, or else adds it.
func (t formulaText) replacing(old, term string) formulaText {
	bare := func(s string) string { return strings.ReplaceAll(s, " ", "") }
	return t.edit(t.tilde(), func(terms []string) []string {
		i := slices.IndexFunc(terms, func(s string) bool { return bare(s) == bare(old) })
		if i < 0 {
			return append(terms, term)
		}
		return slices.Replace(terms, i, i+1, term)
	})
}

// without takes a term out of the mean: by name if it is written on its own, and otherwise with a minus.
func (t formulaText) without(term string) formulaText {
	return t.edit(t.tilde(), func(terms []string) []string {
		rest := slices.DeleteFunc(slices.Clone(terms), func(s string) bool { return strings.ReplaceAll(s, " ", "") == strings.ReplaceAll(term, " ", "") })
		switch len(rest) {
		case 0:
			return []string{"1"}
		case len(terms):
			rest[len(rest)-1] += " - " + term
		}
		return rest
	})
}

// predicting adds a term to the formula of a parameter such as sigma, which it begins if there is none.
func (t formulaText) predicting(parameter, term string) formulaText {
	at := regexp.MustCompile(`[;,]\s*` + parameter + `\s*~`).FindStringIndex(string(t))
	if at != nil {
		return t.edit(at[1]-1, func(terms []string) []string { return append(terms, term) })
	}
	_, end := t.terms(t.tilde())
	separator := formulaText("; ")
	if end < len(t) && t[end] != ';' { // within bf()
		separator = ", "
	}
	return formulaText(strings.TrimSpace(string(t[:end]))) + separator + formulaText(parameter+" ~ "+term) + t[end:]
}

var familyArgument = regexp.MustCompile(`,\s*family\s*=\s*"?\w+"?(\([^()]*\))?`)

// inFamily gives a bf() a family of its own.
func (t formulaText) inFamily(family string) formulaText {
	t = formulaText(familyArgument.ReplaceAllString(string(t), ""))
	_, end := t.terms(t.tilde())
	return t[:end] + formulaText(", family = "+family) + t[end:]
}

var plainName = regexp.MustCompile(`^\pL[\pL\pN_.]*$`)

// spelt returns a column's name as a formula must have it.
func spelt(column string) string {
	if plainName.MatchString(column) {
		return column
	}
	return "`" + column + "`"
}

// mentions reports whether part of a formula has a column's name as a word of its own.
func mentions(text, column string) bool {
	return strings.Contains(text, column) &&
		regexp.MustCompile(`(^|[^\pL\pN_.])`+regexp.QuoteMeta(strings.ToValidUTF8(column, ""))+`($|[^\pL\pN_.])`).MatchString(text)
}
