package web

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/present"
	"github.com/mixwell/mixwell/templates"
)

func (s *Server) showModel(c echo.Context, fit *fitcore.Fit) error {
	ctx := c.Request().Context()
	view := templates.ModelView{Info: fit.Info, Facts: slices.Concat(modelFacts(fit.Info), present.Settings(fit.Settings))}
	err := formNumber(c, "line", &view.Line)
	if err != nil {
		return err
	}
	view.Program, err = fit.Program(ctx)
	if err != nil {
		return err
	}
	r, err := workflow.RequestWithoutData(ctx, fit)
	if err != nil {
		return err
	}
	view.Includes, view.Init, view.Truth = r.Includes, string(r.Init.Content), string(r.Truth.Content)
	return render(c, templates.Model(view))
}

// describeEach lists choices by column, as "dose: number; site: text".
func describeEach[T any](choices map[string]T, describe func(T) string) string {
	var all []string
	for _, column := range slices.Sorted(maps.Keys(choices)) {
		all = append(all, column+": "+describe(choices[column]))
	}
	return strings.Join(all, "; ")
}

func modelFacts(info fitcore.Info) []present.Fact {
	var formula fitcore.Formula
	if info.Formula != nil {
		formula = *info.Formula
	}
	return slices.DeleteFunc([]present.Fact{
		{Label: "Formula", Cell: present.Text(formula.Text)},
		{Label: "Family", Cell: present.Text(formula.Family)},
		{Label: "Link", Cell: present.Text(formula.Link)},
		{Label: "Priors", Cell: present.Text(strings.Join(formula.Priors, "; "))},
		{Label: "Only rows where", Cell: present.Text(formula.Subset)},
		{Label: "Only rows that have", Cell: present.Text(strings.Join(formula.Complete, ", "))},
		{Label: "Changed from its parent", Cell: present.Text(strings.Join(info.Lineage.Changes, "; "))},
		{Label: "Data", Cell: present.Text(info.DataName)},
		{Label: "Sheet", Cell: present.Text(formula.Sheet)},
		{Label: "Types", Cell: present.Text(describeEach(formula.Types, kindLabel))},
		{Label: "Reference levels", Cell: present.Text(describeEach(formula.References, func(level string) string { return level }))},
		{Label: "Order of levels", Cell: present.Text(describeEach(formula.Levels, func(levels []string) string { return strings.Join(levels, " < ") }))},
		{Label: "SHA-256 of the data", Cell: present.Text(info.DataHash)},
		{Label: "Created", Cell: present.Text(info.Created.Format(time.DateTime + " MST"))},
		{Label: "mixwell version", Cell: present.Text(info.Version)},
		{Label: "Kernels", Cell: present.Text(info.Kernels)},
	}, func(f present.Fact) bool { return f.Text == "" })
}
