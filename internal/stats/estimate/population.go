package estimate

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize/english"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/model/table"
)

// population is the rows to average over, group by group. Rows that the model cannot tell apart are one member.
type population struct {
	table *table.Table
	// inputs are the columns that the model is given, but for those that are set.
	inputs []string
	by     []*table.Column
	groups []group
	// rows counts those that are used, and weighting says by what, if they are not equal.
	rows      int
	weighting string
}

type group struct {
	by      []Value
	members []member
}

// member is a row of the table. The weights of a group add up to 1.
type member struct {
	row    int
	weight float64
}

func (p *plan) tableName() string {
	if p.Newdata == nil {
		return "the fitted table"
	}
	return cmp.Or(p.File, "the new table")
}

// column returns a column of the rows to average over. One of new rows is read as the fitted one was.
func (p *plan) column(name string) (*table.Column, error) {
	c, fitted := p.table.Column(name), p.model.Table.Column(name)
	switch {
	case c == nil:
		return nil, unknown(p.tableName(), "column", name, p.table.Names())
	case p.Newdata == nil || !slices.Contains(p.model.Inputs, name):
		return c, nil
	}
	c, err := c.Like(fitted)
	if err != nil || c.Kind != table.Text || fitted.Kind != table.Text {
		return c, err
	}
	others := slices.DeleteFunc(slices.Clone(c.Levels), func(level string) bool { return slices.Contains(fitted.Levels, level) })
	if p.model.OnlyGroups(name) && p.Groups != None && p.Groups != New {
		p.warnOfRespelling(name, fitted.Levels, others)
	}
	return c.WithLevels(slices.Concat(fitted.Levels, others)), nil
}

// warnOfRespelling names the first new group that differs from a fitted one only in case, spaces or punctuation.
func (p *plan) warnOfRespelling(column string, fitted, others []string) {
	bare := func(level string) string {
		return strings.ToLower(strings.Join(strings.FieldsFunc(level, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsPunct(r) }), ""))
	}
	known := map[string]string{}
	for _, level := range fitted {
		known[bare(level)] = level
	}
	at := slices.IndexFunc(others, func(level string) bool { return known[bare(level)] != "" })
	if at >= 0 {
		p.warn("%q counts as a new %s, though the fitted rows have %q. If they are the same, spell them alike.", others[at], column, known[bare(others[at])])
	}
}

// fitted returns the rows if they are of the fitted table, and otherwise nil.
func (p *plan) fitted(rows []int) []int {
	if p.Newdata != nil {
		return nil
	}
	return rows
}

// gather reads the rows, and sorts them into groups and members.
func (p *plan) gather() (err error) {
	p.table = p.model.Table
	rows := slices.Clone(p.model.Rows)
	if p.Weights != "" { // a row that counts several cases was fitted as so many rows
		rows = slices.Compact(rows)
	}
	if p.Newdata != nil {
		p.table, err = table.ReadWith(p.File, p.Newdata, table.Choices{Sheet: p.Sheet, NewRows: true})
		if err != nil {
			return err
		}
		p.Notes, rows = append(p.Notes, p.table.Notes...), lists.Indices(p.table.Rows)
	}
	if err := p.chooseInputs(); err != nil {
		return err
	}
	var keys []*table.Column // by which rows differ
	for _, name := range slices.Concat(p.splitBy(), p.inputs) {
		c, err := p.column(name)
		if err != nil {
			return err
		}
		if c.Problem != "" && len(keys) < len(p.splitBy()) {
			c = c.AsText()
		}
		keys = append(keys, c)
		if p.Newdata != nil || len(keys) <= len(p.splitBy()) || name == p.Slope { // the model has a value for every fitted row, as by mi()
			rows = p.leaveOut(rows, c)
		}
	}
	if len(rows) == 0 {
		return fmt.Errorf("no row of %s is complete", p.tableName())
	}
	weights, err := p.weights(rows)
	if err != nil {
		return err
	}
	p.by, p.rows = keys[:len(p.splitBy())], len(rows)
	if p.Newdata != nil {
		p.warnOfRanges(rows)
	}
	err = p.merge(rows, keys, weights)
	p.orderGroups()
	return err
}

// orderGroups puts the levels of the model's own columns in the formula's order, so that the first is its reference.
func (p *plan) orderGroups() {
	ranks := make([]map[string]int, len(p.by))
	for k, c := range p.by {
		in, err := p.model.Input(c.Name)
		if err != nil || !p.model.Discrete(in) {
			continue
		}
		ranks[k] = map[string]int{}
		levels, referenced := in.ordered()
		for i := 0; referenced && i < len(levels); i++ {
			ranks[k][levels[i].String()] = i - len(levels) // before any that was not fitted
		}
	}
	slices.SortStableFunc(p.groups, func(a, b group) (order int) {
		for k := 0; order == 0 && k < len(p.by); k++ {
			order = cmp.Or(ranks[k][a.by[k].String()]-ranks[k][b.by[k].String()], cmp.Compare(a.by[k].code, b.by[k].code))
		}
		return order
	})
}

// leaveOut drops the rows that lack a value of a column, and warns of how much they weigh.
func (p *plan) leaveOut(rows []int, c *table.Column) []int {
	weight := func() (total float64) {
		weights := p.table.Column(p.Weights)
		for i := 0; p.Weights != "" && weights != nil && weights.Kind == table.Number && i < len(rows); i++ {
			if !weights.Missing(rows[i]) {
				total += weights.Numbers[rows[i]]
			}
		}
		return total
	}
	count, before, share := len(rows), weight(), ""
	rows = slices.DeleteFunc(rows, c.Missing)
	if len(rows) == count {
		return rows
	}
	if before > 0 {
		share = fmt.Sprintf(", with %.3g%% of the weight", 100*(1-weight()/before))
	}
	p.warn("Left out for lack of %s: %s%s.", c.Name, english.Plural(count-len(rows), "row", ""), share)
	return rows
}

// splitBy lists the columns that make the groups. The one whose groups are compared is last.
func (p *plan) splitBy() (names []string) {
	for _, name := range p.By {
		if name != p.Between && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if p.Between != "" {
		names = append(names, p.Between)
	}
	return names
}

// chooseInputs leaves out the columns that are set, and the groups whose effects are not wanted.
func (p *plan) chooseInputs() error {
	for _, name := range p.model.Inputs {
		groups, absent := p.model.OnlyGroups(name), p.table.Column(name) == nil
		switch {
		case p.sets(name) && groups && p.Groups == None:
			return fmt.Errorf("without group effects, %s changes nothing: keep them as fitted", name)
		case p.sets(name):
		case groups && absent && p.Groups == Fitted:
			return fmt.Errorf("the fitted group effects need the column %s, which %s lacks: add it, leave them out, or take a new group (--groups none or new)", name, p.tableName())
		case groups && (absent || p.Groups == None || p.Groups == New && p.Newdata == nil):
			p.ungrouped = append(p.ungrouped, name)
		case !absent:
			p.inputs = append(p.inputs, name)
		case slices.Contains(p.model.Predictors, name):
			return fmt.Errorf("every predictor needs a column, or else a value (--set), and %w", unknown(p.tableName(), "column", name, p.table.Names()))
		}
	}
	return nil
}

// weights returns one for each row of the table, or nil if they are equal.
func (p *plan) weights(rows []int) ([]float64, error) {
	if p.Weights == "" && p.Newdata == nil && p.model.Weights != nil {
		weights := make([]float64, p.table.Rows)
		for i, row := range p.model.Rows {
			weights[row] = p.model.Weights[i]
		}
		p.weighting = "the formula's weights"
		return weights, nil
	}
	if p.Weights == "" || p.Weights == Equal && p.table.Column(Equal) == nil {
		return nil, nil
	}
	c := p.table.Column(p.Weights)
	switch {
	case c == nil:
		return nil, unknown(p.tableName(), "column", p.Weights, p.table.Names())
	case c.Problem != "":
		problem, _, _ := strings.Cut(c.Problem, "; ") // its advice is for a table that is being fitted
		return nil, fmt.Errorf("%s: %s; write the weights as plain numbers, such as 1200 or 0.6", p.tableName(), problem)
	case c.Kind != table.Number && c.Kind != table.Logical:
		return nil, fmt.Errorf("weights are numbers, but %s holds %s", c.Name, c.Kind)
	}
	for _, row := range rows {
		if !(c.Numbers[row] >= 0 && c.Numbers[row] < 1e290) {
			return nil, fmt.Errorf("row %d of %s has the weight %s, which must be a number of 0 or more", c.Line(row), p.tableName(), c.Cell(row))
		}
	}
	p.weighting = c.Name
	return c.Numbers, nil
}

// warnOfRanges is for new rows.
func (p *plan) warnOfRanges(rows []int) {
	for _, name := range p.model.Predictors {
		in, err := p.model.Input(name)
		if err != nil || !in.onScale() || p.sets(name) || p.table.Column(name) == nil {
			continue
		}
		c, err := p.table.Column(name).Like(in.Column)
		if err != nil || c.Kind == table.Text {
			continue
		}
		values := slices.DeleteFunc(table.Pick(c.Numbers, rows), math.IsNaN)
		if len(values) > 0 {
			p.warn("%s", in.outside(slices.Min(values), slices.Max(values)))
		}
	}
}

func (p *plan) merge(rows []int, keys []*table.Column, weights []float64) error {
	compare := func(keys []*table.Column, a, b int) int {
		for _, c := range keys {
			if c.Missing(a) && c.Missing(b) { // each has its own estimate
				return a - b
			}
			if code(c, a) != code(c, b) {
				return cmp.Compare(code(c, a), code(c, b))
			}
		}
		return 0
	}
	if weights != nil {
		rows = slices.DeleteFunc(rows, func(row int) bool { return weights[row] == 0 })
	}
	if len(rows) == 0 {
		return errors.New("every row has a weight of 0")
	}
	slices.SortFunc(rows, func(a, b int) int { return cmp.Or(compare(keys, a, b), a-b) })
	for i, row := range rows {
		if i == 0 || compare(p.by, rows[i-1], row) != 0 {
			p.groups = append(p.groups, group{})
			for _, c := range p.by {
				p.groups[len(p.groups)-1].by = append(p.groups[len(p.groups)-1].by, Value{c, code(c, row)})
			}
		}
		g := &p.groups[len(p.groups)-1]
		if i == 0 || compare(keys, rows[i-1], row) != 0 {
			g.members = append(g.members, member{row: row})
		}
		if weights == nil {
			g.members[len(g.members)-1].weight++
		} else {
			g.members[len(g.members)-1].weight += weights[row]
		}
	}
	for _, g := range p.groups {
		total := 0.0
		for _, m := range g.members {
			total += m.weight
		}
		for i := range g.members {
			g.members[i].weight /= total
		}
	}
	return nil
}

// condensed stands for a group by at most n members, each from the middle of an n-th of its weight when they are ordered by
// their scores. The average of whatever goes with the scores is then off by about 1/n of their spread, not 1/√n.
func condensed(members []member, scores []float64, n int) (few []member) {
	order := lists.Indices(len(members))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[a], scores[b]) })
	passed, taken := 0.0, 0.0
	for _, i := range order {
		passed += members[i].weight
		due := math.Floor(passed*float64(n) + 0.5)
		if due > taken {
			few, taken = append(few, member{members[i].row, (due - taken) / float64(n)}), due
		}
	}
	return few
}
