// Package native turns straight-line scalar arithmetic into machine code.
//
// The instructions of a recurrence repeat at every step, on other places in memory. So they
// are cut into blocks, equal blocks share their code, and a table lists the blocks in their
// order, each with the offsets of its operands. A long recurrence thus runs as a loop that
// stays in the processor's cache, also where it branches on data.
//
// The code only loads, computes and stores. No number of a program or of its data is part
// of it, and it is never writable and executable at once.
package native

import (
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

// Op is an operation on up to three numbers.
type Op uint8

// The operations, by their number of operands.
const (
	Copy Op = iota
	Sqrt
	Abs
	Add
	Sub
	Mul
	Div
	Min        // as C's fmin
	Max        // as C's fmax
	IfNegative // y if x < 0, else x
	MulAdd     // z + x·y, rounded once
	MulSub     // z - x·y, likewise
	Less       // z if x < y, else 0
	LessEqual
	Equal
	Select // y if x is not 0, else z
)

func (op Op) operands() int {
	switch {
	case op < Add:
		return 1
	case op < MulAdd:
		return 2
	}
	return 3
}

// Instruction sets the place Dst of a memory to Op of the places In.
type Instruction struct {
	Op  Op
	Dst int32
	In  [3]int32
}

// MaxPlaces keeps the distance between two places, in bytes, within 32 bits.
const MaxPlaces = 1 << 27

// Available reports whether machine code may be used. It goes with the assembly kernels, on a system that allows it.
var Available = sync.OnceValue(func() bool {
	if vec.Kernels() == "go" {
		return false
	}
	probe, err := mapCode([]byte{0})
	if err == nil {
		unmapCode(probe)
	}
	return err == nil
})

// Code holds sequences of instructions. All must be added before it is linked, and it may then run on many memories at once.
type Code struct {
	text   []byte
	table  []int32
	starts []int // of the sequences: in blocks until it is linked, and then in table
	places int   // that a memory must have

	*draft
}

// Add adds a sequence, whose places are below [MaxPlaces], and returns its number.
func (c *Code) Add(sequence []Instruction) int {
	if c.draft == nil {
		c.draft = &draft{index: map[string]*shape{}}
	}
	for _, in := range sequence {
		c.places = max(c.places, int(max(in.Dst, in.In[0], in.In[1], in.In[2]))+1)
	}
	c.starts = append(c.starts, len(c.blocks))
	c.cut(sequence)
	c.blocks = append(c.blocks, block{})
	return len(c.starts) - 1
}

// Link makes the code ready to run, and returns its size in bytes.
func (c *Code) Link() (int, error) {
	if c.draft == nil {
		return 0, nil
	}
	var text assembly
	text.leave() // at 0, where each sequence ends
	for _, s := range c.shapes {
		s.findBases()
		s.entry = int32(len(text))
		s.assemble(&text)
	}
	starts := c.starts
	for i, b := range c.blocks {
		if len(starts) > 0 && starts[0] == i {
			starts[0], starts = len(c.table), starts[1:]
		}
		c.table = b.appendRow(c.table)
	}
	mapped, err := mapCode(text)
	if err != nil {
		return 0, err
	}
	c.text, c.table, c.draft = mapped, slices.Clone(c.table), nil
	runtime.AddCleanup(c, unmapCode, mapped)
	return len(text), nil
}

// Run runs a sequence on memory.
func (c *Code) Run(sequence int, memory []float64) {
	_ = memory[c.places-1]
	enter(unsafe.SliceData(c.text), &c.table[c.starts[sequence]], unsafe.SliceData(memory))
	runtime.KeepAlive(c)
}
