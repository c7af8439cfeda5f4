package fitcore

import (
	"context"
	"fmt"
	"hash/fnv"
	"math"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stan/types"
	"github.com/mixwell/mixwell/internal/stats/question"
)

// maxQuestionValues bounds what a question reads, and what it gives, at a gigabyte each.
const maxQuestionValues = 1 << 27

// Answer is what the draws say to a [Question].
type Answer struct {
	Question
	// Probability is the share of the draws at which a condition holds, and MCSE
	// its Monte Carlo error. Both are nil for any other expression.
	Probability *Number `json:"probability,omitempty"`
	MCSE        *Number `json:"mcse,omitempty"`
	Draws       int     `json:"draws"`
	// Summary has a row for the value, or for each of its elements.
	Summary
	// Notes say what else a reader must know, such as that some draws had no value.
	Notes []string `json:"notes,omitempty"`
	// Fit has the answer as a variable, called Name, for plots.
	Fit *Fit `json:"-"`
}

// Ask evaluates a Stan expression, such as beta[1] > 0 or exp(b_x) - 1, at each
// draw of every chain, and keeps nothing. It may use the fit's variables, its
// saved questions and its data. Any name can stand between backticks.
func (f *Fit) Ask(ctx context.Context, expression string) (*Answer, error) {
	f = f.Whole()
	q := Question{Name: "answer", Expression: expression}
	for n := 2; f.Has(q.Name); n++ {
		q.Name = fmt.Sprint("answer", n)
	}
	asked, err := f.define(ctx, q)
	if err != nil {
		return nil, err
	}
	return asked.Answer(ctx, q.Name)
}

// Answer answers a saved question, from every chain.
func (f *Fit) Answer(ctx context.Context, name string) (*Answer, error) {
	f = f.Whole()
	at, err := findQuestion(f.questions, name)
	if err != nil {
		return nil, err
	}
	e, err := f.layer(at + 1).evaluation(ctx)
	if err != nil {
		return nil, err
	}
	summary, err := f.Summary(ctx, name)
	if err != nil {
		return nil, err
	}
	a := &Answer{Question: f.questions[at], Draws: f.totalDraws(), Summary: *summary, Fit: f}
	if e.Rejected > 0 {
		a.Notes = append(a.Notes, fmt.Sprintf("The expression has no value at %d of the %d draws, so its summary is undefined. The first cause:\n%v", e.Rejected, a.Draws, e.Cause))
	} else if undefined := undefinedDraws(e.Values); undefined > 0 {
		a.Notes = append(a.Notes, fmt.Sprintf("The expression is NaN at %d of the %d draws, so its summary is undefined.", undefined, a.Draws))
	}
	if e.comparedNaN > 0 {
		a.Notes = append(a.Notes, fmt.Sprintf("A comparison meets NaN at %d of the %d draws. NaN is not less than, equal to or greater than anything, so there it counts as false (!= as true).", e.comparedNaN, a.Draws))
	}
	if e.fromZero != "" {
		a.Notes = append(a.Notes, fmt.Sprintf("The elements of %s are numbered from 0, and those of the data from 1.", e.fromZero))
	}
	if !a.Condition {
		return a, nil
	}
	row := summary.Variables[0]
	if !f.HasSpread() {
		a.Notes = append(a.Notes, "The fit is a single point, so this says whether the condition holds there (1) or not (0). It is no probability.")
		a.Probability, a.MCSE = new(Number(math.NaN())), &row.MCSEMean
		return a, nil
	}
	a.Probability, a.MCSE = &row.Mean, &row.MCSEMean
	if which, ok := map[Number]string{0: "none", 1: "all"}[row.Mean]; ok {
		a.Notes = append(a.Notes, fmt.Sprintf("The condition holds at %s of the %d draws, so its Monte Carlo error cannot be estimated. The probability may be near %g without being %[3]g.", which, a.Draws, float64(row.Mean)))
	}
	return a, nil
}

func (f *Fit) totalDraws() (total int) {
	for _, length := range f.Lengths() {
		total += length
	}
	return total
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

// evaluation holds the draws of a question.
type evaluation struct {
	Question
	*question.Result
	comparedNaN int
	// fromZero names an array that counts from 0 and is used with the data, if there is one.
	fromZero string
}

const evaluationKey = "last question"

// define returns the fit with one more question, of which only the name and the expression are known.
func (f *Fit) define(ctx context.Context, q Question) (*Fit, error) {
	e, err := f.evaluate(ctx, q)
	if err != nil {
		return nil, err
	}
	asked := &Fit{f.Info, f.ws, f.with(e.Question)}
	_, err = Memo(asked, evaluationKey, func() (*evaluation, error) { return e, nil })
	return asked, err
}

// evaluation returns the draws of the fit's last question.
func (f *Fit) evaluation(ctx context.Context) (*evaluation, error) {
	return Memo(f, evaluationKey, func() (*evaluation, error) {
		last := len(f.questions) - 1
		q := f.questions[last]
		e, err := f.layer(last).evaluate(ctx, q)
		if err == nil && (!slices.Equal(e.Dims, q.Dims) || e.Condition != q.Condition) {
			err = fmt.Errorf("the question %s no longer has the shape that it was saved with: save it again", q.Name)
		}
		return e, err
	})
}

func (f *Fit) evaluate(ctx context.Context, q Question) (*evaluation, error) {
	if err := f.NeedDraws(); err != nil {
		return nil, err
	}
	q.Expression = strings.TrimSpace(q.Expression)
	return guard(func() (*evaluation, error) {
		scope, err := f.scope(ctx)
		if err != nil {
			return nil, err
		}
		expression, err := question.Compile(ctx, q.Expression, scope)
		if err != nil {
			return nil, err
		}
		most := maxQuestionValues / f.totalDraws()
		if n := len(expression.Inputs); n > most {
			return nil, fmt.Errorf("the question reads %d variables, and with this many draws the limit is %d: name a part between backticks, as in `y_rep[1:100]`", n, most)
		}
		// Each question has random numbers of its own, and the same ones each time.
		seed := fnv.New64a()
		fmt.Fprint(seed, f.Settings.Seed, q.Name, "=", q.Expression)
		inputs := question.Draws{Lengths: f.Lengths(), Seed: seed.Sum64()}
		if inputs.Values, err = f.read(ctx, expression.Inputs, nil); err != nil {
			return nil, err
		}
		q.Condition, q.Integer = expression.Condition, expression.Integer
		if q.Dims, err = expression.Dims(ctx, inputs); err != nil {
			return nil, err
		}
		if most = min(most, f.roomForElements()); q.size() == 0 || q.size() > most {
			return nil, fmt.Errorf("the answer has the sizes %v, but must have from 1 to %d elements", q.Dims, most)
		}
		e := &evaluation{Question: q}
		for _, base := range bases(expression.Inputs) {
			if expression.ReadsData() && f.CountsFromZero(base) {
				e.fromZero = base
			}
		}
		if e.Result, err = expression.Evaluate(ctx, inputs, q.Dims); err != nil {
			return nil, err
		}
		e.comparedNaN, err = expression.ComparedNaN(ctx, inputs, q.Dims)
		return e, err
	})
}

// scope gives the names that a question of the fit can use.
func (f *Fit) scope(ctx context.Context) (*question.Scope, error) {
	plain := f.layer(0)
	scope := &question.Scope{Posterior: f, Coefficients: f.Formula != nil, Data: func() (data.Set, error) { return plain.Data(ctx) }}
	if f.Formula != nil {
		// The rest of a generated program's data is its own business.
		scope.Data = func() (data.Set, error) {
			set, err := plain.Data(ctx)
			if y, ok := set["y"]; ok {
				return data.Set{"y": y}, err
			}
			return nil, err
		}
		return scope, nil
	}
	var err error
	scope.Declared, err = Memo(plain, "declared types", func() (map[string]types.Type, error) {
		r, err := f.request(ctx)
		declared := map[string]types.Type{}
		// Imported draws may have no program, or one that does not compile.
		if program, _ := r.compile(); program != nil {
			for _, block := range []syntax.BlockKind{syntax.Data, syntax.Parameters, syntax.TransformedParameters, syntax.GeneratedQuantities} {
				for _, d := range program.Tree.Variables(block) {
					declared[d.Symbol.Name] = d.Type.Type
				}
			}
		}
		return declared, err
	})
	return scope, err
}

// Spell returns a variable's name as a question must have it.
func (f *Fit) Spell(name string) string { return (&question.Scope{Posterior: f}).Spell(name) }
