package source

import (
	"fmt"
	"strings"

	"github.com/mixwell/mixwell/internal/base/lists"
)

// Error is a problem at a place in a file. Warnings and notes have the same form.
type Error struct {
	Span
	Message string
	Hint    string // what to do next; may be empty
}

// Errorf returns an error at span.
func Errorf(span Span, format string, args ...any) *Error {
	return &Error{Span: span, Message: fmt.Sprintf(format, args...)}
}

// WithHint sets the hint and returns e.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// Suggest hints at the candidate nearest to name, if one is near, and returns e.
func (e *Error) Suggest(name string, candidates []string) *Error {
	if near, ok := Nearest(name, candidates); ok {
		e.Hint = fmt.Sprintf("did you mean %q?", near)
	}
	return e
}

// Error gives the place, the message, the underlined line and the hint.
func (e *Error) Error() string {
	text := e.Message
	if e.File != nil {
		text = e.String() + ": " + text + "\n" + e.excerpt()
	}
	if e.Hint != "" {
		text += "\nhint: " + e.Hint
	}
	return text
}

// Reported is an error that is already on its way to the user, and may still get a hint.
type Reported struct{ Err *Error }

// WithHint sets the hint.
func (r Reported) WithHint(format string, args ...any) { r.Err.Hint = fmt.Sprintf(format, args...) }

// Errors is every problem that one run found.
type Errors []*Error

// Error gives each error, with blank lines between them.
func (list Errors) Error() string {
	return strings.Join(lists.Map(list, (*Error).Error), "\n\n")
}

// Unwrap lets errors.As find the first *Error.
func (list Errors) Unwrap() []error {
	errs := make([]error, len(list))
	for i, e := range list {
		errs[i] = e
	}
	return errs
}

// Err returns list as an error, or nil if it is empty.
func (list Errors) Err() error {
	if len(list) == 0 {
		return nil
	}
	return list
}
