package contents

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/mixwell/mixwell/internal/base/lazy"
	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/model/regress"
	"github.com/mixwell/mixwell/internal/storage/entry"
)

// WithSaved returns the fit with the questions that the workspace has for it now.
func (f *Fit) WithSaved(ctx context.Context) (*Fit, error) {
	f = f.Layer(0)
	content, err := f.Keeper.Get(ctx, entry.Attachment, questionsAttachment)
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
	return &Fit{f.About, f.Keeper, f.saved}, nil
}

var questionName = lazy.Regexp(`^\pL[\pL\pN_]*$`)

func checkQuestionName(name string) error {
	switch {
	case !questionName().MatchString(name) || utf8.RuneCountInString(name) > maxQuestionName || strings.HasSuffix(name, "__"):
		return fmt.Errorf("%.120q cannot name a variable: use a letter and then up to 99 letters, digits and underscores, not ending in two underscores", name)
	case name == regress.LogLikName:
		return fmt.Errorf("only the model can define %s, since cross-validation relies on it: choose another name", regress.LogLikName)
	}
	return nil
}

// FindQuestion returns the position of a question, or an error that suggests the nearest name.
func FindQuestion(questions []Question, name string) (int, error) {
	names := make([]string, len(questions))
	for i, q := range questions {
		names[i] = q.Name
		if q.Name == name {
			return i, nil
		}
	}
	if near, ok := source.Nearest(name, names); ok {
		return -1, fmt.Errorf("saved question %q %w: did you mean %q?", name, entry.ErrNotFound, near)
	}
	return -1, fmt.Errorf("saved question %q %w", name, entry.ErrNotFound)
}

// SaveQuestion returns the fit with the question, which is kept. One that has the name is redefined.
func (f *Fit) SaveQuestion(ctx context.Context, q Question) (*Fit, error) {
	name := q.Name
	if err := checkQuestionName(name); err != nil {
		return nil, err
	}
	return f.editQuestions(ctx, func(now *Fit) (*Fit, error) {
		if at, _ := FindQuestion(now.questions, name); at >= 0 {
			// Last, it can use all the others; if one of them uses it, it must keep its place.
			if others, err := now.Layer(at).defineAll(ctx, now.questions[at+1:]); err == nil {
				return others.Define(ctx, q)
			}
			redefined, err := now.Layer(at).Define(ctx, q)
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
			return nil, fmt.Errorf("%w: the model or its data has a variable called %q; choose another name", entry.ErrNameTaken, name)
		}
		return now.Define(ctx, q)
	})
}

// RemoveQuestion forgets a saved question, unless another uses it, and returns the fit without it.
func (f *Fit) RemoveQuestion(ctx context.Context, name string) (*Fit, error) {
	return f.editQuestions(ctx, func(now *Fit) (*Fit, error) {
		at, err := FindQuestion(now.questions, name)
		if err != nil {
			return nil, err
		}
		return now.Layer(at).defineAll(ctx, now.questions[at+1:])
	})
}

// defineAll adds saved questions again, after a change to those before them.
func (f *Fit) defineAll(ctx context.Context, questions []Question) (*Fit, error) {
	for _, q := range questions {
		var err error
		f, err = f.Define(ctx, q)
		if err != nil {
			return nil, fmt.Errorf("that would break the saved question %s, so change or remove it first: %w", q.Name, err)
		}
	}
	return f, nil
}

// editingQuestions keeps two requests to one server from losing each other's change.
var editingQuestions sync.Mutex

func (f *Fit) editQuestions(ctx context.Context, edit func(now *Fit) (*Fit, error)) (edited *Fit, err error) {
	editingQuestions.Lock()
	defer editingQuestions.Unlock()
	now, err := f.WithSaved(ctx)
	if err == nil {
		edited, err = edit(now)
	}
	if err != nil {
		return nil, err
	}
	return edited, f.keepQuestions(ctx, now.questions, edited.questions)
}
