package web

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/present"
	"github.com/mixwell/mixwell/templates"
)

// The sizes of a preview.
const (
	previewColumns = 200
	previewBins    = 20
	previewLevels  = 200
)

// kindChoices is the menu of a column's types.
var kindChoices = []templates.Choice{
	{Value: string(table.Number), Label: "number"},
	{Value: string(table.Text), Label: "categories"},
	{Value: string(table.Date), Label: "date"},
	{Value: string(table.DayFirst), Label: "date, day first"},
	{Value: string(table.MonthFirst), Label: "date, month first"},
	{Value: string(table.YearFirst), Label: "date, year first"},
	{Value: string(table.DecimalPoint), Label: "number, as 1,200.5"},
	{Value: string(table.DecimalComma), Label: "number, as 1.200,5"},
}

func kindLabel(kind table.Kind) string {
	i := slices.IndexFunc(kindChoices, func(c templates.Choice) bool { return c.Value == string(kind) })
	if i >= 0 {
		return kindChoices[i].Label
	}
	if kind == table.Logical {
		return "true or false"
	}
	return string(kind) // the format of a date
}

// formChoices reads the fields of templates.Preview.
func formChoices(c echo.Context) fitcore.ColumnChoices {
	choices := fitcore.ColumnChoices{Sheet: c.FormValue("sheet"), Types: map[string]table.Kind{}, References: map[string]string{}, Levels: map[string][]string{}}
	for field, values := range c.Request().Form {
		if values[0] == "" {
			continue
		}
		if name, ok := strings.CutPrefix(field, templates.TypeField); ok {
			choices.Types[name] = table.Kind(values[0])
		}
		if name, ok := strings.CutPrefix(field, templates.ReferenceField); ok {
			choices.References[name] = values[0]
		}
		if name, ok := strings.CutPrefix(field, templates.LevelField); ok {
			choices.Levels[name] = values
		}
	}
	for name, kind := range choices.Types {
		if kind != table.Text { // levels that were chosen before the type no longer apply
			delete(choices.References, name)
			delete(choices.Levels, name)
		}
	}
	return choices
}

// showPreview answers a new file, or a change of the choices. These carry over to
// a new file as far as they suit it, and one that is no table changes nothing.
func (s *Server) showPreview(c echo.Context) error {
	ctx, source := c.Request().Context(), formTableSource(c)
	file, err := formFile(c, "data", "data")
	if err == nil && file.Given() {
		source, err = s.keepTable(ctx, file, source)
	}
	view := s.preview(ctx, source, formChoices(c))
	if err != nil {
		view.Problem = err.Error()
	}
	return render(c, templates.Preview(view))
}

func (s *Server) preview(ctx context.Context, source tableSource, choices fitcore.ColumnChoices) templates.PreviewView {
	view := templates.PreviewView{Upload: source.upload}
	name, t, err := s.tableOf(ctx, source)
	view.Sheets, view.Sheet = s.sheetsOf(ctx, source, t)
	if err != nil {
		view.Problem = err.Error()
	}
	if t == nil {
		view.Waiting = choices
		return view
	}
	view.Title, view.Notes = fmt.Sprintf("%s: %s of %s", name, present.Count(t.Rows, "row"), present.Count(len(t.Columns), "column")), t.Notes
	if len(t.Columns) > previewColumns {
		view.Notes = append(slices.Clip(t.Notes), fmt.Sprintf("These are the first %d columns.", previewColumns))
	}
	chosen := chosenColumns(choices)
	for i, column := range t.Columns {
		if i < previewColumns || slices.Contains(chosen, column.Name) {
			view.Columns = append(view.Columns, columnView(t, column, choices))
		}
	}
	gone := slices.DeleteFunc(chosen, func(name string) bool { return t.Column(name) != nil })
	if len(gone) > 0 {
		view.Dropped = fmt.Sprintf("This table has no %s, so what you chose for that no longer applies.", table.Quote(gone))
	}
	return view
}

func chosenColumns(choices fitcore.ColumnChoices) []string {
	names := slices.Concat(slices.Collect(maps.Keys(choices.Types)), slices.Collect(maps.Keys(choices.References)), slices.Collect(maps.Keys(choices.Levels)))
	slices.Sort(names)
	return slices.Compact(names)
}

// applyChoices returns a column with as many of the choices as suit it, those
// choices, and why any do not. Its levels are given up before its type is.
func applyChoices(t *fitcore.Table, c *table.Column, all fitcore.ColumnChoices) (typed *table.Column, kept fitcore.ColumnChoices, unsuited error) {
	alone := &fitcore.Table{Rows: t.Rows, Columns: []*table.Column{c}}
	for _, choices := range []fitcore.ColumnChoices{{Types: all.Types, References: all.References, Levels: all.Levels}, {Types: all.Types}} {
		changed, err := alone.With(choices)
		if err == nil {
			return changed.Columns[0], choices, unsuited
		}
		unsuited = err
	}
	return c, kept, unsuited
}

// columnView shows a column as the user has it typed.
func columnView(t *fitcore.Table, read *table.Column, all fitcore.ColumnChoices) templates.ColumnView {
	typed, choices, unsuited := applyChoices(t, read, all)
	profile := typed.Profile(previewBins)
	view := templates.ColumnView{
		Name: read.Name, Missing: present.Thousands(profile.Missing), Values: profile.Values, Counts: profile.Counts,
		Doubt: cmp.Or(typed.Problem, typed.Warning), Suspect: typed.Problem != "", Type: string(choices.Types[read.Name]),
	}
	if unsuited != nil {
		view.Doubt, view.Suspect = fmt.Sprintf("Your choice was undone: %v.", unsuited), true
	}
	view.Reference = choices.References[read.Name]
	switch {
	case choices.Levels[read.Name] != nil:
		view.Order = typed.Levels
	case view.Reference != "" || typed.Kind == table.Text && typed.Problem == "" && len(typed.Levels) > 0 && len(typed.Levels) <= previewLevels:
		view.References = referenceMenu(t, read, choices)
	}
	if view.Type == "" && typed.Kind != read.Kind { // a level was chosen for numbers
		view.Type = string(typed.Kind)
	}
	usual := templates.Choice{Value: string(read.Kind), Label: kindLabel(read.Kind)}
	if read.Problem != "" {
		usual = templates.Choice{Label: "unclear"}
	}
	view.Types = menu(usual, kindChoices, templates.Choice{Value: view.Type, Label: kindLabel(table.Kind(view.Type))})
	if typed.Kind != read.Kind && (view.Reference != "" || view.Order != nil) {
		view.Types[0] = usual // the way back must name its type, or the levels would make categories again
	}
	return view
}

func referenceMenu(t *fitcore.Table, read *table.Column, choices fitcore.ColumnChoices) []templates.Choice {
	typed, _, _ := applyChoices(t, read, fitcore.ColumnChoices{Types: choices.Types})
	levels := typed.AsText().Levels
	var others []templates.Choice
	for _, level := range levels[:min(len(levels), previewLevels)] {
		others = append(others, templates.Choice{Value: level, Label: level})
	}
	reference := choices.References[read.Name]
	return menu(others[0], others, templates.Choice{Value: reference, Label: reference})
}

// menu starts with the usual choice, which has no value unless the user chose it, and has the chosen one in any case.
func menu(usual templates.Choice, others []templates.Choice, chosen templates.Choice) []templates.Choice {
	all := []templates.Choice{{Label: usual.Label}}
	if chosen.Value == usual.Value {
		all[0] = usual
	}
	for _, choice := range others {
		if choice.Value != usual.Value {
			all = append(all, choice)
		}
	}
	if !slices.ContainsFunc(all, func(c templates.Choice) bool { return c.Value == chosen.Value }) {
		all = append(all, chosen)
	}
	return all
}
