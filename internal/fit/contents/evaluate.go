package contents

import (
	"context"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/fit/target"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stan/types"
	"github.com/mixwell/mixwell/internal/stats/estimate"
	"github.com/mixwell/mixwell/internal/stats/question"
)

// maxQuestionValues bounds what a question reads, and what it gives, at a gigabyte each.
const maxQuestionValues = 1 << 27

// evaluation holds the draws of a question.
type evaluation struct {
	Question
	*question.Result
	ComparedNaN int
	// FromZero names an array that counts from 0 and is used with the data, if there is one.
	FromZero string
	// Estimated is set for an estimate.
	Estimated *estimate.Result
}

const evaluationKey = "last question"

// Define returns the fit with one more question, of which only the name and the expression or estimate are known.
func (f *Fit) Define(ctx context.Context, q Question) (*Fit, error) {
	e, err := f.evaluate(ctx, q)
	if err != nil {
		return nil, err
	}
	asked := &Fit{f.About, f.Keeper, f.with(e.Question)}
	_, err = Memo(asked, evaluationKey, func() (*evaluation, error) { return e, nil })
	return asked, err
}

// Evaluation returns the draws of the fit's last question.
func (f *Fit) Evaluation(ctx context.Context) (*evaluation, error) {
	return Memo(f, evaluationKey, func() (*evaluation, error) {
		last := len(f.questions) - 1
		q := f.questions[last]
		e, err := f.Layer(last).evaluate(ctx, q)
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
	return target.Guard(func() (*evaluation, error) {
		if q.Estimate != nil {
			return f.evaluateEstimate(ctx, q)
		}
		scope, err := f.scope(ctx)
		if err != nil {
			return nil, err
		}
		expression, err := question.Compile(ctx, q.Expression, scope)
		if err != nil {
			return nil, err
		}
		most := maxQuestionValues / f.TotalDraws()
		if n := len(expression.Inputs); n > most {
			return nil, fmt.Errorf("the question reads %d variables, and with this many draws the limit is %d: name a part between backticks, as in `y_rep[1:100]`", n, most)
		}
		// Each question has random numbers of its own, and the same ones each time.
		seed := fnv.New64a()
		fmt.Fprint(seed, f.Seed, q.Name, "=", q.Expression)
		inputs := question.Draws{Lengths: f.Lengths(), Seed: seed.Sum64()}
		inputs.Values, err = f.read(ctx, expression.Inputs, nil)
		if err != nil {
			return nil, err
		}
		q.Condition, q.Integer, q.Labels = expression.Condition, expression.Integer, expression.Labels
		q.Dims, err = expression.Dims(ctx, inputs)
		if err != nil {
			return nil, err
		}
		most = min(most, f.roomForElements())
		if q.size() == 0 || q.size() > most {
			return nil, fmt.Errorf("the answer has the sizes %v, but must have from 1 to %d elements", q.Dims, most)
		}
		e := &evaluation{Question: q}
		for _, base := range target.Bases(expression.Inputs) {
			if expression.ReadsData() && f.CountsFromZero(base) {
				e.FromZero = base
			}
		}
		e.Result, err = expression.Evaluate(ctx, inputs, q.Dims)
		if err != nil {
			return nil, err
		}
		e.ComparedNaN, err = expression.ComparedNaN(ctx, inputs, q.Dims)
		return e, err
	})
}

// scope gives the names that a question of the fit can use.
func (f *Fit) scope(ctx context.Context) (*question.Scope, error) {
	plain := f.Layer(0)
	scope := &question.Scope{Posterior: f, Coefficients: f.Formula != nil, Data: func() (data.Set, error) { return plain.Data(ctx) }}
	for _, q := range f.questions {
		if q.Labels != nil {
			scope.Labelled = append(scope.Labelled, q.Name)
		}
	}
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
		r, err := f.Source(ctx)
		declared := map[string]types.Type{}
		// Imported draws may have no program, or one that does not compile.
		if program, _ := r.Compile(); program != nil {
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
