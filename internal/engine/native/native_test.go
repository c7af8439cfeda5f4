package native

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func reference(op Op, x, y, z float64) float64 {
	choose := func(first bool, a, b float64) float64 { return map[bool]float64{true: a, false: b}[first] }
	return [...]float64{
		Copy: x, Sqrt: math.Sqrt(x), Abs: math.Abs(x), Add: x + y, Sub: x - y, Mul: x * y, Div: x / y,
		Min: choose(x < y || y != y, x, y), Max: choose(x > y || y != y, x, y), IfNegative: choose(x < 0, y, x),
		MulAdd: math.FMA(x, y, z), MulSub: math.FMA(-x, y, z),
		Less: choose(x < y, z, 0), LessEqual: choose(x <= y, z, 0), Equal: choose(x == y, z, 0), Select: choose(x != 0, y, z),
	}[op]
}

// check runs the sequences in turn, compares every bit of memory with the reference, and returns the size of the code.
func check(t *testing.T, memory []float64, sequences ...[]Instruction) int {
	t.Helper()
	if !Available() {
		t.Skip("there is no machine code with these kernels")
	}
	code, want := &Code{}, slices.Clone(memory)
	for _, sequence := range sequences {
		code.Add(sequence)
	}
	size, err := code.Link()
	if err != nil {
		t.Fatal(err)
	}
	for i, sequence := range sequences {
		code.Run(i, memory)
		for _, in := range sequence {
			want[in.Dst] = reference(in.Op, want[in.In[0]], want[in.In[1]], want[in.In[2]])
		}
	}
	for at, got := range memory {
		if math.Float64bits(got) != math.Float64bits(want[at]) && (got == got || want[at] == want[at]) {
			t.Fatalf("place %d is %v, want %v", at, got, want[at])
		}
	}
	return size
}

func TestEachOperationOnEachKindOfNumber(t *testing.T) {
	memory := []float64{0, math.Copysign(0, -1), 1, -1, 0.1, -2.7, 5e-324, math.MaxFloat64, math.Inf(1), math.Inf(-1), math.NaN()}
	n := int32(len(memory))
	var sequence []Instruction
	for op := range Select + 1 {
		for i := range n * n * n {
			sequence = append(sequence, Instruction{op, int32(len(memory)), [3]int32{i % n, i / n % n, i / n / n}})
			memory = append(memory, 7)
		}
	}
	check(t, memory, sequence)
}

// recurrence repeats one of a few random bodies at each step. Their places stay, move at some stride, or jump.
func recurrence(r *rand.Rand, places int32, length, bodies, steps int, jumps bool) (sequence []Instruction) {
	seeds := r.Uint64()
	for step := range int32(steps) {
		body := rand.New(rand.NewPCG(seeds, uint64(r.IntN(bodies))))
		place := func() int32 {
			if jumps && body.IntN(10) == 0 {
				return r.Int32N(places)
			}
			array := body.Int32N(40)
			return (places/41*(array+1) + (array%5-2)*step + body.Int32N(2)) % places
		}
		for range length {
			// Roots and quotients would soon leave nothing but NaN to compare.
			ops := []Op{Copy, Abs, Add, Sub, Mul, Min, Max, IfNegative, MulAdd, MulSub, Less, Select}
			in := Instruction{ops[body.IntN(len(ops))], place(), [3]int32{place(), place(), place()}}
			if body.IntN(4) == 0 {
				in.In[body.IntN(3)] = in.Dst
			}
			sequence = append(sequence, in)
		}
	}
	return sequence
}

func randomMemory(r *rand.Rand, places int) []float64 {
	memory := make([]float64, places)
	for i := range memory {
		memory[i] = r.Float64() - 0.5
	}
	return memory
}

func TestRandomRecurrences(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 60 {
		places := []int32{1000, 60000}[r.IntN(2)]
		random := func() []Instruction {
			return recurrence(r, places, 1+r.IntN(300), 1+r.IntN(2), 1+r.IntN(12), r.IntN(2) == 0)
		}
		first := random()
		check(t, randomMemory(r, int(places)), first, random(), first[:1], first)
	}
}

func TestCodeDoesNotGrowWithTheStepsOfARecurrence(t *testing.T) {
	for _, length := range []int{1, 7, 100, 500} {
		size := func(steps int) int {
			r := rand.New(rand.NewPCG(1, 2))
			return check(t, randomMemory(r, 1<<20), recurrence(r, 1<<20, length, 1, steps/length, false))
		}
		short, long := size(2000), size(10000)
		if long > 2*short {
			t.Errorf("a body of %d takes %d bytes, and %d for five times the steps", length, short, long)
		}
	}
}
