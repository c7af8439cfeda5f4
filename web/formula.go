package web

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/formula"
	"github.com/mixwell/mixwell/internal/regress"
	"github.com/mixwell/mixwell/internal/table"
	"github.com/mixwell/mixwell/plots"
	"github.com/mixwell/mixwell/templates"
)

// formulaRoutes serve the form for a formula, and the pages that only its fits have.
func formulaRoutes() []route {
	return []route{
		{method: post, path: "/new/formula/table", handle: (*Server).showPreview},
		{method: post, path: "/new/formula/outline", handle: (*Server).showOutline},
		{method: get, path: "/new/formula/words", handle: (*Server).searchWords, form: true},
		{method: post, path: "/uploads/:id/delete", handle: (*Server).forgetUpload},
		{method: get, path: fitRoute + "/regression", handle: onFit((*Server).showRegression), section: resultsSection, label: "Regression", offered: fitsFormula},
		{method: get, path: fitRoute + "/regression/:file", handle: onFit((*Server).sendStanFile)},
		plotGroupRoute(plots.Effects, resultsSection, "Effects", ""),
		{method: get, path: fitRoute + "/predict", handle: onFit((*Server).showPredictions), section: resultsSection, label: "Predict", offered: fitsFormula},
		{method: post, path: fitRoute + "/predict", handle: onFit((*Server).uploadNewRows)},
		{method: get, path: fitRoute + "/predict.csv", handle: onFit((*Server).sendPredictions)},
		{method: get, path: "/api" + fitRoute + "/regression", handle: asJSON(regressionOf)},
		{method: post, path: "/api" + fitRoute + "/predict", handle: asJSON(forecastOf)},
	}
}

func fitsFormula(_ context.Context, fit *fitcore.Fit) bool {
	return fit.Formula != nil && fit.Length() > 0
}

// formFormula reads the fields of templates.FormulaForm.
func formFormula(c echo.Context) *fitcore.Formula {
	f := &fitcore.Formula{Text: strings.TrimSpace(c.FormValue("formula")), Family: c.FormValue("family"), Link: c.FormValue("link")}
	for line := range strings.Lines(strings.Join(c.Request().Form["prior"], "\n")) {
		if line = strings.TrimSpace(line); line != "" {
			f.Priors = append(f.Priors, line)
		}
	}
	f.Sheet, f.Types, f.References = c.FormValue("sheet"), map[string]table.Kind{}, map[string]string{}
	for field := range c.Request().Form {
		value := c.FormValue(field)
		if name, ok := strings.CutPrefix(field, templates.TypeField); ok && value != "" {
			f.Types[name] = table.Kind(value)
		}
		if name, ok := strings.CutPrefix(field, templates.ReferenceField); ok && value != "" {
			f.References[name] = value
		}
	}
	for name, kind := range f.Types {
		if kind == table.Number { // a level that was chosen before the type no longer applies
			delete(f.References, name)
		}
	}
	return f
}

// lastTable keeps the table that was read last, since a form asks about it at every keystroke.
type lastTable struct {
	mu    sync.Mutex
	key   string
	name  string
	table *fitcore.Table
}

// tableOf reads an upload, or else the table of the named fit. It returns nil if there is neither.
func (s *Server) tableOf(ctx context.Context, upload, from, sheet string) (name string, t *fitcore.Table, err error) {
	key, load := "upload "+upload, func() (fitcore.File, error) { return s.ws.Upload(ctx, upload) }
	if upload == "" {
		if from == "" {
			return "", nil, nil
		}
		fit, err := s.ws.Get(ctx, from)
		if err != nil {
			return "", nil, err
		}
		key, load = "fit "+fit.ID, func() (fitcore.File, error) {
			r, err := fit.Request(ctx)
			return r.Data, err
		}
	}
	key += sheet
	last := &s.lastTable
	last.mu.Lock()
	defer last.mu.Unlock()
	if last.key != key {
		file, err := load()
		if err == nil {
			t, err = fitcore.ReadSheet(file, sheet)
		}
		if err != nil {
			return "", nil, err
		}
		last.key, last.name, last.table = key, file.Name, t
	}
	return last.name, last.table, nil
}

// keepTable saves an uploaded file if it is a table, and returns its ID.
func (s *Server) keepTable(ctx context.Context, file fitcore.File) (string, error) {
	t, err := fitcore.ReadTable(file)
	if err != nil {
		return "", err
	}
	id, err := s.ws.SaveUpload(ctx, file)
	if err == nil {
		last := &s.lastTable
		last.mu.Lock()
		defer last.mu.Unlock()
		last.key, last.name, last.table = "upload "+id, file.Name, t
	}
	return id, err
}

func (s *Server) forgetUpload(c echo.Context) error {
	if err := s.ws.RemoveUpload(c.Request().Context(), param(c, "id")); err != nil {
		return err
	}
	s.lastTable.mu.Lock()
	defer s.lastTable.mu.Unlock()
	s.lastTable.key, s.lastTable.table = "", nil
	return redirect(c, "/new/formula")
}

// showFormulaForm opens the form: empty, on an "upload", or on the model of the fit "from".
func (s *Server) showFormulaForm(c echo.Context) (err error) {
	ctx := c.Request().Context()
	view := templates.FormulaView{Links: []templates.Choice{{Label: "usual"}}}
	for _, family := range regress.Families {
		view.Families = append(view.Families, templates.Choice{Value: family.Name, Label: family.Name + ": " + family.About})
		for _, link := range family.Links {
			if choice := (templates.Choice{Value: link}); !slices.Contains(view.Links, choice) {
				view.Links = append(view.Links, choice)
			}
		}
	}
	if from := c.QueryParam("from"); from != "" {
		fit, err := s.ws.Get(ctx, from)
		if err != nil {
			return err
		}
		if view.Settings = fit.Settings; fit.Formula != nil {
			view.Formula = *fit.Formula
		}
		if view.Name, err = s.ws.FreeName(ctx, from); err != nil {
			return err
		}
	}
	if view.Uploads, err = s.ws.Uploads(ctx); err != nil {
		return err
	}
	view.Preview = s.preview(ctx, c.QueryParam("upload"), c.QueryParam("from"), view.ColumnChoices)
	return render(c, templates.FormulaForm(view))
}

// showPreview answers a new file, or a change of a column's type or reference level.
func (s *Server) showPreview(c echo.Context) error {
	ctx := c.Request().Context()
	upload, from, choices := c.FormValue("upload"), c.FormValue("from"), formFormula(c).ColumnChoices
	file, err := formFile(c, "data", "data")
	if err == nil && file.Given() {
		from, choices = "", fitcore.ColumnChoices{}
		upload, err = s.keepTable(ctx, file)
	}
	if err != nil {
		return render(c, templates.Preview(templates.PreviewView{Problem: err.Error()}))
	}
	return render(c, templates.Preview(s.preview(ctx, upload, from, choices)))
}

// The sizes of a preview.
const (
	previewColumns = 200
	previewBins    = 20
	previewLevels  = 200
)

var kindLabels = map[table.Kind]string{table.Number: "number", table.Text: "categories", table.Logical: "true or false"}

func (s *Server) preview(ctx context.Context, upload, from string, choices fitcore.ColumnChoices) templates.PreviewView {
	view := templates.PreviewView{Upload: upload, From: from}
	name, t, err := s.tableOf(ctx, upload, from, choices.Sheet)
	if t != nil {
		view.Sheet, view.Sheets = t.Sheet, t.Sheets
	} else if choices.Sheet != "" { // leave a way back from a sheet that holds no table
		if _, usual, err := s.tableOf(ctx, upload, from, ""); err == nil && usual != nil {
			view.Sheet, view.Sheets = choices.Sheet, usual.Sheets
		}
	}
	var typed *fitcore.Table
	if t != nil {
		typed, err = t.With(fitcore.ColumnChoices{Types: choices.Types})
	}
	if err != nil {
		view.Problem = err.Error()
	}
	if typed == nil {
		return view
	}
	view.Title, view.Notes = fmt.Sprintf("%s: %s of %s", name, counted(t.Rows, "row"), counted(len(t.Columns), "column")), t.Notes
	if len(t.Columns) > previewColumns {
		view.Notes = append(slices.Clip(t.Notes), fmt.Sprintf("These are the first %d columns.", previewColumns))
	}
	for i, column := range typed.Columns[:min(len(t.Columns), previewColumns)] {
		view.Columns = append(view.Columns, columnView(t.Columns[i], column, choices))
	}
	return view
}

// columnView shows a column as it was read, and as the user has it typed.
func columnView(read, typed *table.Column, choices fitcore.ColumnChoices) templates.ColumnView {
	profile := typed.Profile(previewBins)
	view := templates.ColumnView{
		Name: read.Name, Missing: whole(profile.Missing), Values: profile.Values, Counts: profile.Counts,
		Doubt: cmp.Or(typed.Problem, typed.Warning), Suspect: typed.Problem != "",
		Type: string(choices.Types[read.Name]), Types: []templates.Choice{{Label: kindLabels[read.Kind]}},
	}
	if read.Problem != "" {
		view.Types[0].Label = "unclear"
	}
	for _, kind := range []table.Kind{table.Number, table.Text} {
		if kind != read.Kind || read.Problem != "" {
			view.Types = append(view.Types, templates.Choice{Value: string(kind), Label: kindLabels[kind]})
		}
	}
	if typed.Kind == table.Text && typed.Problem == "" && len(typed.Levels) <= previewLevels {
		view.Reference = choices.References[read.Name]
		for i, level := range typed.Levels {
			if view.References = append(view.References, templates.Choice{Value: level, Label: level}); i == 0 {
				view.References[0].Value = ""
			}
		}
	}
	return view
}

// showOutline answers each change of the form. A formula that is not yet right is no failure here.
func (s *Server) showOutline(c echo.Context) error {
	var view templates.OutlineView
	f := formFormula(c)
	_, t, _ := s.tableOf(c.Request().Context(), c.FormValue("upload"), c.FormValue("from"), c.FormValue("sheet")) // the preview shows any error
	if t == nil || f.Text == "" {
		return render(c, templates.Outline(view))
	}
	outline, err := f.Outline(t)
	if err != nil {
		return render(c, templates.Outline(templates.OutlineView{Problem: err.Error()}))
	}
	outline.Notes = outline.Notes[len(t.Notes):] // the preview has the table's own
	view.Outline, view.PriorTable = outline, priorTable(outline.Priors)
	view.Size = fmt.Sprintf("%s from %s, with the %s link.", counted(len(outline.Coefficients), "coefficient"), counted(outline.Rows, "row"), outline.Link)
	return render(c, templates.Outline(view))
}

// searchWords completes a word of a formula: columns first, then functions.
func (s *Server) searchWords(c echo.Context) error {
	word := strings.ToLower(strings.TrimPrefix(c.QueryParam("q"), "`"))
	_, t, _ := s.tableOf(c.Request().Context(), c.QueryParam("upload"), c.QueryParam("from"), c.QueryParam("sheet")) // the preview shows any error
	var matches []templates.Match
	for _, starts := range []bool{true, false} {
		for i := 0; t != nil && i < len(t.Columns); i++ {
			column := t.Columns[i]
			if at := strings.Index(strings.ToLower(column.Name), word); at >= 0 && starts == (at == 0) {
				matches = append(matches, templates.Match{Value: formula.QuoteName(column.Name), Note: kindLabels[column.Kind]})
			}
		}
	}
	for _, name := range formula.Functions() {
		if len(word) > 1 && strings.HasPrefix(name, word) {
			matches = append(matches, templates.Match{Value: name + "(", Note: "function"})
		}
	}
	if len(matches) == 1 && matches[0].Value == c.QueryParam("q") {
		matches = nil
	}
	return render(c, templates.Matches(matches[:min(len(matches), mostMatches)]))
}
