package contents

import (
	"context"
	"slices"
	"sync"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/stats/draws"
	"github.com/mixwell/mixwell/internal/stats/estimate"
)

const (
	questionsAttachment = "questions"

	maxQuestions        = 100
	maxQuestionElements = 100_000 // of all of a fit's questions together
	maxQuestionRank     = 16
	maxQuestionName     = 100 // characters
)

// Question is a Stan expression under a name. Saved, it is a generated
// quantity of its fit, computed on demand.
type Question struct {
	Name       string `json:"name"`
	Expression string `json:"expression"`
	// Condition marks an expression that is 1 where it holds, and otherwise 0.
	Condition bool `json:"condition"`
	Integer   bool `json:"integer,omitempty"`
	// Dims are the sizes of a value that is not a scalar.
	Dims []int `json:"dims,omitempty"`
	// Labels, if there are any, are the indices of a vector's elements.
	Labels []string `json:"labels,omitempty"`
	// Estimate is set for an estimate, whose Expression is its definition in words. Rows names the attachment that has its new rows.
	Estimate *estimate.Spec `json:"estimate,omitempty"`
	Rows     string         `json:"rows,omitempty"`
}

// size counts the elements, up to just past their limit.
func (q Question) size() int {
	size := 1
	for _, n := range q.Dims {
		size = min(size*min(max(n, 0), maxQuestionElements+1), maxQuestionElements+1)
	}
	return size
}

// appendVariables lists the elements, the first index running fastest.
func (q Question) appendVariables(variables []draws.Variable, column int) []draws.Variable {
	v, indices := draws.NewVariable(q.Name, draws.Generated), make([]int, len(q.Dims))
	v.Integer = q.Integer
	if q.Condition {
		v.Lower, v.Upper = 0, 1
	}
	for i := range q.size() {
		rest := i
		for k, n := range q.Dims {
			indices[k], rest = rest%n+1, rest/n
		}
		v.Name, v.Column = draws.Element(q.Name, indices...), column+i
		if len(q.Labels) == q.size() {
			v.Name = q.Name + "[" + q.Labels[i] + "]"
		}
		variables = append(variables, v)
	}
	return variables
}

// asking is the part of contents that questions add. Each question makes new
// contents, with results of their own, on top of those before it. So nothing
// that is cached can outlive a definition, and no question can depend on itself.
type asking struct {
	questions []Question
	before    *shared // without the last question
	// asked holds the variables of the questions, whose columns follow all others.
	asked func() *draws.Index

	// saved is the contents with the questions that were last read from the workspace.
	savedMu   sync.Mutex
	savedJSON string
	saved     *shared
}

// Layer returns the whole fit as it was with only its first n questions.
func (f *Fit) Layer(n int) *Fit { return &Fit{f.About, f.Keeper, f.Whole().withFirst(n)} }

// Questions returns the questions that were saved when the fit was opened. Each may use those before it.
func (f *Fit) Questions() []Question { return f.questions }

// Asked returns the variables of the saved questions.
func (f *Fit) Asked() []draws.Variable {
	if f.asked == nil {
		return nil
	}
	return f.asked().Variables()
}

// askedDraws returns a copy of elements of one question; first counts from the beginning of the first question.
func (f *Fit) askedDraws(ctx context.Context, first, count int) ([][][]float64, error) {
	at := 0
	for ; at+1 < len(f.questions) && first >= f.questions[at].size(); at++ {
		first -= f.questions[at].size()
	}
	e, err := f.Layer(at + 1).Evaluation(ctx)
	if err != nil {
		return nil, err
	}
	columns := make([][][]float64, count)
	for i, chains := range e.Values[first : first+count] {
		columns[i] = lists.Map(chains, slices.Clone)
	}
	return columns, nil
}

// ownColumns counts the variables that come from the model, not from questions.
func (c *shared) ownColumns() int {
	n := len(c.index.Variables())
	for _, a := range c.OnDemand {
		n += a.Length
	}
	return n
}

func (c *shared) roomForElements() int {
	room := maxQuestionElements
	for _, q := range c.questions {
		room -= q.size()
	}
	return room
}

// with returns contents that have one more question.
func (c *shared) with(q Question) *shared {
	next := &shared{index: c.index, OnDemand: c.OnDemand, sampling: c.sampling, warmup: c.warmup}
	next.questions, next.before = append(slices.Clip(c.questions), q), c
	next.asked = sync.OnceValue(func() *draws.Index {
		var variables []draws.Variable
		for _, q := range next.questions {
			variables = q.appendVariables(variables, c.ownColumns()+len(variables))
		}
		return draws.NewIndex(variables)
	})
	next.full = sync.OnceValue(func() *draws.Index {
		return draws.NewIndex(slices.Concat(c.withFirst(0).full().Variables(), next.asked().Variables()))
	})
	return next
}

// withAll adds questions, but for those that a damaged bundle may hold.
func (c *shared) withAll(questions []Question) *shared {
	for _, q := range questions[:min(len(questions), maxQuestions)] {
		fits := len(q.Dims) <= maxQuestionRank && q.size() > 0 && q.size() <= c.roomForElements()
		if fits && checkQuestionName(q.Name) == nil && !(&Fit{shared: c}).Has(q.Name) {
			c = c.with(q)
		}
	}
	return c
}

// withFirst returns the contents as they were with only the first n questions.
func (c *shared) withFirst(n int) *shared {
	for len(c.questions) > n {
		c = c.before
	}
	return c
}

// WithQuestionsOf returns the fit with the questions of another that has the same variables.
func (f *Fit) WithQuestionsOf(other *Fit) *Fit {
	return &Fit{f.About, f.Keeper, f.withAll(other.questions)}
}
