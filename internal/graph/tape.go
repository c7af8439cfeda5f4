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
	codeMulAdd
	codeSqrt
	codeLastAdd    // last + x
	codeLastSub    // last - x
	codeSubLast    // x - last
	codeLastMul    // last · x
	codeLastDiv    // last / x
	codeDivLast    // x / last
	codeLastMulAdd // last · x + y
	codeMulAddLast // x · y + last
	codeLastSquare
	codeLastSqrt
	codeLastNonNegative
	codeMax
	codeEqual
	codeSelect
	codeLess
	codeEval
	codeDraw
	codeCheck // dst is the node, y the index of its plannedCheck
)

var codes = map[Op]code{
	opAdd: codeAdd, opSub: codeSub, opMul: codeMul, opDiv: codeDiv, opSqrt: codeSqrt, opSelect: codeSelect, opLess: codeLess,
	opMax: codeMax, opPeak: codeMax, opEqual: codeEqual,
}

func tapeCost(op Op) float64 {
	switch {
	case op < opAdd || op > opSign:
		return scalarCallCost
	case op == opDiv || op == opSqrt:
		return 2 * scalarCost
	}
	return scalarCost
}

func (p *planner) emitScalar(op Op, dst, x, y, z int32) {
	c, ok := codes[op]
	switch {
	case op == opSquare:
		c, y = codeMul, x
	case table[op].Draw != nil:
		c = codeDraw
	case !ok:
		c = codeEval
	}
	p.emitInstruction(instruction{c, op, dst, x, y, z})
}

// lastResult returns the place whose value is still in the register, or -1.
func (p *planner) lastResult() int32 {
	if n := len(p.tape); n > 0 && p.tape[n-1].code != codeCheck {
		return p.tape[n-1].dst
	}
	return -1
}

// The forms of each instruction that read its first, or its second, operand from the register.
var (
	firstIsLast  = map[code]code{codeAdd: codeLastAdd, codeSub: codeLastSub, codeMul: codeLastMul, codeDiv: codeLastDiv, codeMulAdd: codeLastMulAdd, codeSqrt: codeLastSqrt}
	secondIsLast = map[code]code{codeAdd: codeLastAdd, codeSub: codeSubLast, codeMul: codeLastMul, codeDiv: codeDivLast}
)

func (p *planner) emitInstruction(in instruction) {
	switch last := p.lastResult(); {
	case in.code == codeMul && in.x == last && in.y == last:
		in.code = codeLastSquare
	case in.op == opNonNegative && in.x == last:
		in.code = codeLastNonNegative
	case in.code == codeMulAdd && in.z == last && in.x != last:
		in.code = codeMulAddLast
	case in.x == last && firstIsLast[in.code] != 0:
		in.code, in.x, in.y = firstIsLast[in.code], in.y, in.z
	case in.y == last && secondIsLast[in.code] != 0:
		in.code = secondIsLast[in.code]
	}
	p.tape, p.cost = append(Doubled(p.tape, 1), in), p.cost+tapeCost(in.op)
}

func (p *planner) emitCheck(c *plannedCheck, id ref, x int32) {
	p.checks = append(p.checks, c)
	p.tape = append(p.tape, instruction{code: codeCheck, dst: int32(id), x: x, y: int32(len(p.checks) - 1)})
}

// emitScalarSum adds up terms on the tape.
func (p *planner) emitScalarSum(dst int32, constant float64, terms []term) {
	sum, last := p.placeConstant(constant), p.lastResult()
	if i := slices.IndexFunc(terms, func(t term) bool { return t.at == last }); i > 0 {
		terms[0], terms[i] = terms[i], terms[0]
	}
	if first := terms[0]; constant == 0 && first.weight == 1 && len(terms) > 1 {
		sum, terms = first.at, terms[1:]
	}
	for _, t := range terms {
		in := instruction{code: codeAdd, op: opAdd, dst: dst, x: sum, y: t.at}
		switch t.weight {
		case 1:
		case -1:
			in.code = codeSub
		default:
			in = instruction{code: codeMulAdd, op: opMul, dst: dst, x: t.at, y: p.placeConstant(t.weight), z: sum}
		}
		p.emitInstruction(in)
		sum = dst
	}
}

func (p *planner) flushTape() {
	if tape := p.tape; len(tape) > 0 {
		p.tape = nil
		p.steps = append(p.steps, func(m *machine) func() { return func() { m.runTape(tape) } })
	}
}

func (m *machine) runTape(tape []instruction) {
	// The planner makes every place, so bounds checks would only double the work.
	memory := unsafe.Pointer(unsafe.SliceData(m.memory))
	at := func(place int32) *float64 { return (*float64)(unsafe.Add(memory, 8*uintptr(place))) }
	var last float64
	for i := range tape {
		in := &tape[i]
		switch x := *at(in.x); in.code {
		case codeAdd:
			last = x + *at(in.y)
		case codeSub:
			last = x - *at(in.y)
		case codeMul:
			last = x * *at(in.y)
		case codeDiv:
			last = x / *at(in.y)
		case codeMulAdd:
			last = x**at(in.y) + *at(in.z)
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
		case codeLastMulAdd:
			last = last*x + *at(in.y)
		case codeMulAddLast:
			last += x * *at(in.y)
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
		case codeCheck:
			if c := m.plan.checks[in.y]; !c.rule.domain.Contains(x) {
				m.failCheck(c, ref(in.dst), x)
			}
			last = 0 // so that it need not be saved across the call
			continue
		}
		*at(in.dst) = last
	}
}
