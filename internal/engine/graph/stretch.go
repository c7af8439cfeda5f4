package graph

import (
	"math"

	"github.com/mixwell/mixwell/internal/engine/native"
)

// The arithmetic between two instructions of the tape that call Go is a stretch.
// It is written both ways, and as machine code takes the place of its instructions.

// The fewest instructions that repay a call of machine code, and the most that run without a look at signals.
const (
	shortestStretch = 4
	longestStretch  = 1 << 16
)

type stretch struct {
	instructions []native.Instruction
	from, terms  int   // where it starts on the tape
	spare        int32 // two places for partial results
}

var nativeOps = map[Op]native.Op{
	opAdd: native.Add, opSub: native.Sub, opMul: native.Mul, opDiv: native.Div, opSqrt: native.Sqrt, opAbs: native.Abs,
	opMin: native.Min, opMax: native.Max, opPeak: native.Max, opSelect: native.Select, opNonNegative: native.IfNegative,
	opLess: native.Less, opLessEqual: native.LessEqual, opEqual: native.Equal,
}

func (p *planner) usesNative() bool {
	return p.passes&Native != 0 && native.Available() && p.memory < native.MaxPlaces/2
}

func (p *planner) extendStretch(op native.Op, dst, x, y, z int32) {
	s := &p.stretch
	if len(s.instructions) == 0 {
		s.from, s.terms = len(p.tape.instructions), len(p.tape.terms)
	}
	s.instructions = append(s.instructions, native.Instruction{Op: op, Dst: dst, In: [3]int32{x, y, z}})
}

// stretchOp precedes an instruction on the tape.
func (p *planner) stretchOp(op Op, dst, x, y, z int32) {
	code, ok := nativeOps[op]
	if !ok || !p.usesNative() {
		p.closeStretch()
		return
	}
	switch op {
	case opLess, opLessEqual, opEqual:
		z = p.placeConstant(1)
	case opNonNegative:
		y = p.placeConstant(math.NaN())
	}
	p.extendStretch(code, dst, x, y, z)
}

// stretchSum precedes a sum on the tape. A long one goes in fours, which do not wait for each other.
func (p *planner) stretchSum(dst, start int32, terms []term) {
	if !p.usesNative() {
		p.closeStretch()
		return
	}
	if p.stretch.spare == 0 {
		p.memory += 2
		p.stretch.spare = int32(p.memory - 1)
	}
	if start == p.placeConstant(0) {
		start = nothing
	}
	for part := p.stretch.spare - 1; len(terms) > 7; terms = terms[4:] {
		sum := p.stretchTerms(part, nothing, terms[:4])
		start = p.stretchTerms(dst, start, []term{{sum, nothing, 1}})
		if start == part {
			p.extendStretch(native.Copy, dst, part, 0, 0)
			start = dst
		}
	}
	sum := p.stretchTerms(dst, start, terms)
	if sum != dst {
		p.extendStretch(native.Copy, dst, sum, 0, 0)
	}
}

// stretchTerms adds terms to the place sum, or to nothing, and returns where the result is: in dst if that takes any work.
func (p *planner) stretchTerms(dst, sum int32, terms []term) int32 {
	for _, t := range terms {
		negative := t.weight == -1 && sum != nothing
		switch {
		case t.weight == 1 || negative:
		case t.by == nothing:
			t.by = p.placeConstant(t.weight)
		default:
			p.extendStretch(native.Mul, p.stretch.spare, t.by, p.placeConstant(t.weight), 0)
			t.by = p.stretch.spare
		}
		op := native.MulAdd
		switch {
		case sum == nothing && t.by == nothing:
			sum = t.at
			continue
		case sum == nothing:
			op, sum = native.Mul, 0
		case t.by == nothing && negative:
			op, t.at, t.by, sum = native.Sub, sum, t.at, 0
		case t.by == nothing:
			op, t.by, sum = native.Add, sum, 0
		case negative:
			op = native.MulSub
		}
		p.extendStretch(op, dst, t.at, t.by, sum)
		sum = dst
	}
	return sum
}

func (p *planner) closeStretch() {
	s, t := &p.stretch, &p.tape
	if len(s.instructions) >= shortestStretch {
		dst := p.lastResult()
		t.instructions = append(t.instructions[:s.from], instruction{code: codeNative, dst: dst, y: int32(p.code.Add(s.instructions))})
		t.terms = t.terms[:s.terms]
	}
	s.instructions = s.instructions[:0]
}
