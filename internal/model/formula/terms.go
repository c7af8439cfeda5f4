package formula

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/source"
)

const maxTerms = 10_000

// term is an interaction: the sorted indexes of its variables.
type term []int

func (t term) union(other term) term {
	joined := slices.Concat(t, other)
	slices.Sort(joined)
	return slices.Compact(joined)
}

func (t term) key() string { return fmt.Sprint([]int(t)) }

// termSet is the expansion of the right side of a formula, by the rules of
// Wilkinson and Rogers (1973) as R applies them.
type termSet struct {
	// variables are in order of first mention, which is their order within a term.
	variables []*expr
	terms     []term
	intercept bool
	offsets   []*expr
	// specials are the group, smooth and ar terms, which the model matrix leaves out.
	specials []*expr

	index    map[string]int
	dot      []string
	removing bool
}

// expandTerms expands e; dot lists the columns that "." stands for.
func expandTerms(e *expr, dot []string) (*termSet, error) {
	s := &termSet{intercept: true, index: map[string]int{}, dot: dot}
	terms, err := s.expand(e)
	if err != nil {
		return nil, err
	}
	for _, t := range terms {
		at := slices.IndexFunc(t, func(v int) bool { return isSpecial(s.variables[v]) })
		if at < 0 {
			s.terms = append(s.terms, t)
			continue
		}
		special := s.variables[t[at]]
		switch {
		case len(t) > 1 && special.isCall("s"):
			return nil, source.Errorf(special.span, "%s cannot be part of an interaction", special).WithHint("write s(x, by = g) for a curve in each group, or s(x, z) for a surface")
		case len(t) > 1:
			return nil, source.Errorf(special.span, "%s cannot be part of an interaction", special).WithHint("add it as a term of its own, with +")
		case special.isCall("offset"):
			s.offsets = append(s.offsets, special)
		default:
			s.specials = append(s.specials, special)
		}
	}
	slices.SortStableFunc(s.terms, func(a, b term) int { return len(a) - len(b) })
	return s, nil
}

func isSpecial(e *expr) bool {
	return e.isCall("offset") || e.isCall("ar") || e.isCall("s") || isGroupTerm(e)
}

func isGroupTerm(e *expr) bool { return e.isBinary("|") || e.isBinary("||") }

func (s *termSet) label(t term) string {
	names := make([]string, len(t))
	for i, v := range t {
		names[i] = s.variables[v].String()
	}
	return strings.Join(names, ":")
}

func (s *termSet) variable(e *expr) term {
	name := e.String()
	if _, ok := s.index[name]; !ok {
		s.index[name] = len(s.variables)
		s.variables = append(s.variables, e)
	}
	return term{s.index[name]}
}

func (s *termSet) expand(e *expr) ([]term, error) {
	e = e.withoutBrackets()
	switch {
	case e.kind == numberExpr && (e.number == 0 || e.number == 1):
		s.intercept = (e.number == 1) != s.removing
		return nil, nil
	case e.kind == nameExpr && e.text == "Intercept" && !s.intercept && s.dot != nil && !slices.Contains(s.dot, e.text): // brms's 0 + Intercept
		s.intercept = true
		return nil, nil
	case e.kind == numberExpr:
		return nil, source.Errorf(e.span, "the number %s is not a term", e).WithHint("put arithmetic inside I(), as in I(x / 10)")
	case e.kind == stringExpr:
		return nil, source.Errorf(e.span, "the text %s is not a term", e).WithHint("name a column as %s", QuoteName(e.text))
	case e.kind == nameExpr && e.text == ".":
		terms := make([]term, len(s.dot))
		for i, name := range s.dot {
			terms[i] = s.variable(&expr{kind: nameExpr, text: name, span: e.span})
		}
		return terms, nil
	case e.kind != operatorExpr || !slices.Contains([]string{"+", "-", "*", ":", "/", "^", "%in%"}, e.text):
		return []term{s.variable(e)}, nil
	}
	var left []term
	if len(e.args) == 2 {
		var err error
		left, err = s.expand(e.args[0])
		if err != nil {
			return nil, err
		}
	}
	last := e.args[len(e.args)-1]
	if e.text == "^" {
		return power(left, last)
	}
	outer := s.removing
	s.removing = outer != (e.text == "-")
	right, err := s.expand(last)
	s.removing = outer
	if err != nil {
		return nil, err
	}
	return combine(e, left, right)
}

func combine(e *expr, left, right []term) ([]term, error) {
	if len(left) == 0 && e.text != "+" {
		return nil, nil // as in R, even for 1 * a
	}
	var kept []term
	switch e.text {
	case "-":
		removed := map[string]bool{}
		for _, t := range right {
			removed[t.key()] = true
		}
		return slices.DeleteFunc(left, func(t term) bool { return removed[t.key()] }), nil
	case "+":
		return cross(e, slices.Concat(left, right), nil, nil)
	case "*":
		kept = slices.Concat(left, right)
	case "/":
		kept, left = left, []term{term(nil).union(slices.Concat(left...))}
	case "%in%":
		right = []term{term(nil).union(slices.Concat(right...))}
	}
	return cross(e, kept, left, right)
}

// cross returns kept and then every product of a left and a right term, without repeats.
func cross(e *expr, kept, left, right []term) ([]term, error) {
	tooMany := source.Errorf(e.span, "this expands to more than %d terms", maxTerms)
	if len(left)*len(right) > 20*maxTerms {
		return nil, tooMany
	}
	for _, a := range left {
		for _, b := range right {
			kept = append(kept, a.union(b))
		}
	}
	seen := make(map[string]bool, len(kept))
	kept = slices.DeleteFunc(kept, func(t term) bool {
		key := t.key()
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
	if len(kept) > maxTerms {
		return nil, tooMany
	}
	return kept, nil
}

func power(base []term, exponent *expr) ([]term, error) {
	if exponent.kind != numberExpr || exponent.number < 1 || exponent.number != math.Floor(exponent.number) {
		return nil, source.Errorf(exponent.span, "^ crosses terms, so it takes a whole number").WithHint("for a power of a column, write I(x^0.5)")
	}
	terms := base
	for range int(min(exponent.number, float64(len(base)+1))) - 1 {
		var err error
		terms, err = cross(exponent, nil, base, terms)
		if err != nil {
			return nil, err
		}
	}
	return terms, nil
}

// hasMargin reports whether term i without variable v lies within an earlier
// term. If so, contrasts suffice for v; if not, it needs a column per level.
func (s *termSet) hasMargin(i, v int) bool {
	return len(s.terms[i]) == 1 || slices.ContainsFunc(s.terms[:i], func(earlier term) bool {
		return !slices.ContainsFunc(s.terms[i], func(w int) bool { return w != v && !slices.Contains(earlier, w) })
	})
}
