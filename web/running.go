package web

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/templates"
)

// checkPatience is how long a form waits for its check, so that a refusal
// appears beside the fields and a quick result without a bar before it.
const checkPatience = 700 * time.Millisecond

// longCheck is a check that fits a model many times. progress may be nil.
type longCheck[T any] func(ctx context.Context, progress func(done, total int)) (T, error)

// checkForm reads a request, which ends before the check does.
type checkForm[T any] func(echo.Context, *fitcore.Fit) (longCheck[T], error)

// checkKey names a page of a fit, which runs one check at a time.
type checkKey struct{ fitID, page string }

// runningChecks are those that pages have started. One that failed stays until
// the next, to say why; the fit itself keeps a result.
type runningChecks struct {
	mu   sync.Mutex
	runs map[checkKey]*checkRun
}

type checkRun struct {
	view   templates.CheckProgress
	cancel context.CancelFunc
}

// start returns a channel that gets the outcome, or nil if the page is busy.
func (r *runningChecks) start(ctx context.Context, key checkKey, parts string, work func(context.Context, func(done, total int)) error) <-chan error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if last := r.runs[key]; last != nil && last.view.Running {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	run, outcome := &checkRun{templates.CheckProgress{Running: true, Parts: parts}, cancel}, make(chan error, 1)
	if r.runs == nil {
		r.runs = map[checkKey]*checkRun{}
	}
	r.runs[key] = run
	go func() {
		var err error
		defer func() {
			if cause := recover(); cause != nil { // as the server does for a request
				err = fmt.Errorf("the check stopped at a fault in mixwell: %v", cause)
			}
			r.mu.Lock()
			defer r.mu.Unlock()
			run.view.Running = false
			if err != nil && ctx.Err() == nil {
				_, run.view.Problem = explain(err)
			}
			cancel()
			outcome <- err
		}()
		err = work(ctx, func(done, total int) {
			r.mu.Lock()
			defer r.mu.Unlock()
			run.view.Done, run.view.Total = done, total
		})
	}()
	return outcome
}

func (r *runningChecks) progress(key checkKey) (view templates.CheckProgress) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if run := r.runs[key]; run != nil {
		view = run.view
	}
	view.Page = key.page
	return view
}

// drop stops a check if it still runs, and forgets it.
func (r *runningChecks) drop(key checkKey) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if run := r.runs[key]; run != nil {
		run.cancel()
		delete(r.runs, key)
	}
}

func (r *runningChecks) cancelAll() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, run := range r.runs {
		run.cancel()
	}
}

// inBackground starts a check that outlives its request, and goes to the page that follows it.
func inBackground[T any](page, parts string, read checkForm[T]) handler {
	return onFit(func(s *Server, c echo.Context, fit *fitcore.Fit) error {
		check, err := read(c, fit)
		if err != nil {
			return err
		}
		key := checkKey{fit.ID, page}
		outcome := s.checks.start(context.WithoutCancel(c.Request().Context()), key, parts, func(ctx context.Context, progress func(done, total int)) error {
			_, err := check(ctx, progress)
			return err
		})
		if outcome == nil {
			return refuse(http.StatusConflict, "This check is already running. Reload the page to follow it, or to cancel it.")
		}
		select {
		case err := <-outcome:
			s.checks.drop(key)
			if err != nil {
				return err
			}
		case <-time.After(checkPatience):
		}
		return redirect(c, templates.FitPath(fit.Ref(), page))
	})
}

// awaited runs a check within its request, for a script.
func awaited[T any](read checkForm[T]) fitResult[T] {
	return func(ctx context.Context, c echo.Context, fit *fitcore.Fit) (result T, err error) {
		check, err := read(c, fit)
		if err != nil {
			return result, err
		}
		return check(ctx, nil)
	}
}

func streamCheck(page string) handler {
	return onFit(func(s *Server, c echo.Context, fit *fitcore.Fit) error {
		return stream(c, func(context.Context) (templ.Component, error) {
			if view := s.checks.progress(checkKey{fit.ID, page}); view.Running {
				return templates.CheckBar(view), nil
			}
			return nil, nil
		})
	})
}

func cancelCheck(page string) handler {
	return onFit(func(s *Server, c echo.Context, fit *fitcore.Fit) error {
		s.checks.drop(checkKey{fit.ID, page})
		return redirect(c, templates.FitPath(fit.Ref(), page))
	})
}
