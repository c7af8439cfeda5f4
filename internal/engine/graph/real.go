package graph

import (
	"fmt"
	"math"
	"unsafe"
)

// Real is a known number or a node of one Builder. The zero value is the known
// number 0, and two Reals are == when they are the same node or the same bits.
//
// A node is stored in the payload of a NaN that arithmetic never produces, so
// a slice of data serves as a slice of Real without a copy.
type Real struct{ bits uint64 }

const nodeTag = 0x7FFC

// Known numbers that most callers need.
var (
	Zero = Const(0)
	One  = Const(1)
	NaN  = Const(math.NaN())
)

// Const returns the known number x.
func Const(x float64) Real {
	if x != x {
		x = math.NaN() // a foreign payload could pass for a node
	}
	return Real{math.Float64bits(x)}
}

// Int returns the known number n.
func Int(n int) Real { return Real{math.Float64bits(float64(n))} }

// Bool returns 1 for true and 0 for false.
func Bool(yes bool) Real {
	if yes {
		return One
	}
	return Zero
}

// Known reports whether x is a number rather than a node.
func (x Real) Known() bool { return x.bits>>48 != nodeTag }

// Float returns the value of a known x, and a NaN for a node.
func (x Real) Float() float64 { return math.Float64frombits(x.bits) }

// String returns the number, or a node's name in a dump.
func (x Real) String() string {
	if x.Known() {
		return fmt.Sprint(x.Float())
	}
	return fmt.Sprint("v", x.id())
}

func (x Real) id() ref { return ref(int32(uint32(x.bits))) }

func nodeReal(id ref) Real { return Real{nodeTag<<48 | uint64(uint32(id))} }

// Consts views xs as known Reals. The two slices share their memory.
func Consts(xs []float64) []Real {
	reals := unsafe.Slice((*Real)(unsafe.Pointer(unsafe.SliceData(xs))), len(xs))
	for i, x := range reals {
		if !x.Known() {
			reals[i] = NaN
		}
	}
	return reals
}

// Floats views known Reals as numbers. The two slices share their memory.
func Floats(xs []Real) []float64 {
	return unsafe.Slice((*float64)(unsafe.Pointer(unsafe.SliceData(xs))), len(xs))
}

// AllKnown reports whether xs holds no node.
func AllKnown(xs []Real) bool {
	for _, x := range xs {
		if !x.Known() {
			return false
		}
	}
	return true
}
