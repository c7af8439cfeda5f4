package web

import (
	"cmp"
	"context"
	"errors"
	"hash/crc32"
	"regexp"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/templates"
)

// submitFit fits what the editor or a script describes. A draft of just that is kept as it is; anything else is queued.
func (s *Server) submitFit(c echo.Context) error {
	ctx, editor := c.Request().Context(), s.editors.state(c.FormValue("editor"))
	r, err := s.editorRequest(c)
	if err != nil {
		return err
	}
	shown := editor.current.isOf(r)
	if shown && editor.current.ID != "" && r.Name == "" { // nothing has changed since it was kept
		return s.afterKeeping(c, editor.current.Ref(), true)
	}
	r, err = s.place(c, r)
	if err != nil {
		return err
	}
	if shown && editor.current.ID == "" {
		fit, err := s.ws.Keep(ctx, editor.current.Fit, r)
		if err != nil {
			return err
		}
		return s.afterKeeping(c, fit.Ref(), true)
	}
	name, err := s.ws.Submit(ctx, r)
	if err != nil {
		return err
	}
	return s.afterKeeping(c, name, !editor.slow && !s.options.NoWork)
}

// queue submits a fit, and describes it.
func (s *Server) queue(ctx context.Context, r fitcore.Request) (fitcore.Info, error) {
	name, err := s.ws.Submit(ctx, r)
	if err != nil {
		return fitcore.Info{}, err
	}
	return s.ws.Info(ctx, name)
}

// afterKeeping returns to the editor if the user asked to stay, unless the fit has to be waited for.
func (s *Server) afterKeeping(c echo.Context, name string, soon bool) error {
	if c.FormValue("stay") == "" || !soon {
		return s.goToFit(c, name)
	}
	info, err := s.ws.Info(c.Request().Context(), name)
	if err != nil {
		return err
	}
	return redirect(c, templates.EditorPath(info)+"&kept=1")
}

// editorRequest is formRequest with all that a model takes over from the fit that it started from.
func (s *Server) editorRequest(c echo.Context) (fitcore.Request, error) {
	r, err := s.formRequest(c)
	if err != nil {
		return r, err
	}
	// All the drafts of one editor share a seed, so that an estimate moves only if the model did.
	editor := c.FormValue("editor")
	if editor != "" && c.FormValue("seed") == "" {
		r.Settings.Seed = uint64(crc32.ChecksumIEEE([]byte(editor))) % 1e9
	}
	r.Truth = ownTruth(r, c.FormValue("truth-of"))
	err = s.inherit(c, &r)
	return r, err
}

// place gives a request its title, its name and its place among the versions of its model.
func (s *Server) place(c echo.Context, r fitcore.Request) (_ fitcore.Request, err error) {
	ctx, suggestion := c.Request().Context(), ""
	typed := r.Formula == nil && r.Program.Name == programName
	if typed {
		suggestion, r.Title = workflow.Describe(&r)
	}
	from := c.FormValue("from")
	if from != "" && !fromScript(c) {
		parent, err := s.ws.Get(ctx, from)
		if err != nil {
			return r, err
		}
		return s.ws.Version(ctx, parent, r)
	}
	if typed && r.Name == "" && !r.Replace {
		r.Name, err = s.ws.FreeName(ctx, cmp.Or(suggestion, programName))
	}
	return r, err
}

// formFiles reads the name and the files of a request.
func formFiles(c echo.Context) (r fitcore.Request, err error) {
	r.Name, r.Replace = strings.TrimSpace(c.FormValue("name")), c.FormValue("replace") == "1"
	var programErr, dataErr, truthErr, initErr error
	r.Program, programErr = formFile(c, "program", cmp.Or(c.FormValue("program-name"), programName))
	r.Data, dataErr = formData(c, "data", "data")
	r.Truth, truthErr = formFile(c, "truth", "known values")
	r.Init, initErr = formFile(c, "init", "initial values")
	return r, errors.Join(programErr, dataErr, truthErr, initErr)
}

// stanValues matches the start of Stan JSON or of an R dump, after any comments.
var stanValues = regexp.MustCompile(`^(\s|#.*\n)*([\[{]|["'\x60]?[\w.]+["'\x60]?\s*(<-|=))`)

// formData is formFile for data, whose format is told by their name. Typed text is a table unless it starts as Stan's values do.
func formData(c echo.Context, name, textName string) (fitcore.File, error) {
	file, err := formFile(c, name, textName)
	if file.Given() && !uploaded(c, name) && !stanValues.Match(file.Content) {
		file.Name += ".csv"
	}
	return file, err
}

// formRequest reads a program or a formula, its files and its settings. Of the
// data, a file that comes with the form goes before an "upload", and that before text.
func (s *Server) formRequest(c echo.Context) (r fitcore.Request, err error) {
	r, err = formFiles(c)
	if err != nil {
		return r, err
	}
	r.Settings, err = formSettings(c)
	if err != nil {
		return r, err
	}
	id := c.FormValue("upload")
	if id != "" && !uploaded(c, "data") {
		r.Data, err = s.ws.Upload(c.Request().Context(), id)
		if err != nil {
			return r, err
		}
	}
	formula := formFormula(c)
	if formula.Text != "" {
		r.Formula = formula
	} else if !r.Program.Given() {
		return r, errors.New("there is nothing to fit: give a Stan program or a formula")
	}
	return r, nil
}
