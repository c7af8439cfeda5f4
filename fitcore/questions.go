package fitcore

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/mixwell/mixwell/internal/base/lazy"
	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/stats/draws"
	"github.com/mixwell/mixwell/internal/storage/store"
)

const (
	questionsAttachment = "questions"

	maxQuestions        = 100
	maxQuestionElements = 100_000 // of all of a fit's questions together
	maxQuestionRank     = 16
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
func (q Question) appendVariables(variables []Variable, column int) []Variable {
	v, indices := draws.NewVariable(q.Name, Generated), make([]int, len(q.Dims))
	if v.Integer = q.Integer; q.Condition {
		v.Lower, v.Upper = 0, 1
	}
	for i := range q.size() {
		rest := i
		for k, n := range q.Dims {
			indices[k], rest = rest%n+1, rest/n
		}
		v.Name, v.Column = draws.Element(q.Name, indices...), column+i
		variables = append(variables, v)
	}
	return variables
}

// asking is the part of contents that questions add. Each question makes new
// contents, with results of their own, on top of those before it. So nothing
// that is cached can outlive a definition, and no question can depend on itself.
type asking struct {
	questions []Question
	before    *contents // without the last question
	// asked holds the variables of the questions, whose columns follow all others.
	asked func() *draws.Index

	// saved is the contents with the questions that were last read from the workspace.
	savedMu   sync.Mutex
	savedJSON string
	saved     *contents
}

// ownColumns counts the variables that come from the model, not from questions.
func (c *contents) ownColumns() int {
	n := len(c.index.Variables())
	for _, a := range c.onDemand {
		n += a.Length
	}
	return n
}

func (c *contents) roomForElements() int {
	room := maxQuestionElements
	for _, q := range c.questions {
		room -= q.size()
	}
	return room
}

// with returns contents that have one more question.
func (c *contents) with(q Question) *contents {
	next := &contents{run: c.run, index: c.index, onDemand: c.onDemand, sampling: c.sampling, warmup: c.warmup, request: c.request}
	next.questions, next.before = append(slices.Clip(c.questions), q), c
	next.asked = sync.OnceValue(func() *draws.Index {
		var variables []Variable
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
func (c *contents) withAll(questions []Question) *contents {
	for _, q := range questions[:min(len(questions), maxQuestions)] {
		fits := len(q.Dims) <= maxQuestionRank && q.size() > 0 && q.size() <= c.roomForElements()
		if fits && checkQuestionName(q.Name) == nil && !(&Fit{contents: c}).Has(q.Name) {
			c = c.with(q)
		}
	}
	return c
}

// withFirst returns the contents as they were with only the first n questions.
func (c *contents) withFirst(n int) *contents {
	for len(c.questions) > n {
		c = c.before
	}
	return c
}

func (f *Fit) layer(n int) *Fit { return &Fit{f.Info, f.ws, f.Whole().withFirst(n)} }

// withSaved returns the fit with the questions that the workspace has for it now.
func (f *Fit) withSaved(ctx context.Context) (*Fit, error) {
	f = f.layer(0)
	content, err := f.ws.optional(ctx, f.ID, store.Attachment, questionsAttachment)
	if content == nil {
		return f, err
	}
	f.savedMu.Lock()
	defer f.savedMu.Unlock()
	if f.saved == nil || f.savedJSON != string(content) {
		var questions []Question
		if json.Unmarshal(content, &questions) != nil {
			questions = nil // a damaged list must not keep the draws from being read
		}
		f.saved, f.savedJSON = f.withAll(questions), string(content)
	}
	return &Fit{f.Info, f.ws, f.saved}, nil
}

// Questions returns the questions that were saved when the fit was opened. Each may use those before it.
func (f *Fit) Questions() []Question { return f.questions }

// Asked returns the variables of the saved questions.
func (f *Fit) Asked() []Variable {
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
	e, err := f.layer(at + 1).evaluation(ctx)
	if err != nil {
		return nil, err
	}
	columns := make([][][]float64, count)
	for i, chains := range e.Values[first : first+count] {
		for _, chain := range chains {
			columns[i] = append(columns[i], slices.Clone(chain))
		}
	}
	return columns, nil
}

var questionName = lazy.Regexp(`^\pL[\pL\pN_]*$`)

func checkQuestionName(name string) error {
	switch {
	case !questionName().MatchString(name) || utf8.RuneCountInString(name) > MaxNameLength || strings.HasSuffix(name, "__"):
		return fmt.Errorf("%.120q cannot name a variable: use a letter and then up to 99 letters, digits and underscores, not ending in two underscores", name)
	case name == LogLik:
		return fmt.Errorf("only the model can define %s, since cross-validation relies on it: choose another name", LogLik)
	}
	return nil
}

func findQuestion(questions []Question, name string) (int, error) {
	names := make([]string, len(questions))
	for i, q := range questions {
		if names[i] = q.Name; q.Name == name {
			return i, nil
		}
	}
	if near, ok := source.Nearest(name, names); ok {
		return -1, fmt.Errorf("saved question %q %w: did you mean %q?", name, ErrNotFound, near)
	}
	return -1, fmt.Errorf("saved question %q %w", name, ErrNotFound)
}

// SaveQuestion is [Fit.Ask], but keeps the expression with the fit as a variable,
// for the answer's Fit and for every later [Workspace.Get] in any process. A
// question that has the name is redefined, and those that use it follow.
func (f *Fit) SaveQuestion(ctx context.Context, name, expression string) (*Answer, error) {
	if err := checkQuestionName(name); err != nil {
		return nil, err
	}
	saved, err := f.editQuestions(ctx, func(now *Fit) (*Fit, error) {
		q := Question{Name: name, Expression: expression}
		if at, _ := findQuestion(now.questions, name); at >= 0 {
			// Last, it can use all the others; if one of them uses it, it must keep its place.
			if others, err := now.layer(at).defineAll(ctx, now.questions[at+1:]); err == nil {
				return others.define(ctx, q)
			}
			redefined, err := now.layer(at).define(ctx, q)
			if err != nil {
				return nil, err
			}
			return redefined.defineAll(ctx, now.questions[at+1:])
		}
		if len(now.questions) >= maxQuestions {
			return nil, fmt.Errorf("a fit holds up to %d saved questions: remove one first", maxQuestions)
		}
		scope, err := now.scope(ctx)
		if err != nil {
			return nil, err
		}
		if taken, err := scope.Knows(name); err != nil {
			return nil, err
		} else if taken {
			return nil, fmt.Errorf("%w: the model or its data has a variable called %q; choose another name", ErrNameTaken, name)
		}
		return now.define(ctx, q)
	})
	if err != nil {
		return nil, err
	}
	return saved.Answer(ctx, name)
}

// RemoveQuestion forgets a saved question, unless another uses it, and returns the fit without it.
func (f *Fit) RemoveQuestion(ctx context.Context, name string) (*Fit, error) {
	return f.editQuestions(ctx, func(now *Fit) (*Fit, error) {
		at, err := findQuestion(now.questions, name)
		if err != nil {
			return nil, err
		}
		return now.layer(at).defineAll(ctx, now.questions[at+1:])
	})
}

// defineAll adds saved questions again, after a change to those before them.
func (f *Fit) defineAll(ctx context.Context, questions []Question) (*Fit, error) {
	for _, q := range questions {
		var err error
		if f, err = f.define(ctx, q); err != nil {
			return nil, fmt.Errorf("that would break the saved question %s, so change or remove it first: %w", q.Name, err)
		}
	}
	return f, nil
}

// editingQuestions keeps two requests to one server from losing each other's change.
var editingQuestions sync.Mutex

func (f *Fit) editQuestions(ctx context.Context, edit func(now *Fit) (*Fit, error)) (edited *Fit, err error) {
	if f.ws == nil {
		return edit(f.Whole())
	}
	editingQuestions.Lock()
	defer editingQuestions.Unlock()
	if edited, err = f.withSaved(ctx); err == nil {
		edited, err = edit(edited)
	}
	if err != nil {
		return nil, err
	}
	return edited, f.Attach(ctx, questionsAttachment, edited.questions)
}
