package native

import "encoding/binary"

// R0 points to the memory, R1 to the block's row of the table and R2 to the code. F31 is 0.
const (
	valueRegisters = 30
	spare, zero    = 30, 31
	reach          = 1 << 12 // of a load's displacement
)

var baseRegisters = [...]int{3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 19, 20, 21, 22, 23, 24, 25}

//go:noescape
func enter(text *byte, row *int32, memory *float64)

// The conditions after a comparison. Only notEqual and unordered hold for NaN.
const (
	equal, notEqual, less, unordered, lessEqual, greater = 0, 1, 4, 6, 9, 12
)

var (
	opcodes = [...]uint32{
		Copy: 0x1E604000, Sqrt: 0x1E61C000, Abs: 0x1E60C000, Add: 0x1E602800, Sub: 0x1E603800, Mul: 0x1E600800, Div: 0x1E601800,
		MulAdd: 0x1F400000, MulSub: 0x1F408000,
	}
	conditions = [...]int{Min: less, Max: greater, Less: less, LessEqual: lessEqual, Equal: equal}
)

// put fills in the fields that start at bits 0, 5, 16 and 10.
func (a *assembly) put(opcode uint32, dst, x, y, z int) {
	*a = binary.LittleEndian.AppendUint32(*a, opcode|uint32(dst|x<<5|y<<16|z<<10))
}

func (a *assembly) load(r, base int, displacement int32) {
	a.put(0xFD400000, r, base, 0, int(displacement))
}

func (a *assembly) store(r, base int, displacement int32) {
	a.put(0xFD000000, r, base, 0, int(displacement))
}

func (a *assembly) loadBase(r, column int) {
	a.put(0xB9800000, r, 1, 0, column) // MOVW 4·column(R1), r
	a.put(0x8B000000, r, 0, r, 3)      // ADD r<<3, R0, r
}

// next passes a row of that many columns, and jumps to the block of the next.
func (a *assembly) next(columns int) {
	a.put(0x91000000, 1, 1, 0, 4*columns) // ADD $, R1
	a.put(0xB9800000, 3, 1, 0, 0)         // MOVW (R1), R3
	a.put(0x8B000000, 3, 2, 3, 0)         // ADD R2, R3
	a.put(0xD61F0000, 0, 3, 0, 0)         // JMP (R3)
}

func (a *assembly) leave() { a.put(0xD65F0000, 0, 30, 0, 0) }

func (a *assembly) compute(op Op, dst, x, y, z int) {
	choose := func(dst, x, y, condition, yes, no int) {
		a.put(0x1E602000, 0, x, y, 0)                 // FCMPD
		a.put(0x1E600C00, dst, yes, no, condition<<2) // FCSELD
	}
	switch op {
	case Min, Max:
		choose(spare, x, y, conditions[op], x, y)
		choose(dst, y, y, unordered, x, spare)
	case IfNegative:
		choose(dst, x, zero, less, y, x)
	case Less, LessEqual, Equal:
		choose(dst, x, y, conditions[op], z, zero)
	case Select:
		choose(dst, x, zero, notEqual, y, z)
	default:
		a.put(opcodes[op], dst, x, y, z) // the operands that it lacks are 0
	}
}
