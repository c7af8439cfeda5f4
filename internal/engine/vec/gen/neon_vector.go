package main

import (
	"fmt"
	"log"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// encodings holds the instructions on two float64s that Go's assembler lacks, with all registers 0.
var encodings = map[string]uint32{
	"fadd": 0x4e60d400, "fsub": 0x4ee0d400, "fmul": 0x6e60dc00, "fdiv": 0x6e60fc00,
	"fcmeq": 0x4e60e400, "fcmge": 0x6e60e400, "fcmgt": 0x6ee0e400,
	"fsqrt": 0x6ee1f800, "not": 0x6e205800, // these have no second operand
}

// op writes d = op(n, m) on one register each. A name that begins with V is the assembler's.
func (t *neon) op(name string, d, n, m int) {
	switch name {
	case "VAND", "VORR", "VEOR", "VBSL", "VBIT", "VBIF":
		t.line("%s V%d.B16, V%d.B16, V%d.B16", name, m, n, d)
	case "VADD", "VADDP", "VFMLA", "VFMLS", "VZIP1", "VZIP2":
		t.line("%s V%d.D2, V%d.D2, V%d.D2", name, m, n, d)
	default:
		t.line("WORD $%#08x // %s v%d, v%d, v%d", encodings[name]|uint32(m<<16|n<<5|d), name, d, n, m)
	}
}

func (t *neon) move(d, n int) {
	if d != n {
		t.op("VORR", d, n, n)
	}
}

// choose writes d = yes where mask is set, and no elsewhere.
func (t *neon) choose(d, mask, yes, no int) {
	switch d {
	case no:
		t.op("VBIT", d, yes, mask)
	case yes:
		t.op("VBIF", d, no, mask)
	default:
		t.move(d, mask)
		t.op("VBSL", d, yes, no)
	}
}

var lanewise = map[string]string{
	"VADDPD": "fadd", "VADDSD": "fadd", "VSUBPD": "fsub", "VMULPD": "fmul", "VDIVPD": "fdiv", "VPADDQ": "VADD",
	"VANDPD": "VAND", "VORPD": "VORR", "VXORPD": "VEOR", "VUNPCKLPD": "VZIP1", "VUNPCKHPD": "VZIP2",
	"VFMADD231PD": "VFMLA", "VFMADD231SD": "VFMLA", "VFNMADD231PD": "VFMLS",
}

// comparisons gives each predicate as an instruction, perhaps on swapped operands, perhaps negated.
var comparisons = map[operand.U8]struct {
	name             string
	swapped, negated bool
}{
	equal: {"fcmeq", false, false}, less: {"fcmgt", true, false}, lessOrEqual: {"fcmge", true, false},
	notEqual: {"fcmeq", false, true}, notLessOrEqual: {"fcmge", true, true}, notGreater: {"fcmgt", false, true},
	unordered: {"fcmeq", false, true}, // of a value with itself
}

func (t *neon) vectorInstruction(opcode string, args []operand.Op) {
	v, halves := make([]int, len(args)), 1 // the first register of each operand, and how many it has
	for i, arg := range args {
		if r, ok := arg.(reg.Register); ok {
			v[i], halves = 2*number(r), max(halves, int(r.Size())/16)
		}
	}
	if len(args) == 0 || t.wholeVector(opcode, args, v, halves) {
		return
	}
	for h := range halves {
		at := func(i int) int { return v[i] + h }
		switch opcode {
		case "VMOVAPD":
			t.move(at(1), at(0))
		case "VSQRTPD":
			t.op("fsqrt", at(1), at(0), 0)
		case "VPSLLQ", "VPSRLQ":
			t.line("%s $%d, V%d.D2, V%d.D2", map[string]string{"VPSLLQ": "VSHL", "VPSRLQ": "VUSHR"}[opcode], args[0], at(1), at(2))
		case "VBLENDVPD":
			t.choose(at(3), at(0), at(1), at(2))
		case "VMINPD", "VMAXPD": // NEON's own would treat NaN and the two zeros otherwise
			mask, larger, smaller := t.scratch(), at(1), at(0)
			if at(2) != larger && at(2) != smaller {
				mask = at(2)
			}
			if opcode == "VMINPD" {
				larger, smaller = smaller, larger
			}
			t.op("fcmgt", mask, larger, smaller)
			t.choose(at(2), mask, at(1), at(0))
		case "VCMPPD":
			c, a, b := comparisons[args[0].(operand.U8)], at(2), at(1)
			if c.swapped {
				a, b = b, a
			}
			t.op(c.name, at(3), a, b)
			if c.negated {
				t.op("not", at(3), at(3), 0)
			}
		default:
			if lanewise[opcode] == "" {
				log.Fatalf("%s has no translation to NEON", opcode)
			}
			t.op(lanewise[opcode], at(2), at(1), at(0))
		}
	}
}

// wholeVector writes the instructions that touch memory or cross halves, and reports whether that is all.
func (t *neon) wholeVector(opcode string, args []operand.Op, v []int, halves int) bool {
	m, loads := args[0].(operand.Mem)
	switch opcode {
	case "VMOVUPD", "VMOVSD":
		t.transfer(args, v, map[bool]int{true: 1, false: 2 * halves}[opcode == "VMOVSD"])
	case "VMASKMOVPD":
		t.transferTail(args, v)
	case "VFMADD231PD", "VFMADD231SD":
		if loads { // a single leaves 0 in the second lane, which adds nothing
			v[0] = t.scratch()
			t.transfer(args[:2], []int{0, v[0]}, map[bool]int{true: 1, false: 2}[opcode == "VFMADD231SD"])
		}
		return false
	case "VMOVHPD":
		t.line("VMOV %s, V%d.D[1]", t.loaded(m, spare), v[2])
	case "VBROADCASTSD":
		if m.Symbol.Static {
			t.loadConstant(m.Disp, v[1])
			break
		}
		t.line("FMOVD %s, F%d\n\tVDUP V%[2]d.D[0], V%[2]d.D2", t.text(m), v[1])
		t.move(v[1]+1, v[1])
	case "VINSERTF128":
		t.move(v[3]+1, v[1])
		t.move(v[3], v[2])
	case "VPERMPD": // only ever swaps the halves
		scratch := t.scratch()
		t.move(scratch, v[1])
		t.move(v[2], v[1]+1)
		t.move(v[2]+1, scratch)
	case "VTESTPD":
		scratch := t.scratch()
		t.op("VORR", scratch, v[0], v[0]+1)
		t.op("VADDP", scratch, scratch, scratch)
		t.line("FMOVD F%d, R%d\n\tTST R%[2]d, R%[2]d", scratch, spare)
	default:
		return false
	}
	return true
}

// transfer loads or stores 1, 2 or 4 lanes.
func (t *neon) transfer(args []operand.Op, v []int, lanes int) {
	memory, register, form := args[0], v[1], "%s %s, %s"
	if !operand.IsMem(memory) {
		memory, register, form = args[1], v[0], "%s %[3]s, %[2]s"
	}
	name, registers := map[int]string{1: "FMOVD", 2: "FMOVQ", 4: "FSTPQ"}[lanes], fmt.Sprint("F", register)
	if lanes == 4 {
		registers = fmt.Sprintf("(F%d, F%d)", register, register+1)
		if operand.IsMem(args[0]) {
			name = "FLDPQ"
		}
	}
	t.line(form, name, t.text(memory), registers)
}

// transferTail is transfer under a mask of the first one to four lanes. A load clears the others.
func (t *neon) transferTail(args []operand.Op, v []int) {
	m, loads := args[0].(operand.Mem)
	data := v[2]
	if !loads {
		m, data = args[2].(operand.Mem), v[0]
	}
	t.pointer(m) // before any branch, since later instructions may reuse it
	part := func(half, lanes int) {
		at := m.Offset(16 * half)
		if loads {
			t.transfer([]operand.Op{at, nil}, []int{0, data + half}, lanes)
		} else {
			t.transfer([]operand.Op{reg.Y0, at}, []int{data + half, 0}, lanes)
		}
	}
	label := fmt.Sprint("tail", t.body.Len())
	for lanes := 4; lanes > 0; lanes-- {
		if lanes > 1 {
			t.line("VMOV V%d.D[%d], R%d\n\tCBZ R%[3]d, %s_%d", v[1]+(lanes-1)/2, (lanes-1)%2, spare, label, lanes-1)
		}
		part(0, min(lanes, 2))
		if lanes > 2 {
			part(1, lanes-2)
		} else if loads {
			t.op("VEOR", data+1, data+1, data+1)
		}
		if lanes > 1 {
			t.line("JMP %s_0", label)
		}
		fmt.Fprintf(&t.body, "%s_%d:\n", label, lanes-1)
	}
}
