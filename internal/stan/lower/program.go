// Package lower runs a checked Stan program on a graph builder.
//
// The tree is turned into closures once. Running them with the data bound and
// the parameters left unknown leaves a graph of what depends on parameters
// alone: loops, indexing, branches on data and user functions all disappear.
// The same closures serve the interpreter, where every value is at hand: for
// transformed data, and for programs whose shape depends on the parameters.
package lower

import (
	"errors"
	"io"
	"math/rand/v2"
	"sync"

	"github.com/mixwell/mixwell/internal/base/budget"
	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/stan/check"
	"github.com/mixwell/mixwell/internal/stan/library"
	"github.com/mixwell/mixwell/internal/stan/syntax"
)

// Program is a Stan program, ready for data. It is safe for concurrent use.
type Program struct {
	Tree     *syntax.Program
	Warnings source.Errors

	spans     []source.Span // by site
	blocks    [syntax.GeneratedQuantities + 1][]statement
	variables [syntax.GeneratedQuantities + 1][]*declaration
	functions map[*syntax.Function]*function
	tailCalls map[syntax.Stmt]tailCall
	prints    bool
	idle      sync.Pool // of runs

	nesting, deepest int // of the tree, while it is compiled
}

// Options are the surroundings in which a program runs.
type Options struct {
	Seed  uint64    // for random numbers in transformed data and in Call
	Print io.Writer // receives print statements, one Write each; nil drops them
	// Without turns optimisations off, to check them against the plain path.
	Without graph.Passes
}

func (o Options) rand() *rand.Rand { return rand.New(rand.NewPCG(o.Seed, 0x7472616e73666f72)) }

// treeSize is about the most memory that a byte of a program takes once compiled.
const treeSize = 400

// Compile parses and checks a program. A nil include refuses #include. The
// error is a [source.Errors].
func Compile(file *source.File, include syntax.Include) (*Program, error) {
	release, err := budget.Hold(min(len(file.Text), syntax.MaxProgramBytes) * treeSize)
	if err != nil {
		return nil, err
	}
	defer release()
	tree, err := syntax.Parse(file, include)
	if err != nil {
		return nil, err
	}
	return CompileTree(tree)
}

// CompileTree is [Compile] for a program that is parsed, but not yet checked.
func CompileTree(tree *syntax.Program) (*Program, error) {
	if err := check.Program(tree, library.Table); err != nil {
		return nil, err
	}
	p := &Program{Tree: tree, Warnings: tree.Warnings, spans: make([]source.Span, 1), functions: map[*syntax.Function]*function{}}
	p.tailCalls = map[syntax.Stmt]tailCall{}
	for _, f := range tree.Functions {
		p.function(f)
	}
	for kind, stmts := range tree.Blocks {
		if syntax.BlockKind(kind) == syntax.Model {
			p.blocks[kind] = p.modelBlock(stmts)
			continue
		}
		for _, s := range stmts {
			d, isDecl := s.(*syntax.Decl)
			if !isDecl {
				p.blocks[kind] = append(p.blocks[kind], p.statement(s))
				continue
			}
			variable := p.declaration(d)
			p.variables[kind], p.blocks[kind] = append(p.variables[kind], variable), append(p.blocks[kind], variable.run)
		}
	}
	return p, nil
}

func (p *Program) site(span source.Span) graph.Site {
	p.spans = append(p.spans, span)
	return graph.Site(len(p.spans) - 1)
}

// Rejection says that the program has no value at one point, which a sampler
// answers by turning the proposal down.
type Rejection struct {
	Span   source.Span
	Cause  string // the same each time that one check fails
	Detail string // the values at fault this time; may be empty
}

func (r *Rejection) Error() string {
	return source.Errorf(r.Span, "%s", (&graph.Failure{Cause: r.Cause, Detail: r.Detail}).Error()).Error()
}

// Recoverable reports that other points may do better.
func (r *Rejection) Recoverable() bool { return true }

// span undoes the offset that tells the calls of one function apart.
func (p *Program) span(site graph.Site) source.Span { return p.spans[int(max(site, 0))%len(p.spans)] }

// final turns a failure into an error at its place in the program.
func (p *Program) final(err error) error {
	if f, ok := errors.AsType[*graph.Failure](err); ok {
		return source.Errorf(p.span(f.Site), "%s", f.Error())
	}
	return err
}

// rejection is final for a failure at one point among many.
func (p *Program) rejection(err error) error {
	if f, ok := errors.AsType[*graph.Failure](err); ok && !f.Fatal {
		return &Rejection{Span: p.span(f.Site), Cause: f.Cause, Detail: f.Detail}
	}
	return p.final(err)
}
