package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/base/turns"
	"github.com/mixwell/mixwell/present"
	"github.com/mixwell/mixwell/templates"
)

const (
	// slowFit is how long a fit may take and still be made after every edit.
	slowFit = 3 * time.Second
	// drawsEvery is how often a fit that goes on shows its draws so far.
	drawsEvery = 700 * time.Millisecond
)

// liveEdit answers one edit. It sends each part of the page as soon as that is ready, as a line of JSON.
type liveEdit struct {
	s   *Server
	c   echo.Context
	ctx context.Context

	id     string
	number int
	// sampled says that this edit made a fit.
	sampled bool
	editorState
}

// showEdit fits what the editor holds, in memory. The fit ends with the request, or with the editor's next one.
func (s *Server) showEdit(c echo.Context) error {
	ctx, cancel := context.WithCancel(turns.WithShare(c.Request().Context()))
	defer cancel()
	ctx, leave := turns.Join(ctx)
	defer leave()
	e := &liveEdit{s: s, c: c, ctx: ctx, id: c.FormValue("editor")}
	if err := formNumber(c, "edit", &e.number); err != nil {
		return err
	}
	c.Response().Header().Set(echo.HeaderContentType, "application/x-ndjson")
	c.Response().Header().Set("X-Accel-Buffering", "no") // or nginx holds the parts back
	var newest bool
	e.editorState, newest = s.editors.begin(e.id, e.number, cancel)
	if !newest {
		return nil
	}
	err := e.answer()
	e.ctx = context.WithoutCancel(ctx)
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		e.status(templates.Unfitted, "This was stopped at the server's time limit.", "")
	case ctx.Err() != nil: // a page that has moved on ignores this
		e.status(templates.Paused, "This was stopped.", "")
	case err != nil:
		_, message := explain(err)
		e.status(templates.Unfitted, "This cannot be fitted as it stands.", message)
	}
	return nil
}

func (s *Server) closeEditor(c echo.Context) error {
	s.editors.close(c.FormValue("editor"))
	return nil
}

// send replaces the content of a part. A write fails only if the page has gone, and then ctx ends too.
func (e *liveEdit) send(part string, component templ.Component) {
	var html strings.Builder
	if err := component.Render(e.ctx, &html); err != nil {
		return
	}
	if err := json.NewEncoder(e.c.Response()).Encode(map[string]string{"part": part, "html": html.String()}); err == nil {
		e.c.Response().Flush()
	}
}

func (e *liveEdit) status(state templates.LiveState, text, detail string) {
	e.send("live-status", templates.LiveStatus(state, text, detail))
}

func (e *liveEdit) save() { e.s.editors.update(e.id, e.number, e.editorState) }

func (e *liveEdit) answer() error {
	if e.current == nil {
		e.openParent()
	}
	if !e.modelIsWhole() {
		return nil
	}
	r, err := e.s.editorRequest(e.c)
	if err != nil {
		return err
	}
	switch {
	case e.current.isOf(r):
	case e.before.isOf(r): // the edit was undone
		e.current, e.before = e.before, e.current
	case e.s.options.NoWork:
		e.status(templates.Unfitted, "This server leaves fits to its workers. Keep the model to fit it.", "")
		return nil
	case e.slow && e.c.FormValue("asked") == "":
		e.status(templates.Paused, "This model is slow, so it waits to be asked.", "")
		return nil
	default:
		fit, err := e.sample(r)
		if err != nil {
			return err
		}
		e.current, e.before, e.sampled = &draft{fit, r}, e.current, true
	}
	e.save()
	return e.showDraft()
}

// openParent starts an editor on the fit that it was opened from, with that fit's parent as the ghost.
func (e *liveEdit) openParent() {
	open := func(ref string) *draft {
		fit, err := e.s.ws.Get(e.ctx, ref)
		if err != nil || fit.Status != fitcore.Done { // the request itself says what is wrong with its fit
			return nil
		}
		r, err := fit.Request(e.ctx)
		if err == nil {
			r.Truth, err = workflow.TruthFile(e.ctx, fit)
		}
		if err != nil {
			return nil
		}
		return &draft{fit, r}
	}
	from := e.c.FormValue("from")
	if from == "" {
		return
	}
	// A fit that was kept before it had been shown may still be in the queue.
	waiting, stop := context.WithTimeout(e.ctx, slowFit)
	defer stop()
	info, _ := e.s.ws.Watch(waiting, from, nil)
	e.slow = e.slow || info.Status.Active()
	e.current = open(from)
	if e.current == nil {
		return
	}
	e.slow = e.slow || e.current.Seconds > slowFit.Seconds()
	if e.current.Lineage.Parent != "" {
		e.before = open(fitcore.Info{ID: e.current.Lineage.Parent}.Ref())
	}
	e.save()
}

// modelIsWhole outlines a formula, and says what is lacking if there is nothing to fit yet.
func (e *liveEdit) modelIsWhole() bool {
	if !e.c.Request().Form.Has("formula") {
		whole := strings.TrimSpace(e.c.FormValue("program")) != ""
		if !whole {
			e.status(templates.Unfitted, "Write a program. It is fitted whenever you pause.", "")
		}
		return whole
	}
	f := formFormula(e.c)
	_, t, _ := e.s.tableOf(e.ctx, formTableSource(e.c)) // the preview shows any error
	var view templates.OutlineView
	if t != nil && f.Text != "" {
		view = newOutlineView(f, t, e.c.FormValue("formula"))
		view.Families = e.suitedFamilies(f, t)
	}
	e.send("underline", templates.Underline(view.Underline))
	e.send("advice", templates.FormulaAdvice(view, f.Family))
	e.send("outline", templates.Outline(view))
	switch {
	case t == nil:
		e.status(templates.Unfitted, "Choose a table, and write a formula. It is fitted whenever you pause.", "")
	case f.Text == "":
		e.status(templates.Unfitted, "Write a formula. It is fitted whenever you pause.", "")
	case view.Problem != "":
		e.status(templates.Unfitted, "This cannot be fitted as it stands.", "")
	}
	return view.Outline != nil
}

func (e *liveEdit) suitedFamilies(f *fitcore.Formula, t *fitcore.Table) []string {
	response, _, _ := strings.Cut(f.Text, "~")
	of := fmt.Sprint(formTableSource(e.c), f.ColumnChoices, f.Subset, f.Complete, response, strings.Contains(f.Text, "family"))
	if of != e.familiesOf {
		e.families, e.familiesOf = workflow.SuitedFamilies(f, t), of
		e.save()
	}
	return e.families
}

// sample fits a request, and shows its draws as they come if that takes a while.
func (e *liveEdit) sample(r fitcore.Request) (_ *fitcore.Fit, err error) {
	started := time.Now()
	e.status(templates.Fitting, "Fitting…", "")
	noteSlowness := func() {
		e.slow = e.slow || time.Since(started) > slowFit
		e.save()
	}
	defer func() {
		e.slow = e.slow && err != nil // one that ends quickly is slow no more
		noteSlowness()
	}()
	r.Name = "the draft" // for messages
	p, err := fitcore.Prepare(e.ctx, r)
	if err != nil {
		return nil, err
	}
	if p.Size() > mostDraftDraws {
		return nil, errors.New("its draws are too many to hold while you edit: keep the model to fit it, or ask for fewer")
	}
	return p.Watch(e.ctx, drawsEvery, func(fit *fitcore.Fit) {
		noteSlowness()
		progress := fmt.Sprintf("Fitting, %.0f%%.", 100*fit.Progress.Fraction())
		if fit.Length() > 0 && e.showEstimates(fit, e.current) == nil { // the finished fit reports any error
			progress += " These are the draws so far."
		}
		e.status(templates.Fitting, progress, "")
	})
}

// showDraft sends the parts in the order in which they are waited for.
func (e *liveEdit) showDraft() error {
	fit := e.current.Fit
	if err := e.showEstimates(fit, e.before); err != nil {
		return err
	}
	done := "Fitted in " + present.Seconds(fit.Seconds)
	rows := observations(fit)
	if rows > 0 {
		done += " to " + present.Count(rows, "observation")
	}
	done += ". Not kept yet."
	if fit.ID != "" {
		done = "This is " + fit.Name + ", as it is kept."
	}
	e.status(templates.Fitted, done, strings.TrimSpace(fit.Output))
	for _, part := range []struct {
		id   string
		make func() templ.Component
	}{
		{"live-accuracy", e.accuracy}, {"live-review", e.review}, {"live-check", e.predictiveCheck}, {"live-sliders", e.sliders}, {"live-priors", e.priors},
	} {
		if e.ctx.Err() != nil {
			return nil
		}
		e.send(part.id, part.make())
	}
	e.showRemedies()
	return nil
}
