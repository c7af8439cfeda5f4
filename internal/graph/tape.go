package graph

import (
	"math"
	"unsafe"
)

// The scalar tape runs what cannot be an array operation. Operands are places
// in memory, constants included, so an instruction needs no decoding.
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
	codeSelect
	codeLess
	codeEval
	codeDraw
	codeCheck // dst is the node, y the index of its plannedCheck
)

var codes = map[Op]code{opAdd: codeAdd, opSub: codeSub, opMul: codeMul, opDiv: codeDiv, opSqrt: codeSqrt, opSelect: codeSelect, opLess: codeLess}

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
	p.tape, p.cost = append(p.tape, instruction{c, op, dst, x, y, z}), p.cost+tapeCost(op)
}

func (p *planner) emitCheck(c *plannedCheck, id ref, x int32) {
	p.checks = append(p.checks, c)
	p.tape = append(p.tape, instruction{code: codeCheck, dst: int32(id), x: x, y: int32(len(p.checks) - 1)})
}

// emitScalarSum adds up terms on the tape.
func (p *planner) emitScalarSum(dst int32, constant float64, terms []term) {
	sum := p.placeConstant(constant)
	if first := terms[0]; constant == 0 && first.weight == 1 && len(terms) > 1 {
		sum, terms = first.at, terms[1:]
	}
	for _, t := range terms {
		in := instruction{code: codeAdd, dst: dst, x: sum, y: t.at}
		switch t.weight {
		case 1:
		case -1:
			in.code = codeSub
		default:
			in = instruction{code: codeMulAdd, dst: dst, x: t.at, y: p.placeConstant(t.weight), z: sum}
		}
		p.tape, p.cost, sum = append(p.tape, in), p.cost+scalarCost, dst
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
	for i := range tape {
		in := &tape[i]
		switch x := *at(in.x); in.code {
		case codeAdd:
			*at(in.dst) = x + *at(in.y)
		case codeSub:
			*at(in.dst) = x - *at(in.y)
		case codeMul:
			*at(in.dst) = x * *at(in.y)
		case codeDiv:
			*at(in.dst) = x / *at(in.y)
		case codeMulAdd:
			*at(in.dst) = x**at(in.y) + *at(in.z)
		case codeSqrt:
			*at(in.dst) = math.Sqrt(x)
		case codeSelect:
			from := in.z
			if x != 0 {
				from = in.y
			}
			*at(in.dst) = *at(from)
		case codeLess:
			*at(in.dst) = truth(x < *at(in.y))
		case codeEval:
			*at(in.dst) = table[in.op].Eval(x, *at(in.y), *at(in.z))
		case codeDraw:
			*at(in.dst) = table[in.op].Draw(m.env.Rand, x, *at(in.y), *at(in.z))
		case codeCheck:
			if c := m.plan.checks[in.y]; !c.rule.domain.Contains(x) {
				m.failCheck(c, ref(in.dst), x)
			}
		}
	}
}
