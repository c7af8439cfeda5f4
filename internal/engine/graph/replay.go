package graph

import (
	"math"
	"slices"
)

// A run of the interpreter mostly takes a path that an earlier one took. So records are kept, with each
// value that decided the path pinned, and run again on the new inputs (Griewank et al. 1996). That
// skips all the work on known values. Where a pinned value differs, the run goes on in the record
// that has the same beginning and the other outcome. If there is none, the interpreter makes it.
// The results are the same either way.

const (
	mostKeptEntries = 1 << 19 // of one machine
	mostPaths       = 64      // of one computation
	// A miss costs one credit and a hit earns two. Without credit, nothing is kept for a pause that doubles.
	fullCredit               = 24
	firstPause, longestPause = 4, 1 << 10
)

// path is a record that is kept.
type path struct {
	record
	outputs []Real
	forks   []fork
}

// fork leads to the path that differs first at an entry.
type fork struct {
	entry int
	*path
}

// paths are those of one computation on one machine.
type paths struct {
	first          *path
	count, entries int
	credit         int
	pause, paused  int // the length of the last pause, and the runs left of it
}

// pin returns the result of an operation that has no derivative.
// A whole number may decide the path, and so has to be known.
func (b *Builder) pin(op Op, value float64, x, y, z Real) Real {
	if !b.replayable {
		return Const(value)
	}
	result := b.note(op, value, x, y, z)
	if value != math.Trunc(value) {
		return result
	}
	b.entries[len(b.entries)-1].pinned = true
	return Const(value)
}

// replay returns the path that the inputs take, with its new values. If none is kept, it returns where they leave the last.
func (b *Builder) replay(p *path, in []float64) (_ *path, left int) {
	b.replayable = false // nothing is noted meanwhile
	copy(p.values[1:], in)
	for from := 0; ; {
		from = b.rerun(&p.record, from)
		i := slices.IndexFunc(p.forks, func(f fork) bool { return f.entry == from })
		if i < 0 {
			return p, from
		}
		copy(p.forks[i].values, p.values[:p.entries[from].dst])
		p = p.forks[i].path
	}
}

// rerun computes the entries from one on, up to the first that fails or whose pinned value differs, and returns its index.
func (b *Builder) rerun(r *record, from int) int {
	entries, values := r.entries, r.values
	for i := from; i < len(entries); i++ {
		e := &entries[i]
		v, y := values[e.x], values[e.y]
		switch e.op {
		case opAdd:
			v += y
		case opSub:
			v -= y
		case opMul:
			v *= y
		case opDiv:
			v /= y
		case opMulAdd:
			v = mulAdd(v, y, values[e.z])
		case opCheck:
			if !(y <= v && v <= values[e.z]) {
				return i
			}
		case opCall:
			c, in, out := r.callOf(e)
			if c.routine.Forward(in, out) != nil {
				return i
			}
		case opSweep:
			b.sweep(r, entries[:i], e.x)
		case opAdjoint:
			v = b.sweepAdjoints[e.x]
		case opLooped:
			b.Looped(Site(v), int(y))
		default:
			v = table[e.op].Eval(v, y, values[e.z])
			if e.pinned && Const(v) != Const(values[e.dst]) {
				return i
			}
		}
		values[e.dst] = v
	}
	return len(entries)
}

// forksTo reports whether r begins as p does, up to a pinned entry. It may not, if a number was whole only by chance.
func (p *path) forksTo(r *record, entry int) bool {
	e := p.entries[entry]
	return e.pinned && entry < len(r.entries) && r.entries[entry].dst == e.dst && slices.Equal(p.entries[:entry], r.entries[:entry])
}

// keep adds the record of b, which left the path last at an entry.
func (ps *paths) keep(b *Builder, outputs []Real, last *path, left int) {
	kept := b.env.kept
	ps.credit--
	switch {
	case ps.credit < 0:
		ps.drop(kept)
		ps.pause = min(2*ps.pause, longestPause)
		ps.paused, ps.credit = ps.pause, fullCredit
	case !b.replayable || last != nil && !last.forksTo(&b.record, left):
	case ps.count == mostPaths || *kept+len(b.entries) > mostKeptEntries:
		ps.drop(kept) // most were taken only in warm-up
	default:
		b.Charge(len(b.entries) * entrySize)
		p := &path{record: record{slices.Clone(b.entries), slices.Clone(b.values), slices.Clone(b.calls)}, outputs: slices.Clone(outputs)}
		if last == nil {
			ps.first = p
		} else {
			for i, e := 0, 0; e < left; e++ {
				if p.entries[e].op == opCall {
					p.calls[i], i = last.calls[i], i+1 // the routine that ran forward must run backward
				}
			}
			last.forks = append(last.forks, fork{left, p})
		}
		ps.count, ps.entries, *kept = ps.count+1, ps.entries+len(p.entries), *kept+len(p.entries)
	}
}

func (ps *paths) drop(kept *int) {
	*kept -= ps.entries
	ps.first, ps.count, ps.entries = nil, 0, 0
}
