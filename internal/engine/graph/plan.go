package graph

import "slices"

// plan is a compiled program: steps over one array of numbers, whose start
// holds the inputs.
type plan struct {
	memory  int
	presets []preset
	steps   []step
	phases  []phase
	outputs gather
	values  []int // the outputs whose derivatives are among the others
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
	groupOf    []int32      // by node, counting from 1; 0 for the inputs
	totalled   map[ref]bool // the groups, by first member, of which only the sum is needed
	place      []int32      // by node
	tape       tape
	blocks     []view           // by class: what is left of the memory for its short groups
	slot       slot             // of the current group
	costBefore float64          // its phase
	free       map[room][]int32 // released places
	held       []view           // to release once the current phase is done
	scratch    []view           // to release once the current group is done
	placed     map[uint64]int32 // constants, by their bits
	vectors    vectorStore
	column     []ref  // scratch
	row        []term // scratch
}

func (b *Builder) compile(inputs int, outputs []Real) *plan {
	b.shared = sharing{}
	b.collectGarbage()
	if b.differentiated == nil {
		b.exactChecks() // a simulation cannot be asked again, as a gradient is; see careful.go
	}
	b.markExact()
	b.collect(outputs, true)
	if b.differentiated == nil {
		b.condense(outputs)
	}
	values := positions(outputs, b.differentiated)
	outputs = b.compact(inputs, outputs)
	b.collectGarbage()
	p := &planner{
		Builder: b, plan: plan{memory: inputs, calls: len(b.calls), values: values},
		free: map[room][]int32{}, placed: map[uint64]int32{},
	}
	groups := p.arrange(p.fuseProducts(b.schedule()))
	slots := p.shard(groups)
	b.collectGarbage()
	results, expiring := make([]view, len(groups)), p.expiry(groups, outputs)
	p.place, p.groupOf = p.groupOf, nil // the inputs' places are all that is read before it is written
	for i := range inputs {
		p.place[i] = int32(i)
	}
	p.sizeBlocks(groups)
	p.phases = []phase{{starts: []int{0}}}
	for i, group := range groups {
		if i%1024 == 0 {
			b.checkSize(p.memory, 1<<30, "numbers of memory")
			b.Charge(nodeSize << 10)
		}
		if len(group) >= tileSize {
			b.Charge(0)
		}
		p.enter(slots[i])
		results[i] = p.emitGroup(group)
		for _, g := range expiring[int32(i)] {
			if p.slot.phase%2 == 0 || slots[g] == p.slot {
				p.scratch = append(p.scratch, results[g])
			} else {
				p.held = append(p.held, results[g]) // other shards may still be reading it
			}
		}
		p.releaseScratch()
	}
	p.closeShard()
	p.outputs = newGather(p.placeReals(outputs))
	result := p.plan // lets go of the graph
	return &result
}

// positions returns where in xs each of wanted first is.
func positions(xs, wanted []Real) (found []int) {
	for _, x := range wanted {
		if i := slices.Index(xs, x); i >= 0 {
			found = append(found, i)
		}
	}
	return found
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

func (p *planner) add(cost float64, s step) {
	p.flushTape()
	p.steps, p.cost = append(p.steps, s), p.cost+cost
}
