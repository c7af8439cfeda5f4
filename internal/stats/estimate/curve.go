package estimate

import (
	"context"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/mixwell/mixwell/internal/base/lazy"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/model/table"
)

// A figure may average sketchWork values, which takes a fraction of a second, and always has leastSketchRows rows in a group.
const (
	sketchWork      = 1 << 27
	leastSketchRows = 128
)

// Sketch is [Model.Compute] for a figure, which needs many estimates at once, and none more exactly
// than a pixel. If all the rows would take long, it condenses each large group to fewer, which it
// spreads over their predictions under the middle one of each column's settings.
func (m *Model) Sketch(ctx context.Context, spec Spec) (*Result, error) {
	p, err := m.plan(spec)
	if err != nil {
		return nil, err
	}
	middle := lists.Map(p.settings, func(values []Value) Value { return values[len(values)/2] })
	const scoringDraws = 16
	o, quick := p.outcome(), m.thinned(scoringDraws)
	most := sketchWork / m.Draws / o.outputs / len(p.groups)
	for _, values := range p.settings {
		most /= len(values)
	}
	most = max(most, leastSketchRows)
	for g, group := range p.groups {
		if len(group.members) <= 2*most {
			continue
		}
		var scores []float64
		for block := range slices.Chunk(group.members, blockRows) {
			rows := lists.Map(block, func(member member) int { return member.row })
			_, err := quick.evaluate(ctx, overwritten(p.table, p.inputs, rows, p.variants(middle)[0].values), p.fitted(rows), o.quantity, func(_ int, values [][]float64) {
				scores = append(scores, vec.Sum(values[(len(values)-1)/2]))
			})
			if err != nil {
				return nil, err
			}
		}
		p.groups[g].members, p.Condensed = condensed(group.members, scores, most), most
	}
	return &p.Result, p.run(ctx)
}

// NewObservations draws the response itself at each of a spec's settings. It is nil unless these leave the rows all alike.
func (m *Model) NewObservations(ctx context.Context, spec Spec) (draws [][]float64, err error) {
	p, err := m.plan(spec)
	if err != nil || len(p.groups) > 1 || len(p.groups[0].members) > 1 {
		return nil, err
	}
	scenarios := lists.Map(p.grid(), func(set []Value) scenario { return scenario{values: set} })
	sums, err := p.average(ctx, scenarios, p.newObservations())
	for i := 0; err == nil && i < len(scenarios); i++ {
		draws = append(draws, sums[0][i][0])
	}
	return draws, err
}

// Span returns up to n values across the fitted range of a column, or its first n levels if it is discrete.
func (m *Model) Span(in *Input, n int) (values []Value) {
	if m.Discrete(in) {
		return in.Values()[:min(len(in.Distinct), n)]
	}
	codes := floats.Span(make([]float64, n), in.Distinct[0], in.Distinct[len(in.Distinct)-1])
	wholeDays := in.Kind == table.Date && !slices.ContainsFunc(in.Distinct, func(day float64) bool { return day != math.Floor(day) })
	for i, code := range codes {
		if wholeDays {
			code = math.Round(code)
		}
		if i == 0 || in.At(code).String() != values[len(values)-1].String() {
			values = append(values, in.At(code))
		}
	}
	return values
}

// Few returns the first levels of a column, or a low, a middle and a high value of it.
func (m *Model) Few(in *Input, most int) []Value {
	if len(in.Distinct) <= 4 || m.Discrete(in) {
		return in.Values()[:min(len(in.Distinct), most)]
	}
	return slices.Compact([]Value{in.About(0.1), in.About(0.5), in.About(0.9)})
}

// Setting spells the value for [Spec.Set].
func (v Value) Setting() string { return v.Column() + "=" + v.String() }

// Code is the value itself if it is a number, a date's days since 1970, or the position of a level.
func (v Value) Code() float64 { return v.code }

// Of returns the value in a row of the fitted table. Its code is NaN if it is missing.
func (in *Input) Of(row int) Value { return in.At(code(in.Column, row)) }

var columnName = lazy.Regexp("`[^`]+`|[\\pL.][\\pL\\pN_.]*")

// Partner returns a predictor that interacts with the given one and has no more values, or "". Of several it takes the one with the fewest.
func (m *Model) Partner(x *Input) (partner string) {
	name, fewest := x.Name, len(x.Distinct)+1
	for _, term := range m.posterior.Design.Terms {
		term = term[strings.LastIndex(term, "~")+1:]
		names := columnName().FindAllString(term, -1)
		for i := range names {
			names[i] = strings.Trim(names[i], "`")
		}
		if !slices.Contains(names, name) || strings.Contains(term, "|") || !strings.Contains(term, ":") && !strings.Contains(term, "by = ") {
			continue
		}
		for _, other := range names {
			in, err := m.Input(other)
			if err == nil && other != name && len(in.Distinct) < fewest {
				partner, fewest = other, len(in.Distinct)
			}
		}
	}
	return partner
}
