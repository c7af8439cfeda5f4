package graph

import (
	"slices"

	"github.com/mixwell/mixwell/internal/engine/native"
)

// plan is a compiled program: steps over one array of numbers, whose start
// holds the inputs.
type plan struct {
	memory   int
	presets  []preset
	steps    []step
	phases   []phase
	outputs  gather
	primals  []int // the outputs whose derivatives are among the others
	routines int
	checks   []*plannedCheck // those on the scalar tape
	code     *native.Code    // of the tape's stretches
	cost     float64         // rough nanoseconds per run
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

// planner is what the passes work on. The last of them lays the graph out in memory and chooses the kernels.
type planner struct {
	*Builder
	plan
	stage  stage
	roots  []Real
	groups [][]ref // in the order in which they run, once scheduled
	slots  []slot  // by group, if there are shards

	groupOf    []int32      // by node, counting from 1; 0 for the inputs
	totalled   map[ref]bool // the groups, by first member, of which only the sum is needed
	place      []int32      // by node
	tape       tape
	stretch    stretch
	blocks     []view                // by class: what is left of the memory for its short groups
	slot       slot                  // of the current group
	costBefore float64               // its phase
	free       map[sizeClass][]int32 // released places
	held       []view                // to release once the current phase is done
	scratch    []view                // to release once the current group is done
	placed     map[uint64]int32      // constants, by their bits
	vectors    vectorStore
	column     []ref  // scratch
	row        []term // scratch
}

// compile turns the traced graph into a plan.
func (b *Builder) compile(outputs []Real) *plan {
	b.shared = sharing{}
	stage := afterGradient
	if b.differentiated == nil {
		stage = withoutGradient
	}
	result := b.runPasses(stage, outputs).plan // a copy, which lets go of the graph
	return &result
}

// emitPlan gives each group its memory and its steps.
func (p *planner) emitPlan() {
	b, groups := p.Builder, p.groups
	p.memory, p.routines = b.inputs, len(b.calls)
	p.code = &native.Code{}
	p.free, p.placed = map[sizeClass][]int32{}, map[uint64]int32{}
	results, expiring := make([]view, len(groups)), p.lastUses(groups, p.roots)
	p.place, p.groupOf = p.groupOf, nil // the inputs' places are all that is read before it is written
	for i := range b.inputs {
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
		p.enter(p.slotOf(i))
		results[i] = p.emitGroup(group)
		for _, g := range expiring[int32(i)] {
			if p.slot.phase%2 == 0 || p.slotOf(int(g)) == p.slot {
				p.scratch = append(p.scratch, results[g])
			} else {
				p.held = append(p.held, results[g]) // other shards may still be reading it
			}
		}
		p.releaseScratch()
	}
	p.closeShard()
	if _, err := p.code.Link(); err != nil {
		b.Abort(&Failure{Cause: err.Error(), Fatal: true})
	}
	p.outputs = newGather(p.placeReals(p.roots))
}

// positions returns where in xs each of wanted first is.
func positions(xs, wanted []Real) (found []int) {
	for _, x := range wanted {
		i := slices.Index(xs, x)
		if i >= 0 {
			found = append(found, i)
		}
	}
	return found
}

func (p *planner) groupEdges() []edge { return p.edges(func(id ref) int32 { return p.groupOf[id] }) }

func (p *planner) numberGroups(groups [][]ref) {
	if p.groupOf == nil {
		p.groupOf = make([]int32, 0, p.nodes.size+p.nodes.size/16) // with sizeClass for the partial sums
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
	n := p.node(id)
	if n.op == opCall {
		return p.calls[n.callIndex()].outputs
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
