package regress

import (
	"slices"

	"github.com/mixwell/mixwell/internal/stan/data"
)

func vectorValue(x []float64, integer bool) data.Value {
	return data.Value{Dims: []int{len(x)}, Reals: x, Integer: integer}
}

func matrixValue(rows int, columns [][]float64) data.Value {
	v := data.Value{Dims: []int{rows, len(columns)}, Reals: make([]float64, rows*len(columns))}
	for j, column := range columns {
		for i, x := range column {
			v.Reals[i*len(columns)+j] = x
		}
	}
	return v
}

// Data is what the program needs to fit the given rows, which must have a
// response. The response is always there as y.
func (m *Model) Data(r *Rows) data.Set {
	set := data.Set{"N": data.Int(r.Len())}
	put := func(name string, x []float64, integer bool) {
		if x != nil {
			set[name] = vectorValue(x, integer)
		}
	}
	put("y", r.y, m.Discrete())
	put("trials", r.trials, true)
	put("weight", r.weights, false)
	put("censor_lower", r.censoring.Lower, m.Discrete())
	put("censor_upper", r.censoring.Upper, m.Discrete())
	put("interval_lower", r.interval.Lower, m.Discrete())
	put("interval_upper", r.interval.Upper, m.Discrete())
	put("truncate_lower", r.truncation.Lower, m.Discrete())
	put("truncate_upper", r.truncation.Upper, m.Discrete())
	m.linearData(set, m.mean, r.mean, m.Fitted.mean, r.Len())
	if m.sigma != nil {
		m.linearData(set, m.sigma, r.sigma, m.Fitted.sigma, r.Len())
	}
	if m.summarizes() {
		factor := m.factorWithResponse(r)
		set["R"], set["y_mean"] = matrixValue(len(factor), factor), data.Real(m.mean.level)
	}
	if m.cutpoints != nil {
		set["C"] = data.Int(len(m.Categories))
	}
	if m.ar != nil {
		m.seriesData(set, r)
	}
	if m.groups != nil {
		m.groupData(set, r)
	}
	return set
}

func (m *Model) linearData(set data.Set, l *linear, p, fitted predictors, n int) {
	if p.offset != nil && !m.summarizes() {
		set["known"+l.suffix] = vectorValue(p.offset, false)
	}
	k := len(l.coefficients)
	if k == 0 {
		return
	}
	directions := l.basis(m.Fitted.Len())
	set["K"+l.suffix], set["b"+l.suffix+"_basis"] = data.Int(k), matrixValue(k, directions)
	if !m.summarizes() {
		set["X"+l.suffix] = matrixValue(n, p.columns)
	}
	if j := &l.joint; j.axes != nil {
		set["A"+l.suffix] = data.Int(len(j.free))
		set["prior"+l.suffix+"_axes"], set["prior"+l.suffix+"_center"] = matrixValue(len(j.free), j.matrix), vectorValue(j.center(j.axes), false)
	}
	if l.centered {
		set["X"+l.suffix+"_means"] = vectorValue(l.centers, false)
	} else {
		set["b"+l.suffix+"_start"] = vectorValue(l.start(directions, fitted.columns), false)
	}
}

func (m *Model) seriesData(set data.Set, r *Rows) {
	order := len(m.ar)
	lags, before := make([]float64, r.Len()), make([]float64, r.Len()*order)
	for i, places := range m.predecessors(r, nil) {
		lags[i] = float64(len(places))
		for k, p := range places {
			before[i*order+k] = float64(p.row + 1)
		}
	}
	set["P"], set["lags"] = data.Int(order), vectorValue(lags, true)
	set["before"] = data.Value{Dims: []int{r.Len(), order}, Reals: before, Integer: true}
}

func (m *Model) groupData(set data.Set, r *Rows) {
	r = m.asSampled(r)
	for t, guide := range m.guides(r) {
		g := r.groups[t]
		if m.groups[t].atBaseline {
			set[numbered("to_origin_#", t)] = matrixValue(len(g.effects), m.groups[t].baseline)
		}
		index := slices.Repeat([]float64{1}, r.Len())
		for i, level := range g.index {
			index[i] += float64(level)
		}
		set[numbered("J_#", t)], set[numbered("M_#", t)] = data.Int(len(g.levels)), data.Int(len(g.effects))
		set[numbered("group_#", t)], set[numbered("Z_#", t)] = vectorValue(index, true), matrixValue(r.Len(), g.effects)
		set[numbered("guide_#", t)], set[numbered("guide_weight_#", t)] = vectorValue(guide.target, false), vectorValue(guide.weight, false)
	}
}
