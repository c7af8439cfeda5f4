package web

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stats/estimate"
	"github.com/mixwell/mixwell/templates"
)

// The page takes the command's flags as keys, and these besides. A menu stands for flags that exclude each other, and
// its value is one of them, as in contrast=arm. A column has fields of its own, so that none outlives the choice of it.
const (
	quantityMenu = "quantity"
	compareMenu  = "compare"
	timeField    = "time"
	valuesField  = "values."
	setField     = "set."
)

// fromMenus turns the page's own fields into the keys that estimate.Parse reads.
func fromMenus(page url.Values) url.Values {
	query := maps.Clone(page)
	for _, menu := range []string{quantityMenu, compareMenu} {
		key, value, ok := strings.Cut(page.Get(menu), "=")
		if !ok {
			value = page.Get(timeField)
		}
		query.Set(key, value)
	}
	times := estimate.List(query["restricted-mean"]...)
	if page.Has(quantityMenu) && len(times) > 1 { // those of survival, which the menu has just left
		query.Set("restricted-mean", times[len(times)-1])
	}
	query["values"] = slices.Concat(page["values"], page[valuesField+query.Get("contrast")])
	for _, key := range slices.Sorted(maps.Keys(page)) {
		if column, ok := strings.CutPrefix(key, setField); ok && column != query.Get("contrast") {
			for _, value := range estimate.List(page[key]...) {
				query.Add("set", column+"="+value)
			}
		}
	}
	if page.Has(compareMenu) && query.Get("contrast") == "" && (query.Get("between") == "" || query.Get("slope") != "") {
		query.Del("scale")
	}
	if page.Has(compareMenu) && query.Get("contrast")+query.Get("between") == "" {
		query.Del("pairs")
	}
	return query
}

// fillEstimateForm makes the fields that show an estimand. What a menu has just chosen may lack
// its values or its time, and is given usual ones, so that every choice has an answer at once.
func fillEstimateForm(ctx context.Context, fit *fitcore.Fit, asked *workflow.Estimand, page url.Values, view *templates.EstimateView) error {
	model, err := contents.Of(fit).Estimator(ctx, asked.Response)
	if err != nil {
		return err
	}
	rows := model.Table
	if asked.Newdata != nil {
		rows, err = table.ReadWith(asked.File, asked.Newdata, table.Choices{Sheet: asked.Sheet, NewRows: true})
		if err != nil {
			return err
		}
	}
	view.Quantity = quantityFields(model, asked, page.Get(quantityMenu))
	view.Compare, view.Set = columnFields(model, asked)
	query := asked.Query()
	text := func(key, label, placeholder string) templates.InputView {
		return templates.InputView{Field: templates.Field{Name: key, Label: label, Value: query.Get(key), Placeholder: placeholder}}
	}
	splitting, weighing := columnMenus(rows)
	for i, name := range append(slices.Clone(asked.By), "") {
		view.Rows = append(view.Rows, menuField("by", map[bool]string{true: "Within each", false: "And each"}[i == 0], strings.ReplaceAll(name, ",", `\,`), escapedChoices(splitting)...))
		view.Rows[i].ID = "by-" + strconv.Itoa(i)
	}
	if len(rows.Sheets) > 1 {
		view.Rows = append(view.Rows, menuField("sheet", "Sheet", rows.Sheet, choicesOf(rows.Sheets)...))
	}
	if model.Weights != nil && asked.Newdata == nil {
		weighing = slices.Insert(weighing, 1, templates.Choice{Value: estimate.Equal, Label: "Equal"})
		weighing[0].Label = "As in the formula"
	}
	view.Rows = append(view.Rows, menuField("weights", "Weights", asked.Weights, weighing...))
	view.Rows = append(view.Rows, groupsMenu(model, string(asked.Groups))...)
	view.Compare = append(view.Compare, menuField("between", "Between groups of", asked.Between, splitting...))
	if asked.Contrast != "" || asked.Between != "" {
		view.Compare = append(view.Compare,
			menuField("scale", "As", string(asked.Scale), templates.Choice{Value: "difference", Label: "A difference"},
				templates.Choice{Value: "ratio", Label: "A ratio"}, templates.Choice{Value: "odds-ratio", Label: "An odds ratio"}),
			menuField("pairs", "Pairs", query.Get("pairs"), templates.Choice{Label: "With the first"}, templates.Choice{Value: "1", Label: "Each with each"}))
	}
	view.Summary = []templates.InputView{text("level", "Interval level", "0.95"), text("above", "Probability above", ""), text("rope", "Equivalent if in", "-0.05,0.05")}
	return nil
}

// menuField shows a value that is none of its choices too, so that it is what the answer complains of.
func menuField(key, label, value string, choices ...templates.Choice) templates.InputView {
	if value != "" && !slices.ContainsFunc(choices, func(c templates.Choice) bool { return c.Value == value }) {
		choices = append(slices.Clip(choices), templates.Choice{Value: value})
	}
	return templates.InputView{Field: templates.Field{Name: key, Label: label, Value: value}, Choices: choices}
}

// groupsMenu is empty for a model without group terms.
func groupsMenu(model *estimate.Model, chosen string) []templates.InputView {
	if len(model.Grouping) == 0 {
		return nil
	}
	return []templates.InputView{menuField("groups", "Group effects", strings.TrimPrefix(chosen, "fitted"),
		templates.Choice{Label: "As fitted"}, templates.Choice{Value: "none", Label: "Left out"}, templates.Choice{Value: "new", Label: "A new group"})}
}

// responseMenu is empty for a model of one response.
func responseMenu(model *estimate.Model, chosen string) []templates.InputView {
	if len(model.Responses) == 1 {
		return nil
	}
	return []templates.InputView{menuField("response", "Response", chosen, choicesOf(model.Responses)...)}
}

func choicesOf(values []string) (choices []templates.Choice) {
	for _, value := range values {
		choices = append(choices, templates.Choice{Value: value})
	}
	return choices
}

// escapedChoices are for a field that is read as a list.
func escapedChoices(choices []templates.Choice) []templates.Choice {
	choices = slices.Clone(choices)
	for i, c := range choices {
		choices[i] = templates.Choice{Value: strings.ReplaceAll(c.Value, ",", `\,`), Label: cmp.Or(c.Label, c.Value)}
	}
	return choices
}

// columnMenus offers every column to split by, and the numeric ones to weigh by.
func columnMenus(rows *table.Table) (splitting, weighing []templates.Choice) {
	splitting, weighing = append([]templates.Choice{{Label: "–"}}, choicesOf(rows.Names())...), []templates.Choice{{Label: "Equal"}}
	for _, c := range rows.Columns {
		if c.Kind == table.Number {
			weighing = append(weighing, templates.Choice{Value: c.Name})
		}
	}
	return splitting, weighing
}

func quantityFields(model *estimate.Model, asked *workflow.Estimand, chosen string) (fields []templates.InputView) {
	fields = responseMenu(model, asked.Response)
	var choices []templates.Choice
	if model.Expected != "" {
		choices = append(choices, templates.Choice{Label: "The " + model.Expected})
	}
	if model.Followed != nil {
		choices = append(choices, templates.Choice{Value: "survival", Label: "Survival to a time"},
			templates.Choice{Value: "median-survival=1", Label: "Median survival"}, templates.Choice{Value: "restricted-mean", Label: "Restricted mean survival"})
		usual := model.UsualTime()
		unasked := len(asked.Survival) == 0 && asked.RestrictedMean == 0 && !asked.MedianSurvival && asked.Parameter == ""
		if unasked && chosen == "restricted-mean" {
			asked.RestrictedMean = usual
		} else if unasked && (chosen == "survival" || model.Expected == "") {
			asked.Survival = []float64{usual}
		}
	}
	for _, name := range model.Parameters {
		label := map[string]string{estimate.Link: "The linear predictor", estimate.Mean: "The mean score"}[name]
		choices = append(choices, templates.Choice{Value: "parameter=" + name, Label: cmp.Or(label, "The parameter "+name)})
	}
	query, value, time := asked.Query(), "", ""
	for _, key := range []string{"survival", "restricted-mean"} {
		if query.Has(key) {
			value, time = key, query.Get(key)
		}
	}
	for _, key := range []string{"median-survival", "parameter"} {
		if query.Has(key) {
			value = key + "=" + query.Get(key)
		}
	}
	fields = append(fields, menuField(quantityMenu, "Estimate", value, choices...))
	if time != "" {
		fields = append(fields, templates.InputView{Field: templates.Field{Name: timeField, Label: "Time", Value: time}})
	}
	return fields
}

// columnFields offers each input of the model to compare by, and to set.
func columnFields(model *estimate.Model, asked *workflow.Estimand) (compare, set []templates.InputView) {
	choices, chosen := []templates.Choice{{Label: "Nothing"}}, ""
	for _, name := range model.Inputs {
		in, err := model.Input(name)
		if err != nil {
			continue
		}
		field := templates.InputView{Field: templates.Field{Name: setField + name, Label: name, Placeholder: "as it is"}, Open: true, Wide: in.Kind == table.Date}
		if model.Discrete(in) {
			field.Choices = escapedChoices(choicesOf(in.Levels()[:min(len(in.Distinct), previewLevels)]))
			choices = append(choices, templates.Choice{Value: "contrast=" + name, Label: "Levels of " + name})
		} else {
			choices = append(choices, templates.Choice{Value: "contrast=" + name, Label: "Values of " + name}, templates.Choice{Value: "slope=" + name, Label: "Slope along " + name})
		}
		if name != asked.Contrast {
			field.Value = settingOf(asked, name)
			set = append(set, field)
			continue
		}
		if len(asked.Values) == 0 && field.Choices == nil {
			asked.Values = []string{in.About(0.25).String(), in.About(0.75).String()}
		}
		field.Field = templates.Field{Name: valuesField + name, Label: "Reference, others", Value: asked.Query().Get("values"), Placeholder: "all levels"}
		compare = append(compare, field)
	}
	if asked.Contrast != "" {
		chosen = "contrast=" + asked.Contrast
	} else if asked.Slope != "" {
		chosen = "slope=" + asked.Slope
	}
	return slices.Insert(compare, 0, menuField(compareMenu, "Compare", chosen, choices...)), set
}

// settingOf lists the values that a column is set to.
func settingOf(asked *workflow.Estimand, column string) string {
	var values []string
	for _, setting := range asked.Set {
		if value, ok := strings.CutPrefix(setting, column+"="); ok {
			values = append(values, strings.ReplaceAll(value, ",", `\,`))
		}
	}
	return strings.Join(values, ", ")
}
