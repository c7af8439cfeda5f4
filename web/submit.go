package web

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
)

// submitFit queues the fit that a form or a script describes.
func (s *Server) submitFit(c echo.Context) error {
	ctx := c.Request().Context()
	request, err := s.formRequest(c)
	if err != nil {
		return err
	}
	request.Truth = ownTruth(request, c.FormValue("truth-of"))
	if err := s.inherit(c, &request); err != nil {
		return err
	}
	if request.Formula == nil && request.Program.Name == programName {
		var suggestion string
		suggestion, request.Title = workflow.Describe(&request)
		if request.Name == "" && !request.Replace {
			if request.Name, err = s.ws.FreeName(ctx, cmp.Or(suggestion, programName)); err != nil {
				return err
			}
		}
	}
	name, err := s.ws.Submit(ctx, request)
	if err != nil {
		return err
	}
	return s.goToFit(c, name)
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
	if r, err = formFiles(c); err != nil {
		return r, err
	}
	if r.Settings, err = formSettings(c); err != nil {
		return r, err
	}
	if id := c.FormValue("upload"); id != "" && !uploaded(c, "data") {
		if r.Data, err = s.ws.Upload(c.Request().Context(), id); err != nil {
			return r, err
		}
	}
	if formula := formFormula(c); formula.Text != "" {
		r.Formula = formula
	} else if !r.Program.Given() {
		return r, errors.New("there is nothing to fit: give a Stan program or a formula")
	}
	return r, nil
}
