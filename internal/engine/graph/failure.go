package graph

import (
	"context"
	"errors"
	"fmt"

	"github.com/mixwell/mixwell/internal/base/budget"
)

// Failure says why an evaluation has no value.
type Failure struct {
	Site   Site
	Cause  string // the same for every failure of one check, so it can be counted
	Detail string // the values at fault, if any
	// Fatal marks a fault that must end the whole run, such as a limit reached,
	// as opposed to one that only rejects these inputs.
	Fatal bool
	// OutOfDomain marks a failed check of a value, as opposed to a wrong size or index.
	OutOfDomain bool
	marginal    bool // the value may be outside by rounding alone
}

func (f *Failure) Error() string {
	if f.Detail == "" {
		return f.Cause
	}
	return f.Cause + ", " + f.Detail
}

// abort carries an error up the stack to catch.
type abort struct{ err error }

var errNeedsValues = errors.New("the computation depends on the values of its inputs")

// Abort unwinds to the caller of Compile, Run or Evaluate, which returns err.
func (b *Builder) Abort(err error) {
	if b.guarded() && b.env.Context.Err() == nil {
		b.Interpret() // whether this point is reached depends on the inputs
	}
	panic(abort{err})
}

// Fail aborts with a Failure at the current site: a wrong size or index.
func (b *Builder) Fail(format string, args ...any) {
	b.Abort(&Failure{Site: b.classes.site, Cause: fmt.Sprintf(format, args...)})
}

// Interpret gives up compiling in favour of the interpreter. It returns only if
// that is already running.
func (b *Builder) Interpret() {
	if !b.eager {
		panic(abort{errNeedsValues})
	}
}

// catch runs f and returns the error that it aborted with.
func catch(f func()) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case abort:
			err = r.err
		default:
			panic(r)
		}
	}()
	f()
	return nil
}

// routineError gives a routine's error the site of its call. Cancellation and
// a Failure from a nested program pass unchanged.
func routineError(err error, site Site) error {
	var f *Failure
	switch {
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return err
	case errors.As(err, new(*budget.Error)):
		return &Failure{Site: site, Cause: err.Error(), Fatal: true}
	case !errors.As(err, &f):
		return &Failure{Site: site, Cause: err.Error(), OutOfDomain: true}
	case f.Site == 0:
		located := *f
		located.Site = site
		return &located
	}
	return f
}
