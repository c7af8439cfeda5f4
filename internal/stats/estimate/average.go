package estimate

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/internal/base/budget"
	"github.com/mixwell/mixwell/internal/base/parallel"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/model/table"
)

const (
	// blockRows is how many rows have their model matrix built at once.
	blockRows = 2048
	// mostShards bounds the parts that the rows are cut into. They depend on the rows
	// alone, so the sums are the same on any number of cores.
	mostShards = 16
	// mostValues bounds the draws of all the averages of one estimate, at 256 MB.
	mostValues = 1 << 25
)

// scenario is one version of every row: some columns are set, and a slope's is moved by so many steps.
type scenario struct {
	values []Value
	steps  float64
}

// averages are indexed by group, scenario, output and draw.
type averages [][][][]float64

func (p *plan) checkSize(scenarios, outputs int) error {
	size := float64(len(p.groups)) * float64(scenarios) * float64(outputs)
	if size*float64(p.model.Draws) > mostValues {
		return fmt.Errorf("that takes %.0f averages, and with %d draws the limit is %d: split the rows by fewer columns, or set fewer values",
			size, p.model.Draws, mostValues/p.model.Draws)
	}
	return budget.Reserve(16 * int(size) * p.model.Draws)
}

// placed is a member with the position of its group.
type placed struct {
	member
	group int
}

// average evaluates every member under every scenario.
func (p *plan) average(ctx context.Context, scenarios []scenario, o outcome) (averages, error) {
	if err := p.checkSize(len(scenarios), o.outputs); err != nil {
		return nil, err
	}
	var all []placed
	sums := make(averages, len(p.groups))
	for g, group := range p.groups {
		for _, m := range group.members {
			all = append(all, placed{m, g})
		}
		sums[g] = make([][][]float64, len(scenarios))
	}
	p.Work += float64(len(all)) * float64(len(scenarios)*o.outputs*p.model.Draws)
	shardRows := max((len(all)+mostShards-1)/mostShards, blockRows/4)
	shards := slices.Collect(slices.Chunk(all, shardRows))
	parts := make([]map[int][]float64, len(shards)*len(scenarios)) // by group, the outputs end to end
	err := parallel.Each(len(parts), func(task int) error {
		parts[task] = map[int][]float64{}
		for block := range slices.Chunk(shards[task/len(scenarios)], blockRows) {
			if err := p.addBlock(ctx, parts[task], block, scenarios[task%len(scenarios)], o); err != nil {
				return err
			}
		}
		return nil
	})
	for task := 0; err == nil && task < len(parts); task++ {
		for g, part := range parts[task] {
			sum := &sums[g][task%len(scenarios)]
			for k := range *sum {
				vec.Add((*sum)[k], (*sum)[k], part[k*p.model.Draws:])
			}
			if *sum == nil {
				*sum = slices.Collect(slices.Chunk(part, p.model.Draws))
			}
		}
	}
	return sums, err
}

func (p *plan) addBlock(ctx context.Context, sums map[int][]float64, block []placed, s scenario, o outcome) error {
	rows, weights := make([]int, len(block)), make([]float64, len(block))
	for i, m := range block {
		rows[i], weights[i] = m.row, m.weight
		if sums[m.group] == nil {
			sums[m.group] = make([]float64, o.outputs*p.model.Draws)
		}
	}
	t := overwritten(p.table, p.inputs, rows, s.values)
	if s.steps != 0 {
		if err := p.move(t, s.steps, weights); err != nil {
			return err
		}
	}
	notes, err := p.model.evaluate(ctx, t, p.fitted(rows), o.quantity, func(row int, values [][]float64) {
		for k, draws := range values {
			sum := sums[block[row].group][k*len(draws):][:len(draws)]
			vec.AddScaled(sum, sum, weights[row], draws)
		}
	})
	p.noteRows(notes)
	return err
}

// move shifts the slope's column by some steps, and divides each weight by the width of its
// central difference. A step of 1e-4 standard deviations leaves an error of about 1e-8 both
// from the curvature and from rounding. It is smaller near 0 in a column that is
// always positive, which the formula may take the logarithm of.
func (p *plan) move(t *table.Table, steps float64, weights []float64) error {
	at := slices.Index(t.Names(), p.Slope)
	if at < 0 {
		return unknown(p.tableName(), "column", p.Slope, p.table.Names())
	}
	c, err := t.Columns[at].Like(p.slope.Column)
	if err != nil || c.Kind == table.Text {
		return fmt.Errorf("a slope needs every value of %s to be a %s", p.Slope, p.slope.Kind)
	}
	moved := &table.Column{Name: c.Name, Kind: c.Kind, Numbers: make([]float64, t.Rows)}
	for i, x := range c.Numbers {
		step := max(1e-4*p.slopeSD, 1e-11*math.Abs(x))
		if p.slope.Sorted[0] > 0 {
			step = max(min(step, 1e-3*x), 1e-5*step)
		}
		moved.Numbers[i] = x + steps*step
		weights[i] /= (x + steps*step) - (x - steps*step)
	}
	t.Columns[at] = moved
	return nil
}

// slopeSteps give two central differences, one twice as wide as the other.
var slopeSteps = []float64{-1, 1, -2, 2}

// slopeOf adds up the scenarios of slopeSteps. Where some row sits on a jump, the wider difference is only half as steep.
func (p *plan) slopeOf(moved [][]float64) ([]float64, error) {
	narrow, gap := make([]float64, p.model.Draws), make([]float64, p.model.Draws)
	vec.Add(narrow, moved[0], moved[1])
	vec.Add(gap, moved[2], moved[3])
	vec.Sub(gap, gap, narrow)
	rounding := 1e-12 * math.Sqrt(vec.Dot(moved[1], moved[1]))
	if math.Sqrt(vec.Dot(gap, gap)) > 0.01*math.Sqrt(vec.Dot(narrow, narrow))+rounding {
		return nil, fmt.Errorf("the expected response jumps at values that %s has, so it has no slope there: contrast two values instead", p.Slope)
	}
	return narrow, nil
}

func spread(sorted []float64) float64 {
	sd := stat.StdDev(sorted, nil)
	if sd > 0 {
		return sd
	}
	return max(math.Abs(sorted[0]), 1)
}
