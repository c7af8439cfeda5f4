// Package check gives a parsed Stan program its meaning. It binds names to
// symbols, types every expression, picks each call's overload, and enforces what
// each block and each kind of function may do. The results are written into the
// tree, in the fields that package syntax marks "checked".
//
// An expression with an error gets the type Invalid, which every rule accepts
// in silence, so one run reports each mistake once.
package check

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stan/types"
)

// Program checks and annotates p, and sets p.Warnings. Its error is a source.Errors.
func Program(p *syntax.Program, library types.Library) error {
	c := &checker{program: p, library: library, functions: map[string][]*syntax.Function{}}
	c.declareFunctions()
	for _, f := range p.Functions {
		c.checkFunction(f)
	}
	c.frame = newFrame(nil)
	for c.block = syntax.Data; c.block <= syntax.GeneratedQuantities; c.block++ {
		c.checkBlock(p.Blocks[c.block])
	}
	p.FrameSize = c.slots
	if len(c.errs) > 0 {
		return c.errs
	}
	p.Warnings = append(oldSyntaxNote(p.OldSyntax), pedantic(p)...)
	return nil
}

type checker struct {
	program   *syntax.Program
	library   types.Library
	functions map[string][]*syntax.Function
	errs      source.Errors
	frame
}

// frame is the state of checking one function, or all the blocks.
type frame struct {
	function *syntax.Function
	block    syntax.BlockKind
	visible  map[string]*syntax.Symbol // one map suffices, since no name may shadow another
	declared []*syntax.Symbol          // the visible symbols, outermost first
	slots    int
	depth    int // scopes entered
	loops    int
	locals   syntax.Level // of a function's real locals
}

func newFrame(f *syntax.Function) frame {
	return frame{function: f, visible: map[string]*syntax.Symbol{}}
}

// errorf reports an error and returns it, so that a hint can be added.
func (c *checker) errorf(span source.Span, format string, args ...any) source.Reported {
	return collect(&c.errs, source.Errorf(span, format, args...))
}

// full reports that no more errors will be shown, so there is no use in looking.
func (c *checker) full() bool { return len(c.errs) >= syntax.MaxErrors }

// collect adds e to a list that is not yet full and does not have it.
func collect(list *source.Errors, e *source.Error) source.Reported {
	repeats := func(earlier *source.Error) bool { return earlier.Span == e.Span && earlier.Message == e.Message }
	if len(*list) < syntax.MaxErrors && !slices.ContainsFunc(*list, repeats) {
		*list = append(*list, e)
	}
	return source.Reported{Err: e}
}

// suggest adds a spelling hint, unless so many errors came before that e is not shown.
func (c *checker) suggest(e source.Reported, name string, candidates func() []string) {
	i := slices.Index(c.errs, e.Err)
	if i >= 0 {
		c.errs[i] = e.Err.Suggest(name, candidates())
	}
}

func (c *checker) checkBlock(stmts []syntax.Stmt) {
	if c.block == syntax.Model {
		c.scoped(func() { c.stmts(stmts) })
		return
	}
	for _, s := range stmts {
		if c.block == syntax.Data || c.block == syntax.Parameters {
			c.onlyDeclares(s)
		}
		c.stmt(s)
	}
}

func (c *checker) onlyDeclares(s syntax.Stmt) {
	if empty, ok := s.(*syntax.Block); ok && len(empty.Stmts) == 0 {
		return
	}
	if d, ok := s.(*syntax.Decl); !ok || d.Init != nil {
		c.errorf(s.Pos(), "the %s block only declares variables", c.block).
			WithHint("compute values in the %s block", c.block+1)
	}
}

func (c *checker) scoped(check func()) {
	outer := len(c.declared)
	c.depth++
	check()
	c.depth--
	for _, s := range c.declared[outer:] {
		delete(c.visible, s.Name)
	}
	c.declared = c.declared[:outer]
}

// declare makes s visible and gives it a slot. Its level applies if it holds reals.
func (c *checker) declare(s *syntax.Symbol, level syntax.Level) {
	s.Block, s.Local, s.Slot = c.block, c.depth > 0, c.slots
	c.slots++
	if s.Type.IsContinuous() {
		s.Level = level
	}
	earlier := c.visible[s.Name]
	if earlier != nil {
		c.errorf(s.Span, "%q is already declared, on line %d", s.Name, earlier.Span.Line()).WithHint("choose another name")
		return
	}
	c.visible[s.Name] = s
	c.declared = append(c.declared, s)
}

func (c *checker) visibleNames() []string { return slices.Collect(maps.Keys(c.visible)) }

// variableLevel is the level of a real variable declared here.
func (c *checker) variableLevel() syntax.Level {
	if c.block >= syntax.Parameters && c.block <= syntax.Model {
		return syntax.Parameter
	}
	return c.locals
}

// oldSyntaxNote sums up all uses of old syntax in one note, placed at the first.
func oldSyntaxNote(uses []*source.Error) source.Errors {
	if len(uses) == 0 {
		return nil
	}
	uses = slices.SortedStableFunc(slices.Values(uses), func(a, b *source.Error) int { return cmp.Compare(a.Start, b.Start) })
	const shownChanges = 12
	var changes []string
	for _, use := range uses {
		change := "`" + use.Message + "` is now `" + use.Hint + "`"
		if len(changes) < shownChanges && !slices.Contains(changes, change) {
			changes = append(changes, change)
		}
	}
	note := source.Errorf(uses[0].Span, "this program uses old Stan syntax, which runs here but not in current Stan")
	return source.Errors{note.WithHint("%s", strings.Join(changes, "; "))}
}
