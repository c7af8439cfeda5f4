package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"unicode/utf16"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/source"
	"github.com/mixwell/mixwell/templates"
)

// programName is what messages call a program that was typed.
const programName = "program.stan"

// showProgramForm opens the editor: empty, on the program of the fit "from", or on a "model" of an "example".
func (s *Server) showProgramForm(c echo.Context) error {
	ctx := c.Request().Context()
	var view templates.ProgramView
	if name := c.QueryParam("from"); name != "" {
		fit, err := s.ws.Get(ctx, name)
		if err != nil {
			return err
		}
		if view.Program, err = fit.EditableProgram(ctx); err != nil {
			return err
		}
		view.From, view.Name, view.Settings = fit.Name, fit.Name, fit.Settings
	}
	if name := c.QueryParam("example"); name != "" {
		example, err := findExample(name)
		if err != nil {
			return err
		}
		for _, r := range example.Requests() {
			if r.Name == c.QueryParam("model") {
				view = templates.ProgramView{
					Name: r.Name, Settings: r.Settings,
					Program: string(r.Program.Content), Data: string(r.Data.Content), Truth: string(r.Truth.Content),
				}
			}
		}
	}
	if view.Name != "" {
		var err error
		if view.Name, err = s.ws.FreeName(ctx, view.Name); err != nil {
			return err
		}
	}
	return render(c, templates.ProgramForm(view))
}

// problem is an error or a warning at a place. From and To count UTF-16 units, as the editor does.
type problem struct {
	From     int    `json:"from"`
	To       int    `json:"to"`
	Line     int    `json:"line"`
	Column   int    `json:"column"`
	Severity string `json:"severity"`
	Message  string `json:"message"`
	Hint     string `json:"hint,omitempty"`
}

func newProblem(e *source.Error, severity string) problem {
	units := func(offset int) int {
		return len(utf16.Encode([]rune(e.File.Text[:min(offset, len(e.File.Text))])))
	}
	return problem{units(e.Start), units(e.End), e.Line(), e.Column(), severity, e.Message, e.Hint}
}

// mostProblems is as many as are worth underlining at once.
const mostProblems = 100

// checkProgram answers with the problems of a program, which for this route are a result and no failure.
func (s *Server) checkProgram(c echo.Context) error {
	program, err := formFile(c, "program", programName)
	if err != nil {
		return err
	}
	checked, err := fitcore.Check(c.Request().Context(), fitcore.Request{Program: program})
	var found source.Errors
	severity := "error"
	if err == nil {
		found, severity = checked.Warnings, "warning"
	} else if !errors.As(err, &found) {
		one, placed := errors.AsType[*source.Error](err)
		if !placed {
			return err
		}
		found = source.Errors{one}
	}
	problems := []problem{}
	for _, e := range found[:min(len(found), mostProblems)] {
		problems = append(problems, newProblem(e, severity))
	}
	return c.JSON(http.StatusOK, map[string]any{"problems": problems})
}

func (s *Server) callFunction(c echo.Context) error {
	ctx := c.Request().Context()
	program, programErr := formFile(c, "program", programName)
	arguments, argumentsErr := formFile(c, "arguments", "arguments")
	settings, err := formSettings(c)
	if err := errors.Join(programErr, argumentsErr, err); err != nil {
		return err
	}
	function := strings.TrimSpace(c.FormValue("function"))
	if function == "" {
		return listFunctions(ctx, program)
	}
	called, err := fitcore.Call(ctx, fitcore.Request{Program: program, Data: arguments, Settings: settings}, function)
	if err != nil {
		return err
	}
	if fromScript(c) {
		return c.JSON(http.StatusOK, called)
	}
	value, err := json.Marshal(called.Value)
	if err != nil {
		return err
	}
	return render(c, templates.Called(string(value), called.Output, settings.Seed))
}

// listFunctions returns the error for a call that names no function.
func listFunctions(ctx context.Context, program fitcore.File) error {
	checked, err := fitcore.Check(ctx, fitcore.Request{Program: program})
	if err != nil {
		return err
	}
	var signatures []string
	for _, f := range checked.Functions {
		var arguments []string
		for _, a := range f.Arguments {
			arguments = append(arguments, a.Type+" "+a.Name)
		}
		signatures = append(signatures, fmt.Sprintf("%s %s(%s)", f.Returns, f.Name, strings.Join(arguments, ", ")))
	}
	return fmt.Errorf("name the function to call; the program's functions block has\n%s", cmp.Or(strings.Join(signatures, "\n"), "none"))
}
