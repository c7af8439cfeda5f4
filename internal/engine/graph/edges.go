package graph

// edge says that a node in the set reader reads one in the set source.
type edge struct{ reader, source int32 }

// edges returns how sets of nodes depend on each other, with few repeats. Set 0
// reads nothing. It goes through the nodes in the order in which they lie in memory.
func (b *Builder) edges(setOf func(ref) int32) (all []edge) {
	const memory = 10 // bits
	var seen [1 << memory]edge
	var reader int32
	note := func(operand ref) {
		e := edge{reader, setOf(operand)}
		slot := &seen[(uint32(e.reader)*0x9e3779b1+uint32(e.source)*0x85ebca6b)>>(32-memory)]
		if *slot != e {
			*slot, all = e, append(Doubled(all, 1), e)
		}
	}
	for id := range ref(b.nodes.size) {
		b.poll(int(id))
		reader = setOf(id)
		if reader != 0 {
			b.eachOperand(id, note)
		}
	}
	return all
}

// neighbours returns, for each of n sets, those that its edges lead to.
func neighbours(edges []edge, n int, ends func(edge) (from, to int32)) [][]int32 {
	counts := make([]int, n)
	for _, e := range edges {
		from, _ := ends(e)
		counts[from]++
	}
	lists := divide(make([]int32, len(edges)), counts)
	for _, e := range edges {
		from, to := ends(e)
		lists[from] = append(lists[from], to)
	}
	return lists
}

// divide returns empty lists of the given capacities, in one block of memory.
func divide[T any](block []T, capacities []int) [][]T {
	lists := make([][]T, len(capacities))
	for i, n := range capacities {
		lists[i], block = block[:0:n], block[n:]
	}
	return lists
}
