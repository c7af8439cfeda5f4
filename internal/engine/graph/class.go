package graph

// Site stands for a place in the source. Nodes from one site, in the same role
// there, form a class: the candidates for one array operation. Sites also tell
// where a check failed. Callers number them from 1; derivatives use negative ones.
type Site int32

// At makes site the origin of the nodes that follow, and returns the one before.
func (b *Builder) At(site Site) Site {
	previous := b.classes.site
	b.classes.site = site
	return previous
}

// Site returns the origin of the nodes being made.
func (b *Builder) Site() Site { return b.classes.site }

// A class tells roles within a site apart by the classes of their arguments.
// The depth is capped so that a recurrence within one site repeats its classes.
const maxClassDepth = 24

type classKey struct {
	site Site
	part int32
	op   Op
	args [3]int32 // a class at the same site (positive), another site (negative), or 0
}

type class struct {
	classKey
	depth int32
	exact bool  // see exact.go
	next  int32 // the class that followed last time: a loop repeats its sequence
}

type classTable struct {
	site  Site
	part  int32   // divides a site as if into several
	all   []class // class 0 is unused
	index map[classKey]int32
	last  int32
}

func (b *Builder) classOf(op Op, x, y, z ref) int32 {
	t := &b.classes
	key, depth := classKey{site: t.site, part: t.part - b.guard.round, op: op}, int32(0)
	for i, a := range [3]ref{x, y, z} {
		if a < 0 {
			continue
		}
		id := b.node(a).class
		c := &t.all[id]
		switch {
		case c.site == t.site && c.part == key.part && c.depth < maxClassDepth:
			key.args[i], depth = id, max(depth, c.depth+1)
		case c.site > 0:
			key.args[i] = -int32(c.site)
		}
	}
	return t.find(key, depth)
}

func (t *classTable) find(key classKey, depth int32) int32 {
	if t.index == nil {
		t.all, t.index = make([]class, 1), map[classKey]int32{}
	}
	id := t.all[t.last].next
	if id == 0 || t.all[id].classKey != key {
		id = t.index[key]
		if id == 0 {
			id = int32(len(t.all))
			t.all = append(t.all, class{classKey: key, depth: depth})
			t.index[key] = id
		}
		t.all[t.last].next = id
	}
	t.last = id
	return id
}

// Label tells the scheduler that the inputs xs belong together, as the elements
// of one variable do, and come from the current site.
func (b *Builder) Label(xs []Real) {
	if b.eager {
		return
	}
	class := b.classes.find(classKey{site: b.classes.site, op: opInput}, 0)
	for _, x := range xs {
		if !x.Known() && b.node(x.id()).op == opInput {
			b.node(x.id()).class = class
		}
	}
}
