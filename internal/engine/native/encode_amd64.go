package native

import "encoding/binary"

// DI points to the memory, SI to the block's row of the table and R13 to the code. X15 is 0.
const (
	valueRegisters = 13
	spare, mask    = 13, 14
	zero           = 15
	reach          = MaxPlaces
)

var baseRegisters = [...]int{0, 1, 2, 3, 8, 9, 10, 11, 12, 15}

//go:noescape
func enter(text *byte, row *int32, memory *float64)

// An opcode of the VEX encoding is its map, its W and prefix bits, and its byte.
type opcode struct{ table, prefix, code byte }

var (
	vmovsd, vmovsdStore = opcode{1, 3, 0x10}, opcode{1, 3, 0x11}
	vcmpsd, vblendvpd   = opcode{1, 3, 0xC2}, opcode{3, 1, 0x4B}
	vmovapd, vandpd     = opcode{1, 1, 0x28}, opcode{1, 1, 0x54}
	vshiftq             = opcode{1, 1, 0x73}

	opcodes = [...]opcode{
		Sqrt: {1, 3, 0x51}, Add: {1, 3, 0x58}, Sub: {1, 3, 0x5C}, Mul: {1, 3, 0x59}, Div: {1, 3, 0x5E},
		Min: {1, 3, 0x5D}, Max: {1, 3, 0x5F}, MulAdd: {2, 0x81, 0xB9}, MulSub: {2, 0x81, 0xBD},
	}
	predicates = [...]byte{Equal: 0, Less: 1, IfNegative: 1, LessEqual: 2, Min: 3, Max: 3, Select: 4}
)

func (a *assembly) put(bytes ...byte) { *a = append(*a, bytes...) }
func (a *assembly) put32(n int32)     { *a = binary.LittleEndian.AppendUint32(*a, uint32(n)) }

func (a *assembly) vex(o opcode, reg, source, index, rm int) {
	a.put(0xC4, ^byte(reg>>3<<7|index>>3<<6|rm>>3<<5)&0xE0|o.table, byte(15-source)<<3|o.prefix, o.code)
}

func (a *assembly) onRegisters(o opcode, dst, x, y int, immediate ...byte) {
	a.vex(o, dst, x, 0, y)
	a.put(byte(0xC0 | dst&7<<3 | y&7))
	a.put(immediate...)
}

// onMemory addresses 8·displacement(DI)(base*8).
func (a *assembly) onMemory(o opcode, r, base int, displacement int32) {
	a.vex(o, r, 0, base, 0)
	a.put(byte(0x84|r&7<<3), byte(0xC7|base&7<<3))
	a.put32(8 * displacement)
}

func (a *assembly) load(r, base int, displacement int32) { a.onMemory(vmovsd, r, base, displacement) }

func (a *assembly) store(r, base int, displacement int32) {
	a.onMemory(vmovsdStore, r, base, displacement)
}

// loadBase is MOVLQSX 4·column(SI), r.
func (a *assembly) loadBase(r, column int) {
	a.put(byte(0x48|r>>3<<2), 0x63, byte(0x86|r&7<<3))
	a.put32(int32(4 * column))
}

// next passes a row of that many columns, and jumps to the block of the next.
func (a *assembly) next(columns int) {
	a.put(0x48, 0x81, 0xC6) // ADDQ $, SI
	a.put32(int32(4 * columns))
	a.put(0x8B, 0x06, 0x4C, 0x01, 0xE8, 0xFF, 0xE0) // MOVL (SI), AX; ADDQ R13, AX; JMP AX
}

func (a *assembly) leave() { a.put(0xC3) }

// compute needs a dst that is no operand, except z where it accumulates.
func (a *assembly) compute(op Op, dst, x, y, z int) {
	compare := func(x, y int) { a.onRegisters(vcmpsd, mask, x, y, predicates[op]) }
	choose := func(yes, no int) { a.onRegisters(vblendvpd, dst, no, yes, mask<<4) }
	switch op {
	case Copy:
		a.onRegisters(vmovapd, dst, 0, x)
	case Sqrt:
		a.onRegisters(opcodes[op], dst, x, x)
	case Abs:
		const left, right = 6, 2
		a.onRegisters(vshiftq, left, dst, x, 1)
		a.onRegisters(vshiftq, right, dst, dst, 1)
	case Add, Sub, Mul, Div:
		a.onRegisters(opcodes[op], dst, x, y)
	case MulAdd, MulSub:
		if dst != z {
			a.onRegisters(vmovapd, dst, 0, z)
		}
		a.onRegisters(opcodes[op], dst, x, y)
	case Min, Max:
		a.onRegisters(opcodes[op], spare, x, y) // y, if either is NaN
		compare(y, y)
		choose(x, spare)
	case IfNegative:
		compare(x, zero)
		choose(y, x)
	case Less, LessEqual, Equal:
		compare(x, y)
		a.onRegisters(vandpd, dst, mask, z)
	case Select:
		compare(x, zero)
		choose(y, z)
	}
}
