package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/fitcore/workspace"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/templates"
)

// programName is what messages call a program that was typed.
const programName = "program.stan"

// showProgramForm opens the editor: empty, on an "upload", on a "model" of an "example", or on
// the program of the fit "from", to which "checks" adds the generated quantities that it lacks.
func (s *Server) showProgramForm(c echo.Context) (err error) {
	ctx, query := c.Request().Context(), c.QueryParams()
	var view templates.ProgramView
	switch {
	case query.Get("example") != "":
		view, err = exampleInEditor(query.Get("example"), query.Get("model"))
	case query.Get("from") != "":
		view, err = s.fitInEditor(ctx, query.Get("from"), query.Has("checks"))
	}
	if err != nil {
		return err
	}
	view.Kept = view.From.ID != "" && query.Has("kept")
	view.Subject = view.From.ID + only(query, "example", "model", "upload", "checks").Encode()
	view.DataFile = s.dataFile(ctx, query.Get("upload"))
	return render(c, templates.ProgramForm(view))
}

func exampleInEditor(name, model string) (view templates.ProgramView, err error) {
	example, err := findExample(name)
	if err != nil {
		return view, err
	}
	for _, r := range example.Requests() {
		if r.Name == model {
			view = templates.ProgramView{Carried: carriedFrom(r), Program: string(r.Program.Content), FileName: r.Program.Name, Data: string(r.Data.Content)}
		}
	}
	return view, err
}

func (s *Server) fitInEditor(ctx context.Context, from string, withChecks bool) (view templates.ProgramView, err error) {
	fit, r, carried, err := s.carry(ctx, from)
	if err != nil {
		return view, err
	}
	view.Carried = carried
	view.Program, err = workflow.EditableProgram(ctx, fit)
	if err != nil {
		return view, err
	}
	if fit.Formula != nil && fit.Settings.AdaptDelta != fitcore.UsualAdaptDelta { // a program does not ask for more, as its formula did
		view.Settings.AdaptDelta = fit.Settings.AdaptDelta
	}
	if r.Program.Name != "" {
		view.FileName = filepath.Base(r.Program.Name)
	}
	if withChecks && fit.Formula == nil {
		if err := workflow.AddCheckQuantities(&r); err != nil {
			view.NotAdded = err.Error()
		}
		view.Added = string(r.Program.Content) != view.Program
		view.Program = string(r.Program.Content)
	}
	return view, nil
}

// showDataFile keeps the file that was chosen in the editor, and names it.
func (s *Server) showDataFile(c echo.Context) error {
	ctx, id := c.Request().Context(), c.FormValue("upload")
	if uploaded(c, "data") {
		file, err := formFile(c, "data", "")
		if err == nil {
			id, err = s.ws.SaveUpload(ctx, file)
		}
		if err != nil {
			return render(c, templates.DataFile(templates.DataFileView{Problem: err.Error()}))
		}
	}
	return render(c, templates.DataFile(s.dataFile(ctx, id)))
}

func (s *Server) dataFile(ctx context.Context, id string) templates.DataFileView {
	if id == "" {
		return templates.DataFileView{}
	}
	uploads, err := s.ws.Uploads(ctx)
	i := slices.IndexFunc(uploads, func(u workspace.Upload) bool { return u.ID == id })
	if i >= 0 {
		return templates.DataFileView{Upload: id, Name: uploads[i].Name}
	}
	return templates.DataFileView{Problem: cmp.Or(err, errors.New("the data file is no longer in the workspace: choose it again")).Error()}
}

// formProgram reads the editor's program, with the files that it may include.
func (s *Server) formProgram(c echo.Context) (r fitcore.Request, err error) {
	r.Program, err = formFile(c, "program", cmp.Or(c.FormValue("program-name"), programName))
	from := c.FormValue("from")
	if err != nil || from == "" {
		return r, err
	}
	_, earlier, err := s.parent(c.Request().Context(), from)
	r.Includes = earlier.Includes
	return r, err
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

type programProblems struct {
	Problems []problem `json:"problems"`
}

// mostProblems is as many as are worth underlining at once.
const mostProblems = 100

// checkProgram answers with the problems of a program, which for this route are a result and no failure.
func (s *Server) checkProgram(c echo.Context) error {
	r, err := s.formProgram(c)
	if err != nil {
		return err
	}
	checked, err := workflow.Check(c.Request().Context(), r)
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
	return c.JSON(http.StatusOK, programProblems{problems})
}

func (s *Server) callFunction(c echo.Context) error {
	ctx := c.Request().Context()
	r, programErr := s.formProgram(c)
	arguments, argumentsErr := formFile(c, "arguments", "arguments")
	settings, err := formSettings(c)
	if err := errors.Join(programErr, argumentsErr, err); err != nil {
		return err
	}
	function := strings.TrimSpace(c.FormValue("function"))
	if function == "" {
		return listFunctions(ctx, r)
	}
	r.Data, r.Settings = arguments, settings
	called, err := workflow.Call(ctx, r, function)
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
func listFunctions(ctx context.Context, r fitcore.Request) error {
	checked, err := workflow.Check(ctx, r)
	if err != nil {
		return err
	}
	var signatures []string
	for _, f := range checked.Functions {
		arguments := lists.Map(f.Arguments, func(a workflow.Argument) string { return a.Type + " " + a.Name })
		signatures = append(signatures, fmt.Sprintf("%s %s(%s)", f.Returns, f.Name, strings.Join(arguments, ", ")))
	}
	return fmt.Errorf("name the function to call; the program's functions block has\n%s", cmp.Or(strings.Join(signatures, "\n"), "none"))
}
