package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
)

// submitFit queues the fit that a form or a script describes.
func (s *Server) submitFit(c echo.Context) error {
	request, err := s.formRequest(c)
	if err != nil {
		return err
	}
	name, err := s.ws.Submit(c.Request().Context(), request)
	if err != nil {
		return err
	}
	return s.goToFit(c, name)
}

// formFiles reads the name and the files of a request.
func formFiles(c echo.Context) (r fitcore.Request, err error) {
	r.Name, r.Replace = strings.TrimSpace(c.FormValue("name")), c.FormValue("replace") == "1"
	var programErr, dataErr, truthErr, initErr error
	r.Program, programErr = formFile(c, "program", programName)
	r.Data, dataErr = formFile(c, "data", "data")
	r.Truth, truthErr = formFile(c, "truth", "known values")
	r.Init, initErr = formFile(c, "init", "initial values")
	return r, errors.Join(programErr, dataErr, truthErr, initErr)
}

// formRequest reads a program or a formula, its files and its settings. The
// field "from" names a fit whose data serve if no others are given.
func (s *Server) formRequest(c echo.Context) (r fitcore.Request, err error) {
	if r, err = formFiles(c); err != nil {
		return r, err
	}
	if r.Settings, err = formSettings(c); err != nil {
		return r, err
	}
	if id := c.FormValue("upload"); id != "" && !r.Data.Given() {
		if r.Data, err = s.ws.Upload(c.Request().Context(), id); err != nil {
			return r, err
		}
	}
	if formula := formFormula(c); formula.Text != "" {
		r.Formula = formula
	} else if !r.Program.Given() {
		return r, errors.New("there is nothing to fit: give a Stan program or a formula")
	}
	if from := c.FormValue("from"); from != "" {
		err = s.inherit(c.Request().Context(), from, &r)
	}
	return r, err
}

// inherit fills in what a request lacks from an earlier fit. Known values go with their data.
func (s *Server) inherit(ctx context.Context, name string, r *fitcore.Request) error {
	fit, err := s.ws.Get(ctx, name)
	if err != nil {
		return err
	}
	earlier, err := fit.Request(ctx)
	if err != nil {
		return err
	}
	r.Includes = earlier.Includes
	if r.Data.Given() {
		return nil
	}
	r.Data = earlier.Data
	if !r.Truth.Given() {
		r.Truth = earlier.Truth
	}
	if earlier.Formula != nil && r.Formula == nil { // the generated program reads its own data, not the table
		set, err := fit.Data(ctx)
		if err != nil {
			return err
		}
		r.Data.Name = fmt.Sprintf("data of %s", name)
		r.Data.Content, err = json.Marshal(set)
		return err
	}
	return nil
}
