package fitcore

import (
	"context"
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/infer/sampler"
	"github.com/mixwell/mixwell/internal/model/table"
)

// layout is the order of a stored draw: the algorithm's leading columns, and
// then the target's variables.
type layout struct {
	target  *target
	leading int
	// direct means that the variables are the writer's row as it stands.
	direct bool
	// Warm-up keeps warmupWidth columns: the leading ones, and the variables that
	// inWarmup lists. warmupGenerates is set if some of them, as in a formula model,
	// are the program's generated quantities.
	warmupWidth     int
	inWarmup        []Variable
	warmupGenerates bool
}

// declare records the fit's variables, after the algorithm's leading columns.
func (t *target) declare(ctx context.Context, rec *recorder, leading []string) (*layout, error) {
	variables, err := importedVariables(leading)
	if err != nil {
		return nil, err
	}
	l := &layout{target: t, leading: len(leading), direct: len(t.variables) == t.width}
	for i, v := range t.variables {
		l.direct = l.direct && v.Column == i
	}
	kept := warmupVariables(t.variables)
	l.inWarmup, l.warmupWidth = table.Pick(t.variables, kept), l.leading+len(kept)
	l.warmupGenerates = slices.ContainsFunc(l.inWarmup, func(v Variable) bool { return v.Column >= t.settled })
	return l, rec.declare(ctx, t.onDemand, variables, t.variables)
}

func (l *layout) width() int { return l.leading + len(l.target.variables) }

// rowMaker makes the stored draws of one chain. The caller fills in the leading
// columns, and the row is reused.
type rowMaker struct {
	*layout
	writer, warmupWriter writer
	row, values          []float64
	warmupRow            []float64
	rejections           *rejections
}

func (l *layout) newRowMaker(ctx context.Context, seed uint64, chain int, rejections *rejections) *rowMaker {
	m := &rowMaker{layout: l, row: make([]float64, l.width()), warmupRow: make([]float64, l.warmupWidth), rejections: rejections}
	m.writer = l.target.newWriter(ctx, newRand(seed, chain, generatedStream))
	if l.warmupGenerates {
		m.warmupWriter = l.target.newWriter(ctx, newRand(seed, chain, warmupStream))
	}
	if m.values = m.row[l.leading:]; !l.direct {
		m.values = make([]float64, l.target.width)
	}
	return m
}

// draw returns the row of a draw at x.
func (m *rowMaker) draw(x []float64) ([]float64, error) {
	err := m.write(m.writer, x)
	if !m.direct {
		m.arrange(m.row, m.target.variables)
	}
	return m.row, err
}

// warmup returns the row of a draw of warm-up at x.
func (m *rowMaker) warmup(x []float64) (row []float64, err error) {
	if m.warmupGenerates {
		err = m.write(m.warmupWriter, x)
	} else {
		err = m.writer.WriteParameters(x, m.values[:m.target.settled])
	}
	m.arrange(m.warmupRow, m.inWarmup)
	return m.warmupRow, err
}

// write fills values. As in CmdStan, a draw whose generated quantities are
// rejected keeps its parameters and has NaN for the rest.
func (m *rowMaker) write(w writer, x []float64) error {
	err := w.Write(x, m.values)
	if err == nil || !sampler.Recoverable(err) {
		return err
	}
	m.rejections.add(err, true)
	fillNaN(m.values[m.target.settled:])
	return nil
}

func fillNaN(values []float64) { vec.Fill(values, math.NaN()) }

func (m *rowMaker) arrange(row []float64, variables []Variable) {
	for i := range variables {
		row[m.leading+i] = m.values[variables[i].Column]
	}
}
