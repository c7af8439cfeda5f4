package web

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/templates"
)

func (s *Server) showModel(c echo.Context, fit *fitcore.Fit) error {
	ctx := c.Request().Context()
	view := templates.ModelView{Info: fit.Info, Facts: slices.Concat(modelFacts(fit.Info), settingFacts(fit.Settings))}
	err := formNumber(c, "line", &view.Line)
	if err != nil {
		return err
	}
	if view.Program, err = fit.Program(ctx); err != nil {
		return err
	}
	r, err := fit.RequestWithoutData(ctx)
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

func modelFacts(info fitcore.Info) []templates.Fact {
	var formula fitcore.Formula
	if info.Formula != nil {
		formula = *info.Formula
	}
	return stated([]templates.Fact{
		{Label: "Formula", Value: formula.Text},
		{Label: "Family", Value: formula.Family},
		{Label: "Link", Value: formula.Link},
		{Label: "Priors", Value: strings.Join(formula.Priors, "; ")},
		{Label: "Data", Value: info.DataName},
		{Label: "Sheet", Value: formula.Sheet},
		{Label: "Types", Value: describeEach(formula.Types, kindLabel)},
		{Label: "Reference levels", Value: describeEach(formula.References, func(level string) string { return level })},
		{Label: "Order of levels", Value: describeEach(formula.Levels, func(levels []string) string { return strings.Join(levels, " < ") })},
		{Label: "SHA-256 of the data", Value: info.DataHash},
		{Label: "Created", Value: info.Created.Format(time.DateTime + " MST")},
		{Label: "mixwell version", Value: info.Version},
		{Label: "Kernels", Value: info.Kernels},
	})
}

func settingFacts(s fitcore.Settings) []templates.Fact {
	facts := []templates.Fact{{Label: "Algorithm", Value: string(s.Algorithm)}}
	if s.Plain {
		facts[0].Value += ", plain"
	}
	if s.Algorithm != "" {
		facts = append(facts, templates.Fact{Label: "Seed", Value: fmt.Sprint(s.Seed)})
	}
	if s.Algorithm.Approximate() {
		return facts
	}
	return stated(append(facts, []templates.Fact{
		{Label: "Chains", Value: whole(s.Chains)},
		{Label: "Warm-up", Value: whole(s.Warmup)},
		{Label: "Draws per chain", Value: whole(s.Draws)},
		{Label: "Thinning", Value: whole(s.Thin)},
		{Label: "adapt_delta", Value: fmt.Sprint(s.AdaptDelta)},
		{Label: "Largest tree depth", Value: whole(s.MaxDepth)},
	}...))
}

// stated leaves out what a fit does not have, or an imported one does not say. A seed may well be 0.
func stated(facts []templates.Fact) []templates.Fact {
	return slices.DeleteFunc(facts, func(f templates.Fact) bool { return f.Value == "" || f.Value == "0" && f.Label != "Seed" })
}
