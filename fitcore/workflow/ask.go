package workflow

import (
	"context"
	"fmt"
	"math"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/fit/contents"
)

// Question is a Stan Expression under a Name. Saved, it is a generated quantity of its fit,
// computed on demand. A Condition is 1 where it holds, and Dims are the sizes of an array.
type Question = contents.Question

// Answer is what the draws say to a [Question].
type Answer struct {
	Question
	// Probability is the share of the draws at which a condition holds, and MCSE
	// its Monte Carlo error. Both are nil for any other expression.
	Probability *fitcore.Number `json:"probability,omitempty"`
	MCSE        *fitcore.Number `json:"mcse,omitempty"`
	Draws       int             `json:"draws"`
	// Summary has a row for the value, or for each of its elements.
	fitcore.Summary
	// Notes say what else a reader must know, such as that some draws had no value.
	Notes []string `json:"notes,omitempty"`
	// Fit has the answer as a variable, called Name, for plots.
	Fit *fitcore.Fit `json:"-"`
}

// Ask evaluates a Stan expression, such as beta[1] > 0 or exp(b_x) - 1, at each
// draw of every chain, and keeps nothing. It may use the fit's variables, its
// saved questions and its data. Any name can stand between backticks.
func Ask(ctx context.Context, f *fitcore.Fit, expression string) (*Answer, error) {
	f = f.Whole()
	q := contents.Question{Name: freeName(f, "answer"), Expression: expression}
	asked, err := contents.Of(f).Define(ctx, q)
	if err != nil {
		return nil, err
	}
	return AnswerOf(ctx, contents.With(f, asked), q.Name)
}

// freeName returns the stem, with a number after it if the fit has a variable of that name.
func freeName(f *fitcore.Fit, stem string) string {
	name := stem
	for n := 2; f.Has(name); n++ {
		name = fmt.Sprint(stem, n)
	}
	return name
}

// AnswerOf answers a saved question, from every chain.
func AnswerOf(ctx context.Context, f *fitcore.Fit, name string) (*Answer, error) {
	f = f.Whole()
	at, err := contents.FindQuestion(contents.Of(f).Questions(), name)
	if err != nil {
		return nil, err
	}
	e, err := contents.Of(contents.Of(f).Layer(at + 1)).Evaluation(ctx)
	if err != nil {
		return nil, err
	}
	summary, err := f.Summary(ctx, name)
	if err != nil {
		return nil, err
	}
	a := &Answer{Question: contents.Of(f).Questions()[at], Draws: contents.Of(f).TotalDraws(), Summary: *summary, Fit: f}
	if e.Rejected > 0 {
		a.Notes = append(a.Notes, fmt.Sprintf("The expression has no value at %d of the %d draws, so its summary is undefined. The first cause:\n%v", e.Rejected, a.Draws, e.Cause))
	} else if undefined := undefinedDraws(e.Values); undefined > 0 {
		a.Notes = append(a.Notes, fmt.Sprintf("The expression is NaN at %d of the %d draws, so its summary is undefined.", undefined, a.Draws))
	}
	if e.ComparedNaN > 0 {
		a.Notes = append(a.Notes, fmt.Sprintf("A comparison meets NaN at %d of the %d draws. NaN is not less than, equal to or greater than anything, so there it counts as false (!= as true).", e.ComparedNaN, a.Draws))
	}
	if e.FromZero != "" {
		a.Notes = append(a.Notes, fmt.Sprintf("The elements of %s are numbered from 0, and those of the data from 1.", e.FromZero))
	}
	if !a.Condition {
		return a, nil
	}
	row := summary.Variables[0]
	if !contents.Of(f).HasSpread() {
		a.Notes = append(a.Notes, "The fit is a single point, so this says whether the condition holds there (1) or not (0). It is no probability.")
		a.Probability, a.MCSE = new(fitcore.Number(math.NaN())), &row.MCSEMean
		return a, nil
	}
	a.Probability, a.MCSE = &row.Mean, &row.MCSEMean
	if which, ok := map[fitcore.Number]string{0: "none", 1: "all"}[row.Mean]; ok {
		a.Notes = append(a.Notes, fmt.Sprintf("The condition holds at %s of the %d draws, so its Monte Carlo error cannot be estimated. The probability may be near %g without being %[3]g.", which, a.Draws, float64(row.Mean)))
	}
	return a, nil
}

// undefinedDraws counts the draws at which any of the columns is NaN.
func undefinedDraws(columns [][][]float64) int {
	undefined := map[[2]int]bool{}
	for _, chains := range columns {
		for chain, values := range chains {
			for draw, x := range values {
				if math.IsNaN(x) {
					undefined[[2]int{chain, draw}] = true
				}
			}
		}
	}
	return len(undefined)
}

// SaveQuestion is [Ask], but keeps the expression with the fit as a variable: for the
// answer's Fit, and whenever any process opens the fit again. A question that has the
// name is redefined, and those that use it follow.
func SaveQuestion(ctx context.Context, f *fitcore.Fit, name, expression string) (*Answer, error) {
	saved, err := contents.Of(f).SaveQuestion(ctx, contents.Question{Name: name, Expression: expression})
	if err != nil {
		return nil, err
	}
	return AnswerOf(ctx, contents.With(f, saved), name)
}

// RemoveQuestion forgets a saved question, unless another uses it, and returns the fit without it.
func RemoveQuestion(ctx context.Context, f *fitcore.Fit, name string) (*fitcore.Fit, error) {
	rest, err := contents.Of(f).RemoveQuestion(ctx, name)
	if err != nil {
		return nil, err
	}
	return contents.With(f, rest), nil
}

// Questions returns the questions that were saved when the fit was opened. Each may use those before it.
func Questions(f *fitcore.Fit) []Question { return contents.Of(f).Questions() }
