package workflow

import (
	"context"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/engine/dist"
)

// AdjustablePrior is a prior whose statement holds plain numbers, which an editor can vary.
type AdjustablePrior struct {
	// Name is what the prior is for, and Distribution its family.
	Name, Distribution string
	// Written is the statement as the user wrote it, or empty for a default. Offset is its byte in a program.
	Written string
	Offset  int
	// Pieces are the texts of the statement before, between and after the Arguments.
	Pieces    []string
	Arguments []PriorArgument
}

// PriorArgument is one number of a prior.
type PriorArgument struct {
	Name  string
	Value float64
	// Unit is the prior's scale, by which a location moves. It is 0 for a positive number, which moves by factors.
	Unit float64
}

// AdjustablePriors lists those of a formula, or those that a program's author chose freely.
func AdjustablePriors(ctx context.Context, f *fitcore.Fit) ([]AdjustablePrior, error) {
	if f.Formula != nil {
		return formulaPriors(f.Formula.Priors, f.Priors), nil
	}
	r, err := RequestWithoutData(ctx, f)
	if err != nil {
		return nil, err
	}
	program, err := sourceOf(r).Analyze()
	if err != nil {
		return nil, err
	}
	var all []AdjustablePrior
	for _, term := range program.Flow.Terms {
		statement := term.Stmt.Pos()
		if term.Density == nil || statement.File != program.File || !program.Flow.IsTopPrior(term) {
			continue
		}
		p := AdjustablePrior{Name: term.Density.Args[0].Info().Span.Text(), Distribution: term.Family(), Written: statement.Text(), Offset: statement.Start}
		var spans [][2]int
		for _, argument := range term.Density.Args[1:] {
			span := argument.Info().Span
			spans = append(spans, [2]int{span.Start - statement.Start, span.End - statement.Start})
		}
		if p.split(p.Written, spans) {
			all = append(all, p)
		}
	}
	return all, nil
}

var priorArgument = regexp.MustCompile(`[^\s,]+`)

func formulaPriors(written []string, priors []fitcore.Prior) (all []AdjustablePrior) {
	for _, prior := range priors {
		distribution, rest, _ := strings.Cut(prior.Prior, "(")
		arguments, _, _ := strings.Cut(rest, ")")
		p, head := AdjustablePrior{Name: prior.Name, Distribution: distribution}, prior.Name+" ~ "
		for _, line := range written {
			if strings.TrimSpace(line[:max(strings.LastIndexByte(line, '~'), 0)]) == prior.Name {
				p.Written = line
			}
		}
		var spans [][2]int
		for _, at := range priorArgument.FindAllStringIndex(arguments, -1) {
			start := len(head) + len(distribution) + len("(")
			spans = append(spans, [2]int{start + at[0], start + at[1]})
		}
		if p.split(head+prior.Prior, spans) {
			all = append(all, p)
		}
	}
	return all
}

// split finds the plain numbers among the arguments, which lie at spans of the statement, and reports whether there are any.
func (p *AdjustablePrior) split(statement string, spans [][2]int) bool {
	family, done := dist.Lookup(p.Distribution), 0
	if family != nil && family.Discrete {
		return false
	}
	unit := 0.0
	for i, span := range spans {
		if span[0] < done || span[1] > len(statement) {
			return false
		}
		value, err := strconv.ParseFloat(statement[span[0]:span[1]], 64)
		if err != nil {
			continue
		}
		argument := PriorArgument{Name: "argument " + strconv.Itoa(i+1), Value: value}
		if len(spans) == 1 { // as of the LKJ and the Dirichlet
			argument.Name = "shape"
		}
		positive := value > 0
		if family != nil && i < len(family.Params) {
			argument.Name, positive = family.Params[i].Name, positive && family.Params[i].Domain.Min >= 0
		}
		if positive {
			unit = value // the scale comes last
		} else {
			argument.Unit = max(math.Abs(value), 1)
		}
		p.Pieces, p.Arguments, done = append(p.Pieces, statement[done:span[0]]), append(p.Arguments, argument), span[1]
	}
	for i := range p.Arguments {
		if p.Arguments[i].Unit > 0 && unit > 0 {
			p.Arguments[i].Unit = unit
		}
	}
	p.Pieces = append(p.Pieces, statement[done:])
	return len(p.Arguments) > 0
}
