package graph

import (
	"cmp"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/mixwell/mixwell/internal/base/parallel"
)

// A large plan runs in phases, of which every second one is divided into shards
// that neither read nor overwrite each other's memory. Spare cores take some of
// them. Since the plan is the same however many do, so are the results.

const (
	mostShards    = 16
	leastShard    = 1 << 18 // nodes, of which a term of a sum counts as a quarter
	leastBorrowed = 60e3    // nanoseconds of work that repay waking another core
)

// slot is when a group runs. Even phases have one shard.
type slot struct{ phase, shard int32 }

// shard sorts the groups, which are in an order in which they can run, by their slots.
func (p *planner) shard() {
	groups := p.groups
	slots, tiles := make([]slot, len(groups)), 0
	isTile := func(group []ref) bool { return len(group) >= minLane && p.node(group[0]).op != opCall }
	for _, group := range groups {
		if isTile(group) {
			tiles++
		}
	}
	shards := min(mostShards, (p.nodes.size+p.terms.size/4)/leastShard, tiles/16)
	if shards < 2 || p.random {
		return
	}
	p.numberGroups(groups)
	sources := neighbours(p.groupEdges(), len(groups)+1, func(e edge) (_, _ int32) { return e.reader, e.source })
	done := 0
	for i, group := range groups {
		latest, several := slot{}, false
		for _, source := range sources[i+1] {
			if source == 0 || int(source) == i+1 {
				continue
			}
			s := slots[source-1]
			if s.phase > latest.phase {
				latest, several = s, false
			}
			// All tiles may read one total, which must not draw them into its shard.
			if s.phase == latest.phase && (s.shard != latest.shard || isTile(group) && !isTile(groups[source-1])) {
				several = true
			}
		}
		divided := latest.phase%2 == 1
		switch {
		case divided && !several && p.node(group[0]).op != opCall:
			slots[i] = latest
		case isTile(group):
			slots[i] = slot{(latest.phase + 1) | 1, int32(done * shards / tiles)}
		default:
			slots[i] = slot{phase: latest.phase + latest.phase%2}
		}
		if isTile(group) {
			done++
		}
	}
	order := make([]int, len(groups))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int {
		return cmp.Or(int(slots[i].phase-slots[j].phase), int(slots[i].shard-slots[j].shard))
	})
	unsorted, theirSlots := slices.Clone(groups), slices.Clone(slots)
	for i, from := range order {
		groups[i], slots[i] = unsorted[from], theirSlots[from]
	}
	p.slots = slots
}

func (p *planner) slotOf(group int) slot {
	if p.slots == nil {
		return slot{}
	}
	return p.slots[group]
}

// phase is a stretch of a plan's steps.
type phase struct {
	starts []int // of its shards, and then its end
	cost   float64
}

// enter begins the steps of a slot.
func (p *planner) enter(s slot) {
	if s == p.slot {
		return
	}
	p.closeShard()
	if s.phase != p.slot.phase {
		p.phases, p.costBefore = append(p.phases, phase{starts: []int{len(p.steps)}}), p.cost
		p.slot.shard = 0
		p.scratch, p.held = p.held, nil
		p.releaseScratch()
	}
	p.slot = s
}

func (p *planner) closeShard() {
	p.flushTape()
	p.stretch.spare = 0 // the next shard needs its own
	last := &p.phases[len(p.phases)-1]
	last.starts, last.cost = append(last.starts, len(p.steps)), p.cost-p.costBefore
}

func (m *machine) runPhase(ph *phase) {
	shards := len(ph.starts) - 1
	helpers := m.claim.Borrow(min(shards-1, int(ph.cost/leastBorrowed)-1))
	if helpers > 0 {
		m.runShards(ph.starts, helpers)
	} else {
		m.runSteps(ph.starts[0], ph.starts[shards])
	}
}

func (m *machine) runShards(starts []int, helpers int) {
	var next atomic.Int32
	work := parallel.Guarded(func() error {
		for i := int(next.Add(1)); i < len(starts); i = int(next.Add(1)) {
			m.runSteps(starts[i-1], starts[i])
		}
		return nil
	})
	var helping errgroup.Group
	for range helpers {
		helping.Go(func() error {
			defer m.claim.Return()
			return work()
		})
	}
	if err := cmp.Or(work(), helping.Wait()); err != nil {
		m.stop(&Failure{Cause: err.Error(), Fatal: true})
	}
}
