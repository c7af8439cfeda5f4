package derive

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/stan/flow"
	"github.com/mixwell/mixwell/internal/stan/syntax"
)

// WithGenerated returns the program with lines at the top of its generated
// quantities, where their locals cannot clash with what the block declares.
// Unlike the package's other programs, it is for people to read and edit.
func WithGenerated(file *source.File, m *flow.Model, lines []string) (*source.File, error) {
	body := m.Program.Bodies[syntax.GeneratedQuantities]
	if body.File == nil {
		block := strings.Join(braced("generated quantities ", lines), "\n")
		return &source.File{Name: file.Name, Text: strings.TrimRight(file.Text, "\n") + "\n" + block + "\n"}, nil
	}
	body.End = body.Start
	return apply(file, []edit{{body, "\n" + strings.Join(indented(lines), "\n")}})
}

func indented(lines []string) []string {
	return lists.Map(lines, func(line string) string { return "  " + line })
}

// braced puts lines in braces after a head, and is empty without any.
func braced(head string, lines []string) []string {
	if len(lines) == 0 {
		return nil
	}
	return slices.Concat([]string{head + "{"}, indented(lines), []string{"}"})
}

// unused returns a name that does not occur in a text.
func unused(name, text string) string {
	for regexp.MustCompile(`\b` + regexp.QuoteMeta(name) + `\b`).MatchString(text) {
		name += "_i"
	}
	return name
}

// restatement writes the model block again without its prior, and with other
// lines in place of each term of its likelihood.
type restatement struct {
	terms   []flow.Term
	replace func(flow.Term) ([]string, error)
	err     error
}

func restate(m *flow.Model, replace func(flow.Term) ([]string, error)) ([]string, error) {
	block, replaced := m.Program.Blocks[syntax.Model], 0
	r := &restatement{terms: m.Terms, replace: func(t flow.Term) ([]string, error) {
		replaced++
		return replace(t)
	}}
	lines := r.scope(block)
	likelihood := slices.DeleteFunc(slices.Clone(m.Terms), IsPrior)
	if replaced == 0 || replaced < len(likelihood) {
		return nil, source.Errorf(m.Program.Spans[syntax.Model], "the model block does not give the data their distribution")
	}
	return lines, r.err
}

// scope keeps the variables that the statements declare local.
func (r *restatement) scope(stmts []syntax.Stmt) []string {
	lines := r.statements(stmts...)
	if slices.ContainsFunc(stmts, func(s syntax.Stmt) bool { _, declares := s.(*syntax.Decl); return declares }) {
		return braced("", lines)
	}
	return lines
}

func (r *restatement) statements(stmts ...syntax.Stmt) (lines []string) {
	for _, s := range stmts {
		lines = append(lines, r.statement(s)...)
	}
	return lines
}

// body gives the lines of a loop or a branch, which has braces of its own.
func (r *restatement) body(s syntax.Stmt) []string {
	if block, ok := s.(*syntax.Block); ok {
		return r.statements(block.Stmts...)
	}
	return r.statement(s)
}

func (r *restatement) statement(s syntax.Stmt) []string {
	i := slices.IndexFunc(r.terms, func(t flow.Term) bool { return t.Stmt == s })
	if i >= 0 {
		return r.term(r.terms[i])
	}
	switch s := s.(type) {
	case nil, *syntax.Print:
		return nil
	case *syntax.Block:
		return r.scope(s.Stmts)
	case *syntax.Decl:
		if s.Init != nil {
			return []string{fmt.Sprintf("%s %s = %s;", unconstrained(s.Type), s.Symbol.Name, text(s.Init))}
		}
		return []string{fmt.Sprintf("%s %s;", unconstrained(s.Type), s.Symbol.Name)}
	case *syntax.For:
		return braced(fmt.Sprintf("for (%s in %s:%s) ", s.Var.Name, text(s.From), text(s.To)), r.body(s.Body))
	case *syntax.Foreach:
		return braced(fmt.Sprintf("for (%s in %s) ", s.Var.Name, text(s.Over)), r.body(s.Body))
	case *syntax.While:
		return braced(fmt.Sprintf("while (%s) ", text(s.Cond)), r.body(s.Body))
	case *syntax.If:
		return r.branches(s)
	}
	return []string{s.Pos().Text()}
}

func (r *restatement) branches(s *syntax.If) []string {
	then, otherwise := braced(fmt.Sprintf("if (%s) ", text(s.Cond)), r.body(s.Then)), r.body(s.Else)
	switch {
	case len(then) == 0:
		return braced(fmt.Sprintf("if (!(%s)) ", text(s.Cond)), otherwise)
	case len(otherwise) == 0:
		return then
	}
	return append(then[:len(then)-1], braced("} else ", otherwise)...)
}

func (r *restatement) term(t flow.Term) (lines []string) {
	if t.Likelihood && r.err == nil {
		lines, r.err = r.replace(t)
	}
	return lines
}
