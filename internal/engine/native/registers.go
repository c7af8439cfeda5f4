package native

import (
	"math"
	"slices"
)

// assembly is machine code. Each processor has the same few methods to extend it.
type assembly []byte

// The next use of a place's value, if it is not a step that reads it.
const (
	unread      = math.MaxInt32 - 1
	overwritten = math.MaxInt32
)

// register holds the value of a place, or nothing if that is -1.
type register struct {
	place, next int
	unsaved     bool
}

// allocator keeps values in registers, and gives up the one that is needed last (Belady 1966).
type allocator struct {
	*shape
	text   *assembly
	values [valueRegisters]register
	bases  [len(baseRegisters)]struct{ base, used int } // counted from 1
	clock  int
}

func (s *shape) assemble(text *assembly) {
	a := allocator{shape: s, text: text}
	for r := range a.values {
		a.values[r] = register{place: -1, next: overwritten}
	}
	after, final := s.nextUses()
	for i, step := range s.steps {
		op := Op(step.op)
		var in [3]int
		for k := range op.operands() {
			in[k] = a.read(int(step.in[k]), i)
		}
		dst := in[2] // where x86 accumulates
		if op != MulAdd && op != MulSub || after[i][2] < unread || in[2] == in[0] || in[2] == in[1] {
			dst = a.vacate()
		}
		for k := range op.operands() {
			a.values[in[k]].next = after[i][k]
		}
		text.compute(op, dst, in[0], in[1], in[2])
		stale := a.holder(int(step.dst))
		if stale >= 0 {
			a.values[stale] = register{place: -1, next: overwritten}
		}
		a.values[dst] = register{int(step.dst), after[i][3], !final[i]}
		if final[i] {
			a.save(dst)
		}
	}
	text.next(1 + len(s.leaders))
}

// nextUses returns, for each step, the next use of its three operands and of its result,
// and whether that result is the last that the block puts in its place.
func (s *shape) nextUses() (after [][4]int, final []bool) {
	after, final = make([][4]int, len(s.steps)), make([]bool, len(s.steps))
	next, written := slices.Repeat([]int{unread}, s.width), make([]bool, s.width)
	for i, step := range slices.Backward(s.steps) {
		after[i][3], final[i] = next[step.dst], !written[step.dst]
		next[step.dst], written[step.dst] = overwritten, true
		operands := step.in[:Op(step.op).operands()]
		for k, place := range operands {
			after[i][k] = next[place]
		}
		for _, place := range operands {
			next[place] = i
		}
	}
	return after, final
}

func (a *allocator) holder(place int) int {
	return slices.IndexFunc(a.values[:], func(r register) bool { return r.place == place })
}

// read returns a register with the value of a place, for step i.
func (a *allocator) read(place, i int) int {
	r := a.holder(place)
	if r < 0 {
		r = a.vacate()
		a.values[r] = register{place: place, next: i}
		a.text.load(r, a.baseRegister(place), a.displacement(place))
	}
	return r
}

func (a *allocator) save(r int) {
	place := a.values[r].place
	a.text.store(r, a.baseRegister(place), a.displacement(place))
}

// vacate never takes an operand of the current step, since no use is sooner.
func (a *allocator) vacate() (r int) {
	for other := range a.values {
		if a.values[other].next > a.values[r].next {
			r = other
		}
	}
	if a.values[r].unsaved && a.values[r].next < unread {
		a.save(r)
	}
	return r
}

// baseRegister returns a register with the base of a place, loaded over the least recently used.
func (a *allocator) baseRegister(place int) int {
	base, r := a.baseOf[place]+1, 0
	for other, b := range a.bases {
		if b.base == base {
			r = other
			break
		}
		if b.used < a.bases[r].used {
			r = other
		}
	}
	if a.bases[r].base != base {
		a.text.loadBase(baseRegisters[r], base)
	}
	a.clock++
	a.bases[r].base, a.bases[r].used = base, a.clock
	return baseRegisters[r]
}
