package graph

import (
	"math"
	"slices"
	"unsafe"
)

// The scalar tape runs what cannot be an array operation. Operands are places
// in memory, constants included, so an instruction needs no decoding. Each result
// also stays in a register, and the instructions with Last in their name read it
// there: a recurrence would otherwise wait on memory at every step.
type tape struct {
	instructions []instruction
	terms        []term // of the sums, in order
}

type instruction struct {
	code         code
	op           Op
	dst, x, y, z int32
}

type code uint16

const (
	codeAdd code = iota
	codeSub
	codeMul
	codeDiv
	codeSqrt
	codeSum1 // x + the next term
	codeSum2
	codeSum3
	codeSum      // x + the next y terms
	codeSum1Last // as codeSum1, with last as the final term's first factor
	codeSum2Last
	codeSum3Last
	codeSumLast
	codeLastAdd // last + x
	codeLastSub // last - x
	codeSubLast // x - last
	codeLastMul // last · x
	codeLastDiv // last / x
	codeDivLast // x / last
	codeLastSquare
	codeLastSqrt
	codeLastNonNegative
	codeMax
	codeEqual
	codeSelect
	codeLess
	codeEval
	codeDraw
	codeNative // y is the number of a stretch of machine code, and dst its last result
	codeCheck  // dst is the node, y the index of its plannedCheck
)

var codes = map[Op]code{
	opAdd: codeAdd, opSub: codeSub, opMul: codeMul, opDiv: codeDiv, opSqrt: codeSqrt, opSelect: codeSelect, opLess: codeLess,
	opMax: codeMax, opPeak: codeMax, opEqual: codeEqual,
}

// kernelCost is how many times as long as an addition op takes.
func kernelCost(op Op) float64 {
	switch {
	case op < opAdd || op > opSign:
		return scalarCallCost
	case op == opDiv || op == opSqrt:
		return 2 * scalarCost
	}
	return scalarCost
}

func (p *planner) tapeCost(op Op) float64 {
	_, isNative := nativeOps[op]
	if (isNative || op == opSquare) && op != opDiv && op != opSqrt && p.usesNative() {
		return nativeCost
	}
	return kernelCost(op)
}

func (p *planner) tapeRowsCost(rows, terms int) float64 {
	if p.usesNative() {
		return nativeTermCost * float64(rows+terms)
	}
	return scalarCost*float64(rows) + termCost*float64(terms)
}

func (p *planner) emitScalar(op Op, dst, x, y, z int32) {
	if op == opSquare {
		op, y = opMul, x
	}
	p.stretchOp(op, dst, x, y, z)
	c, ok := codes[op]
	switch {
	case table[op].Draw != nil:
		c = codeDraw
	case !ok:
		c = codeEval
	}
	p.emitInstruction(instruction{c, op, dst, x, y, z})
}

// lastResult returns the place whose value is still in the register, or -1.
func (p *planner) lastResult() int32 {
	n := len(p.tape.instructions)
	if n > 0 && p.tape.instructions[n-1].code != codeCheck {
		return p.tape.instructions[n-1].dst
	}
	return -1
}

// The forms of each instruction that read its first, or its second, operand from the register.
var (
	firstIsLast  = map[code]code{codeAdd: codeLastAdd, codeSub: codeLastSub, codeMul: codeLastMul, codeDiv: codeLastDiv, codeSqrt: codeLastSqrt}
	secondIsLast = map[code]code{codeAdd: codeLastAdd, codeSub: codeSubLast, codeMul: codeLastMul, codeDiv: codeDivLast}
)

func (p *planner) emitInstruction(in instruction) {
	last := p.lastResult()
	switch {
	case in.code == codeMul && in.x == last && in.y == last:
		in.code = codeLastSquare
	case in.op == opNonNegative && in.x == last:
		in.code = codeLastNonNegative
	case in.x == last && firstIsLast[in.code] != 0:
		in.code, in.x = firstIsLast[in.code], in.y
	case in.y == last && secondIsLast[in.code] != 0:
		in.code = secondIsLast[in.code]
	}
	p.emitAsIs(in, p.tapeCost(in.op))
}

func (p *planner) emitAsIs(in instruction, cost float64) {
	p.tape.instructions, p.cost = append(Doubled(p.tape.instructions, 1), in), p.cost+cost
	if len(p.stretch.instructions) > longestStretch {
		p.closeStretch()
	}
}

func (p *planner) emitCheck(c *plannedCheck, id ref, x int32) {
	p.closeStretch()
	p.checks = append(p.checks, c)
	p.emitAsIs(instruction{code: codeCheck, dst: int32(id), x: x, y: int32(len(p.checks) - 1)}, scalarCost)
}

// emitScalarSum adds up terms on the tape. It may reorder them.
func (p *planner) emitScalarSum(dst int32, constant float64, terms []term) {
	last, start := p.lastResult(), p.placeConstant(constant)
	plain := func(t term) bool { return t.by == nothing && t.weight == 1 }
	opener := slices.IndexFunc(terms, func(t term) bool { return plain(t) && t.at != last })
	if opener >= 0 && constant == 0 && len(terms) > 1 {
		start, terms[opener], terms = terms[opener].at, terms[0], terms[1:]
	}
	if len(terms) == 1 && terms[0].by == nothing && math.Abs(terms[0].weight) == 1 {
		op := opAdd
		if terms[0].weight < 0 {
			op = opSub
		}
		p.emitScalar(op, dst, start, terms[0].at, 0)
		return
	}
	in := instruction{code: codeSum1 + code(min(len(terms)-1, 3)), dst: dst, x: start, y: int32(len(terms))}
	i := slices.IndexFunc(terms, func(t term) bool { return last >= 0 && (t.at == last || t.by == last) })
	if i >= 0 {
		t := terms[i]
		if t.at != last {
			t.at, t.by = t.by, t.at
		}
		terms[i], terms[len(terms)-1] = terms[len(terms)-1], t
		in.code += codeSum1Last - codeSum1
	}
	p.stretchSum(dst, start, terms)
	for _, t := range terms {
		if t.by == nothing {
			t.by = p.placeConstant(1)
		}
		p.tape.terms = append(Doubled(p.tape.terms, 1), t)
	}
	p.emitAsIs(in, p.tapeRowsCost(1, len(terms)))
}

func (p *planner) flushTape() {
	p.closeStretch()
	if len(p.tape.instructions) > 0 {
		// The extra term lets a pointer pass the last one.
		t := tape{slices.Clone(p.tape.instructions), slices.Concat(p.tape.terms, []term{{}})}
		p.tape = tape{p.tape.instructions[:0], p.tape.terms[:0]}
		p.steps = append(p.steps, func(m *machine) func() { return func() { m.runTape(&t) } })
	}
}

func (m *machine) runTape(t *tape) {
	// The planner makes every place, so bounds checks would only double the work.
	memory := unsafe.Pointer(unsafe.SliceData(m.memory))
	at := func(place int32) *float64 { return (*float64)(unsafe.Add(memory, 8*uintptr(place))) }
	next := unsafe.Pointer(unsafe.SliceData(t.terms))
	take := func() *term {
		t := (*term)(next)
		next = unsafe.Add(next, unsafe.Sizeof(*t))
		return t
	}
	value := func(t *term) float64 { return t.weight * (*at(t.at) * *at(t.by)) }
	factor := func(t *term) float64 { return t.weight * *at(t.by) }
	var last float64
	instructions := t.instructions
	for i := range instructions {
		in := &instructions[i]
		x := *at(in.x)
		switch in.code {
		case codeAdd:
			last = x + *at(in.y)
		case codeSub:
			last = x - *at(in.y)
		case codeMul:
			last = x * *at(in.y)
		case codeDiv:
			last = x / *at(in.y)
		case codeSum1:
			last = x + value(take())
		case codeSum2:
			last = x + value(take()) + value(take())
		case codeSum3:
			last = x + value(take()) + value(take()) + value(take())
		case codeSum:
			for range in.y {
				x += value(take())
			}
			last = x
		case codeSum1Last:
			last = x + factor(take())*last
		case codeSum2Last:
			last = x + value(take()) + factor(take())*last
		case codeSum3Last:
			last = x + value(take()) + value(take()) + factor(take())*last
		case codeSumLast:
			for range in.y - 1 {
				x += value(take())
			}
			last = x + factor(take())*last
		case codeSqrt:
			last = math.Sqrt(x)
		case codeLastAdd:
			last += x
		case codeLastSub:
			last -= x
		case codeSubLast:
			last = x - last
		case codeLastMul:
			last *= x
		case codeLastDiv:
			last /= x
		case codeDivLast:
			last = x / last
		case codeLastSquare:
			last *= last
		case codeLastSqrt:
			last = math.Sqrt(last)
		case codeLastNonNegative:
			last = nonNegative(last)
		case codeMax:
			last = larger(x, *at(in.y))
		case codeEqual:
			last = truth(x == *at(in.y))
		case codeSelect:
			from := in.z
			if x != 0 {
				from = in.y
			}
			last = *at(from)
		case codeLess:
			last = truth(x < *at(in.y))
		case codeEval:
			last = table[in.op].Eval(x, *at(in.y), *at(in.z))
		case codeDraw:
			last = table[in.op].Draw(m.env.Rand, x, *at(in.y), *at(in.z))
		case codeNative:
			m.plan.code.Run(int(in.y), m.memory)
			last = *at(in.dst)
		case codeCheck:
			c := m.plan.checks[in.y]
			if !c.rule.domain.Contains(x) {
				m.failCheck(c, ref(in.dst), x)
			}
			last = 0 // so that it need not be saved across the call
			continue
		}
		*at(in.dst) = last
	}
}
