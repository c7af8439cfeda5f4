package graph

import "math/bits"

// plan is a compiled program: steps over one array of numbers, whose start
// holds the inputs.
type plan struct {
	memory  int
	presets []preset
	steps   []step
	outputs gather
	calls   int
	checks  []*plannedCheck // those on the scalar tape
	cost    float64         // rough nanoseconds per run
}

// preset is a constant that has a place in memory.
type preset struct {
	at    int32
	value float64
}

// A step binds itself to a machine's memory, once, and returns its work.
type step func(m *machine) func()

// view is n numbers, in memory from at, or else the constants data.
type view struct {
	at, n int32
	data  []float64
}

// planner lays a graph out in memory and chooses the kernels.
type planner struct {
	*Builder
	plan
	groupOf  []int32      // by node, counting from 1; 0 for the inputs
	totalled map[ref]bool // the groups, by first member, of which only the sum is needed
	place    []int32      // by node
	tape     tape
	blocks   []view            // by class: what is left of the memory for its short groups
	free     map[int32][]int32 // released places, by length
	scratch  []view            // to release once the current group is done
	placed   map[uint64]int32  // constants, by their bits
	vectors  vectorStore
	column   []ref  // scratch
	row      []term // scratch
}

// minReuse is the length from which memory is handed on to later groups, which
// keeps the working set in cache.
const minReuse = 8

func (b *Builder) compile(inputs int, outputs []Real) *plan {
	b.shared = sharing{}
	b.collectGarbage()
	b.collect(outputs, true)
	outputs = b.compact(inputs, outputs)
	b.collectGarbage()
	p := &planner{
		Builder: b, plan: plan{memory: inputs, calls: len(b.calls)},
		free: map[int32][]int32{}, placed: map[uint64]int32{},
	}
	groups := p.arrange(p.fuseProducts(b.schedule()))
	b.collectGarbage()
	results, expiring := make([]view, len(groups)), p.expiry(groups, outputs)
	p.place, p.groupOf = p.groupOf, nil // the inputs' places are all that is read before it is written
	for i := range inputs {
		p.place[i] = int32(i)
	}
	p.sizeBlocks(groups)
	for i, group := range groups {
		if i%1024 == 0 {
			b.checkSize(p.memory, 1<<30, "numbers of memory")
			b.Charge(nodeSize << 10)
		}
		results[i] = p.emitGroup(group)
		for _, g := range expiring[int32(i)] {
			p.scratch = append(p.scratch, results[g])
		}
		p.releaseScratch()
	}
	p.flushTape()
	p.outputs = newGather(p.placeReals(outputs))
	result := p.plan // lets go of the graph
	return &result
}

// expiry returns, for each group, the groups whose results it is the last to read.
func (p *planner) expiry(groups [][]ref, outputs []Real) map[int32][]int32 {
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

func (p *planner) groupEdges() []edge { return p.edges(func(id ref) int32 { return p.groupOf[id] }) }

func (p *planner) numberGroups(groups [][]ref) {
	if p.groupOf == nil {
		p.groupOf = make([]int32, 0, p.nodes.size+p.nodes.size/16) // with room for the partial sums
	}
	p.groupOf = append(p.groupOf, make([]int32, p.nodes.size-len(p.groupOf))...)
	for i, group := range groups {
		results := p.resultsOf(group[0])
		for _, id := range group {
			for k := range 1 + results {
				p.groupOf[id+ref(k)] = int32(i + 1)
			}
		}
	}
}

func (p *planner) resultsOf(id ref) int {
	if n := p.node(id); n.op == opCall {
		return p.Builder.calls[n.args[0]].outputs
	}
	return 0
}

// emitGroup adds the steps for a group, and returns where its results are.
func (p *planner) emitGroup(group []ref) view {
	switch p.node(group[0]).op {
	case opCheck:
		p.emitChecks(group)
		return view{}
	case opCall:
		return p.emitCalls(group)
	}
	if p.totalled[group[0]] {
		return p.emitTotal(group)
	}
	dst := p.allocateResults(group)
	switch p.node(group[0]).op {
	case opLinear:
		p.emitLinear(dst, group)
	case opLookup:
		p.emitLookups(dst, group)
	default:
		p.emitElementwise(dst, group)
	}
	for i, id := range group {
		p.place[id] = dst.at + int32(i)
	}
	return dst
}

// sizeBlocks counts the nodes of each class that are in short groups.
func (p *planner) sizeBlocks(groups [][]ref) {
	p.blocks = make([]view, len(p.classes.all))
	for _, group := range groups {
		if first := p.node(group[0]); len(group) < minReuse && first.op != opCheck && first.op != opCall {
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
	if block.n -= n; p.classes.all[class].site < 0 {
		return view{at: block.at + block.n, n: n}
	}
	block.at += n
	return view{at: block.at - n, n: n}
}

func (p *planner) allocate(n int) view {
	room := roomFor(int32(n))
	if free := p.free[room]; len(free) > 0 {
		p.free[room] = free[:len(free)-1]
		return view{at: free[len(free)-1], n: int32(n)}
	}
	if n >= 4*cacheLine {
		p.memory += -p.memory & (cacheLine - 1)
	}
	p.memory += int(room)
	return view{at: int32(p.memory) - room, n: int32(n)}
}

// roomFor rounds long arrays up, so that those of about one length can take each other's place.
func roomFor(n int32) int32 {
	if n < minLane || n > tileSize {
		return n
	}
	return 1<<bits.Len32(uint32(n-1)) + cacheLine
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
			p.free[roomFor(v.n)] = append(p.free[roomFor(v.n)], v.at)
		}
	}
	p.scratch = p.scratch[:0]
}

func (p *planner) add(cost float64, s step) {
	p.flushTape()
	p.steps, p.cost = append(p.steps, s), p.cost+cost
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
