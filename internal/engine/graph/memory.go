package graph

import "math/bits"

// minReuse is the length from which memory is handed on to later groups, which
// keeps the working set in cache.
const minReuse = 8

// lastUses returns, for each group, the groups whose results it is the last to read.
func (p *planner) lastUses(groups [][]ref, outputs []Real) map[int32][]int32 {
	p.numberGroups(groups)
	groupOf, last := p.groupOf, make([]int32, len(groups)+1)
	for i := range groups {
		last[i+1] = int32(i)
	}
	for _, e := range p.groupEdges() {
		last[e.source] = max(last[e.source], e.reader-1)
	}
	for _, y := range outputs {
		if !y.Known() {
			last[groupOf[y.id()]] = -1
		}
	}
	expiring := map[int32][]int32{}
	for i, group := range groups {
		if len(group)+p.resultsOf(group[0]) >= minReuse {
			expiring[last[i+1]] = append(expiring[last[i+1]], int32(i))
		}
	}
	return expiring
}

// sizeBlocks counts the nodes of each class that are in short groups.
func (p *planner) sizeBlocks(groups [][]ref) {
	p.blocks = make([]view, len(p.classes.all))
	for _, group := range groups {
		first := p.node(group[0])
		if len(group) < minReuse && first.op != opCheck && first.op != opCall {
			p.blocks[first.class] = view{at: -1, n: p.blocks[first.class].n + int32(len(group))}
		}
	}
}

// allocateResults puts the short groups of a class side by side, so that the
// steps of a recurrence make an array. Those of an adjoint come last to first.
func (p *planner) allocateResults(group []ref) view {
	if len(group) >= minReuse {
		return p.allocate(len(group))
	}
	class, n := p.node(group[0]).class, int32(len(group))
	block := &p.blocks[class]
	if block.at < 0 {
		block.at = int32(p.memory)
		p.memory += int(block.n)
	}
	block.n -= n
	if p.classes.all[class].site < 0 {
		return view{at: block.at + block.n, n: n}
	}
	block.at += n
	return view{at: block.at - n, n: n}
}

func (p *planner) allocate(n int) view {
	sizeClass := p.sizeClassOf(int32(n))
	free := p.free[sizeClass]
	if len(free) > 0 {
		p.free[sizeClass] = free[:len(free)-1]
		return view{at: free[len(free)-1], n: int32(n)}
	}
	if n >= 4*cacheLine {
		p.memory += -p.memory & (cacheLine - 1)
	}
	p.memory += int(sizeClass.size)
	return view{at: int32(p.memory) - sizeClass.size, n: int32(n)}
}

// sizeClass is a list of free places of one size. Each shard reuses only its own.
type sizeClass struct{ size, shard int32 }

// sizeClassOf rounds long arrays up, so that those of about one length can take each other's place.
func (p *planner) sizeClassOf(n int32) sizeClass {
	if n >= minLane && n <= tileSize {
		n = 1<<bits.Len32(uint32(n-1)) + cacheLine
	}
	return sizeClass{n, p.slot.shard}
}

// temporary allocates memory that lasts for the current group.
func (p *planner) temporary(n int) view {
	v := p.allocate(n)
	p.scratch = append(p.scratch, v)
	return v
}

func (p *planner) releaseScratch() {
	for _, v := range p.scratch {
		if v.n >= minReuse {
			sizeClass := p.sizeClassOf(v.n)
			p.free[sizeClass] = append(p.free[sizeClass], v.at)
		}
	}
	p.scratch = p.scratch[:0]
}

// placeConstant returns where in memory x always is.
func (p *planner) placeConstant(x float64) int32 {
	at, ok := p.placed[Const(x).bits]
	if !ok {
		at = int32(p.memory)
		p.memory++
		p.placed[Const(x).bits], p.presets = at, append(p.presets, preset{at, x})
	}
	return at
}

func (p *planner) placeOf(r ref) int32 {
	if r < 0 {
		return p.placeConstant(p.constant(r))
	}
	return p.place[r]
}

func (p *planner) placeReals(xs []Real) []int32 {
	places := make([]int32, len(xs))
	for i, x := range xs {
		if x.Known() {
			places[i] = p.placeConstant(x.Float())
		} else {
			places[i] = p.place[x.id()]
		}
	}
	return places
}
