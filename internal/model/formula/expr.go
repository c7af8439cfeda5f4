package formula

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/model/table"
)

type exprKind int

const (
	nameExpr exprKind = iota
	numberExpr
	stringExpr
	callExpr
	operatorExpr // with one operand or two
	bracketExpr
)

// expr is a node of an R expression.
type expr struct {
	kind exprKind
	// text is the name, the string, the function or the operator.
	text   string
	number float64
	args   []*expr
	// label is the name that the node was given as an argument.
	label string
	span  source.Span
}

func (e *expr) isCall(name string) bool { return e.kind == callExpr && e.function() == name }

func (e *expr) isBinary(operator string) bool {
	return e.kind == operatorExpr && e.text == operator && len(e.args) == 2
}

// function is the name of a call without its package, as in splines::ns.
func (e *expr) function() string { return e.text[strings.LastIndexByte(e.text, ':')+1:] }

func (e *expr) withoutBrackets() *expr {
	for e.kind == bracketExpr {
		e = e.args[0]
	}
	return e
}

// summands lists the parts of a + b + c.
func (e *expr) summands() []*expr {
	if !e.isBinary("+") {
		return []*expr{e}
	}
	return append(e.args[0].summands(), e.args[1])
}

// plain spells e as a name of the table would be: without backticks.
func (e *expr) plain() string {
	if e.kind == nameExpr {
		return e.text
	}
	return e.String()
}

// names appends the names that e uses, each once.
func (e *expr) names(list []string) []string {
	if e.kind == nameExpr && !slices.Contains(list, e.text) {
		return append(list, e.text)
	}
	for _, arg := range e.args {
		list = arg.names(list)
	}
	return list
}

// String spells e as R does in the name of a column.
func (e *expr) String() string {
	switch e.kind {
	case nameExpr:
		return QuoteName(e.text)
	case numberExpr:
		return table.FormatNumber(e.number)
	case stringExpr:
		return strconv.Quote(e.text)
	case bracketExpr:
		return "(" + e.args[0].String() + ")"
	case callExpr:
		args := make([]string, len(e.args))
		for i, arg := range e.args {
			args[i] = arg.String()
			if arg.label != "" {
				args[i] = QuoteName(arg.label) + " = " + args[i]
			}
		}
		return e.text + "(" + strings.Join(args, ", ") + ")"
	}
	if len(e.args) == 1 {
		return e.text + e.args[0].String()
	}
	if slices.Contains([]string{"/", "^", ":", "%%", "%/%"}, e.text) {
		return e.args[0].String() + e.text + e.args[1].String()
	}
	return e.args[0].String() + " " + e.text + " " + e.args[1].String()
}

var reservedWords = []string{"if", "else", "repeat", "while", "function", "for", "in", "next", "break"}

// QuoteName puts a column's name in backticks if a formula needs them.
func QuoteName(name string) string {
	plain := name != "" && nameLength(name) == len(name) && !slices.Contains(reservedWords, name)
	if plain {
		return name
	}
	return "`" + strings.NewReplacer(`\`, `\\`, "`", "\\`", "\n", `\n`, "\t", `\t`).Replace(name) + "`"
}

// nameLength returns the length of the unquoted name that text starts with.
func nameLength(text string) int {
	for i, r := range text {
		starts := unicode.IsLetter(r) || r == '.' && (len(text) < 2 || i > 0 || !isDigit(text[1]))
		if !starts && (i == 0 || !unicode.IsDigit(r) && !unicode.IsMark(r) && r != '_') {
			return i
		}
	}
	return len(text)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
