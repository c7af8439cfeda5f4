package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/model/formula"
	"github.com/mixwell/mixwell/internal/model/regress"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/plots"
	"github.com/mixwell/mixwell/present"
	"github.com/mixwell/mixwell/templates"
)

// formulaRoutes serve the editor of a formula, and the pages that only its fits have.
func formulaRoutes() []route {
	return []route{
		{method: post, path: "/new/formula/table", handle: (*Server).showPreview},
		{method: get, path: "/new/formula/words", handle: (*Server).searchWords, form: true},
		{method: post, path: "/uploads/:id/delete", handle: (*Server).forgetUpload},
		{method: get, path: fitRoute + "/regression", handle: onFit((*Server).showRegression), section: resultsSection, label: "Regression", offered: fitsFormula},
		{method: get, path: fitRoute + "/regression/:file", handle: onFit((*Server).sendStanFile)},
		plotGroupRoute(plots.Effects, resultsSection, "Effects", ""),
		{method: get, path: fitRoute + "/predict", handle: onFit((*Server).showPredictions), section: resultsSection, label: "Predict", offered: fitsFormula},
		{method: post, path: fitRoute + "/predict", handle: onFit((*Server).uploadNewRows)},
		{method: get, path: fitRoute + "/predict.csv", handle: onFit((*Server).sendPredictions)},
	}
}

func fitsFormula(_ context.Context, fit *fitcore.Fit) bool {
	return fit.Formula != nil && fit.Length() > 0
}

// formFormula reads the fields of templates.FormulaForm.
func formFormula(c echo.Context) *fitcore.Formula {
	f := &fitcore.Formula{Text: strings.TrimSpace(c.FormValue("formula")), Family: c.FormValue("family"), Link: c.FormValue("link")}
	for line := range strings.Lines(strings.Join(c.Request().Form["prior"], "\n")) {
		line = strings.TrimSpace(line)
		if line != "" {
			f.Priors = append(f.Priors, line)
		}
	}
	f.ColumnChoices, f.Subset, f.Complete = formChoices(c), strings.TrimSpace(c.FormValue("subset")), c.Request().Form["complete"]
	return f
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
		fit, _, carried, err := s.carry(ctx, from)
		if err != nil {
			return err
		}
		view.Carried, view.Kept = carried, c.QueryParams().Has("kept")
		if fit.Formula != nil {
			view.Formula = *fit.Formula
			view.Families, view.Links = including(view.Families, view.Family), including(view.Links, view.Link)
		}
	}
	view.Uploads, err = s.ws.Uploads(ctx)
	if err != nil {
		return err
	}
	view.Preview = s.preview(ctx, tableSource{upload: c.QueryParam("upload"), from: view.FromRef(), sheet: view.Sheet}, view.ColumnChoices)
	return render(c, templates.FormulaForm(view))
}

// including adds a value that a menu lacks, such as another name of a family, or the menu would fall back to its first.
func including(choices []templates.Choice, value string) []templates.Choice {
	if value == "" || slices.ContainsFunc(choices, func(c templates.Choice) bool { return c.Value == value }) {
		return choices
	}
	return append(choices, templates.Choice{Value: value})
}

// newOutlineView says what a formula amounts to. typed is its text with the spaces around it.
func newOutlineView(f *fitcore.Formula, t *fitcore.Table, typed string) templates.OutlineView {
	view := templates.OutlineView{Order: orderOfResponse(f, t)}
	outline, err := workflow.OutlineFormula(f, t)
	if err != nil {
		view.Problem = err.Error()
		e, placed := errors.AsType[*source.Error](err)
		if placed && e.File != nil && e.File.Text == f.Text && e.End <= len(f.Text) {
			view.Problem = strings.TrimSuffix(e.Message+": "+e.Hint, ": ") // the underline shows the place
			indent := strings.Index(typed, f.Text)
			view.Underline = [3]string{typed[:indent+e.Start], cmp.Or(e.Text(), " "), typed[indent+e.End:]}
		}
		return view
	}
	outline.Notes = slices.DeleteFunc(slices.Clone(outline.Notes), func(note string) bool { return slices.Contains(t.Notes, note) }) // the preview has those
	view.Outline, view.PriorTable = outline, present.Priors(outline.Priors).Head(tableRows)
	view.Size = fmt.Sprintf("%s from %s, with the %s link.", present.Count(len(outline.Coefficients), "coefficient"), present.Count(outline.Rows, "row"), outline.Link)
	return view
}

// orderOfResponse returns the levels to arrange, if the response is ordinal and a column of words.
func orderOfResponse(f *fitcore.Formula, t *fitcore.Table) (order templates.OrderView) {
	response, _, _ := strings.Cut(f.Text, "~")
	response, _, _ = strings.Cut(response, "|")
	read := t.Column(strings.Trim(strings.TrimSpace(response), "`"))
	if f.Family != "ordinal" || read == nil {
		return order
	}
	column, _, _ := applyChoices(t, read, f.ColumnChoices)
	if column.Kind != table.Text || len(column.Levels) > previewLevels {
		return order
	}
	return templates.OrderView{Column: column.Name, Levels: column.Levels, Settled: column.Ordered}
}

// searchWords completes a word of a formula: columns first, then functions.
func (s *Server) searchWords(c echo.Context) error {
	word := strings.ToLower(strings.TrimPrefix(c.QueryParam("q"), "`"))
	_, t, _ := s.tableOf(c.Request().Context(), formTableSource(c)) // the preview shows any error
	var matches []templates.Match
	for _, starts := range []bool{true, false} {
		for i := 0; t != nil && i < len(t.Columns); i++ {
			column := t.Columns[i]
			if at := strings.Index(strings.ToLower(column.Name), word); at >= 0 && starts == (at == 0) {
				matches = append(matches, templates.Match{Value: formula.QuoteName(column.Name), Note: kindLabel(column.Kind)})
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
