package native

import (
	"slices"
	"unsafe"
)

// The lengths of a block. Values pass from one to the next through memory, which is slower than a register.
const (
	shortestBlock = 48
	longestBlock  = 240
)

// draft is what linking needs.
type draft struct {
	blocks []block
	shapes []*shape
	index  map[string]*shape

	hashes []uint32 // scratch
	steps  []step
	seen   [1 << 11]sighting // a hash table of the places of one block
}

// A step is an instruction whose places are numbered within its block, in the order in which they appear.
type step struct {
	op  uint16
	dst uint16
	in  [3]uint16
}

// shape is what equal blocks have in common.
type shape struct {
	steps  []step
	width  int     // the number of places
	places []int32 // of each block in turn
	entry  int32   // where its code starts

	// Places that keep their distance from block to block are addressed from one base.
	leaders []int // by base: one of its places
	baseOf  []int // by place
}

// block is one use of a shape, or without one the end of a sequence.
type block struct {
	*shape
	first int // in places
}

type sighting struct {
	place, block int32
	number       uint16
}

// cut ends each block where a hash of the last few instructions is least. A sequence that repeats is
// thus cut at the same point of each round, wherever it starts (winnowing; Schleimer et al. 2003).
func (d *draft) cut(sequence []Instruction) {
	d.hashes = d.hashes[:0]
	var hash uint32
	for i, in := range sequence {
		features := uint32(in.Op) + 1
		for _, earlier := range sequence[max(0, i-3):i] {
			features <<= 2
			features |= uint32(slices.Index(in.In[:in.Op.operands()], earlier.Dst) + 1)
		}
		hash = hash<<1 + features*0x9e3779b1
		d.hashes = append(d.hashes, hash)
	}
	for from := 0; from < len(sequence); {
		last := min(from+longestBlock, len(sequence)) - 1
		for i := last - 1; i >= from+shortestBlock && from+longestBlock < len(sequence); i-- {
			if d.hashes[i] < d.hashes[last] {
				last = i
			}
		}
		d.addBlock(sequence[from : last+1])
		from = last + 1
	}
}

func (d *draft) addBlock(instructions []Instruction) {
	var buffer [4 * longestBlock]int32
	places, stamp := buffer[:0], int32(len(d.blocks)+1)
	number := func(place int32) uint16 {
		for i := uint32(place) * 0x9e3779b1 >> 21; ; i++ {
			s := &d.seen[i%uint32(len(d.seen))]
			if s.block != stamp {
				*s, places = sighting{place, stamp, uint16(len(places))}, append(places, place)
			}
			if s.place == place {
				return s.number
			}
		}
	}
	d.steps = d.steps[:0]
	for _, in := range instructions {
		s := step{op: uint16(in.Op)}
		for k := range in.Op.operands() {
			s.in[k] = number(in.In[k])
		}
		s.dst = number(in.Dst)
		d.steps = append(d.steps, s)
	}
	key := unsafe.Slice((*byte)(unsafe.Pointer(&d.steps[0])), len(d.steps)*int(unsafe.Sizeof(step{})))
	s := d.index[string(key)]
	if s == nil {
		s = &shape{steps: slices.Clone(d.steps), width: len(places)}
		d.index[string(key)], d.shapes = s, append(d.shapes, s)
	}
	d.blocks = append(d.blocks, block{s, len(s.places)})
	s.places = append(s.places, places...)
}

// displacement returns how far a place is from its base.
func (s *shape) displacement(place int) int32 { return s.places[place] % reach }

// base returns where the base of a place is, in the block that starts at first.
func (s *shape) base(first, place int) int32 { return s.places[first+place] - s.displacement(place) }

func (s *shape) findBases() {
	hashes := make([]uint32, s.width)
	for first := 0; first < len(s.places); first += s.width {
		for place := range hashes {
			hashes[place] = (hashes[place] + uint32(s.base(first, place))) * 0x9e3779b1
		}
	}
	for place := range hashes {
		base := slices.IndexFunc(s.leaders, func(leader int) bool {
			same := hashes[leader] == hashes[place]
			for first := 0; same && first < len(s.places); first += s.width {
				same = s.base(first, leader) == s.base(first, place)
			}
			return same
		})
		if base < 0 {
			base, s.leaders = len(s.leaders), append(s.leaders, place)
		}
		s.baseOf = append(s.baseOf, base)
	}
}

// appendRow adds the block to the table: where its code starts, and then its bases.
func (b block) appendRow(table []int32) []int32 {
	if b.shape == nil {
		return append(table, 0)
	}
	table = append(table, b.entry)
	for _, leader := range b.leaders {
		table = append(table, b.base(b.first, leader))
	}
	return table
}
